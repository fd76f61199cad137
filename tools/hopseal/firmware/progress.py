# SPDX-License-Identifier: Apache-2.0
"""Shows how a rollout is going: a table on a terminal, and otherwise a line for each change."""

from collections import Counter
from typing import NamedTuple

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from hopseal import display
from hopseal.events import Event
from hopseal.firmware.image import REASONS
from hopseal.gateway.members import Members
from hopseal.gateway.update.node import DONE

ADVICE = REASONS | {
    "reverted": "the new image did not reach the gateway, so the old one runs again",
    "lost": "it restarted, and has not been heard since",
    "not_supported": "its firmware has no bootloader; flash a sysbuild image by cable once",
    "unreachable": "it has no session with the gateway; it may be off, or of the first release",
    "stalled": "it made no progress; run this again to go on where it is",
    "low_battery": "it has the image, and too little energy for the swap",
    "flash_failed": "it has the image, and could not write to its flash",
}

_STEP_PERCENT = 25


class Row(NamedTuple):
    name: str
    state: str
    percent: int
    version: str
    """The one that it ran when the rollout began."""


def rows_in(report: Event, members: Members) -> list[Row]:
    return [
        Row(
            display.printable(members.name(node)),
            state,
            100 if state in DONE else 100 * pages // report["pages"],
            version or "",
        )
        for node, (state, pages, version) in report["nodes"].items()
    ]


def tally(rows: list[Row]) -> str:
    counts = Counter(row.state for row in rows)
    return ", ".join(f"{count} {state}" for state, count in counts.most_common())


class Progress(Live):
    def __init__(self) -> None:
        super().__init__(console=Console(highlight=False), auto_refresh=False)
        self._said: dict[int, tuple[str, int]] = {}

    def show(self, rows: list[Row]) -> None:
        if self.console.is_terminal:
            self.update(Group(self._table(rows), Text(tally(rows))), refresh=True)
            return
        for place, row in enumerate(rows):
            step = row.percent // _STEP_PERCENT if row.state == "fetching" else 0
            if self._said.get(place, ("waiting", 0)) != (row.state, step):
                self._said[place] = row.state, step
                share = f" {row.percent}%" if step else ""
                print(f"{row.name}: {row.state}{share}", flush=True)

    def _table(self, rows: list[Row]) -> Table:
        """Where the window is too low for all, the nodes that are through give way."""
        table = Table("Node", "From", "State", "Image", box=None)
        room = max(1, self.console.height - 4)
        if len(rows) > room:
            rows = sorted(rows, key=lambda row: row.state in (*DONE, "skipped"))[:room]
        for row in rows:
            bar = ProgressBar(100, row.percent, width=20)
            table.add_row(Text(row.name), row.version, row.state, bar)
        return table
