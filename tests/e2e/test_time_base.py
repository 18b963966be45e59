"""A recording's reports are of all its CPU time, and give the kernel's time a cause and a line."""
import csv
import io
import os
import platform
import re
import sqlite3
import subprocess
from pathlib import Path

import pytest

from made_profile import MS, add_rows, made_profile, made_recording, server

SOURCE = "tests/programs/kernel_time.c"
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")


def words(done):
    return " ".join(done.stdout.split())


def test_the_kernels_time_is_at_the_users_lines(linefill, tmp_path):
    server(tmp_path / "p.db")
    report, text = linefill.json("report"), words(linefill("report"))
    assert report["time"] == {"elapsed": 1.25, "user": 0.55, "kernel": 0.45, "blocked": 0.25}
    assert report["verdict"]["limit"] == "kernel" and "cycles" not in report["estimated"]
    call, = report["system_calls"]
    assert (call["name"], call["share"], call["count"], call["bytes"]) == (
        "writev", 0.45, 1100, 70400)
    assert [(caller["line"], caller["seconds"], caller["blocked_seconds"])
            for caller in call["callers"]] == [(7, 0.4, 0), (9, 0.05, 0.25)]
    finding = report["findings"][0]
    assert (finding["call"], finding["file"], finding["line"]) == ("writev", "list.c", 7)
    assert finding["evidence"] == {"seconds": 0.4, "calls": 1000, "bytes_per_call": 64}
    assert "1.25 s elapsed, 1 s of CPU" in text and "In the kernel: writev 45%." in text
    assert "also blocked for 20% of the elapsed time" in text
    assert "100% of its time is in the kernel, for writev." in text


def test_a_program_that_mostly_waits_is_told_so_first(linefill, tmp_path):
    server(tmp_path / "p.db", elapsed=10, blocked_ms=9000)
    report = linefill.json("report")
    finding = report["findings"][0]
    assert report["verdict"]["limit"] == "blocked"
    assert report["verdict"]["text"].startswith(
        "The program mostly waits: it is blocked for 90% of the elapsed time. "
        "The kernel takes 45% of its CPU time")
    assert (finding["kind"], finding["line"], finding["share"]) == ("blocked", 9, 0.9)
    assert report["places"][0]["line"] == 9


@pytest.mark.parametrize("elapsed, blocked_ms", [(1, 9000), (10, 100)],
                         ids=["idle threads", "no CPU to be had"])
def test_not_all_time_off_the_cpu_is_a_problem(linefill, tmp_path, elapsed, blocked_ms):
    server(tmp_path / "p.db", elapsed, blocked_ms)
    assert "blocked" not in words(linefill("report"))


def test_a_wait_for_a_child_is_left_to_the_child(linefill, tmp_path):
    with sqlite3.connect(server(tmp_path / "p.db", elapsed=10, blocked_ms=9000)) as database:
        database.execute("UPDATE system_call SET name = 'wait4'")
    assert linefill.json("report")["verdict"]["limit"] == "kernel"


def test_a_rate_is_given_as_a_fact_only_if_it_was_measured(linefill, tmp_path):
    loop = {"samples": 100, "instructions": 300 * MS, "cycles": 100 * MS, "compute_cycles": 80 * MS,
            "unexplained_cycles": 20 * MS}
    for share, rates in (0, []), (1, ["3.0"]):
        path = made_recording(tmp_path / f"{share}.db", [("f", [], loop)], [(0.1, 0.1, 0, 0)], 1,
                              share)
        report = linefill.json("report", path)
        assert report["windows"]["rate_measured"] == share
        text = words(linefill("report", path))
        assert re.findall(r" ([\d.]+) (?:instructions )?a cycle", text) == rates


