"""Advice that a reader can follow: the right place, the right fix, and a gain that holds."""
import os
import platform
import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from test_findings import FOLDER, line_of, profile
from test_fixes import cycles_of, fixes_of

SOURCE = f"{FOLDER}/followable.cpp"
# As a real core does, it runs on past a mispredicted branch, and prefetches well ahead.
CORE = ["--set=core.speculation=fill", "--set=l1d.prefetch_distance=8"]


@pytest.fixture
def run_case(linefill, build):
    """Returns the first screen, on one line."""
    def run(case, *options, flags=(), compiler="g++"):
        program = build(SOURCE, *flags, compiler=compiler)
        return " ".join(profile(linefill, program, case, options=[*CORE, *options]).stderr.split())

    return run


def findings_of(linefill):
    return linefill.json("report")["findings"]


@pytest.mark.parametrize("before, after, name", [
    ("whole_rows", "tiles", "reorder"), ("plain_join", "prefetching_join", "prefetch"),
    ("scattered_records", "ordered_records", "reorder"),
    ("loose_fields", "tight_fields", "shrink")])
def test_the_range_holds_what_the_mended_program_gains(linefill, run_case, before, after, name):
    run_case(before, "--set=l1d.buffers=16")
    low, high = fixes_of(linefill)[name]["function_speedup_range"]
    cycles = cycles_of(linefill, before)
    run_case(after, "--set=l1d.buffers=16")
    assert low <= cycles / cycles_of(linefill, after) <= high
    assert name not in fixes_of(linefill)


def test_a_transpose_whose_column_stays_cached_is_not_told_to_tile(linefill, run_case):
    roomy = ["--set=l2.size=1M", "--set=dtlb.entries=4096"]
    run_case("whole_rows", *roomy)
    assert "reorder" not in fixes_of(linefill)
    cycles = cycles_of(linefill, "whole_rows")
    run_case("tiles", *roomy)
    assert cycles / cycles_of(linefill, "tiles") < 1.03


@pytest.mark.parametrize("case, least, most", [("plain_join", 2, 10), ("bisection", 0.99, 1.2)])
def test_a_wrong_path_fetches_only_what_the_branch_does_not_select(linefill, run_case, case, least,
                                                                   most):
    totals = []
    for speculation in "off", "fill":
        run_case(case, f"--set=core.speculation={speculation}")
        totals.append(linefill.json("report")["total"])
    assert least < totals[0]["cycles"] / totals[1]["cycles"] < most
    assert totals[0]["l1d.fills"] == totals[1]["l1d.fills"]


def test_records_are_put_in_the_order_of_their_pointers(run_case):
    assert "Allocate the records in the order of their pointers" in run_case("scattered_records")


@pytest.mark.parametrize("compiler, flag", [("g++", "-O2"), ("g++", "-O3"), ("clang++", "-O3")])
def test_loops_are_named_by_their_own_lines(linefill, run_case, compiler, flag):
    run_case("peaks", compiler=compiler, flags=[flag])
    outer, inner = line_of(SOURCE, "// over the columns"), line_of(SOURCE, "// down one")
    # clang closes the outer loop with a jump, whose line is not the loop's.
    moved = f"at followable.cpp:{outer}" if compiler == "g++" else "that steps 4 B at a time"
    assert fixes_of(linefill)["reorder"]["text"] == (
        f"Move the loop {moved} inside the one at followable.cpp:{inner}.")


@pytest.mark.parametrize("flags", [[], ["-s"]])
def test_a_gather_with_a_steady_step_is_not_told_to_swap_loops(linefill, run_case, flags):
    screen = run_case("take", flags=flags)
    assert "served by dram" in screen and "large-stride" not in screen
    assert "reorder" not in fixes_of(linefill)


@pytest.mark.parametrize("flags, words", [([], "of 8 bytes an element instead of 120"),
                                          (["-g0"], "the 8 B used of every 120 B")])
def test_an_unrolled_loop_has_the_stride_of_its_elements(linefill, run_case, flags, words):
    screen = run_case("unrolled", flags=flags)
    assert findings_of(linefill)[0]["evidence"]["stride_bytes"] == 120
    assert "once every 120 B" in screen and words in screen


def test_a_sum_that_may_alias_its_terms_is_told_so(linefill, run_case):
    screen = run_case("aliased_sum", flags=["-ffast-math"])
    assert list(fixes_of(linefill)) == ["accumulators"]
    assert "aliases the loop's data" in screen and "in local variables" in screen


@pytest.mark.parametrize("case, name, words", [
    ("loose_fields", "shrink", "fields of LooseTrade from the widest to the narrowest, so that it "
                               "takes 24 bytes instead of 40"),
    ("distant_fields", "cluster", "Put `id`, `expiry` first in Session")])
