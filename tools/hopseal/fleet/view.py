# SPDX-License-Identifier: Apache-2.0
"""What the sink's lines say about each node. Any line may be noise, so each field is checked."""

import json
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from rich.table import Column, Table
from rich.text import Text

from hopseal import display
from hopseal.events import Event, address_in, number_in, version_in, word_in
from hopseal.fleet.inventory import MAX_ENTRIES, Entry, Inventory
from hopseal.fleet.restarts import CAUSES, Restart, Restarts
from hopseal.fleet.rhythm import Rhythm

REMEMBERED_READINGS = 100_000
REJOIN_S = 120.0
"""What nodes are given to find a sink that has come back."""

_HEADINGS = ("Node", "State", "Parent", "Hops", "dBm", "Readings", "Signed", "Celsius", "Heard")
_NAMED = 8
_MOST_VALUES = 64
_ROUTED, _ONLY_OLD = "has a route", "in the backlog"


def plain_table(headings: Iterable[str]) -> Table:
    """A cell that is too long folds, since addresses differ at their ends."""
    columns = (Column(heading, overflow="fold") for heading in headings)
    return Table(*columns, box=None, padding=(0, 1, 0, 0))


def restart_in(event: Event) -> Restart | None:
    """Older firmware names no cause."""
    if "reset" not in event:
        return None
    cause = word_in(event, "reset")
    return Restart(cause if cause in CAUSES else "unknown", number_in(event, "faults") or 0)


@dataclass(frozen=True)
class Reading:
    eui64: str
    boot: int
    seq: int
    celsius: float
    signed: bool = False
    sealed: bool = field(default=False, compare=False)

    @classmethod
    def of_sample(cls, event: Event) -> "Reading | None":
        """A gateway's sample of `temperature` stands for a reading, under the sample's number."""
        if (event.get("name"), event.get("unit")) != ("temperature", "Cel"):
            return None
        value = event.get("value")
        reading = cls.of(event | {"celsius": float(value) if type(value) is int else value})
        return reading and replace(reading, sealed=True)

    @classmethod
    def of(cls, event: Event) -> "Reading | None":
        sender, celsius = address_in(event, "from"), event.get("celsius")
        boot, seq = number_in(event, "boot"), number_in(event, "seq")
        if sender is None or boot is None or seq is None:
            return None
        return (
            cls(sender, boot, seq, celsius)
            if type(celsius) is float and abs(celsius) < 1e8
            else None
        )


@dataclass(frozen=True)
class Change:
    """A node is `silent` or `reporting` again, or the sink is `away` or `back`."""

    eui64: str | None
    name: str | None
    state: str
    news: str | None = None


@dataclass
class Row:
    known_since: float
    state: str = _ONLY_OLD
    parent: str | None = None
    depth: int | None = None
    dbm: int | None = None
    noise_dbm: int | None = None
    list_version: int | None = None
    readings: int = 0
    signed: int = 0
    celsius: float | None = None
    heard: float | None = None
    version: str | None = None
    restarts: Restarts = field(default_factory=Restarts)
    rhythm: Rhythm = field(default_factory=Rhythm)
    silent: bool = False
    values: dict[str, str] = field(default_factory=dict)
    """The latest sample of each, as it is shown."""


# Columns that appear once any node has a value for them.
_OPTIONAL: dict[str, Callable[[Row], object]] = {
    "Noise": lambda row: row.noise_dbm,
    "List": lambda row: row.list_version or None,
    "Version": lambda row: row.version,
    "Restart": lambda row: row.restarts.last,
    "Values": lambda row: ", ".join(map(" ".join, row.values.items())) or None,
}


