"""`linefill record` says why: what its windows explain, and what it says when they cannot."""
import csv
import io
import os
import platform
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

pytestmark = [pytest.mark.skipif(platform.machine() != "x86_64", reason="windows need x86-64"),
              pytest.mark.usefixtures("needs_perf", "needs_ptrace")]
LOOPS = "tests/programs/record/loops.c"
RERUN_MAIN = ("-Wl,--wrap=main", ROOT / "tests/programs/record/rerun_main.c")
# The budget depends on how busy the machine is, which most tests should not.
UNLIMITED = ("--overhead", "99")


def record(linefill, *words, by="function"):
    done = linefill("record", *UNLIMITED, "--machine", "zen3", "-o", "p.db", *words)
    return done, linefill.json("report", "p.db", "--by", by)


def row_of(report, function):
    return next(row for row in report["rows"] if row["function"] == function)


def kinds(report, function=None):
    return {one["kind"] for one in report["findings"] if function in (None, one["function"])}


@pytest.mark.alone
@pytest.mark.parametrize("pair, kind, fix", [("list_order", "pointer-chase", "reorder"),
                                             ("aos_soa", "poor-line-use", "pack"),
                                             ("stride_conflict", "set-conflict", "pad"),
                                             ("row_col", "large-stride", "reorder")])
def test_a_pairs_slow_variant_gets_its_finding(linefill, build, pair, kind, fix):
    program = build(f"bench/pairs/{pair}.c", "-fno-ipa-icf", *RERUN_MAIN)
    findings = record(linefill, program, "a")[1]["findings"]
    assert ("kernel_a", kind, fix) in {(one["function"], one["kind"], offered["name"])
                                       for one in findings for offered in one["fixes"]}
    assert kind not in kinds(record(linefill, program, "b")[1], "kernel_b")


@pytest.mark.alone
def test_the_allocators_finding_has_the_size_of_its_blocks(linefill, build):
    program = build("tests/programs/data/core_faults.c")
    top = record(linefill, program, "many_blocks")[1]["findings"][0]
    assert (top["kind"], top["evidence"]["block_bytes"]) == ("allocator", 24)


@pytest.mark.alone
def test_threads_that_share_a_line_are_seen_together(linefill, build):
    program = build("tests/programs/record/neighbours.c")
    assert "false-sharing" in kinds(record(linefill, program, "1")[1])
    assert "false-sharing" not in kinds(record(linefill, program, "16")[1])


@pytest.mark.alone
def test_openmp_threads_that_share_a_line_are_seen_every_time(linefill, build):
    program = build("tests/programs/record/omp_counters.c", "-fopenmp")
    for _ in range(4):
        assert "false-sharing" in kinds(record(linefill, program)[1])


@pytest.mark.alone
def test_a_chase_inside_l3_is_not_blamed_on_memory_in_a_large_heap(linefill, build):
    chase = row_of(record(linefill, build(LOOPS), "chase-in-l3", "1")[1], "chase")
    assert chase["memory.reads"] < 0.05 * chase["loads"] < 0.1 * chase["l2.misses"]


@pytest.mark.alone
def test_late_hot_code_gets_a_window_at_the_default_budget(linefill, build):
    with subprocess.Popen([build(LOOPS), "late", "2"]) as program:
        linefill("record", "-o", "p.db", "-p", program.pid)
    report = linefill.json("report", "p.db", "--by", "function")
    assert all(row_of(report, name)["instructions"] > 0 for name in ("compute", "chase"))


@pytest.mark.alone
def test_a_second_library_at_the_first_ones_address_gets_its_own_window(linefill, build):
    source = "tests/programs/record/reloader.c"
    libraries = [build(source, "-shared", "-fPIC", f"-D{name}") for name in ("LOADS", "DIVIDES")]
    done = linefill("record", "-o", "p.db", build(source), *libraries)
    assert len(set(done.stdout.split())) == 1
    report = linefill.json("report", "p.db", "--by", "function")
    loads, divides = row_of(report, "load"), row_of(report, "divide")
    assert loads["loads"] > 0.1 * loads["instructions"]
    assert divides["loads"] < 0.001 * divides["instructions"]


def test_sqlite_in_wal_mode_is_explained(linefill):
    script = ("import sqlite3, time\ndb = sqlite3.connect('wal.db', isolation_level=None)\n"
              "db.executescript('pragma journal_mode=wal; pragma synchronous=off;"
              "create table t(k integer primary key, v)')\nk = 0\n"
              "while time.process_time() < 2:\n"
              "    db.execute('replace into t values (?, ?)', (k % 9973, 'x' * 50)); k += 7919")
    assert record(linefill, "/usr/bin/python3", "-c", script)[1]["windows"]["explained"] > 0.8