def test_another_order_of_the_fields_has_a_gain_and_beats_huge_pages(linefill, run_case, case, name,
                                                                     words):
    assert words in run_case(case)
    fixes = fixes_of(linefill)
    assert fixes[name]["run_speedup"] > fixes.get("huge-pages", {"run_speedup": 1.2})["run_speedup"]


def test_fields_in_one_line_of_every_four_have_a_quarter_of_the_cache(linefill, run_case):
    run_case("distant_fields", "--set=l2.size=2M", "--set=l2.ways=16")
    assert fixes_of(linefill).get("cluster", {"function_speedup": 1})["function_speedup"] < 2


def test_a_prefetchs_distance_is_in_iterations_of_the_source(linefill, run_case):
    texts = []
    for case in "rolled_gather", "unrolled_gather":
        run_case(case, "--set=memory.latency=200ns")
        texts.append(fixes_of(linefill)["prefetch"]["text"])
    rolled, unrolled = (int(re.search(r"(\d+) iterations ahead", text)[1]) for text in texts)
    assert rolled / 2 <= unrolled <= rolled * 2


def test_huge_pages_are_tried_on_all_the_large_arrays_at_once(linefill, run_case):
    assert run_case("three_tables").count("huge pages for the 3 large objects") == 1
    walks = linefill.json("report")["total"]
    saved = 1 - 1 / fixes_of(linefill)["huge-pages"]["run_speedup"]
    assert saved == pytest.approx(walks["stall_cycles.walk"] / walks["cycles"], rel=0.3)


@pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")
def test_the_go_runtime_is_not_told_to_change_its_prefetch(linefill):
    subprocess.run(["go", "build", "-o", "prog", ROOT / FOLDER / "collector.go"], check=True,
                   cwd=linefill.folder, env={**os.environ, "GOCACHE": str(linefill.folder / "go")})
    profile(linefill, "./prog")
    report = linefill.json("report")
    assert report["total"]["l1d.accesses.prefetch"] > 1 << 16
    assert not any("prefetch" in finding["text"].lower() for finding in report["findings"])


def test_a_wait_for_dram_is_not_blamed_on_the_second_level(linefill, run_case):
    shared = [f"--set=l3.{setting}"
              for setting in "size=16M ways=16 line=64 lifetime=20000ns".split()]
    screen = run_case("histogram", *shared)
    capacity, = (one for one in findings_of(linefill) if one["kind"] == "capacity")
    assert capacity["evidence"]["level"] == 3 and capacity["evidence"]["dram_share"] > 0.5
    assert "of l2" not in screen


def test_two_variables_in_one_line_are_one_finding(linefill, run_case):
    run_case("two_counters")
    report = linefill.json("report")
    only, = report["findings"]
    waiting = report["total"]["stall_cycles.coherence"] / report["total"]["cycles"]
    assert only["kind"] == "false-sharing" and only["share"] == pytest.approx(waiting, rel=0.05)
    assert only["fixes"][0]["run_speedup"] == pytest.approx(1 / (1 - waiting), rel=0.15)


def test_the_allocators_time_is_shown_at_the_line_that_calls_it(linefill, run_case):
    screen = run_case("short_lived")
    report = linefill.json("report")
    top, place = report["findings"][0], report["places"][0]
    assert top["line"] == place["line"] == line_of(SOURCE, "// the block")
    assert place["share"] >= top["share"] > 0.5 and "The allocator is." in screen
    evidence = top["evidence"]
    assert evidence["blocks"] == 500000
    assert evidence["block_bytes" if platform.machine() == "x86_64" else "held_bytes"] == 16


def test_the_allocators_own_misses_get_no_advice_but_a_pool(linefill, run_case):
    run_case("scattered_frees")
    report = linefill.json("report")
    assert report["total"]["stall_cycles"] > report["total"]["cycles"] / 2
    assert report["findings"][0]["kind"] == "allocator"
    assert fixes_of(linefill)["pool"]["run_speedup"] > 2
    assert not any("chains" in finding["text"] for finding in report["findings"])


def test_a_finding_that_is_larger_than_its_line_says_so(run_case):
    assert "of the time, with other lines): About" in run_case("two_counters")
    assert "with other lines" not in run_case("unrolled")


def test_a_fault_in_a_template_is_placed_at_its_caller_with_no_promise(linefill, run_case):
    run_case("library_sort")
    top = findings_of(linefill)[0]
    assert (top["kind"], top["line"]) == ("mispredicted-branch", line_of(SOURCE, "// the sort"))
    assert top["file"].endswith("followable.cpp") and top["fixes"] == []
