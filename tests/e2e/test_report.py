"""report, annotate and diff, on profiles whose figures can be checked on paper."""
import csv
import io
import os
import pty
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from made_profile import made_profile

CHASE = {"instructions": 100, "cycles": 9000, "stall_cycles": 8000, "stall_cycles.memory": 8000,
         "in_flight_cycles": 8000, "l1d.accesses": 100, "l1d.accesses.load": 100,
         "l1d.misses": 100, "l1d.misses.load": 100, "memory.reads": 100}
FREE = {"instructions": 100, "cycles": 600, "l1d.accesses": 100, "l1d.accesses.load": 100,
        "l1d.hits": 100}
PLACES = [("walk", [("list.c", 2)], CHASE),
          ("walk", [("list.c", 3)], FREE),
          ("main", [("/usr/include/x.h", 9), ("list.c", 1), ("list.c", 5)], {"cycles": 300}),
          ("main", [("list.c", 1), ("list.c", 6)], {"cycles": 60}),
          ("???", [], {"cycles": 40})]


@pytest.fixture
def profile(tmp_path):
    (tmp_path / "list.c").write_text("int helper;\r\ts += p->val;\r\n\tp = p->next;\r\n")
    return made_profile(tmp_path / "list.db", PLACES)


def words(text):
    return " ".join(text.split())


def test_first_screen(linefill, profile):
    text = words(linefill("report").stdout)
    assert "./prog on tiny: 200 instructions, about 10 us" in text
    assert "Waiting for memory 80% of the time: dram 80%" in text
    assert "80% list.c:2 walk s += p->val; 100 l1d misses, 100% served by dram, one at a" in text
    assert "time in the kernel is not modelled" in text
    assert "~" not in text


def test_victims_are_told_from_an_exclusive_levels_requests(linefill, tmp_path):
    level = {"accesses": 190, "accesses.load": 100, "accesses.victim": 60, "accesses.writeback": 30,
             "hits": 95, "misses": 95, "misses.load": 5, "misses.victim": 60,
             "misses.writeback": 30, "fills": 90, "fills.victim": 60, "fills.writeback": 30,
             "merged": 0}
    cost = {**CHASE, "memory.reads": 5, **{f"l2.{name}": count for name, count in level.items()}}
    made_profile(tmp_path / "p.db", [("walk", [], cost)])
    text = words(linefill("report").stdout)
    assert "l2 requests 100 95 0 5 0 l2 victims 90 0 0 90 90" in text
    assert "memory.reads" in text and "l2.misses" not in text
    assert linefill.json("report")["total"]["l2.misses"] == 95


@pytest.mark.parametrize("shared", [{}, {"l2.accesses": 100, "l2.accesses.load": 100,
                                         "l2.hits": 100}], ids=["no shared level", "shared l2"])
def test_stolen_lines_are_served_by_the_other_core(linefill, tmp_path, shared):
    made_profile(tmp_path / "p.db", [("walk", [], {**CHASE, "l1d.coherence": 90, **shared})])
    assert "100 l1d misses, 90% served by other core" in words(linefill("report").stdout)
    assert "other core 90%" in words(linefill("annotate", "walk").stdout)


@pytest.mark.parametrize("prefetched, said", [(51, "l2 after a prefetch,"), (50, "l2,")])
def test_a_level_that_mostly_prefetched_its_lines_says_so(linefill, tmp_path, prefetched, said):
    level = {"l2.accesses": 100, "l2.accesses.load": 100, "l2.hits": 100,
             "l2.prefetch_hits": prefetched}
    made_profile(tmp_path / "p.db", [("walk", [], {**CHASE, **level})])
    assert f"100 l1d misses, 100% served by {said} one at a" in words(linefill("report").stdout)


@pytest.mark.parametrize("view, rows", [("function", 3), ("line", 5), ("instruction", 5),
                                        ("thread", 1), ("process", 1)])
def test_rows_sum_to_the_total_in_json_and_csv(linefill, profile, view, rows):
    report = linefill.json("report", "--by", view)
    assert (report["format"], report["machine"], report["clock_hz"]) == (1, "tiny", 10**9)
    assert report["total"]["cycles"] == 10000 and "l2.misses" not in report["total"]
    text = linefill("report", "--by", view, "--format=csv").stdout
    table = list(csv.DictReader(io.StringIO(text)))
    assert len(report["rows"]) == len(table) == rows
    assert list(table[0]) == list(report["rows"][0])
    for metric, total in report["total"].items():
        assert sum(row[metric] for row in report["rows"]) == total
        assert sum(int(row[metric]) for row in table) == total


def test_lines_skip_system_headers_and_keep_their_call_sites(linefill, profile):
    rows = linefill.json("report", "--by", "line")["rows"]
    assert [(row["file"], row["line"], row["inlined_at"]) for row in rows[2:]] == [
        ("list.c", 1, [{"file": "list.c", "line": 5}]),
        ("list.c", 1, [{"file": "list.c", "line": 6}]),
        (None, None, [])]


