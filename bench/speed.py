#!/usr/bin/python3
"""Times `linefill run`, with no options, beside Cachegrind on six real programs.

Run it on a quiet machine. The two take turns, and each ratio is the median of its pairs of whole
runs, the profile's writing included. Under 1, linefill is the faster.
"""
import argparse
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

LINEFILL = Path(__file__).resolve().parents[1] / "build/bin/linefill"

QUERY = """create table orders(customer, note);
with recursive numbers(n) as (values(1) union all select n + 1 from numbers limit 60000)
insert into orders select n * 48271 % 59999, hex(n * n) from numbers;
create index orders_by_customer on orders(customer);
select count(*), min(b.note) from orders a join orders b using (customer);"""

SCRIPT = """names = {}
for n in range(400000):
    names[n * 48271 % 99991] = str(n)
print(sorted(names.values())[0])"""


def make_text(path: Path, lines: int) -> str:
    rng = random.Random(7)
    words = ["".join(rng.choices("aeinorstdhlu", k=rng.randint(2, 9))) for _ in range(20000)]
    path.write_text("".join(" ".join(rng.choices(words, k=6)) + "\n" for _ in range(lines)))
    return str(path)


def make_source(path: Path) -> str:
    path.write_text("".join(
        f"int sum{n}(int *a, int count) {{ int total = 0;"
        f" while (count--) total += *a++ % {n}; return total; }}\n" for n in range(3, 63)))
    return str(path)


def programs(folder: Path) -> dict[str, list[str]]:
    text = make_text(folder / "long.txt", 120000)
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    return {
        "gzip": ["gzip", "-c", text],
        "xz": ["xz", "-T1", "-c", make_text(folder / "short.txt", 25000)],
        "sort": ["sort", "--parallel=1", *[text] * 3],
        "sqlite3": ["sqlite3", ":memory:", QUERY],
        "python3": ["/usr/bin/python3", "-c", SCRIPT],
        "cc1": [cc1, "-quiet", "-O2", "-fpreprocessed", make_source(folder / "sums.c"),
                "-o", str(folder / "sums.s")],
    }


def wall_seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                   env={**os.environ, "LC_ALL": "C", "PYTHONHASHSEED": "0"})
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one-core", action="store_true", help="keep everything to one core")
    parser.add_argument("--pairs", type=int, default=3)
    options = parser.parse_args()
    if options.one_core:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    ratios = []
    print(f"{'program':8} {'Cachegrind':>11} {'linefill':>9} {'ratio':>6}")
    with tempfile.TemporaryDirectory() as folder:
        linefill = [str(LINEFILL), "run", "-o", f"{folder}/run.db"]
        cachegrind = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--LL=33554432,16,64",
                      f"--cachegrind-out-file={folder}/run.out"]
        for name, command in programs(Path(folder)).items():
            theirs, ours = zip(*((wall_seconds(cachegrind + command),
                                  wall_seconds(linefill + command))
                                 for _ in range(options.pairs)))
            ratios.append(statistics.median(a / b for a, b in zip(ours, theirs)))
            print(f"{name:8} {min(theirs):9.2f} s {min(ours):7.2f} s {ratios[-1]:6.2f}", flush=True)
    print(f"{'geometric mean':30} {statistics.geometric_mean(ratios):6.2f}")


if __name__ == "__main__":
    main()
