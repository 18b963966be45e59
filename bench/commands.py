#!/usr/bin/python3
"""Times each command that reads a profile, in each format, and how long the page takes to open.

A time is the median of three whole runs, with the output going to a file. The page's is that of a
headless Chromium that loads it, less that of one that loads an empty page."""
import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from speed import LINEFILL, wall_seconds

VIEWS = ["line", "instruction", "object", "caller"]
FORMATS = ["json", "csv", "callgrind", "folded", "pprof", "html"]


def median_seconds(*command: object) -> float:
    return statistics.median(wall_seconds(list(map(str, command))) for _ in range(3))


def opening_seconds(page: Path) -> float:
    browser = ("chromium", "--headless", "--no-sandbox", f"--user-data-dir={page.parent}/browser",
               "--dump-dom")
    return median_seconds(*browser, page.as_uri()) - median_seconds(*browser, "about:blank")


def times_of(profile: Path, folder: Path) -> dict[str, float]:
    rows = json.loads(subprocess.check_output(
        [LINEFILL, "report", profile, "--by", "function", "--format", "json"]))["rows"]
    report = (LINEFILL, "report", profile, "-o")
    return {
        "report": median_seconds(*report, folder / "text"),
        **{f"report --by {view}": median_seconds(*report, folder / "text", "--by", view)
           for view in VIEWS},
        "annotate": median_seconds(LINEFILL, "annotate", profile, rows[0]["function"]),
        "diff": median_seconds(LINEFILL, "diff", profile, profile),
        **{f"report --format {name}":
           median_seconds(*report, folder / f"out.{name}", "--format", name) for name in FORMATS},
        "opening the page": opening_seconds(folder / "out.html"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", nargs="+", type=Path)
    profiles = parser.parse_args().profiles
    with tempfile.TemporaryDirectory() as folder:
        columns = [times_of(profile, Path(folder)) for profile in profiles]
    print(f"{'MiB':26}", *(f"{profile.stat().st_size / 2**20:6.1f}" for profile in profiles))
    for command in columns[0]:
        print(f"{command:26}", *(f"{column[command]:6.2f}" for column in columns))


if __name__ == "__main__":
    main()
