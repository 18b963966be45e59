"""Names come from the code that ran, and samples and their callers are not lost."""
import contextlib
import os
import platform
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

NAMED = "tests/programs/record/named.c"
MOVED_TEXT = "tests/programs/record/moved_text.c"
BRIEF = "-DTURNS=2000000"
NO_PRIVILEGE = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an x86 instruction")
unwinds = pytest.mark.skipif(platform.machine() != "x86_64",
                             reason="stacks are unwound only on x86-64")


def needs(*command):
    if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("it may not make a namespace or change its root")


def record(linefill, *words, under=(), **options):
    """`under` is a command that runs linefill."""
    done = subprocess.run([*under, linefill.path, "record", "-e", "timer", "-o", "p.db",
                           *map(str, words)], cwd=linefill.folder, env=linefill.env, timeout=300,
                          capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return {**linefill.json("report", "p.db", "--by", "function"), "stdout": done.stdout}


def run(linefill, *words):
    linefill("run", "-o", "p.db", *words)
    return linefill.json("report", "p.db", "--by", "function")


def ranked(report):
    metric = "samples" if "samples" in report["total"] else "instructions"
    return [row["function"] for row in sorted(report["rows"], key=lambda row: -(row[metric] or 0))]


def noted(report, text):
    return [note for note in report["notes"] if text in note]


def hottest_path(linefill):
    lines = linefill("report", "p.db", "--format", "folded").stdout.splitlines()
    return max(lines, key=lambda line: int(line.split()[-1])).rsplit(" ", 1)[0].split(";")


@pytest.fixture
def place(linefill, build):
    """Puts a build whose hot function has the given name at a path in the scratch folder."""
    def placed(path, function, *flags):
        path = linefill.folder / path
        path.parent.mkdir(exist_ok=True)
        return Path(shutil.copy(build(NAMED, f"-DHOT={function}", *flags), path))

    return placed


@contextlib.contextmanager
def serving(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE) as service:
        try:
            assert service.stdout.readline() == b"ready\n"
            yield service.pid
        finally:
            service.kill()


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["build id", "none"])
@pytest.mark.parametrize("how", [record, run])
def test_a_build_moved_over_the_program_lends_no_names(linefill, place, needs_perf, how, flags):
    flags += (BRIEF,) if how is run else ()
    report = how(linefill, place("app", "old", *flags), "replace", place("next", "new", *flags))
    assert ranked(report)[0] == "old" and "new" not in ranked(report)
    assert not noted(report, "no names")


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["build id", "none"])
@pytest.mark.parametrize("how", [record, run])
def test_two_builds_at_one_path_each_have_their_names(linefill, place, needs_perf, how, flags):
    flags += (BRIEF,) if how is run else ()
    place("app", "old", *flags), place("next", "new", *flags)
    report = how(linefill, "sh", "-c", "./app; mv next app; ./app; rm app")
    assert set(ranked(report)[:2]) == {"old", "new"}
    shutil.copy(linefill.folder / "p.db", linefill.folder / "q.db")
    twice = linefill.json("report", "p.db", "q.db", "--by", "function")
    assert set(ranked(twice)[:2]) == {"old", "new"}


def test_a_sum_of_profiles_tells_builds_with_no_id_apart(linefill, place):
    for profile, function in ("1.db", "old"), ("2.db", "new"), ("3.db", "new"):
        linefill("run", "-o", profile, place("app", function, BRIEF, "-Wl,--build-id=none"))
    rows = linefill.json("report", "1.db", "2.db", "3.db", "--by", "function")["rows"]
    assert sorted((row["function"], row["stores"]) for row in rows
                  if row["function"] in ("old", "new")) == [("new", 4000000), ("old", 2000000)]


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["build id", "none"])
def test_a_file_that_was_overwritten_has_no_names_and_a_note(linefill, place, needs_perf, flags):
    place("app", "old", *flags), place("next", "new", *flags)
    report = record(linefill, "sh", "-c", "./app; cat next > app")
    assert ranked(report)[0] == "???" and noted(report, "app was overwritten during the run")
    assert "with -g" not in linefill("report", "p.db").stdout


