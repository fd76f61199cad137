# SPDX-License-Identifier: Apache-2.0
"""What the logs say about links: their power and margin, and when their keys changed."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from hopseal.report.axis import TimeAxis, dashes
from hopseal.report.channel import Margins
from hopseal.sim.console import read_events
from hopseal.sim.run import Run

MOST_LINKS = 1000
POWER_DBM = (-40, 8)
MARGIN_DB = (-10, 50)
"""The charts' ranges. They are the same for every link, and a value beyond one lies on its edge."""

_MARKS = {"up": "handshake", "rekeyed": "handshake", "updated": "update", "down": "down"}
_FINEST = 240

_Track = dict[int, int | None]
"""One direction's last level in each of the finest columns in which it changed; None is down."""


@dataclass(frozen=True)
class Link:
    """Paths have columns for x, and dB below the top of their range for y."""

    source: str
    destination: str
    dbm: int | None
    """At the end, or None if the link is down then."""
    margin_db: int | None
    power_path: str
    margin_path: str


class LinkHistory:
    def __init__(self, run: Run, out_dir: Path) -> None:
        duration = run.scenario.values.duration
        self.key_axis = TimeAxis.shared(duration, 20_000, len(run.nodes), _FINEST)
        self.key_marks: list[dict[str, str]] = []
        """For each node, a path on `key_axis` for each kind of mark."""

        self._fine = TimeAxis(duration, _FINEST)
        self._names = [node.name for node in run.scenario.nodes]
        self._indexes = {node.eui64.hex(): node.index for node in run.nodes}
        self._tracks: dict[tuple[int, int], _Track] = {}
        self._uplinks: set[tuple[int, int]] = set()
        for node in run.nodes:
            self._read(node.index, out_dir / node.log_name, run.timeline.resets[node.index])

        self.left_out = max(0, len(self._tracks) - MOST_LINKS)
        shown = sorted(self._tracks, key=self._rank)[:MOST_LINKS]
        self.link_axis = TimeAxis.shared(duration, 24_000, len(shown), _FINEST)
        margins = Margins(run, self.link_axis)
        self.links = [self._link(*pair, margins) for pair in shown]

    def _read(self, node: int, log: Path, resets: list[int]) -> None:
        marks: dict[str, set[int]] = defaultdict(set)
        tracks: dict[int, _Track] = {}
        events = list(read_events(log, ("brownout", "link", "parent", "power")))
        events += [(time_us, {"event": "reset"}) for time_us in resets]
        for time_us, event in sorted(events, key=lambda timed: timed[0]):
            column = self._fine.column(time_us)
            if event["event"] in ("reset", "brownout"):
                marks["reset"].add(self.key_axis.column(time_us))
                for track in tracks.values():
                    track[column] = None
            elif (peer := self._indexes.get(event["peer"])) is None:
                continue
            elif event["event"] == "parent":
                self._uplinks.add((node, peer))
            elif event["event"] == "power":
                tracks.setdefault(peer, {})[column] = event["dbm"]
            elif event["state"] in _MARKS:
                marks[_MARKS[event["state"]]].add(self.key_axis.column(time_us))
                if event["state"] == "down" and peer in tracks:
                    tracks[peer][column] = None
        self._tracks |= {(node, peer): track for peer, track in tracks.items()}
        self.key_marks.append({kind: dashes(columns) for kind, columns in marks.items()})

    def _rank(self, pair: tuple[int, int]) -> tuple[int, tuple[int, int]]:
        """Links to a parent come first, then those to a child, then the spare ones."""
        return 0 if pair in self._uplinks else 1 if pair[::-1] in self._uplinks else 2, pair

    def _link(self, node: int, peer: int, margins: Margins) -> Link:
        columns = self.link_axis.columns
        changes = {at * columns // _FINEST: dbm for at, dbm in self._tracks[node, peer].items()}
        dbm: int | None = None
        levels = [dbm := changes.get(column, dbm) for column in range(columns)]
        above_noise = [
            None if level is None else margins.db(node, peer, column, level)
            for column, level in enumerate(levels)
        ]
        return Link(
            source=self._names[node],
            destination=self._names[peer],
            dbm=levels[-1],
            margin_db=above_noise[-1],
            power_path=_steps(levels, POWER_DBM),
            margin_path=_steps(above_noise, MARGIN_DB),
        )


def _steps(values: list[int | None], limits: tuple[int, int]) -> str:
    path, current = "", None
    for column, value in enumerate([*values, None]):
        if value == current:
            continue
        if current is not None:
            path += f"H{column}"
        if value is not None:
            path += f"M{column} " if current is None else "V"
            path += str(limits[1] - max(limits[0], min(limits[1], value)))
        current = value
    return path
