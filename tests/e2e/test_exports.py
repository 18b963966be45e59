"""report --format callgrind and folded, read back as their readers do."""
import re
import subprocess

import pytest

from made_profile import made_profile

PLACES = [("walk", [("list.c", 2)], {"cycles": 9000, "stall_cycles": 8000, "l1d.misses": 100}),
          ("main", [("list.h", 1), ("list.c", 5)], {"cycles": 900, "l1d.misses": 7}),
          ("???", [], {"cycles": 100})]


def annotate(linefill, *options):
    """callgrind_annotate's table, from each function's name to its events. "" is their sum."""
    # Without the totals that the file states, the reader has to add up the lines itself.
    text = linefill("report", "--format", "callgrind").stdout
    stated = re.findall(r"^(?:summary|totals): (.*)\n", text, re.M)
    (linefill.folder / "out").write_text(re.sub(r"^(summary|totals): .*\n", "", text, flags=re.M))
    done = subprocess.run(["callgrind_annotate", "--auto=no", "--show-percs=no", "--threshold=100",
                           *options, "out"], cwd=linefill.folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    events = re.search(r"^Events shown: +(.*)", done.stdout, re.M)[1].split()
    table = {}
    for line in done.stdout.splitlines():
        cells = line.split(None, len(events))
        if len(cells) > len(events) and re.fullmatch(r"[\d,.]+", "".join(cells[:-1])):
            name = re.sub(r"^PROGRAM TOTALS.*| \[.*", "", cells[-1]).split("/")[-1]
            numbers = [int(cell.replace(",", "").replace(".", "0")) for cell in cells[:-1]]
            table[name] = dict(zip(events, numbers))
    assert len(stated) == 2 and stated[0] == stated[1]
    if not options:
        assert stated[0].split() == [str(n) for n in table[""].values()][:len(stated[0].split())]
    return table


def folded(linefill, *options):
    lines = linefill("report", "--format", "folded", *options).stdout.splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines)
    return stacks


def test_callgrind_annotate_reads_each_function(linefill, tmp_path):
    made_profile(tmp_path / "p.db", PLACES)
    assert annotate(linefill) == {
        "": {"Cycles": 10000, "StallCycles": 8000, "L1dMisses": 107},
        "list.c:walk": {"Cycles": 9000, "StallCycles": 8000, "L1dMisses": 100},
        "list.h:main": {"Cycles": 900, "StallCycles": 0, "L1dMisses": 7},
        "list.c:main": {"Cycles": 0, "StallCycles": 0, "L1dMisses": 0},
        "???:??? in prog": {"Cycles": 100, "StallCycles": 0, "L1dMisses": 0}}


def test_folded_without_call_paths_stands_functions_on_modules(linefill, tmp_path):
    made_profile(tmp_path / "p.db", PLACES)
    assert folded(linefill) == {"prog;walk": 9000, "prog;main": 900, "prog;??? in prog": 100}
    assert folded(linefill, "--sort", "l1d.misses") == {"prog;walk": 100, "prog;main": 7}


def test_names_cannot_break_the_formats(linefill, tmp_path):
    names = ["a;b", "line\nfn=other", "(1) x", "step 12"]
    made_profile(tmp_path / "p.db", [(name, [], {"cycles": 5}) for name in names],
                 command="two\nlines")
    assert {"prog;a:b", "prog;line?fn=other", "prog;step_12"} < set(folded(linefill))
    assert set(annotate(linefill)) == {"", "???:a;b", "???:line?fn=other", "???:(1) x",
                                       "???:step 12"}


@pytest.mark.parametrize("name", ["html", "callgrind", "folded"])
def test_options_that_do_not_apply_are_refused(linefill, tmp_path, name):
    made_profile(tmp_path / "p.db", PLACES)
    assert "--by does not" in linefill("report", "--format", name, "--by", "line", status=2).stderr
    assert "--ledger" in linefill("report", "--format", name, "--ledger", status=2).stderr