@pytest.mark.parametrize("under", [[], NO_PRIVILEGE], ids=["as is", "no privilege"])
@pytest.mark.parametrize("fate", ["upgraded", "deleted"])
def test_a_service_keeps_the_names_of_its_old_binary(linefill, place, needs_perf, fate, under):
    app = place("app", "old")
    with serving(*under, app, "serve") as pid:
        place("next", "new").replace(app) if fate == "upgraded" else app.unlink()
        report = record(linefill, "--seconds", "0.3", "-p", pid, under=under)
    assert ranked(report)[0] == "old"


@x86_only
def test_sampling_through_ptrace_holds_the_file_too(linefill, place, build, needs_ptrace):
    under = [build("tests/programs/without_perf.c", "-DREFUSED=SYS_perf_event_open")]
    report = record(linefill, place("app", "old"), "replace", place("next", "new"), under=under)
    assert report["sample_event"] == "ptrace" and ranked(report)[0] == "old"


def test_only_root_can_name_a_library_that_is_gone(linefill, place, needs_perf):
    library = place("libapp.so", "old", "-shared", "-fPIC")
    subprocess.run(["gcc", "-o", "app", library], cwd=linefill.folder, check=True)
    with serving(*NO_PRIVILEGE, linefill.folder / "app", "serve") as pid:
        place("next.so", "new", "-shared", "-fPIC").replace(library)
        report = record(linefill, "--seconds", "0.3", "-p", pid, under=NO_PRIVILEGE)
        assert ranked(report)[0] == "???" and noted(report, "only root may open")
        if os.path.exists(next(Path(f"/proc/{pid}/map_files").iterdir())):
            assert ranked(record(linefill, "--seconds", "0.3", "-p", pid))[0] == "old"


def test_a_jail_has_its_own_file_at_a_path(linefill, place, needs_perf):
    needs("chroot", "/")
    outer = place("app", "outer", "-static")
    inner = linefill.folder / "jail" / outer.relative_to("/")
    inner.parent.mkdir(parents=True)
    place(inner, "inner", "-static")
    report = record(linefill, "chroot", "jail", outer)
    assert ranked(report)[0] == "inner" and "outer" not in ranked(report)


@pytest.mark.parametrize("how", [record, run])
@pytest.mark.parametrize("mount", ["-t tmpfs none", "-t overlay none -o lowerdir=low:image"],
                         ids=["tmpfs", "overlay"])
def test_a_container_that_has_ended_keeps_its_names(linefill, place, needs_perf, how, mount):
    flags = (BRIEF,) if how is run else ()
    place("bin/app", "outer", *flags), place("image/app", "inner", *flags)
    (linefill.folder / "low").mkdir()
    script = f"mount {mount} bin && {{ test -e bin/app || cp image/app bin; }} && exec \"$0\""
    needs("unshare", "-m", "env", "-C", linefill.folder, "sh", "-c", script)
    report = how(linefill, "unshare", "-m", "sh", "-c", script, "bin/app")
    assert ranked(report)[0] == "inner" and "outer" not in ranked(report)


def test_many_programs_do_not_use_up_the_descriptors(linefill, place, needs_perf):
    place("app", "hot", BRIEF), place("last", "last")
    report = record(linefill, "--samples-only", "sh", "-c",
                    "for i in $(seq 100); do cp app app$i; ./app$i; done; ./last",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE,
                                                          (64 + 8 * os.cpu_count(),) * 2))
    assert ranked(report)[0] == "last" and not noted(report, "no names")


@x86_only
def test_text_that_was_moved_to_anonymous_memory_keeps_its_names(linefill, build, needs_perf):
    program = build(MOVED_TEXT)
    report = record(linefill, program)
    assert ranked(report)[0] == "hot" and hottest_path(linefill)[-2:] == ["main", "hot"]
    with serving(program, "serve") as pid:
        assert ranked(record(linefill, "--seconds", "0.3", "-p", pid))[0] == "hot"


@x86_only
def test_moved_text_keeps_its_names_under_run(linefill, build):
    assert ranked(run(linefill, build(MOVED_TEXT, BRIEF)))[0] == "hot"
    assert hottest_path(linefill)[-2:] == ["main", "hot"]


@x86_only
@pytest.mark.parametrize("how", [record, run])
def test_other_code_in_the_place_of_text_does_not_take_its_names(linefill, build, needs_perf, how):
    report = how(linefill, build(MOVED_TEXT, *[BRIEF] * (how is run)), "other")
    assert ranked(report)[0] == "???" and "hot" not in ranked(report)
    assert how is record or "main" in ranked(report)