def test_the_workers_that_a_server_has_forked_share_their_windows(linefill):
    script = ("import os, time\nfor _ in range(30):\n    if os.fork() == 0:\n"
              "        while time.process_time() < 0.06: sum(range(100000))\n"
              "        os._exit(0)\nfor _ in range(30): os.wait()")
    windows = record(linefill, "/usr/bin/python3", "-c", script)[1]["windows"]
    assert windows["explained"] > 0.8 and windows["count"] < 30


def test_a_note_names_an_instruction_that_no_window_gets_past(linefill, build):
    report = record(linefill, build("tests/programs/record/breakpoints.c"))[1]
    assert "an instruction that linefill cannot decode" in " ".join(report["notes"])


@pytest.mark.alone
@pytest.mark.parametrize("loop", ["chase-in-l2", "dontfork"])
def test_a_windows_warm_up_is_not_a_miss(linefill, build, loop):
    chase = row_of(record(linefill, build(LOOPS), loop)[1], "chase")
    assert chase["stall_cycles.l2"] > 0.95 * chase["stall_cycles"] > 0
    assert chase["memory.reads"] < 0.001 * chase["loads"]


@pytest.mark.parametrize("loop, function", [("compute", "compute"), ("reads", "digest_file")])
def test_a_loop_that_computes_is_not_blamed_on_memory(linefill, build, loop, function):
    alone = subprocess.run([build(LOOPS), loop, "0.01"], capture_output=True, text=True).stdout
    done, report = record(linefill, build(LOOPS), loop)
    assert done.stdout == alone
    assert report["total"]["stall_cycles"] < 0.05 * report["total"]["cycles"]
    assert row_of(report, function)["instructions"] > 0
    assert not kinds(report) & {"pointer-chase", "poor-line-use", "set-conflict", "tlb"}
    assert report["windows"]["instructions"] > 100000  # dozens of the reader's system calls


def test_rows_are_scaled_to_their_samples_or_null(linefill, build):
    done, report = record(linefill, build(LOOPS), "chase-in-heap")
    rows, total = report["rows"], report["total"]
    assert re.search(r"measured: .* samples .*; modelled: \d+ window", done.stderr)
    cycles_per_sample = report["clock_hz"] * report["measured_seconds"] / total["samples"]
    chase = row_of(report, "chase")
    assert chase["cycles"] - chase["kernel_cycles"] == pytest.approx(
        chase["samples"] * cycles_per_sample, rel=0.02)
    assert 0 < chase["l1d.misses.error"] < chase["l1d.misses"]
    assert all(sum(row[key] or 0 for row in rows) == total[key]
               for key in ("cycles", "instructions", "samples", "l2.misses"))
    for level in ("l1i", "l1d", "l2", "l3"):
        assert total[f"{level}.accesses"] == sum(
            total[f"{level}.{part}"] for part in ("hits", "merged", "misses"))

    rows = linefill.json("report", "p.db", "--by", "instruction")["rows"]
    unexplained = [row for row in rows if row["instructions"] is None]
    assert all(row["cycles"] is not None and row["l1d.misses.error"] is None
               for row in unexplained)
    assert report["windows"]["explained"] == pytest.approx(
        1 - sum(row["samples"] for row in unexplained) / total["samples"])
    table = linefill("report", "p.db", "--by", "instruction", "--format", "csv").stdout
    blanks = [row for row in csv.DictReader(io.StringIO(table)) if row["instructions"] == ""]
    assert len(blanks) == len(unexplained)


def test_heap_data_is_named_by_type_and_mapping(linefill, build):
    report = record(linefill, build(LOOPS), "chase-in-l2", by="field")[1]
    worst = max(report["rows"], key=lambda row: row["stall_cycles"] or 0)
    assert (worst["object"], worst["field"]) == ("node in [heap]", "next")


def test_every_report_takes_the_profile(linefill, build):
    program = build(LOOPS)
    record(linefill, program, "chase-in-l2")
    shutil.copy(linefill.folder / "p.db", linefill.folder / "q.db")
    for name in ("text", "html", "callgrind", "folded", "csv"):
        assert "chase" in linefill("report", "p.db", "--format", name).stdout
    for view in ("line", "object", "thread", "process"):
        assert linefill("report", "p.db", "--by", view).stdout
    assert "bug in linefill" not in linefill("report", "p.db", "--ledger").stdout
    assert re.search(r"l2 +\d+%.*mov", linefill("annotate", "p.db", "chase").stdout)
    assert "cycles" in linefill("diff", "p.db", "q.db", "--fail-over", "cycles=1%").stdout
    one, both = linefill.json("report", "p.db"), linefill.json("report", "p.db", "q.db")
    assert both["windows"]["count"] == 2 * one["windows"]["count"]

    linefill("run", "--machine", "cortex-a15", "-o", "run.db", program, "chase-in-l2", "0.01")
    modelled, beside = linefill.json("report", "run.db"), linefill.json("report", "p.db", "run.db")
    assert beside["total"]["cycles"] == modelled["total"]["cycles"]
    assert beside["total"]["samples"] == one["total"]["samples"]


