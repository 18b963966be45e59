#!/usr/bin/python3
"""What `linefill record` adds to a list walk's time, and how many samples reach its first load."""
import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LINEFILL = str(ROOT / "build/bin/linefill")


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        program, profile = f"{folder}/list_order", f"{folder}/p.db"
        subprocess.run(["gcc", "-O2", "-g", ROOT / "bench/pairs/list_order.c", "-o", program],
                       check=True)
        record = [LINEFILL, "record", "-e", "timer", "-o", profile]
        pairs = [(seconds([program, "a"]), seconds([*record, program, "a"])) for _ in range(rounds)]
        report = subprocess.run([LINEFILL, "report", profile, "--by", "instruction", "--format",
                                 "json"], check=True, capture_output=True)
    rows = [row for row in json.loads(report.stdout)["rows"] if row["function"] == "kernel_a"]
    total = sum(row["samples"] for row in rows)
    added = statistics.median(recorded / alone - 1 for alone, recorded in pairs)
    print(f"alone {statistics.median(alone for alone, _ in pairs):.3f} s; "
          f"record adds {added:.1%}, saving and reporting included")
    print(f"on {rows[0]['instruction']}: {rows[0]['samples'] / total:.1%} of the walk's samples, "
          f"and {rows[0]['raw_samples'] / total:.1%} before they were moved")


if __name__ == "__main__":
    main()
