"""The causes that lie in the core, on a machine whose costs are round numbers."""
import platform
from pathlib import Path

import pytest
from test_findings import FOLDER, line_of, profile

SOURCE = f"{FOLDER}/core_faults.c"
STEPS = 2_000_000
CORE = [f"--set={setting}" for setting in (
    "core.width=4", "core.forward_fail=20", "core.split_store=6", "core.multiply=7",
    "core.divide_interval=10", "core.call=8", "core.near_fetch=32", "core.vector=32",
    "l1i.size=16K", "l1i.ways=4", "l1i.line=64")]


def report_of(linefill, build, case):
    profile(linefill, build(SOURCE), case, options=CORE)
    return linefill.json("report", "--by", "function")


def kinds_of(report):
    return [finding["kind"] for finding in report["findings"]]


@pytest.mark.parametrize("case, kind, mark, fix, cycles, evidence", [
    ("halves", "store-forwarding", "the wide load", "match-store", 20,
     {"load_bytes": 8, "store_bytes": 4, "store_offset": 4, "blocked_share": 1}),
    ("straddling", "split-access", "the stamp", "align", 6,
     {"access_bytes": 8, "line_offset": 60, "split_share": 1, "page_split_share": 0}),
    ("one_hash", "dependency-chain", "the chain", "interleave", 7 + 1,
     {"chain_cycles": 7 + 1, "chain_instructions": 2}),
    ("remainders", "division", "the divide", "reciprocal", 10, {"cycles_per_divide": 10}),
    ("calls", "call-overhead", "the call", "inline", 8 + 1,
     {"calls": STEPS, "instructions_per_call": 1}),
    ("tosses", "mispredicted-branch", "the toss", "branchless", None, {"miss_share": 0.5}),
    ("one_by_one", "scalar-loop", "the element", "vectorise", None,
     {"element_bytes": 4, "vector_bytes": 32})])
def test_a_fault_gets_its_cause_its_line_and_its_time(linefill, build, case, kind, mark, fix,
                                                      cycles, evidence):
    report = report_of(linefill, build, case)
    top = report["findings"][0]
    assert (top["kind"], top["line"]) == (kind, line_of(SOURCE, f"/* {mark} */"))
    assert {key: top["evidence"][key] for key in evidence} == pytest.approx(evidence, rel=0.05)
    if cycles:
        assert report["total"]["cycles"] / STEPS == pytest.approx(cycles, rel=0.1)
    best = top["fixes"][0]
    assert best["name"] == fix and "?" not in top["text"]
    for key in "function_speedup", "run_speedup":
        low, high = best[f"{key}_range"]
        assert 1 < low < best[key] < high


@pytest.mark.parametrize("case, kind", [
    ("whole", "store-forwarding"), ("aligned", "split-access"), ("steady", "mispredicted-branch"),
    ("four_hashes", "dependency-chain"), ("masks", "division"), ("four_by_four", "scalar-loop"),
    ("recurrence", "scalar-loop"), ("search", "scalar-loop"), ("reversed", "scalar-loop")])
def test_a_loop_without_the_fault_is_not_told_of_it(linefill, build, case, kind):
    assert kind not in kinds_of(report_of(linefill, build, case))


@pytest.mark.parametrize("case", ["one_hash", "hashes_in_turn", "one_by_one"])
def test_four_chains_or_four_lanes_gain_four_times(linefill, build, case):
    best = report_of(linefill, build, case)["findings"][0]["fixes"][0]
    assert best["function_speedup"] == pytest.approx(4, rel=0.1)


def test_the_end_of_a_short_loop_stays_scalar(linefill, build):
    best = report_of(linefill, build, "short_rows")["findings"][0]["fixes"][0]
    assert best["name"] == "vectorise"
    assert best["function_speedup"] == pytest.approx(31 / (1 + 15), rel=0.2)


def test_a_prefetch_is_not_promised_what_wrong_paths_fetch_already(linefill, build):
    gains = {}
    for speculation in "off", "fill":
        profile(linefill, build(SOURCE), "probes",
                options=[f"--set=core.speculation={speculation}", "--set=l1d.buffers=32"])
        gains[speculation], = (fix["function_speedup"]
                               for finding in linefill.json("report")["findings"]
                               for fix in finding["fixes"] if fix["name"] == "prefetch")
    assert 1.1 < gains["fill"] < gains["off"] / 2


def test_the_allocator_is_charged_to_the_line_that_calls_it(linefill, build):
    top = report_of(linefill, build, "new_blocks")["findings"][0]
    assert (top["kind"], top["line"]) == ("allocator", line_of(SOURCE, "/* the block */"))
    assert top["evidence"]["calls"] == pytest.approx(2 * STEPS / 4, rel=0.01)
    assert top["fixes"][0]["name"] == "pool" and "LD_PRELOAD" in top["text"]
    if platform.machine() == "x86_64":
        assert (top["evidence"]["blocks"], top["evidence"]["block_bytes"]) == (STEPS / 4, 24)


def test_a_lock_is_contended_only_if_threads_share_it(linefill, build):
    report = report_of(linefill, build, "one_lock")
    top = report["findings"][0]
    assert (top["kind"], top["line"]) == ("lock-contention", line_of(SOURCE, "/* the lock */"))
    assert kinds_of(report) == ["lock-contention"] and top["object"] == "locks"
    assert "lock-contention" not in kinds_of(report_of(linefill, build, "two_locks"))


@pytest.mark.parametrize("flag", ["-ffp-contract=off", "-mfma"])
@pytest.mark.parametrize("case, fix", [("products", "accumulators"), ("filter", "interleave")])
def test_only_a_sum_is_offered_partial_sums(linefill, build, case, fix, flag):
    if flag == "-mfma" and "fma" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this CPU has no FMA3")
    profile(linefill, build(SOURCE, flag), case, options=CORE)
    assert [one["name"] for one in linefill.json("report")["findings"][0]["fixes"]] == [fix]


def test_a_scalar_loop_names_the_branch_in_its_way(linefill, build):
    top = report_of(linefill, build, "clamped")["findings"][0]
    assert top["kind"] == "scalar-loop" and top["evidence"]["element_bytes"] == 4
    assert f"The branch at core_faults.c:{line_of(SOURCE, '/* the clamp */')} is" in top["text"]


def test_a_blocked_load_names_its_store(linefill, build):
    text = report_of(linefill, build, "halves")["findings"][0]["text"]
    assert f"at core_faults.c:{line_of(SOURCE, 'the narrow store')}," in text


def test_code_that_outgrows_its_cache_is_measured_against_it(linefill, build):
    if platform.machine() != "x86_64":
        pytest.skip("a nop is one byte only on x86")
    top = report_of(linefill, build, "long_code")["findings"][0]
    assert top["kind"] == "instruction-fetch" and top["evidence"]["l1i_bytes"] == 16 << 10
    assert top["evidence"]["code_bytes"] == pytest.approx(0.9 * 100_000, rel=0.05)
    # A line's 64 instructions take 16 cycles, and the line 32.
    assert top["fixes"][0]["run_speedup"] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("case, limit", [("no_calls", "instructions"),
                                         ("four_hashes", "dependencies")])
def test_a_tuned_loop_is_told_what_binds_it_and_gets_no_advice(linefill, build, case, limit):
    report = report_of(linefill, build, case)
    assert (report["verdict"]["limit"], report["findings"]) == (limit, [])