@pytest.mark.parametrize("options", [(), ("--samples-only",)], ids=["windows", "samples"])
def test_call_paths_need_no_frame_pointer(linefill, build, options):
    report = record(linefill, *options, build(LOOPS, "-fomit-frame-pointer"), "calls")[1]
    stacks = linefill("report", "p.db", "--format", "folded").stdout.splitlines()
    weights = {path: int(weight) for path, weight in (line.rsplit(" ", 1) for line in stacks)}
    path = max(weights, key=weights.get)
    assert re.fullmatch(r"\[unit.*\];_start;.*main;(.*;)?outer_caller;inner_caller;compute", path)
    assert weights[path] > 0.8 * sum(weights.values())
    assert ("instructions" in report["total"]) == (report["windows"]["count"] > 0) == (not options)


def test_the_kernel_has_its_own_line(linefill, build):
    done, report = record(linefill, "--samples-only", build(LOOPS), "faults")
    assert re.search(r"In the kernel.* page faults", done.stderr)
    assert report["kernel"]["page_faults"] > 1000
    assert report["kernel"]["seconds"] > report["measured_seconds"]


def test_generated_code_is_named_from_its_map(linefill, build):
    done, report = record(linefill, build(LOOPS), "jit")
    os.remove(done.stdout.split()[0])
    assert report["rows"][0]["function"] == "JS:*hot loop.js:1"
    assert report["rows"][0]["instructions"] > 0


def test_generated_code_runs_and_its_load_gets_the_samples(linefill, build):
    report = record(linefill, build(LOOPS), "jit-chase", "2", by="instruction")[1]
    load = max(report["rows"], key=lambda row: row["loads"] or 0)
    assert load["samples"] > 0.8 * report["total"]["samples"] and "pointer-chase" in kinds(report)


def test_avx512_runs_in_a_window(linefill, build):
    if " avx512f " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this CPU has no AVX-512")
    assert row_of(record(linefill, build(LOOPS), "avx512")[1], "add_vectors")["loads"] > 0


def command_for(name, build, folder):
    if name == "openmp":
        return [build("tests/programs/record/omp.c", "-fopenmp")]
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    if name == "go":
        source = ROOT / "tests/programs/record/trees.go"
        subprocess.run(["go", "build", "-o", folder / "trees", source], check=True)
        return [folder / "trees"]
    if name == "node":
        return ["node", "-e", "const a = Array.from({length: 1e5}, (_, i) => ({v: i % 7}));"
                "let s = 0; for (let r = 0; r < 5000; r++) for (let i = 0; i < 1e5; i++)"
                "s += a[i].v; console.log(s)"]
    return ["sh", "-c", "openssl speed -seconds 1 -bytes 16384 sha256 2>&1 | grep -c ^sha256"]


@pytest.mark.alone
@pytest.mark.parametrize("name", ["openssl", "go", "node", "openmp"])
def test_real_programs_run_unchanged_and_are_explained(linefill, build, name):
    command = command_for(name, build, linefill.folder)
    done, report = record(linefill, *command)
    assert done.stdout == subprocess.run(command, capture_output=True, text=True).stdout
    assert report["windows"]["explained"] > 0.5


def test_delay_and_seconds_limit_the_recording_and_not_the_program(linefill, build):
    script = f"{build(LOOPS)} compute 0.05; sleep 1.5; {build(LOOPS)} chase-in-l2; exit 5"
    linefill("record", "--delay", "1", "-o", "late.db", "sh", "-c", script, status=5)
    linefill("record", "--seconds", "1.0 s", "-o", "early.db", "sh", "-c", script, status=5)
    late, early = ({row["function"] for row in linefill.json("report", name)["rows"]}
                   for name in ("late.db", "early.db"))
    assert "chase" in late - early and "compute" in early - late


@pytest.fixture
def running(build):
    with subprocess.Popen([build(LOOPS), "chase-in-l2", "60", "secret"]) as process:
        yield process
        process.kill()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "its-end"])