@unwinds
@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["dynamic", "static"])
def test_the_kernels_time_in_an_exec_is_named(linefill, build, permitted, flags):
    if not permitted("kernel"):
        pytest.skip("the kernel may not be sampled here")
    report = record(linefill, "--samples-only", build(NAMED, *flags), "exec", 3000)
    nameless = sum(row["kernel_cycles"] for row in report["rows"] if row["function"] == "???")
    assert nameless < 0.02 * report["total"]["kernel_cycles"]
    shares = {call["name"]: call["share"] for call in report["system_calls"]}
    assert max(shares, key=shares.get) == "execve"


@unwinds
def test_the_vdso_has_names_and_callers(linefill, build, needs_perf):
    report = record(linefill, build(NAMED), "clock")
    assert ranked(report)[0] == "clock_gettime"
    assert hottest_path(linefill)[-4:-2] == ["main", "ask_time"]
    assert "with -g" not in linefill("report", "p.db").stdout


@x86_only
def test_generated_code_with_no_map_gets_the_flags_for_one(linefill, build, needs_perf):
    note, = noted(record(linefill, build("tests/programs/record/generated.c")), "generated code")
    assert all(flag in note for flag in ("+DumpPerfMapAtExit", "--perf-basic-prof", "-X perf"))


@x86_only
def test_generated_code_with_a_map_is_annotated(linefill, build, needs_perf):
    report = record(linefill, build("tests/programs/record/generated.c"), "square")
    os.unlink(report["stdout"].strip())
    assert ranked(report)[0] == "square" and not noted(report, "generated code")
    listing = linefill("annotate", "p.db", "square").stdout
    assert re.search(r"imulq? +%rax, %rax|decq? +%rdi", listing) and "not decoded" not in listing


@x86_only
def test_generated_code_has_the_maps_names_under_run(linefill, build):
    program = build("tests/programs/record/generated.c", BRIEF)
    done = linefill("run", "-o", "p.db", program, "square")
    os.unlink(done.stdout.strip())
    hottest = linefill.json("report", "p.db", "--by", "function")["rows"][0]
    assert (hottest["function"], hottest["instructions"]) == ("square", 3 * 2000000 + 1)
    assert hottest_path(linefill)[-2:] == ["main", "square"]


@x86_only
def test_processes_do_not_share_the_names_of_their_generated_code(linefill, build):
    """Under Valgrind, each gets the same address for it."""
    done = linefill("run", "-o", "p.db", "sh", "-c", '"$0" one; "$0"; "$0" two; "$0" one',
                    build("tests/programs/record/generated.c", BRIEF))
    for path in done.stdout.split():
        os.unlink(path)
    shutil.copy(linefill.folder / "p.db", linefill.folder / "q.db")
    for profiles in ["p.db"], ["p.db", "q.db"]:
        rows = linefill.json("report", *profiles, "--by", "function")["rows"]
        each = len(profiles) * (3 * 2000000 + 1)
        assert sorted((row["function"], row["instructions"]) for row in rows
                      if row["instructions"] and not row["module"]) == [
                          ("???", each), ("one", 2 * each), ("two", each)]


@x86_only
def test_a_map_is_read_after_its_container_has_ended(linefill, build, needs_perf):
    script = 'exec 3< "$0"; mount -t tmpfs none /tmp && exec /proc/self/fd/3 square'
    needs("unshare", "-m")
    report = record(linefill, "unshare", "-m", "sh", "-c", script,
                    build("tests/programs/record/generated.c"))
    assert ranked(report)[0] == "square"


def test_an_avx512_instruction_is_decoded_and_has_its_samples(linefill, build, needs_perf):
    if " avx512_vnni " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this CPU has no AVX-512 VNNI")
    record(linefill, "--samples-only", build("tests/programs/record/dot_products.c"))
    rows = linefill.json("report", "p.db", "--by", "instruction")["rows"]
    hottest = max(rows, key=lambda row: row["samples"] * (row["function"] == "main"))
    assert hottest["instruction"].startswith("vpdpbusd (%r")


LEVELS = [f"level{a}{b}{c}" for a in range(4) for b in range(5) for c in range(5)]


@unwinds
@pytest.mark.parametrize("how, callers", [("local", ["large_local"]), ("deep", LEVELS)],
                         ids=["32 KiB local", "100 frames"])