def test_blocked_time_is_in_seconds_everywhere(linefill, tmp_path):
    server(tmp_path / "p.db")
    by_blocked = "report", "--sort", "blocked_seconds"
    report = linefill.json(*by_blocked, "--by", "caller")
    assert report["total"]["blocked_seconds"] == report["rows"][0]["inclusive"] == 0.25
    row, = csv.DictReader(io.StringIO(linefill("report", "--by", "thread", "--format",
                                               "csv").stdout))
    assert (row["name"], float(row["blocked_seconds"])) == ("'=worker", 0.25)
    assert "100.0% 250 ms" in words(linefill(*by_blocked, "--by", "function"))
    assert linefill(*by_blocked, "--format", "folded").stdout == (
        "[unit: 1e-06 blocked_seconds];main;writev 250000\n")
    linefill("report", "--sort", "blocked_ns", status=2)


def test_call_paths_have_the_whole_time(linefill, tmp_path):
    server(tmp_path / "p.db")
    assert sorted(linefill("report", "--format", "folded").stdout.splitlines()) == [
        f"[unit: 10000 cycles];{stack}" for stack in
        ("[unsampled] 5000", "main;parse 20000", "main;walk 30000", "main;writev 45000")]
    assert "\ntotals: 1000000000 " in linefill("report", "--format", "callgrind").stdout
    assert linefill.json("report", "--by", "caller")["rows"][0]["inclusive_share"] == 0.95


def test_sums(linefill, tmp_path):
    path = server(tmp_path / "p.db")
    report = linefill.json("report", path, path)
    assert (report["time"]["elapsed"], report["system_calls"][0]["count"]) == (2.5, 2200)
    assert report["verdict"]["split"]["kernel"] == 0.45
    modelled = made_profile(tmp_path / "m.db", [("walk", [], {"cycles": 7})])
    assert linefill.json("report", modelled, path)["total"] == {"cycles": 7, "samples": 500}


@on_x86_64
@pytest.mark.parametrize("kind", ["page-faults", "system-calls", "blocked"])
def test_a_real_program_gets_its_cause_and_line(linefill, build, needs_perf, needs_ptrace, kind):
    linefill("record", "-o", "p.db", "--overhead", "99", build(SOURCE), kind)
    lines = (Path(__file__).parents[2] / SOURCE).read_text().splitlines()
    finding = linefill.json("report")["findings"][0]
    assert finding["kind"] == kind and f"/* {kind} */" in lines[finding["line"] - 1]
    assert sqlite3.connect(linefill.folder / "p.db").execute(
        "PRAGMA user_version").fetchone() == (2,)
    if kind == "page-faults":
        report = linefill.json("report", "--by", "object")
        assert sum(row["cycles"] for row in report["rows"]) == report["total"]["cycles"]
        assert report["rows"][0]["page_faults"] == pytest.approx(60 * 4096, rel=0.1)
        assert [fix["name"] for fix in finding["fixes"]] == ["reuse"]


@on_x86_64
def test_quick_calls_are_told_apart_with_no_privilege(linefill, build, permitted, needs_ptrace):
    if not permitted("breakpoint"):
        pytest.skip("this machine has no hardware breakpoints")
    plain = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    subprocess.run([*plain, linefill.path, "record", "--overhead", "99", build(SOURCE),
                    "quick-calls"], cwd=linefill.folder, env=linefill.env, check=True)
    first, *others = linefill.json("report")["system_calls"]
    assert first["name"] == "getrandom" and first["share"] > sum(call["share"] for call in others)


def test_a_threads_name_loses_a_cut_character(linefill, build, needs_perf):
    linefill("record", "--samples-only", build(SOURCE), "thread")
    assert linefill.json("report", "--by", "thread")["rows"][0]["name"] == "spinner-123456"
    assert "(spinner-123456)" in linefill("report", "--by", "thread").stdout


def test_the_governor_replays_all_the_time(linefill, tmp_path):
    add_rows(server(tmp_path / "p.db"), "moment", (3 * MS, 300 * MS, 270 * MS))
    (tmp_path / "dvfs.csv").write_text("mhz,watts\n500,1\n1000,3\n")
    text = words(linefill("govern", "--dvfs", "dvfs.csv"))
    assert "70% of the time is in the kernel, unsampled or unexplained" in text
    assert "The run is short" not in text