def test_it_leaves_an_attached_process_at(linefill, running, ending):
    words = [linefill.path, "record", *UNLIMITED, "-p", str(running.pid), "-o", "p.db"]
    with subprocess.Popen(words, cwd=linefill.folder, env=linefill.env, text=True,
                          stderr=subprocess.PIPE) as recorder:
        assert "Ctrl-C" in recorder.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            recorder.wait(1.5)
        (recorder if ending == signal.SIGINT else running).send_signal(ending)
        assert "pointer-chase" in recorder.stderr.read() and recorder.wait() == 0
    assert ending == signal.SIGKILL or running.poll() is None
    assert b"secret" not in (linefill.folder / "p.db").read_bytes()


def test_attaching_takes_in_the_children_that_are_there(linefill, build):
    script = f"{build(LOOPS)} compute 3 & echo; wait"
    with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        report = record(linefill, "-p", shell.pid, "--seconds", "1")[1]
        shell.stdout.read()
    assert row_of(report, "compute")["instructions"] > 0


@pytest.mark.parametrize("words, message", [
    (("-p", "2147483647"), "no process 2147483647"), (("-p", "1 2"), "one whole number"),
    (("-p", "1", "true"), "not both"), (("--seconds", "soon", "true"), "number of seconds"),
    (("--seconds", "0", "true"), "more than 0"), (("--overhead", "-1", "true"), "percentage"),
    (("--machine", "none", "true"), "none")])
def test_bad_requests_are_refused(linefill, words, message):
    assert message in linefill("record", *words, status=125).stderr
    assert not list(linefill.folder.glob("*.db"))


def test_no_budget_means_no_window_and_a_note(linefill, build):
    linefill("record", "--overhead", "0", "-o", "p.db", build(LOOPS))
    report = linefill.json("report", "p.db")
    assert report["windows"]["count"] == 0 and "instructions" not in report["total"]
    assert "--overhead" in " ".join(report["notes"])


def under(launchers, linefill, *words):
    return subprocess.run([*launchers, linefill.path, *words], capture_output=True, text=True,
                          cwd=linefill.folder, env=linefill.env, timeout=120)


@pytest.fixture
def without(build):
    return lambda call: build("tests/programs/without_perf.c", f"-DREFUSED=SYS_{call}")


def test_without_perf_event_it_samples_through_ptrace(linefill, build, without):
    launchers = [without("perf_event_open")]
    done = under(launchers, linefill, "record", *UNLIMITED, "-o", "p.db", "sh", "-c",
                 f"{build(LOOPS)} chase-in-l2 1; exit 4")
    report = linefill.json("report", "p.db", "--by", "function")
    assert done.returncode == 4 and report["sample_event"] == "ptrace"
    assert kinds(report, "chase") == {"pointer-chase"}
    assert report["measured_seconds"] == pytest.approx(1, rel=0.3)
    assert re.search(r"record +ok .*through ptrace", under(launchers, linefill, "doctor").stdout)


@pytest.mark.parametrize("way", ["exit", "exec"])
def test_a_thread_that_leaves_during_a_ptrace_sample_is_let_go(linefill, build, without, way):
    program = build("tests/programs/record/leavers.c", "-pthread")
    done = under([without("perf_event_open")], linefill, "record", *UNLIMITED, "-o", "p.db",
                 program, way, "20")
    assert done.returncode == 0 and linefill.json("report", "p.db")["total"]["samples"] > 0


def test_without_ptrace_it_keeps_the_samples(linefill, build, without):
    done = under([without("ptrace")], linefill, "record", "-o", "p.db", build(LOOPS))
    report = linefill.json("report", "p.db", "--by", "function")
    assert done.returncode == 0 and report["rows"][0]["function"] == "compute"
    assert "SYS_PTRACE" in " ".join(report["notes"])
    checks = under([without("ptrace")], linefill, "doctor").stdout
    assert re.search(r"ptrace +not-permitted", checks)


def test_without_either_it_does_not_run_the_command(linefill, without):
    launchers = [without("ptrace"), without("perf_event_open")]
    done = under(launchers, linefill, "record", "touch", "ran")
    assert done.returncode == 125 and "seccomp" in done.stderr and "linefill run" in done.stderr
    assert not (linefill.folder / "ran").exists()


def test_run_points_to_record_for_an_extension_that_it_hid(linefill):
    if " sha_ni " not in Path("/proc/cpuinfo").read_text() or not shutil.which("openssl"):
        pytest.skip("it needs SHA instructions and openssl")
    (linefill.folder / "zeros").write_bytes(bytes(8 << 20))
    linefill("run", "-o", "p.db", "openssl", "sha256", "zeros")
    assert re.search("SHA .*linefill record", " ".join(linefill.json("report", "p.db")["notes"]))
