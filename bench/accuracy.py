#!/usr/bin/python3
"""Predicted time beside the stopwatch and beside Cachegrind, on before/after pairs.

An error is a factor: 1.0 is exact, and 2.0 is twice or half the truth. Run it on an idle machine.
docs/accuracy.md gives the method.
"""
import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LINEFILL = ROOT / "build/bin/linefill"
SETS = {"pairs": ROOT / "bench/pairs", "more pairs": ROOT / "bench/pairs/more",
        "held-out pairs": ROOT / "bench/pairs/held_out"}
VARIANTS = "ab"
CLEAR_WIN = 1.3  # below this native speed-up, noise can pick the winner
TIE = 1.05
# 32 MiB. Left to itself, Cachegrind can take a server's several last levels for one.
CACHEGRIND_LAST_LEVEL = "--LL=33554432,16,64"
# KCachegrind's estimate, in cycles.
CACHEGRIND_PRICES = {"Ir": 1, "I1mr": 10, "D1mr": 10, "D1mw": 10,
                     "ILmr": 100, "DLmr": 100, "DLmw": 100}

Stopwatch = Callable[[Path, str], float]


@dataclass
class Times:
    """Seconds in the kernels of a pair's two variants."""
    a: float
    b: float

    @property
    def speedup(self) -> float:
        return self.a / self.b


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}failed: {' '.join(map(str, command))}")
    return done


def build(source: Path, folder: Path, *flags: str) -> Path:
    # Some pairs' kernels are the same code, which must not be folded into one function.
    run("gcc", "-std=c11", "-O2", "-g", "-fno-ipa-icf", *flags, source, "-o", folder / source.stem)
    return folder / source.stem


def native_seconds(program: Path, variant: str) -> float:
    return int(re.findall(r"kernel_ns=(\d+)", run(program, variant).stderr)[0]) / 1e9


def linefill_seconds(machine: Path, program: Path, variant: str) -> float:
    profile = program.with_suffix(".db")
    run(LINEFILL, "run", "--machine", machine, "-o", profile, "--", program, variant)
    report = json.loads(
        run(LINEFILL, "report", profile, "--by", "function", "--format", "json").stdout)
    cycles = sum(row["cycles"] for row in report["rows"] if row["function"].startswith("kernel_"))
    return float(cycles / report["clock_hz"])


def cachegrind_seconds(clock_hz: float, program: Path, variant: str) -> float:
    output = program.with_suffix(".cachegrind")
    run("valgrind", "--tool=cachegrind", "--cache-sim=yes", CACHEGRIND_LAST_LEVEL,
        f"--cachegrind-out-file={output}", program, variant)
    cycles, in_kernel = 0, False
    prices: list[int] = []
    for line in output.read_text().splitlines():
        if line.startswith("events:"):
            prices = [CACHEGRIND_PRICES.get(event, 0) for event in line.split()[1:]]
        elif line.startswith("fn="):
            in_kernel = line.startswith("fn=kernel_")
        elif in_kernel and line[:1].isdigit():
            cycles += sum(int(count) * price for count, price in zip(line.split()[1:], prices))
    return cycles / clock_hz


def time_pair(stopwatch: Stopwatch, program: Path) -> Times:
    return Times(*(stopwatch(program, variant) for variant in VARIANTS))


def least_native_times(programs: list[Path], rounds: int) -> dict[Path, Times]:
    """Whole rounds, so that a noisy minute spoils one sample of each, not all samples of one."""
    samples = [{program: time_pair(native_seconds, program) for program in programs}
               for _ in range(rounds)]
    return {program: Times(min(sample[program].a for sample in samples),
                           min(sample[program].b for sample in samples)) for program in programs}


def factor(one: float, other: float) -> float:
    return max(one / other, other / one)


def summary(results: list[tuple[Times, Times]]) -> str:
    """Each result is the native times and the predicted ones."""
    speedups = [factor(native.speedup, predicted.speedup) for native, predicted in results]
    times = [error for native, predicted in results
             for error in (factor(native.a, predicted.a), factor(native.b, predicted.b))]
    winners = [(native.speedup > 1) == (predicted.speedup > 1)
               and factor(predicted.a, predicted.b) > TIE
               for native, predicted in results if factor(native.a, native.b) >= CLEAR_WIN]
    return (f"median error {statistics.median(speedups):.2f} in speed-up and "
            f"{statistics.median(times):.2f} in time; {sum(error > 2 for error in speedups)} off "
            f"by over 2 times; {sum(winners)} of {len(winners)} clear winners right")


def print_set(title: str, natives: dict[Path, Times], tools: dict[str, Stopwatch]) -> None:
    print(f"\n{title:16} {'a ms':>7} {'b ms':>7} {'a/b':>6}"
          + "".join(f" | {name:>10} {'a':>5} {'b':>5}" for name in tools))
    results: dict[str, list[tuple[Times, Times]]] = {name: [] for name in tools}
    for program, native in natives.items():
        row = f"{program.name:16} {native.a * 1e3:7.1f} {native.b * 1e3:7.1f} {native.speedup:6.2f}"
        for name, stopwatch in tools.items():
            predicted = time_pair(stopwatch, program)
            results[name].append((native, predicted))
            row += (f" | {predicted.speedup:10.2f} {predicted.a / native.a:5.2f}"
                    f" {predicted.b / native.b:5.2f}")
        print(row, flush=True)
    for name in tools:
        print(f"{name}: {summary(results[name])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="default: both sets of pairs")
    parser.add_argument("--rounds", type=int, default=9, help="of native runs")
    parser.add_argument("--no-cachegrind", action="store_true")
    args = parser.parse_args()
    sets = {"pairs": args.sources} if args.sources else {
        title: sorted(folder.glob("*.c")) for title, folder in SETS.items()}

    with tempfile.TemporaryDirectory() as name:
        folder, machine = Path(name), Path(name, "host.ini")
        programs = {title: [build(source, folder) for source in sources]
                    for title, sources in sets.items()}
        print("Probing this machine, then timing the pairs natively.", flush=True)
        probe = json.loads(run(LINEFILL, "probe", "-o", machine, "--format", "json").stdout)
        natives = {title: least_native_times(programs[title], args.rounds) for title in sets}
        tools: dict[str, Stopwatch] = {"linefill": partial(linefill_seconds, machine)}
        if not args.no_cachegrind:
            tools["Cachegrind"] = partial(cachegrind_seconds, probe["clock_hz"])
        print(*probe["notes"], "Under each tool: its a/b, then its times over the native ones.",
              sep="\n")
        for title in sets:
            print_set(title, natives[title], tools)


if __name__ == "__main__":
    main()
