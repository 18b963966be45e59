"""The program comes to no harm, with windows as often as they can come."""
import ctypes
import os
import platform
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from witness import UNHARMED, Witness, attach, children_of, wait_until

pytestmark = [pytest.mark.skipif(platform.machine() != "x86_64", reason="windows need x86-64"),
              pytest.mark.usefixtures("needs_perf", "needs_ptrace")]
FORCED = ("record", "--overhead", "100", "-F", "5000", "-o", "p.db")
PROGRAMS = "tests/programs/record"


@pytest.fixture
def witness(build, linefill, monkeypatch):
    for name in "XDG_CONFIG_HOME", "CI":
        monkeypatch.setenv(name, linefill.env[name])
    started = []

    def start(*words, **options):
        started.append(Witness(build(f"{PROGRAMS}/witness.c"), linefill.folder, *words, **options))
        return started[-1]

    yield start
    for one in started:
        one.going = False
        one.process.kill()


def window_count(linefill):
    return linefill.json("report", "p.db")["windows"]["count"]


@pytest.mark.parametrize("habit", ["plain", "subreaper", "blocks-signals", "init", "no-perf"])
def test_a_server_notices_nothing(linefill, build, witness, habit):
    as_init = ["unshare", "--pid", "--fork", "--kill-child"] if habit == "init" else []
    if as_init and subprocess.run([*as_init, "true"]).returncode:
        pytest.skip("it may not make a PID namespace")
    server = witness(habit, launcher=as_init)
    launcher = [build("tests/programs/without_perf.c")] if habit == "no-perf" else []
    attach(linefill.path, server, 2, launcher=launcher)
    assert server.check() == UNHARMED
    assert window_count(linefill) > 1


def test_a_server_that_linefill_started_notices_nothing(linefill, witness):
    server = witness(launcher=[linefill.path, *FORCED])
    time.sleep(2)
    assert server.check() == UNHARMED
    assert window_count(linefill) > 1 and not server.namesakes()


@pytest.mark.parametrize("habit, kills_worker", [("plain", False), ("subreaper", False),
                                                 ("blocks-signals", False), ("plain", True)])
def test_linefill_is_killed_at_any_moment(linefill, witness, habit, kills_worker):
    server, draws = witness(habit), random.Random(1)
    for _ in range(8):
        attach(linefill.path, server, 30, draws.uniform(0.02, 0.2), kills_worker)
    assert server.check() == UNHARMED


def copies_of(worker):
    def name_of(pid):
        try:
            return Path(f"/proc/{pid}/comm").read_text()
        except OSError:
            return ""
    return [pid for pid in children_of(worker) if name_of(pid) == "linefill-copy\n"]


def is_paused(pid):
    return any("tracing stop" in (task / "status").read_text()
               for task in Path(f"/proc/{pid}/task").iterdir())


def has_gone(pid):
    try:
        return "zombie" in status_of(pid)
    except OSError:
        return True


def test_everything_is_killed_in_the_middle_of_a_pause(linefill, witness):
    server, caught = witness(), 0
    words = [linefill.path, *FORCED, "-p", str(server.pid)]
    for _ in range(10):
        with subprocess.Popen(words, cwd=linefill.folder, stderr=subprocess.PIPE) as recorder:
            assert b"recording" in recorder.stderr.readline()
            (worker,), deadline = children_of(recorder.pid), time.monotonic() + 1
            while not is_paused(server.pid) and time.monotonic() < deadline:
                pass
            copies = copies_of(worker)
            os.kill(worker, signal.SIGKILL)
            caught += bool(copies)
        wait_until(lambda: server.is_alone() and all(map(has_gone, copies)))
    assert server.check() == UNHARMED and caught


def test_locks_seals_and_segments_stay_the_programs_alone(linefill, build):
    linefill(*FORCED, build(f"{PROGRAMS}/sole_owner.c"))
    assert window_count(linefill) > 1


def test_a_file_that_was_mapped_can_be_locked_and_run(linefill, build):
    assert linefill(*FORCED, build(f"{PROGRAMS}/mapper.c")).stdout == "0 failed\n"
    assert linefill.json("report", "p.db")["windows"]["explained"] > 0.5