def test_estimates_carry_their_error(linefill, tmp_path):
    cost = {**CHASE, "cycles.deviation.0": 100.0, "cycles.deviation.1": -100.0}
    made_profile(tmp_path / "p.db", [("walk", [], cost)], exact=0)
    report = linefill.json("report")
    assert report["total"]["cycles.error"] == 358  # 2.365 * sqrt(2 * 100**2 * 8 / 7)
    assert "cycles" in report["estimated"] and "l1d.misses" not in report["estimated"]
    assert "~9 k ±4%" in words(linefill("report", "--by", "function").stdout)


def test_names_stay_text(linefill, tmp_path):
    name = '=cmd|"x",\033[2J'
    made_profile(tmp_path / "p.db", [(name, [("@a.c", 1)], CHASE)], command="\033]0;x\a")
    row = next(csv.DictReader(io.StringIO(linefill("report", "--format", "csv").stdout)))
    assert (row["function"], row["file"]) == ("'" + name.replace("\033", "?"), "'@a.c")
    assert linefill.json("report")["rows"][0]["function"] == name
    assert "\033" not in linefill("report").stdout + linefill("annotate", name).stdout


@pytest.mark.parametrize("columns", [20, 60, 80])
def test_text_fits_the_terminal(linefill, tmp_path, columns):
    made_profile(tmp_path / "p.db", [("f" * 300, [("g" * 200, 1)], CHASE)], command="word " * 99)
    for command in (["report"], ["report", "--by", "instruction", "--ledger"],
                    ["annotate", "f" * 300], ["diff", "p.db", "p.db"]):
        text = linefill(*command, env={"COLUMNS": str(columns)}).stdout
        assert max(map(len, text.splitlines())) <= columns


@pytest.mark.parametrize("no_colour, coloured", [("", True), ("1", False)])
def test_colour_on_a_terminal(linefill, profile, no_colour, coloured):
    screen, terminal = pty.openpty()
    subprocess.run([linefill.path, "report", profile], stdout=terminal, check=True,
                   env={"TERM": "xterm", "NO_COLOR": no_colour})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as lines, suppress(OSError):  # a terminal ends in EIO
        for line in lines:
            shown += line
    assert b"walk" in shown and (b"\033[" in shown) == coloured


def test_sums_profiles_and_takes_the_newest(linefill, profile, tmp_path):
    rows = linefill.json("report", profile, profile, "--by", "function")["rows"]
    assert [row["cycles"] for row in rows] == [19200, 720, 80]
    os.utime(profile, (1, 1))
    other = made_profile(tmp_path / "any name", [("f", [], {"cycles": 7})], complete=0)
    (tmp_path / "newer.db").write_text("not a profile")
    assert linefill.json("report")["total"] == {"cycles": 7}
    assert "incomplete" in linefill("report").stdout
    assert "other levels" in linefill("report", profile, other, status=1).stderr


def test_measured_beside_modelled(linefill, profile, tmp_path):
    samples = [("walk", [("list.c", 2)], {"samples": 3}), ("walk", [("list.c", 3)], {"samples": 1})]
    measured = made_profile(tmp_path / "m.db", samples, modelled=0, recorded=1, machine=None)
    assert linefill.json("report", measured)["clock_hz"] is None
    assert "no ledger" in linefill("report", measured, "--ledger", status=1).stderr
    assert "90.0% 75.0% 9 k" in words(linefill("report", profile, measured, "--by=line").stdout)


def altered(path, sql):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(sql)


