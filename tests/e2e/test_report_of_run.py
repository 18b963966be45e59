"""report, annotate and diff, on what `linefill run` makes of a real program."""
import re

import pytest

MACHINE = """
[l1d]
size = 4K
ways = 4
line = 64
[l2]
size = 16K
ways = 4
line = 64
"""


@pytest.fixture
def profile(linefill, build, tmp_path):
    (tmp_path / "small.ini").write_text(MACHINE)

    def of(nodes, compiler="gcc"):
        program = build("tests/programs/two_loads.c", compiler=compiler)
        linefill("run", "--machine", "small.ini", "-o", f"{nodes}.db", program, nodes)
        return f"{nodes}.db"

    return of


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_first_load_from_a_node_pays(linefill, profile, compiler):
    report = linefill.json("report", profile(20000, compiler), "--by", "line", "--ledger")
    rows = {row["line"]: row for row in report["rows"] if row["function"].startswith("walk")}
    assert rows[15]["loads"] == rows[16]["loads"] == 20000
    assert rows[15]["l1d.misses.load"] > 19900 and rows[16]["l1d.misses.load"] == 0
    assert "unexplained" not in str(report["ledger"])
    assert re.search(r"two_loads.c:15  sum \+= node->value;\n.* dram +\d+% +240 ",
                     linefill("annotate", "walk").stdout)


def test_diff_gates_on_real_runs(linefill, profile):
    small, large = profile(20000), profile(40000)
    linefill("diff", small, large, "--fail-over", "cycles=5%", status=3)
    linefill("diff", large, small, "--fail-over", "cycles=5%")