def test_a_program_that_finds_itself_in_a_window_can_do_nothing(linefill, build):
    with subprocess.Popen(["sleep", "100"]) as bystander:
        done = linefill(*FORCED, build(f"{PROGRAMS}/intruder.c"), bystander.pid)
        assert bystander.poll() is None
        bystander.kill()
    assert done.stdout == "" and not (linefill.folder / "made").exists()
    # The copy did take the other way, or it would have run the loop after the check.
    rows = linefill.json("report", "p.db", "--by", "function")["rows"]
    assert {row["function"]: bool(row.get("instructions")) for row in rows[:2]} == {
        "before_check": True, "after_check": False}


def memory_of(pid):
    fields = dict(line.split(":") for line in
                  Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:])
    faults = Path(f"/proc/{pid}/stat").read_text().split()[9]
    return faults, fields["Rss"], fields["Private_Dirty"], fields["AnonHugePages"]


@pytest.mark.parametrize("pages", ["small", "huge"])
def test_a_service_keeps_its_pages_and_takes_no_fault(linefill, build, pages):
    words = [build(f"{PROGRAMS}/table.c"), pages]
    with open(words[0], "rb") as program:
        os.fsync(program.fileno())  # or its own pages are dirty until they are written back
    with subprocess.Popen(words, stdout=subprocess.PIPE) as service:
        try:
            service.stdout.readline()
            time.sleep(0.1)
            before = memory_of(service.pid)
            if pages == "huge" and int(before[3].split()[0]) < 200 << 10:
                pytest.skip("there are no transparent huge pages here")
            linefill(*FORCED, "--seconds", "1", "--machine", "zen3", "-p", service.pid)
            assert memory_of(service.pid) == before
        finally:
            service.kill()
    report = linefill.json("report", "p.db")
    assert report["windows"]["explained"] > 0.9
    fixes = {fix["name"] for finding in report["findings"] for fix in finding["fixes"]}
    assert pages == "small" or "huge-pages" not in fixes