@pytest.mark.parametrize("spoil, message", [
    (lambda path: path.unlink(), "No such file"),
    (lambda path: path.write_bytes(b""), "is empty"),
    (lambda path: path.write_text("text"), "not a linefill profile"),
    (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
    (lambda path: altered(path, "PRAGMA application_id = 1"), "not a linefill profile"),
    (lambda path: altered(path, "PRAGMA user_version = 3"), "newer linefill"),
    (lambda path: altered(path, "DELETE FROM instruction WHERE rowid = 1"), "damaged"),
])
def test_a_bad_profile_gets_one_message(linefill, profile, spoil, message):
    spoil(profile)
    done = linefill("report", profile, status=1)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_ignores_what_a_later_release_adds(linefill, tmp_path):
    path = made_profile(tmp_path / "p.db", [("f", [], {"cycles": 7, "l9.sparkle": 3})])
    altered(path, "CREATE TABLE later(x); ALTER TABLE instruction ADD COLUMN later")
    assert linefill.json("report")["total"] == {"cycles": 7}


def test_output_file(linefill, profile, tmp_path):
    assert not linefill("report", "-o", "out.txt").stdout
    assert (tmp_path / "out.txt").read_text() == linefill("report").stdout
    assert "the profile itself" in linefill("report", "-o", profile, status=1).stderr


def test_ledger_leaves_nothing_over(linefill, tmp_path):
    cost = {"l1i.accesses": 9, "l1i.misses": 3, "l1d.accesses": 9000, "l1d.misses": 1000,
            "l1d.merged": 400, "l1d.cancelled": 10, "l1d.bypassed": 5, "l1d.prefetches": 2000,
            "l1d.writebacks": 70, "l2.accesses.walk": 8, "l2.accesses": 3066, "l2.misses": 50,
            "l2.fills": 50, "l2.fills.load": 20, "l2.fills.prefetch": 30, "memory.reads": 55}
    made_profile(tmp_path / "p.db", [("f", [], cost)])
    ledger = {entry["name"]: entry for entry in linefill.json("report", "--ledger")["ledger"]}
    values = {name: [term["value"] for term in entry["terms"]] for name, entry in ledger.items()}
    assert values["l2.accesses"] == [1400, -400, -10, -5, 2000, 70, 3, 8]
    assert values["memory.reads + writes"] == [50, 5]
    assert values["l2.fills"] == [20, 30]
    text = words(linefill("report", "--ledger").stdout)
    assert "= 3,066 l2.accesses" in text and "unexplained" not in text
    assert "largest term between them is lines that the prefetcher asked for: 2 k" in text


def test_ledger_shows_an_imbalance(linefill, tmp_path):
    made_profile(tmp_path / "p.db", [("f", [], {**CHASE, "memory.reads": 101})])
    assert "+ 1 unexplained" in words(linefill("report", "--ledger").stdout)


def test_annotate(linefill, profile):
    text = words(linefill("annotate", "walk").stdout)
    assert ("list.c:2 s += p->val; 90.0% 8 k 100 dram 100% 80 80.0 100 1000 movq 8(%rax), %rax "
            "list.c:3 p = p->next; 6.0% l1d 100% 4 100 1004 movq") in text
    assert "Warning" not in text
    assert "Inlined in main (prog): 3.6%" in linefill("annotate", "helper").stdout
    assert "the costliest are walk, main" in linefill("annotate", "run", status=1).stderr


def cycles(path, *lines, function="walk", **facts):
    return made_profile(path, [(function, [("a.c", *line[1:])], {"cycles": line[0]})
                               for line in lines], **facts)


@pytest.mark.parametrize("limit, status", [("cycles=5%", 3), ("cycles=10", 0), ("Cycles = 9.9", 3),
                                           ("walks=1", 1), ("cycle=1", 2), ("cycles", 2)])
def test_diff_fails_over_a_limit(linefill, tmp_path, limit, status):
    old, new = cycles(tmp_path / "old", (1000, 1)), cycles(tmp_path / "new", (1100, 1))
    linefill("diff", old, new, "--fail-over", limit, status=status)
    linefill("diff", new, old, "--fail-over", limit, status=status % 3)


def test_diff_follows_lines_that_moved(linefill, tmp_path):
    def pairs(old, new):
        rows = linefill.json("diff", old, new)["rows"]
        return {(row["old_line"], row["new_line"], row["new"] - row["old"]) for row in rows}

    old = cycles(tmp_path / "old", (10, 5, 111), (20, 6, 222))
    new = cycles(tmp_path / "new", (10, 8, 111), (7, 9, 333), (25, 10, 222), function="walk.isra.0")
    assert pairs(old, new) == {(5, 8, 0), (None, 9, 7), (6, 10, 5)}
    assert pairs(old, cycles(tmp_path / "no text", (10, 8), (21, 9))) == {(5, 8, 0), (6, 9, 1)}


def test_diff_goes_by_function_where_one_side_skipped_the_lines(linefill, tmp_path):
    old = cycles(tmp_path / "old", (10, 5), (20, 6))
    new = made_profile(tmp_path / "new", [("walk", [], {"cycles": 31})])
    with closing(sqlite3.connect(new)) as database, database:
        database.execute("UPDATE module SET lines_skipped = 1")
    [row] = linefill.json("diff", old, new)["rows"]
    assert (row["old"], row["new"], row["old_line"]) == (30, 31, None)


def test_diff_warns_of_other_machines_and_libraries(linefill, tmp_path):
    old = cycles(tmp_path / "old", (1, 1), module=("/lib/libz.so.1.2", "aa"))
    new = cycles(tmp_path / "new", (1, 1), module=("/lib/libz.so.1.3", "bb"), machine="zen3")
    assert not linefill("diff", old, old).stderr
    warnings = linefill("diff", old, new).stderr
    assert "machines differ: tiny, then zen3" in warnings
    assert "libraries differ: libz.so.1.3 is another build" in warnings