def test_frame_pointers_lead_past_the_copied_stack(linefill, build, needs_perf, how, callers):
    report = record(linefill, build(NAMED, "-fno-omit-frame-pointer"), how)
    path = hottest_path(linefill)
    assert path[path.index("main"):] == ["main", *callers, "hot"]
    assert "[callers unknown]" not in path and not noted(report, "outer callers")

    note, = noted(record(linefill, build(NAMED, "-fomit-frame-pointer"), how), "outer callers")
    assert int(re.search(r"(\d+)%", note)[1]) > 90 and "-fno-omit-frame-pointer" in note
    assert "[callers unknown]" in hottest_path(linefill)


@pytest.mark.alone
@pytest.mark.parametrize("crowd", [("threads", 2000), ("processes", 1000)], ids=lambda it: it[0])
def test_a_crowd_loses_no_samples(linefill, build, needs_perf, crowd):
    """The crowd is favoured, since a recent kernel would be fair to the reader of an equal one."""
    if subprocess.run(["nice", "-n", "-1", "true"], capture_output=True).stderr:
        pytest.skip("it may not raise its priority")
    report = record(linefill, "-F", 1000, "nice", "-n", -8,
                    build("tests/programs/record/crowd.c"), *crowd, 1.5)
    assert report["total"]["samples"] > 0.7 * 1000 * float(report["stdout"])
    assert report["complete"] and ranked(report)[0] == "spin"
    assert not noted(report, "no room") and not noted(report, "outlived")


def test_little_locked_memory_is_shared_among_the_cpus(linefill, needs_perf):
    """The command lists linefill's own rings."""
    report = record(linefill, "sh", "-c", "grep perf_event /proc/$PPID/maps", under=NO_PRIVILEGE,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536,) * 2))
    rings = [line.split()[0].split("-") for line in report["stdout"].splitlines()]
    assert len(rings) == os.cpu_count()
    assert len({int(end, 16) - int(start, 16) for start, end in rings}) == 1


@pytest.mark.parametrize("locked, advice", [(64 << 10, "Raise `ulimit -l`"), (8 << 20, "Lower -F")],
                         ids=["64 KiB", "8 MiB"])
def test_the_advice_on_lost_samples_fits_their_cause(linefill, build, needs_perf, locked, advice):
    """The command stops linefill until the rings have overflowed."""
    if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] < locked:
        pytest.skip("it may not lock 8 MiB")
    report = record(linefill, "--samples-only", "sh", "-c",
                    'kill -STOP $PPID; (ulimit -t 1; "$0" serve); kill -CONT $PPID; "$0"',
                    build(NAMED), under=NO_PRIVILEGE,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (locked,) * 2))
    note, = noted(report, "no room")
    assert note.endswith(advice + ".")


def test_a_process_whose_first_thread_has_exited_is_recorded(linefill, build, needs_perf):
    with serving(build(NAMED), "leave") as pid:
        while "zombie" not in Path(f"/proc/{pid}/status").read_text():
            os.sched_yield()
        report = record(linefill, "--seconds", "0.5", "-p", pid)
    assert ranked(report)[0] == "hot" and not noted(report, "no window says why")


@pytest.mark.parametrize("seconds", [-5, 100000])
def test_a_time_namespace_loses_no_samples(linefill, build, needs_perf, seconds):
    under = ["unshare", "-T", f"--monotonic={seconds}"]
    needs(*under)
    report = record(linefill, build(NAMED), under=under)
    assert ranked(report)[0] == "hot"
    assert report["total"]["unsampled_cycles"] < 0.5 * report["total"]["cycles"]


@pytest.mark.parametrize("how", [record, run])
def test_threads_have_the_names_that_they_gave_themselves(linefill, build, needs_perf, how):
    how(linefill, build(NAMED, *[BRIEF] * (how is run)), "threads")
    names = {"reader", "\u00e9" * 7}
    rows = linefill.json("report", "p.db", "--by", "thread")["rows"]
    assert names <= {row["name"] for row in rows} <= names | {"named", None}
    for words in ("--by", "thread"), ("--by", "thread", "--format", "csv"), ("--format", "html"):
        text = linefill("report", "p.db", *words, env={"LC_ALL": "C.UTF-8"},
                        encoding="utf-8").stdout
        assert all(name in text for name in names) and "\ufffd" not in text
