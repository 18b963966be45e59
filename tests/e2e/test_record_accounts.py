"""`linefill record` accounts for all the time, and counts the work that was really done."""
import platform
import resource
import signal
import subprocess

import pytest

pytestmark = [pytest.mark.skipif(platform.machine() != "x86_64", reason="windows need x86-64"),
              pytest.mark.usefixtures("needs_perf", "needs_ptrace")]
PROGRAM = "tests/programs/record/accounts.c"
PARTS = ("compute", "branch", "stall", "unexplained", "kernel", "unsampled")
SLOW_MODEL = ("--set", "core.width=1", "--set", "core.clock=4GHz", "--set", "l1d.latency=200")


def record(linefill, *words, by="function"):
    done = linefill("record", "--overhead", "99", "--machine", "zen3", "-o", "p.db", *words)
    return done, linefill.json("report", "p.db", "--by", by)


def test_instructions_are_counted_whatever_the_model_takes_them_to_cost(linefill, build):
    done, report = record(linefill, *SLOW_MODEL, build(PROGRAM), "forwarding")
    assert 0.5 < report["total"]["instructions"] / int(done.stdout) < 2
    assert report["windows"]["rate_measured"] > 0.5


def test_a_counter_in_memory_gives_the_rate_even_without_perf_event(linefill, build):
    done = subprocess.run(
        [build("tests/programs/without_perf.c", "-DREFUSED=SYS_perf_event_open"), linefill.path,
         "record", "--overhead", "99", "--machine", "zen3", "-o", "p.db", *SLOW_MODEL,
         build(PROGRAM), "counted"], cwd=linefill.folder, env=linefill.env, capture_output=True,
        check=True)
    report = linefill.json("report", "p.db")
    assert 0.67 < report["total"]["instructions"] / int(done.stdout) < 1.5
    assert report["windows"]["rate_measured"] > 0.5


@pytest.mark.alone
@pytest.mark.parametrize("loop", ["faulting", "reading", "copying"])
def test_the_kernels_counts_give_the_rate_of_a_loop_that_keeps_entering_it(linefill, build, loop):
    done, report = record(linefill, *SLOW_MODEL, build(PROGRAM), loop)
    assert 0.67 < report["total"]["instructions"] / int(done.stdout) < 1.5


def test_a_divide_before_a_join_gets_its_time(linefill, build):
    rows = record(linefill, build(PROGRAM), "join", by="instruction")[1]["rows"]
    load = next(row for row in rows if row["function"] == "join" and row["loads"])
    assert load["cycles"] < 0.25 * sum(row["cycles"] for row in rows)


def test_the_parts_add_up_to_what_the_kernel_charged(linefill, build):
    done, report = record(linefill, "bash", "-c", f"{build(PROGRAM)} children; times")
    charged = sum(float(word.strip("s").split("m")[1]) for word in done.stdout.split())
    total, time = report["total"], report["time"]
    assert time["user"] + time["kernel"] == pytest.approx(charged, rel=0.1)
    assert total["cycles"] / report["clock_hz"] == pytest.approx(charged, rel=0.1)
    assert sum(total.get(f"{part}_cycles") or 0 for part in PARTS) == pytest.approx(
        total["cycles"], rel=0.001)


def test_each_repetition_starts_as_the_first_did(linefill, build):
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE,
                           (200, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    done = subprocess.run([linefill.path, "record", "--repeat", "3", "-o", "p.db", build(PROGRAM)],
                          cwd=linefill.folder, env=linefill.env, preexec_fn=prepare,
                          capture_output=True, text=True, check=True)
    assert done.stdout == "0 1 200\n" * 3


def test_a_repetition_that_fails_is_the_last(linefill):
    done = linefill("record", "--repeat", "3", "-o", "p.db", "sh", "-c", "echo ran; exit 4",
                    status=4)
    assert done.stdout == "ran\n"
