"""What linefill run counts, beside figures worked out on paper and beside Cachegrind."""
import os
import platform
import random
import re
import subprocess

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the programs are x86-64")

LINES = 4096  # that each function of instructions.c covers

PLAIN = """[l1i]\nsize = 32K\nways = 8\nline = 64\n[l1d]\nsize = 32K\nways = 8\nline = 64
[l2]\nsize = 8M\nways = 16\nline = 64\n"""


def profile(linefill, *words, by="function", machine="plain.ini"):
    (linefill.folder / "plain.ini").write_text(PLAIN)
    linefill("run", "--machine", machine, "-o", "p.db", *words, errors="replace")
    return linefill.json("report", "p.db", "--by", by)


@pytest.fixture
def gzip_command(linefill):
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(5000)]
    (linefill.folder / "text").write_text(" ".join(rng.choices(words, k=50000)))
    return ["gzip", "-n", "-c", "text"]


def test_instructions_that_the_ir_hides(linefill, build):
    report = profile(linefill, build("tests/programs/instructions.c"))
    rows = {row["function"]: row for row in report["rows"]}
    # Each function also loads its return address, which a long sweep may have evicted.
    assert rows["prefetches"]["l1d.misses.prefetch"] == LINES
    assert rows["prefetches"]["loads"] == 1
    assert rows["dead_loads"]["loads"] == LINES + 1
    assert rows["repeated_move"]["instructions"] < 10
    assert rows["repeated_move"]["l1d.misses.store"] == LINES // 2
    assert rows["repeated_move"]["l1d.misses.load"] - LINES // 2 in (0, 1)
    assert rows["streaming_stores"]["memory.writes"] == LINES
    assert rows["streaming_stores"]["l1d.fills"] == 0
    assert rows["flushed_loads"]["l2.misses.load"] == LINES
    assert rows["straddling_loads"]["loads"] == LINES // 2 + 1
    assert rows["straddling_loads"]["l1d.accesses.load"] == LINES + 1
    assert (rows["locked_adds"]["loads"], rows["locked_adds"]["stores"]) == (LINES + 1, LINES)


def test_counts_agree_with_cachegrind(linefill, gzip_command):
    # Cachegrind counts each byte of a `rep movsb` as an instruction, so memcpy is kept from it.
    linefill.env["GLIBC_TUNABLES"] = "glibc.cpu.x86_rep_movsb_threshold=0x10000000"
    total = profile(linefill, *gzip_command)["total"]
    subprocess.run(["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--I1=32768,8,64",
                    "--D1=32768,8,64", "--LL=8388608,16,64", "--cachegrind-out-file=peer",
                    *gzip_command], cwd=linefill.folder, env=linefill.env, capture_output=True,
                   check=True)
    text = (linefill.folder / "peer").read_text()
    names, values = (re.search(f"^{key}: (.*)", text, re.M)[1].split()
                     for key in ("events", "summary"))
    peer = dict(zip(names, map(int, values)))
    assert total["instructions"] == pytest.approx(peer["Ir"], rel=0.01)
    assert total["l1d.misses.load"] == pytest.approx(peer["D1mr"], rel=0.02)
    assert total["l1d.misses.store"] == pytest.approx(peer["D1mw"], rel=0.02)


def test_a_sample_repeats_and_is_close_to_exact(linefill, gzip_command):
    first, again, exact = (profile(linefill, "--set", "core.speculation=off", *flags, *gzip_command,
                                   machine="zen3")["total"] for flags in ([], [], ["--exact"]))
    assert first == again
    assert first["l1d.misses"] == exact["l1d.misses"]
    assert first["stall_cycles"] == pytest.approx(exact["stall_cycles"], rel=0.05)
    assert first["stall_cycles.error"] > 0 and "stall_cycles.error" not in exact


def test_the_hosts_number_of_cpus_changes_no_figure(linefill, gzip_command):
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        pytest.skip("there is only one CPU")
    reports = []
    for allowed in cpus, {min(cpus)}:
        linefill("run", "--machine", "zen3", "-o", "p.db", *gzip_command, errors="replace",
                 preexec_fn=lambda: os.sched_setaffinity(0, allowed))
        report = linefill.json("report", "p.db", "--by", "instruction")
        reports.append([report[key] for key in ("total", "rows", "findings")])
    assert reports[0] == reports[1]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_first_load_from_a_node_pays(linefill, build, compiler, level):
    program = build("bench/pairs/list_order.c", level, compiler=compiler)
    rows = profile(linefill, "--function", "kernel_a", program, "a", by="instruction",
                   machine="zen3")["rows"]
    loads_of_val = [row for row in rows
                    if re.search(r" (0x)?8\(%r(?!bp|sp)", row["instruction"] or "")]
    assert sum(row["stall_cycles"] for row in loads_of_val) > 0.8 * sum(
        row["stall_cycles"] for row in rows)
