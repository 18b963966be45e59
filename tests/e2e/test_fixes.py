"""The fixes that findings offer, and what the model says that they gain."""
import sqlite3

import pytest
from test_findings import FAULTS, FOLDER, SMALL, data_rows, line_of, profile

ADVICE = f"{FOLDER}/advice.cpp"


def run_case(linefill, build, source, case, **options):
    program = build(source, compiler="g++" if source == ADVICE else "gcc")
    return " ".join(profile(linefill, program, case, **options).stderr.split())


def fixes_of(linefill, *profiles):
    findings = linefill.json("report", *profiles)["findings"]
    return {fix["name"]: fix for finding in reversed(findings) for fix in finding["fixes"]}


def cycles_of(linefill, function):
    rows = linefill.json("report", "--by", "function")["rows"]
    return next(row["cycles"] for row in rows if row["function"] == function)


@pytest.mark.parametrize("source, case, name, words", [
    (ADVICE, "shuffled_list", "reorder", "the nodes in the order they are walked"),
    (FAULTS, "down_columns", "reorder", "Move the loop at faults.c:"),
    (FAULTS, "transpose", "reorder", "Work in tiles"),
    (FAULTS, "global_records", "pack", "`money.owed` out of account into a separate array, of 8 "
                                       "bytes an element instead of 112"),
    (FAULTS, "aligned_rows", "pad", "by 64 bytes, to break the step of 8 KiB"),
    (FAULTS, "aligned_arrays", "pad", "64 more bytes between each array and the next"),
    (ADVICE, "gather", "prefetch", "iterations ahead"),
    (FAULTS, "many_pages", "huge-pages", "MADV_HUGEPAGE"),
    (FAULTS, "neighbours", "separate", "alignas(64)"),
    (ADVICE, "float_sum", "accumulators", "several partial sums")])
def test_a_fault_is_offered_its_fix(linefill, build, source, case, name, words):
    screen = run_case(linefill, build, source, case)
    fix = fixes_of(linefill)[name]
    assert words in fix["text"] and words in screen
    assert fix["function_speedup"] >= fix["run_speedup"] > 1.1
    findings = linefill.json("report")["findings"]
    best = [finding["fixes"][0]["run_speedup"] for finding in findings if finding["fixes"]]
    assert best == sorted(best, reverse=True)
    assert all(one["run_speedup"] >= 1.03 for finding in findings for one in finding["fixes"])


def test_the_gain_is_what_the_model_gives_the_fixed_program(linefill, build):
    run_case(linefill, build, FAULTS, "aligned_rows")
    promised, before = fixes_of(linefill)["pad"], cycles_of(linefill, "aligned_rows")
    run_case(linefill, build, FAULTS, "lengthened_rows")
    gained = before / cycles_of(linefill, "lengthened_rows")
    assert promised["function_speedup"] == pytest.approx(gained, rel=0.35)


def test_the_gain_follows_the_machine(linefill, build):
    gains = []
    # Past 120 ns the fixed loop runs out of miss buffers, and the gain levels off.
    for latency in "30ns", "120ns":
        run_case(linefill, build, ADVICE, "gather", options=[f"--set=memory.latency={latency}"])
        gains.append(fixes_of(linefill)["prefetch"]["function_speedup"])
    assert gains[1] > 1.8 * gains[0]


@pytest.mark.parametrize("case, name", [
    ("tree_search", "reorder"), ("tree_search", "prefetch"), ("index_cycle", "prefetch"),
    ("one_counter", "separate")])
def test_a_fix_that_cannot_be_made_is_not_offered(linefill, build, case, name):
    run_case(linefill, build, FAULTS, case)
    assert linefill.json("report")["findings"] and name not in fixes_of(linefill)


def test_a_walk_that_follows_no_links_is_not_reordered(linefill, build):
    assert "pointer-chase" in run_case(linefill, build, ADVICE, "hashed_walk")
    assert "reorder" not in fixes_of(linefill)


def test_a_scan_of_neighbours_is_no_pointer_chase(linefill, build):
    assert "pointer-chase" not in run_case(linefill, build, ADVICE, "neighbour_scan")


