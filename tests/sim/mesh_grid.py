# SPDX-License-Identifier: Apache-2.0
"""Grids of routers 20 m apart. Run as a program, it prints what 1,000 and 2,000 cost."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from layouts import node, write

from hopseal.sim import plan

SPACING_M = 20
SIZES = [(40, 25), (50, 40)]


def grid(columns: int, rows: int) -> list[dict]:
    """Give the nodes, with the sink in the middle."""
    nodes = []
    for x in range(columns):
        for y in range(rows):
            at = [SPACING_M * x, SPACING_M * y, 0]
            is_sink = (x, y) == (columns // 2, rows // 2)
            nodes.append(node("sink", at, "sink") if is_sink else node(f"n{x}-{y}", at))
    return nodes


def write_grid(path: Path, columns: int, rows: int, duration: str = "15min") -> Path:
    """Write a scenario in which everything starts together."""
    return write(path, grid(columns, rows), duration=duration, measure_from="5min")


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