class View:
    def __init__(self, changed: Callable[[Change], None] = lambda _: None) -> None:
        self.clock = time.monotonic
        self.away: str | None = None
        """Why the sink cannot be heard. No node is judged meanwhile."""
        self._changed = changed
        self._listening_since = -math.inf
        self.rows: dict[str, Row] = {}
        self.list_version = 0
        """Of the revocation list in force at the sink."""
        self.disputed = False
        """The sink's list and the inventory's each lack something of the other."""
        self._latest_list = 0
        self._sink: str | None = None
        self._sink_version: str | None = None
        self._sink_restarts = Restarts()
        self._entries: dict[str, Entry] = {}
        self._seen: OrderedDict[Reading, None] = OrderedDict()

    def use(self, inventory: Inventory) -> None:
        """An address stands for its newest credential, if possible one that is still valid."""
        ranked = sorted(inventory.entries, key=lambda entry: not entry.revoked_in)
        self._entries = {entry.eui64: entry for entry in ranked}
        self._latest_list = inventory.revocation_version

    def lacking(self) -> list[str]:
        """Give the members that have not reported the latest list, heard from or not."""
        versions = {address: row.list_version for address, row in self.rows.items()}
        versions[self._sink or ""] = self.list_version
        return [
            address
            for address, entry in self._entries.items()
            if not entry.revoked_in
            and entry.role != "gateway"
            and (entry.delivered or address in versions)
            and (self.disputed or (versions.get(address) or 0) < self._latest_list)
        ]

    def is_member(self, address: str) -> bool:
        return address in self._entries

    def name(self, address: str) -> str:
        return self._entries[address].name if address in self._entries else address

    @property
    def sink_has_answered(self) -> bool:
        return self._sink is not None

    def lose_sink(self, why: str) -> None:
        if self.away is None:
            self._change(self._sink, "away")
        self.away = why

    def listen_anew(self) -> None:
        """Lines may have been missed until now, so no node is to blame for the time before."""
        if self.away:
            self._change(self._sink, "back")
        self.away, self._listening_since = None, self.clock()

    def overdue(self) -> list[str]:
        """Give the nodes that have missed their reports, and are not yet marked silent."""
        now = self.clock()
        if self.away or now < self._listening_since + REJOIN_S:
            return []
        return [
            address
            for address, row in self.rows.items()
            if not row.silent
            and now > max(row.heard or row.known_since, self._listening_since) + row.rhythm.patience
            and not self.is_revoked(address)
        ]

    def mark_silent(self, address: str) -> None:
        row = self.rows[address]
        row.silent = True
        quiet = display.duration(self.clock() - (row.heard or row.known_since))
        self._change(address, "silent", f"{self.name(address)} is silent: not heard for {quiet}")

    def is_revoked(self, address: str) -> bool:
        return address in self._entries and bool(self._entries[address].revoked_in)

    def remember(self, reading: Reading) -> bool:
        """Give False if it came before: a rebooted sink forgets what it has printed."""
        if reading in self._seen:
            return False
        self._seen[reading] = None
        if len(self._seen) > REMEMBERED_READINGS:
            self._seen.popitem(last=False)
        return True

    def add(self, reading: Reading, *, old: bool = False) -> bool:
        """Count a reading unless it came before."""
        if not self.remember(reading):
            return False
        row = self._row(reading.eui64)
        if not old:
            self._heard(reading.eui64).state = "reporting"
            # Signed readings have numbers and an interval of their own.
            if not reading.signed:
                seq = row.readings if reading.sealed else reading.seq
                row.rhythm.reading(self.clock(), reading.boot, seq)
        row.celsius = reading.celsius
        row.restarts.runs(reading.boot)
        row.signed += reading.signed
        row.readings += not reading.signed
        return True

    def trouble(self, event: Event) -> str | None:
        """Note the cause of a restart, and give a warning that is worth having at any age."""
        kind, sender, restart = event["event"], address_in(event, "from"), restart_in(event)
        if kind == "alarm" and sender:
            return (
                f"Alarm: {self.name(sender)} saw {number_in(event, 'mic_failures')} forged frames"
            )
        if kind == "status" and sender and restart:
            fresh = self._row(sender).restarts.report(restart)
            return restart.warning(self.name(sender)) if fresh else None
        if kind in ("boot", "node") and restart:
            fresh = self._sink_restarts.report(restart, number_in(event, "boot"))
            return restart.warning("the sink") if fresh else None
        return None

    def take(self, event: Event) -> str | None:
        """Apply any new event but a reading, and give the news in it other than `trouble`."""
        kind = event["event"]
        sender, peer = address_in(event, "from"), address_in(event, "peer")
        if kind in ("boot", "node"):
            self._sink_version = version_in(event)
        if kind == "sample" and sender:
            self._take_sample(self._heard(sender), event)
        elif kind == "status" and sender:
            row = self._heard(sender)
            row.parent, row.depth = address_in(event, "parent"), number_in(event, "depth")
            row.state, row.dbm = "reporting", number_in(event, "dbm", -128)
            row.version, row.noise_dbm = version_in(event), number_in(event, "noise_dbm", -128)
            row.rhythm.status(self.clock())
            before, row.list_version = row.list_version, number_in(event, "revocation")
            if (before or 0) < self._latest_list <= (row.list_version or 0) and not self.lacking():
                return f"Every node has revocation list {self._latest_list}"
        elif kind == "link" and peer and word_in(event, "state") == "up":
            self._heard(peer).state = "linked"
            return f"{self.name(peer)} has a link to the sink"
        elif kind == "link" and peer and word_in(event, "state") == "down":
            self._row(peer).state = "link down"
            return f"{self.name(peer)} lost its link to the sink: {word_in(event, 'reason')}"
        elif kind == "route" and (below := address_in(event, "to")):
            row = self._row(below)
            if row.state == _ONLY_OLD:
                row.state = _ROUTED
            if address_in(event, "via") == below:
                row.parent, row.depth = self._sink, 1
        elif kind == "node":
            self._sink = address_in(event, "eui64")
            self.list_version = number_in(event, "revocation") or 0
            if self._sink and (role := word_in(event, "role")) in ("router", "leaf"):
                return (
                    f"Warning: this is {self.name(self._sink)}, a {role}; readings go to the sink"
                )
        elif kind == "revocation" and (version := number_in(event, "version")):
            self.list_version = version
            return f"The sink has revocation list {version}"
        elif kind == "halted":
            self.lose_sink("it has halted")
            return f"The sink has halted: {word_in(event, 'reason')}"
        return None

    @staticmethod
    def _take_sample(row: Row, event: Event) -> None:
        name, unit, value = (event.get(key) for key in ("name", "unit", "value"))
        if isinstance(name, str) and isinstance(unit, str) and isinstance(value, int | float):
            name, row.state = display.printable(name[:32]), "reporting"
            if name in row.values or len(row.values) < _MOST_VALUES:
                row.values[name] = display.printable(f"{json.dumps(value)} {unit[:16]}".rstrip())

    def table(self, limit: int | None = None) -> Table:
        """Past `limit` rows, show the nodes that have been silent longest."""
        shown = sorted(self.rows, key=lambda address: self.rows[address].heard or 0)[:limit]
        hidden = len(self.rows) - len(shown)
        optional = {
            heading: cell
            for heading, cell in _OPTIONAL.items()
            if any(cell(row) is not None for row in self.rows.values())
        }
        table = plain_table((*_HEADINGS, *optional))
        facts = {
            "The sink is away": self.away,
            "The sink's version": self._sink_version,
            "The sink's last restart": self._sink_restarts.last,
            f"Not known to have revocation list {self._latest_list}": self._some(self.lacking()),
        }
        title = "\n".join(f"{what}: {fact}" for what, fact in facts.items() if fact)
        table.title = Text(title, style="table.title") if title else None
        table.title_justify = "left"
        table.caption = f"and {hidden:,} more" if hidden else None
        for address in sorted(shown, key=self.name):
            row = self.rows[address]
            cells = (
                self.name(address),
                self._state(address),
                row.parent and self.name(row.parent),
                row.depth,
                row.dbm,
                row.readings,
                row.signed,
                None if row.celsius is None else f"{row.celsius:.2f}",
                row.heard and f"{self.clock() - row.heard:.0f} s ago",
                *(
                    (cell(row) or "unknown") if heading == "Version" else cell(row)
                    for heading, cell in optional.items()
                ),
            )
            table.add_row(*(Text("-" if cell is None else str(cell)) for cell in cells))
        return table

    def _some(self, addresses: list[str]) -> str:
        names = sorted(map(self.name, addresses))
        more = len(names) - _NAMED
        return ", ".join(names[:_NAMED]) + (f" and {more:,} more" if more > 0 else "")

    def _state(self, address: str) -> str:
        entry = self._entries.get(address)
        if entry and entry.revoked_in:
            in_force = entry.revoked_in <= self.list_version and not self.disputed
            return "revoked" if in_force else "being revoked"
        row = self.rows[address]
        return "silent" if row.silent else "sink away" if self.away else row.state

    def _change(self, address: str | None, state: str, news: str | None = None) -> None:
        self._changed(Change(address, address and self.name(address), state, news))

    def _row(self, address: str) -> Row:
        row = self.rows.get(address) or Row(self.clock())
        if len(self.rows) < MAX_ENTRIES:
            self.rows[address] = row
        return row

    def _heard(self, address: str) -> Row:
        row = self._row(address)
        row.heard = self.clock()
        if row.silent:
            row.silent = False
            row.rhythm.forget_readings()
            self._change(address, "reporting", f"{self.name(address)} is heard again")
        return row
