#!/usr/bin/python3
"""The gain that a finding promises, beside the stopwatch.

Each pair's first line names a fix, and its variant b is variant a with that fix made. The promise
comes from a profile of a alone. A prefetch's distance is the one that is advised.
Run it on an idle machine. docs/fixes.md has the results.
"""
import argparse
import json
import re
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from accuracy import LINEFILL, ROOT, build, factor, native_seconds, run

SETS = [ROOT / "bench/pairs/fixes" / name for name in (".", "more", "held_out")]


class Promise(NamedTuple):
    gain: float = 1
    low: float = 1
    high: float = 1
    text: str = ""


def promise(machine: Path, program: Path, variant: str, name: str) -> Promise:
    profile = program.with_suffix(".db")
    run(LINEFILL, "run", "--machine", machine, "-o", profile, program, variant)
    findings = json.loads(run(LINEFILL, "report", profile, "--format", "json").stdout)["findings"]
    return max((Promise(fix["function_speedup"], fix["function_speedup_range"][0],
                        fix["function_speedup_range"][1], fix["text"])
                for finding in findings for fix in finding["fixes"]
                if finding["function"].startswith("kernel_") and fix["name"] == name),
               default=Promise())


def score(sources: list[Path], folder: Path, machine: Path, rounds: int) -> None:
    errors, widths, in_range, too_high = [], [], 0, 0
    print(f"{'pair':16} {'fix':12} measured promised  error  again on b  range")
    for source in sources:
        name = source.read_text().removeprefix("/* ").partition(":")[0]
        program = build(source, folder)
        promised, low, high, text = promise(machine, program, "a", name)
        if distance := re.search(r"(\d+) iterations ahead", text):
            build(source, folder, f"-DAHEAD={distance[1]}")
        measured = statistics.median(native_seconds(program, "a") / native_seconds(program, "b")
                                     for _ in range(rounds))
        again = promise(machine, program, "b", name).gain
        in_range += low <= measured <= high
        too_high += promised > 2 * measured
        widths.append(high / low)
        errors.append(factor(measured, promised))
        print(f"{program.name:16} {name:12} {measured:8.2f} {promised:8.2f} {errors[-1]:6.2f}"
              f" {again:11.2f}  {low:.2f} to {high:.2f}", flush=True)
    print(f"median error {statistics.median(errors):.2f}, worst {max(errors):.2f},"
          f" {too_high} twice too high, {in_range} of {len(errors)} in range,"
          f" median width {statistics.median(widths):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path,
                        help="default: bench/pairs/fixes/, and the two sets in it")
    parser.add_argument("--machine", type=Path, help="default: probe this machine first")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    sets = [args.sources] if args.sources else [sorted(one.glob("*.c")) for one in SETS]
    with tempfile.TemporaryDirectory() as folder:
        machine = args.machine or Path(folder, "host.ini")
        if not args.machine:
            run(LINEFILL, "probe", "-o", machine)
        for sources in sets:
            score(sources, Path(folder), machine, args.rounds)


if __name__ == "__main__":
    main()
