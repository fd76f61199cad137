# SPDX-License-Identifier: Apache-2.0
"""Reads what a node printed: one JSON event a line, with any other text around it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hopseal.events import Event, address_in, events_in, number_in, version_in
from hopseal.units import SECOND

ENERGY_STATES = ("cpu", "crypto", "listen", "send", "sleep")

_OPTIONAL_TEXT = (str, type(None))
# An event is used only if it has these fields, with these types.
_FIELDS: dict[str, dict[str, type | tuple[type, ...]]] = {
    "boot": {"firmware": str},
    "brownout": {"during": _OPTIONAL_TEXT},
    "counters": {"counters": dict},
    "datagram": {"from": str, "bytes": int, "number": int},
    "energy": {
        **dict.fromkeys(("uptime_us", "total_uj", "key_uj", "mean_nw", "lifetime_hours"), int),
        **dict.fromkeys((*ENERGY_STATES, "send_at"), dict),
    },
    "error": {"reason": str},
    "halted": {"reason": str},
    "key": {"index": int, "key": str},
    "link": {"peer": str, "state": str},
    "made": {"boot": int, "seq": int},
    "parent": {"peer": _OPTIONAL_TEXT},
    "power": {"peer": str, "dbm": int},
    "reading": {"from": str, "boot": int, "seq": int},
    "send": {"number": int, "state": str},
    "setting_ignored": {"name": str},
}


def read_events(path: Path, kinds: tuple[str, ...] = ()) -> Iterator[tuple[int, Event]]:
    """Give each whole event in a log, with its time in microseconds; or only some kinds."""
    names = [f'"{kind}"'.encode() for kind in kinds]
    with path.open("rb") as log:
        for line in log:
            # Most lines of a long log can be passed over without being parsed.
            if names and not any(name in line for name in names):
                continue
            try:
                time_us = round(float(line[1 : line.index(b"]")]) * SECOND)
            except (ValueError, OverflowError):
                continue
            for event in events_in(line):
                if (not kinds or event["event"] in kinds) and _is_whole(event):
                    yield time_us, event


def _is_whole(event: Event) -> bool:
    wanted = _FIELDS.get(event["event"], {})
    return all(key in event and isinstance(event[key], kind) for key, kind in wanted.items())


@dataclass
class History:
    """What one node's log tells. Peers are EUI-64s in hexadecimal."""

    kinds: set[str] = field(default_factory=set)
    """Of all the events that it printed."""
    firmware: str | None = None
    version: str | None = None
    versions_heard: dict[str, str | None] = field(default_factory=dict)
    """On a sink: what each node last reported."""
    updated_us: int | None = None
    """When it last confirmed a new image."""
    _on_trial: bool = False
    list_version: int = 0
    """Of the newest revocation list that it put in force."""
    channel: int | None = None
    """None until it has moved."""
    issuer: int = 1
    """The number of the authority that signed its credential."""
    ignored_settings: set[str] = field(default_factory=set)
    halted: str | None = None
    parent: str | None = None
    parents: list[tuple[int, str | None]] = field(default_factory=list)
    """Each parent that it took, and each time that it left one."""
    links_up: list[tuple[int, str]] = field(default_factory=list)
    """When it finished each handshake."""
    unsent: set[tuple[int, int]] = field(default_factory=set)
    """Boot and sequence number of each reading for which it had no room."""
    made: list[tuple[int, int, int]] = field(default_factory=list)
    """Time, boot and sequence number of each reading."""
    samples: dict[tuple[int, int], int] = field(default_factory=dict)
    """For a reading's boot and sequence number, the number of its sample."""
    reported: list[tuple[int, str, int, int]] = field(default_factory=list)
    """On a sink: time, sender, boot and sequence number of each reading."""
    handshakes: Counter[str] = field(default_factory=Counter)
    updates: Counter[str] = field(default_factory=Counter)
    power_changes: list[int] = field(default_factory=list)
    """When the level to its parent changed."""
    counters: dict[str, int] = field(default_factory=dict)
    keys: list[tuple[str, int]] = field(default_factory=list)
    refused_commands: list[tuple[int, str]] = field(default_factory=list)
    answers: list[tuple[int, str | None]] = field(default_factory=list)
    """When each command ended, and the reason if it was refused."""
    energy: Event | None = None
    """The last account that it printed since it booted."""
    signed: list[tuple[int, Event]] = field(default_factory=list)
    brownouts: list[tuple[int, str | None]] = field(default_factory=list)
    """When its store ran out, and during what."""
    boots: list[int] = field(default_factory=list)
    queued: dict[int, int] = field(default_factory=dict)
    """When it took each datagram of `hopseal send`, by its number."""
    datagrams: list[tuple[int, str, int, int]] = field(default_factory=list)
    """Time, sender, size and number of each such datagram that came to it intact."""
    _send_refused: bool = False
    _levels: dict[str, int] = field(default_factory=dict)

    @property
    def is_silent(self) -> bool:
        """Its image does not print Hopseal's events, so what is missing here proves nothing."""
        return not self.kinds & {"boot", "halted", "link", "parent", "made", "reading"}

    @classmethod
    def read(cls, path: Path) -> "History":
        history = cls()
        for time_us, event in read_events(path):
            history._note(time_us, event)
            history._note_management(time_us, event)
        return history

    def _note(self, time_us: int, event: Event) -> None:
        match event["event"]:
            case "made":
                self.made.append((time_us, event["boot"], event["seq"]))
                if event.get("error") == "queue_full":
                    self.unsent.add((event["boot"], event["seq"]))
                if (sample := number_in(event, "sample")) is not None:
                    self.samples[event["boot"], event["seq"]] = sample
            case "reading":
                self.reported.append((time_us, event["from"], event["boot"], event["seq"]))
            case "link" if event["state"] in ("up", "rekeyed"):
                self.handshakes[event["peer"]] += 1
                self.links_up.append((time_us, event["peer"]))
            case "link" if event["state"] == "updated":
                self.updates[event["peer"]] += 1
            case "signed":
                self.signed.append((time_us, event))
            case "key":
                self.keys.append((event["key"], event["index"]))
            case "power":
                peer = event["peer"]
                if peer == self.parent and self._levels.get(peer) != event["dbm"]:
                    self.power_changes.append(time_us)
                self._levels[peer] = event["dbm"]
            case "parent":
                self.parent = event["peer"]
                self.parents.append((time_us, self.parent))
            case "counters":
                self.counters = {k: n for k, n in event["counters"].items() if isinstance(n, int)}
            case _:
                self._note_own_state(time_us, event)

    def _note_management(self, time_us: int, event: Event) -> None:
        self.kinds.add(event["event"])
        match event["event"]:
            case "ok":
                self.answers.append((time_us, None))
            case "error":
                self.answers.append((time_us, event["reason"]))
            case "boot" | "node":
                self.version = version_in(event)
            case "status" if sender := address_in(event, "from"):
                self.versions_heard[sender] = version_in(event)
            case "update":
                if self._on_trial and event.get("state") == "running":
                    self.updated_us = time_us
                self._on_trial = event.get("state") == "trial"
            case "revocation":
                self.list_version = max(self.list_version, number_in(event, "version") or 0)
            case "channel" if event.get("in_ms") == 0:
                self.channel = number_in(event, "channel")
            case "charter":
                self.issuer = number_in(event, "issuer") or self.issuer
            case "setting_ignored":
                self.ignored_settings.add(event["name"])

    def _note_own_state(self, time_us: int, event: Event) -> None:
        match event["event"]:
            case "send":
                self._send_refused = event["state"] != "queued"
                if not self._send_refused:
                    self.queued.setdefault(event["number"], time_us)
            case "datagram":
                self.datagrams.append((time_us, event["from"], event["bytes"], event["number"]))
            case "error" if self._send_refused:
                # The flow counts this, and it is no mistake in the scenario.
                self._send_refused = False
            case "energy":
                self.energy = event
            case "brownout":
                self.brownouts.append((time_us, event["during"]))
                self.parent = self.energy = None
            case "boot":
                self.boots.append(time_us)
                self.energy = None
                self.firmware = event["firmware"]
                self.parent, self.counters, self._levels = None, {}, {}
            case "halted":
                self.halted, self.parent = event["reason"], None
            case "error":
                self.refused_commands.append((time_us, event["reason"]))
