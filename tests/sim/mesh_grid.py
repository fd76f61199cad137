# SPDX-License-Identifier: Apache-2.0
"""Grids of routers 20 m apart. Run as a program, it prints what 50 and 500 of them cost."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from hopseal.sim import plan

SPACING_M = 20
SIZES = [(10, 5), (25, 20)]


def write_grid(path: Path, columns: int, rows: int) -> Path:
    """Write a scenario with the sink in the middle, in which everything starts together."""
    lines = [
        "duration: 15min",
        "measure_from: 5min",
        "config: {reading_interval: 1min, max_neighbors: 16}",
        "nodes:",
    ]
    for x in range(columns):
        for y in range(rows):
            role = "sink" if (x, y) == (columns // 2, rows // 2) else "router"
            at = [SPACING_M * x, SPACING_M * y, 0]
            lines.append(f"  - {{name: n{x}-{y}, at: {at}, role: {role}}}")
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def measure(columns: int, rows: int, out: Path) -> str:
    """Run `hopseal sim` on a grid, and give its row of the table."""
    scenario = write_grid(out / "grid.yaml", columns, rows)
    command = [sys.executable, "-m", "hopseal", "sim", scenario, "--engine", "host", "--out", out]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    started = time.monotonic()
    pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet)
    _, status, usage = os.wait4(pid, 0)
    wall = time.monotonic() - started
    if status != 0:
        sys.exit("the simulation failed")
    summary = json.loads((out / "summary.json").read_text("utf-8"))
    readings = summary["readings"]
    with (out / plan.AIR_CSV).open("rb") as file:
        frames = sum(1 for _ in file) - 1
    cells = [
        columns * rows,
        summary["all_reporting_s"] and f"{summary['all_reporting_s']:.0f} s",
        f"{readings['delivered']:,} of {readings['made']:,}",
        f"{summary['keys']['handshakes']:,}",
        f"{frames:,}",
        f"{usage.ru_utime + usage.ru_stime:.1f} s",
        f"{wall:.1f} s",
        f"{usage.ru_maxrss / 1024:.0f} MiB",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    print("| Nodes | All report | Delivered | Handshakes | Frames | CPU | Wall | Peak memory |")
    print("|---" * 8 + "|")
    for columns, rows in SIZES:
        with tempfile.TemporaryDirectory() as out:
            print(measure(columns, rows, Path(out)), flush=True)


if __name__ == "__main__":
    main()
