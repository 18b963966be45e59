"""The programs in examples/ show what docs/counters.md says that they do."""
import pytest

from conftest import ROOT

TWO_LEVEL = ROOT / "examples/two-level.ini"
NO_PREFETCH = ["l1d.prefetch=none", "l2.prefetch=none"]
LINES = 16384  # in 1 MiB
MARKERS = 4  # lines of stack, at most, that the markers themselves touch


@pytest.fixture
def example(linefill, build):
    def run(name, machine, *settings, options=(), arguments=()):
        linefill("run", "--machine", machine, *[f"--set={setting}" for setting in settings],
                 *options, "-o", "p.db", build(f"examples/{name}.c"), *arguments)
        return linefill.json("report", "p.db")["total"]

    return run


def about(count):
    return pytest.approx(count, abs=MARKERS)


def test_each_cold_line_comes_once_and_many_loads_merge(example):
    total = example("cold_bytes", "core-i5-2500k", *NO_PREFETCH)
    assert total["l1d.fills.load"] == total["l2.accesses.load"] == about(LINES)
    assert total["l1d.hits"] + total["l1d.merged"] >= 63 * LINES
    assert total["l1d.merged"] > 20 * LINES


def test_a_blocking_core_merges_nothing(example):
    total = example("cold_bytes", "core-i5-2500k", *NO_PREFETCH, "core.in_order=yes",
                    "core.blocking=yes")
    assert total["l1d.fills.load"] == total["l2.accesses.load"] == about(LINES)
    assert total["l1d.merged"] == 0


def test_a_misled_prefetcher_doubles_l2s_accesses(example, linefill):
    total = example("other_lines", TWO_LEVEL, "l1d.prefetch=next-line")
    assert total["l1d.misses"] == about(LINES // 2)
    assert total["l2.accesses.prefetch"] == about(LINES // 2)
    assert total["l2.accesses.load"] == about(LINES // 2)
    assert total["l1d.prefetch_hits"] == about(0)
    assert "(l1d.prefetches)" in linefill("report", "p.db", "--ledger").stdout


def test_the_a15_fills_l2_far_more_often_than_loads_miss_it(example):
    total = example("cold_bytes", "cortex-a15")
    assert total["l2.fills.load"] + total["l2.fills.prefetch"] == pytest.approx(LINES, rel=0.01)
    assert total["l2.fills"] > 5 * total["l2.misses.load"] > 0


def test_an_inclusive_l2_evicts_a_hot_line_from_l1(example):
    plain = example("hot_line", TWO_LEVEL)
    inclusive = example("hot_line", TWO_LEVEL, "l2.inclusion=inclusive")
    # Once for each time that the scan goes through L2: 4 MiB / 256 KiB.
    assert inclusive["l1d.invalidations"] == pytest.approx(16, abs=1)
    assert inclusive["l1d.misses.load"] - plain["l1d.misses.load"] == pytest.approx(16, abs=1)
    assert plain["l1d.invalidations"] == 0


def test_an_exclusive_hierarchy_holds_the_sum_of_its_levels(example):
    lines = (32 + 256) * 1024 // 64
    exclusive = example("both_levels", TWO_LEVEL, "l2.inclusion=exclusive")
    assert exclusive["memory.reads"] == about(lines)
    assert example("both_levels", TWO_LEVEL)["memory.reads"] == about(10 * lines)


def test_a_scan_of_l1_only_memory_leaves_l2_as_it_was(example):
    table, scanned = 2048, 4 * LINES
    assert example("l1_only", TWO_LEVEL)["l2.misses.load"] == about(scanned + table)
    total = example("l1_only", TWO_LEVEL, arguments=["marked"])
    assert total["l1d.bypassed"] == scanned
    assert total["l2.accesses.load"] == about(table)
    assert total["l2.fills"] == about(0)


def test_speculative_misses_exceed_retired_ones_and_cancelling_spares_l2(example):
    off, fill, cancel = (example("short_loops", TWO_LEVEL, f"core.speculation={choice}",
                                 options=["--exact"]) for choice in ("off", "fill", "cancel"))
    assert cancel["l1d.misses.load"] == about(off["l1d.misses.load"])
    assert fill["l1d.misses.load"] <= off["l1d.misses.load"]
    for total in fill, cancel:
        assert total["l1d.misses.wrong_path"] > 1024  # more than one for each loop
    assert fill["l2.accesses.wrong_path"] == fill["l1d.misses.wrong_path"]
    assert cancel["l1d.cancelled"] == cancel["l1d.misses.wrong_path"]
    assert cancel["l2.accesses"] == about(off["l2.accesses"])
    assert cancel["l2.accesses"] < fill["l2.accesses"] - 1024