def test_a_matrix_product_names_its_loops_and_its_matrices(linefill, build):
    run_case(linefill, build, ADVICE, "product")
    outer, inner = line_of(ADVICE, "// to move inwards"), line_of(ADVICE, "// the innermost")
    assert fixes_of(linefill)["reorder"]["text"] == (
        f"Move the loop at advice.cpp:{outer} inside the one at advice.cpp:{inner}.")
    callers = {row["object"].partition(" for ")[2] for row in data_rows(linefill, "object")}
    assert {f"advice.cpp:{line_of(ADVICE, f'// the {side} one')}"
            for side in ("left", "right")} <= callers


def test_a_library_sort_names_the_users_line_and_the_padding(linefill, build):
    screen = run_case(linefill, build, ADVICE, "sort_padded")
    assert f"Called from advice.cpp:{line_of(ADVICE, '// the sort')}." in screen
    assert "17 of each element's 40 bytes are padding" in screen


def test_a_copy_in_the_c_library_is_not_told_to_prefetch(linefill, build):
    screen = run_case(linefill, build, ADVICE, "large_copies")
    assert f"Called from advice.cpp:{line_of(ADVICE, '// the copy')}." in screen
    assert "prefetch further" not in screen and "prefetch" not in fixes_of(linefill)


def test_two_arrays_from_one_line_are_two_objects(linefill, build):
    run_case(linefill, build, ADVICE, "large_copies")
    name = f"new at advice.cpp:{line_of(ADVICE, '// two arrays')}"
    sizes = {row["object"]: row["bytes"] for row in data_rows(linefill, "object")}
    assert sizes[f"{name} #1"] == sizes[f"{name} #2"] == 4 << 20


def test_only_a_transpose_of_a_power_of_two_is_told_to_pad(linefill, build):
    options = ["--set=core.set_fill=8", "--set=core.set_writeback=56", "--set=l2.size=1M"]
    run_case(linefill, build, ADVICE, "even_transpose", options=options)
    promised, even = fixes_of(linefill)["pad"], cycles_of(linefill, "even_transpose")
    assert "set-conflict" not in run_case(linefill, build, ADVICE, "odd_transpose", options=options)
    gained = even / cycles_of(linefill, "odd_transpose")
    assert gained > 2.4 and promised["function_speedup"] == pytest.approx(gained, rel=0.35)


@pytest.mark.parametrize("source, case, limit", [
    (ADVICE, "float_sum", "A chain of dependent instructions is."),
    (FAULTS, "sorting", "Mispredicted branches take"),
    (FAULTS, "checksum", "A chain of dependent instructions is.")])
def test_what_limits_a_run_that_does_not_wait_is_said(linefill, build, source, case, limit):
    fast_memory = ["--set=memory.latency=5ns", "--set=memory.bandwidth=none"]
    screen = run_case(linefill, build, source, case, options=fast_memory)
    assert f"Memory is not the limit. {limit}" in screen
    assert limit in linefill("report", "--format", "html").stdout


def test_a_trace_gets_fixes(linefill):
    (linefill.folder / "columns.din").write_text("".join(
        f"2 400000\n0 {0x1000000 + row * 8192 + column * 4:x}\n"
        for column in range(2048) for row in range(128)))
    linefill("sim", "--machine", SMALL, "-o", "p.db", "columns.din")
    assert "the step of 8 KiB" in fixes_of(linefill)["pad"]["text"]


def test_gains_survive_a_sum_and_an_older_profile_has_none(linefill, build):
    run_case(linefill, build, FAULTS, "aligned_rows")
    (linefill.folder / "q.db").write_bytes((linefill.folder / "p.db").read_bytes())
    assert fixes_of(linefill, "p.db", "q.db") == fixes_of(linefill, "p.db") != {}
    with sqlite3.connect(linefill.folder / "q.db") as database:
        database.execute("DROP TABLE fix")
    top = linefill.json("report", "q.db")["findings"][0]
    assert (top["kind"], top["fixes"]) == ("set-conflict", []) and "Try: " in top["text"]