def test_a_containers_init_gets_no_orphan(linefill, build):
    as_init = ["unshare", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*as_init, "true"]).returncode:
        pytest.skip("it may not make a PID namespace")
    script = ("import os, subprocess, sys\nworker = subprocess.Popen(sys.argv[1:])\n"
              "print(flush=True)\nsys.exit(os.wait()[0] != worker.pid)")
    words = [*as_init, "/usr/bin/python3", "-c", script, build(f"{PROGRAMS}/loops.c"), "", "60"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as container:
        try:
            container.stdout.readline()
            init, = children_of(container.pid)
            linefill(*FORCED, "--seconds", "1", "-p", init)
            worker, = children_of(init)
            assert not children_of(worker)
            os.kill(worker, signal.SIGKILL)
            assert container.wait() == 0 and window_count(linefill) > 0
        finally:
            container.kill()


DIRECT = "os.open(sys.executable, os.O_DIRECT)"
HUGETLB = "m = mmap.mmap(-1, 2 << 20, mmap.MAP_PRIVATE | 0x44000)"  # MAP_HUGETLB, MAP_NORESERVE


@pytest.mark.parametrize("step, name", [(DIRECT, "O_DIRECT"), (HUGETLB, "hugetlb")],
                         ids=["direct", "hugetlb"])
def test_what_a_fork_could_harm_has_windows(linefill, step, name):
    command = ["/usr/bin/python3", "-c", f"import mmap, os, sys\n{step}"]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip(f"there is no {name} here")
    command[-1] += "\nfor i in range(10000000): pass"
    linefill(*FORCED, *command)
    assert window_count(linefill) > 0


def status_of(pid):
    return Path(f"/proc/{pid}/status").read_text()


def stop_and_continue(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: "T (stopped)" in status_of(pid))
    os.kill(pid, signal.SIGALRM)
    time.sleep(0.02)
    pending = int(status_of(pid).split("ShdPnd:")[1].split()[0], 16)
    os.kill(pid, signal.SIGCONT)
    assert pending >> (signal.SIGALRM - 1) & 1, "it ran while it was stopped"


def test_signals_stops_and_the_status_are_kept(linefill, build):
    count, queue = 300, ctypes.CDLL(None).sigqueue
    words = [linefill.path, *FORCED, build(f"{PROGRAMS}/signalled.c"), str(count)]
    with subprocess.Popen(words, cwd=linefill.folder, env=linefill.env, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as recorder:
        try:
            pid = int(recorder.stdout.readline())
            for number in range(count):
                if number % 20 == 5:
                    stop_and_continue(pid)
                assert queue(pid, signal.SIGRTMIN, ctypes.c_void_p(number)) == 0
                time.sleep(0.005)
            assert recorder.wait(20) == 3
        finally:
            recorder.kill()
    assert window_count(linefill) > 1


def test_a_long_write_to_a_slow_pipe_stays_whole(linefill, build):
    script = ("import os\nblock = bytes(1 << 20)\nfor i in range(300):\n"
              "    sum(range(50000))\n    assert os.write(1, block) == len(block)")
    words = [build("tests/programs/without_perf.c"), linefill.path, *FORCED, "/usr/bin/python3",
             "-c", script]
    done = subprocess.run(words, cwd=linefill.folder, env=linefill.env, capture_output=True)
    assert done.returncode == 0 and len(done.stdout) == 300 << 20, done.stderr


@pytest.mark.parametrize("call", ["len(os.read(device, SIZE))", "len(os.getrandom(SIZE))",
                                  "os.readv(device, [bytearray(SIZE // 2)] * 2)",
                                  "os.sendfile(sink, file, 0, SIZE)"],
                         ids=["read", "getrandom", "readv", "sendfile"])
def test_a_long_call_stays_whole_without_perf_event(linefill, build, call):
    script = ("import os, time\nSIZE = 4 << 20\ndevice = os.open('/dev/urandom', 0)\n"
              "file, sink = os.memfd_create('a'), os.open('/dev/urandom', os.O_WRONLY)\n"
              "os.ftruncate(file, SIZE)\n"
              f"while time.process_time() < 0.4: assert {call} == SIZE")
    words = [build("tests/programs/without_perf.c"), linefill.path, *FORCED, "/usr/bin/python3",
             "-c", script]
    done = subprocess.run(words, cwd=linefill.folder, env=linefill.env, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_a_write_that_is_still_blocked_when_linefill_leaves_stays_whole(linefill, build):
    script = "import os\nblock = bytes(1 << 30)\nassert os.write(1, block) == len(block)"
    with subprocess.Popen(["/usr/bin/python3", "-c", script], stdout=subprocess.PIPE,
                          bufsize=0) as writer:
        words = [build("tests/programs/without_perf.c"), linefill.path, *FORCED, "-p",
                 str(writer.pid)]
        count = len(writer.stdout.read(1))
        with subprocess.Popen(words, cwd=linefill.folder, env=linefill.env) as recorder:
            # It stays traced only while it makes up for a call that a sample has cut short.
            for _ in range(50):
                while "TracerPid:\t0" in status_of(writer.pid):
                    count += len(writer.stdout.read(1 << 16))
                time.sleep(0.05)
                if "TracerPid:\t0" not in status_of(writer.pid):
                    break
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(20) == 0
        time.sleep(2.5)
        while part := writer.stdout.read(1 << 20):
            count += len(part)
    assert writer.returncode == 0 and count == 1 << 30


@pytest.mark.parametrize("mode", ["strict", "no-clone", "no-ptrace"])
def test_seccomp_is_not_provoked(linefill, build, mode):
    assert linefill(*FORCED, build(f"{PROGRAMS}/sandboxed.c"), mode).stdout == "alive\n"
    assert window_count(linefill) > 0


def test_it_works_within_dockers_default_limits(linefill, build):
    """No perf_event and no userfaultfd, in namespaces of its own, as a user with no privilege."""
    refusing = [build("tests/programs/without_perf.c", f"-DREFUSED=SYS_{call}")
                for call in ("perf_event_open", "userfaultfd")]
    contained = [shutil.which("unshare"), "--pid", "--fork", "--kill-child", "--mount-proc",
                 "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                 "--bounding-set=-all"]
    if subprocess.run([*contained, "true"]).returncode:
        pytest.skip("it may not make a PID namespace")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "bin").mkdir()
        shutil.copy(linefill.path, folder / "bin")
        shutil.copytree(linefill.path.parent / "../share/linefill", folder / "share/linefill")
        shutil.copy(build("bench/pairs/list_order.c"), folder)
        subprocess.run([*refusing, *contained, "bin/linefill", "record", "-o", "p.db",
                        "./list_order", "a"], cwd=folder, check=True,
                       env={**linefill.env, "XDG_CONFIG_HOME": name})
        report = linefill.json("report", folder / "p.db")
    assert report["sample_event"] == "ptrace"
    assert "pointer-chase" in {finding["kind"] for finding in report["findings"]}
