#!/usr/bin/python3
"""How many records a second `linefill sim` takes, from start to saved profile. Fails if a text
format is under 20 million."""
import argparse
import os
import resource
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGET = 20e6  # text records a second
RECORDS = 20_000_000  # at least, in each text trace

# A course's machine: split first levels and an L2, with no TLB and no prefetcher.
MACHINE = "".join(f"[{level}]\nsize = {size}\nways = 8\nline = 64\n"
                  for level, size in [("l1i", "32K"), ("l1d", "32K"), ("l2", "1M")])

Access = tuple[str, int, int]  # lackey's letter, address, size


def trace_of_sort(folder: Path) -> list[Access]:
    """A real program's accesses: sort, on this project's licence."""
    log = folder / "sort.lackey"
    subprocess.run(["valgrind", "--tool=lackey", "--trace-mem=yes", f"--log-file={log}", "sort",
                    ROOT / "LICENSE"], check=True, stdout=subprocess.DEVNULL,
                   env={**os.environ, "LC_ALL": "C"})
    fields = (line.replace(",", " ").split() for line in log.open() if line[0] != "=")
    return [(letter, int(address, 16), int(size)) for letter, address, size in fields]


def as_champsim(accesses: list[Access]) -> bytes:
    instructions: list[tuple[int, list[int], list[int]]] = []
    for letter, address, _ in accesses:
        if letter == "I":
            instructions.append((address, [], []))
        else:
            _, stores, loads = instructions[-1]
            (loads if letter == "L" else stores).append(address)
    return b"".join(struct.pack("<Q8x2Q4Q", ip, *[*stores, 0, 0][:2], *[*loads, 0, 0, 0, 0][:4])
                    for ip, stores, loads in instructions)


def traces(accesses: list[Access]) -> dict[str, bytes]:
    din = {"L": "0", "S": "1", "M": "1", "I": "2"}
    xdin = {"L": "r", "S": "w", "M": "w", "I": "i"}
    lackey = {"L": " L", "S": " S", "M": " M", "I": "I "}
    return {
        "din": "".join(f"{din[kind]} {at:x}\n" for kind, at, _ in accesses).encode(),
        "xdin": "".join(f"{xdin[kind]} {at:x} {n:x}\n" for kind, at, n in accesses).encode(),
        "lackey": "".join(f"{lackey[kind]} {at:08x},{n}\n" for kind, at, n in accesses).encode(),
        "champsim": as_champsim(accesses),
    }


def seconds(command: list[str], folder: Path) -> float:
    """CPU time, the kernel's included. `sim` has one thread, so on an idle machine it is all."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the best is reported")
    parser.add_argument("--machine", default="course.ini", help="a preset, or a full path")
    options = parser.parse_args()
    command = [str(ROOT / "build/bin/linefill"), "sim", "--machine", options.machine, "-o", "p.db",
               "trace"]
    slow = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "course.ini").write_text(MACHINE)
        accesses = trace_of_sort(folder)
        for kind, once in traces(accesses).items():
            is_text = kind != "champsim"
            count = len(accesses) if is_text else len(once) // 64
            repeats = (RECORDS if is_text else RECORDS // 4) // count + 1
            with (folder / "trace").open("wb") as trace:
                trace.writelines([once] * repeats)
            rate = count * repeats / min(seconds(command, folder) for _ in range(options.rounds))
            slow |= is_text and rate < TARGET
            print(f"{kind:9} {count * repeats / 1e6:5.1f} M records, {rate / 1e6:5.1f} M a second")
    return int(slow)


if __name__ == "__main__":
    sys.exit(main())
