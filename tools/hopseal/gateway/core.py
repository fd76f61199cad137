# SPDX-License-Identifier: Apache-2.0
"""The gateway's logic, with no I/O but the store's and no clock. Times are seconds.

daemon.py drives it with real ports, and the simulator on virtual time. After any call into it or
into a console, and when `deadline` comes, call `poll` and write what that gives.
"""

import functools
import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping
from ipaddress import IPv6Network

from hopseal.events import Event, address_in, events_in, number_in, word_in
from hopseal.fleet.inventory import Inventory
from hopseal.fleet.view import Reading
from hopseal.gateway import link
from hopseal.gateway.announcer import Announcer
from hopseal.gateway.census import Census
from hopseal.gateway.console import Console
from hopseal.gateway.identity import Identity
from hopseal.gateway.members import Members
from hopseal.gateway.model import News, Sampled
from hopseal.gateway.revocations import Revocations
from hopseal.gateway.router import VALUES_PORT, Host, Router, node_address
from hopseal.gateway.sealed.sessions import KeyMaker, random_key
from hopseal.gateway.sealed.values import Values
from hopseal.gateway.sink import RATE, Sink
from hopseal.gateway.store import Store
from hopseal.gateway.update import pages
from hopseal.gateway.update.service import Updates

REPORT_S = 60.0
"""Faults that may come in floods are summed up this often."""

# Python reads JSON that is nested more deeply than it can write.
_MAX_BRACKETS = 100

log = logging.getLogger(__name__)


class Gateway:
    def __init__(
        self,
        links: Mapping[str, link.SinkLink],
        prefix: IPv6Network,
        inventory: Inventory,
        store: Store,
        host: Host | None = None,
        rate: float = RATE,
        identity: Identity | None = None,
        make_key: KeyMaker = random_key,
    ) -> None:
        """`links` has one for each port, by its name. `host` takes the packets for Linux.

        With no `identity` no node gets a session. `make_key` gives the handshakes' ephemeral keys.
        """
        self.sinks = [Sink(port, each, rate) for port, each in links.items()]
        self.router = Router(prefix, self.sinks, Members(inventory), host)
        self.revocations = Revocations(self.sinks, self.router.members)
        self.values = Values(identity, self.router, self.revocations, store, make_key)
        self.commands = self.values.commands
        self.values.listeners.append(self._show_samples)
        self.updates = Updates(self.router, self.values)
        self.announcer = Announcer(self.sinks, inventory, self.revocations, store.clock)
        self.census = Census(self.router, self.values)
        self.router.takers = {
            VALUES_PORT: self.values.sessions.receive,
            pages.PORT: self.updates.receive,
        }
        self.refusals: dict[str, str] = {}
        """Why what is on a port is not used."""
        self._prefix, self._store = prefix, store
        self._consoles: list[Console] = []
        self._reported: Counter[str] = Counter()
        self._report_at = -math.inf
        self._now = 0.0
        store.add_event(None, {"event": "gateway_started", "prefix": str(prefix)})

    @property
    def deadline(self) -> float:
        own = min(
            self._report_at, self.revocations.deadline, self._store.deadline, self.values.deadline
        )
        services = self.updates.deadline, self.announcer.deadline, self.census.deadline
        return min(own, *services, *(sink.deadline for sink in self.sinks))

    def use(self, inventory: Inventory) -> None:
        """Follow a changed inventory of the same network. It must not be changed afterwards."""
        before = self.router.members.inventory
        self.router.members = members = Members(inventory)
        self.revocations.use(members)
        self.announcer.use(inventory)
        if inventory.authority != before.authority:
            log.info("authority %d takes over", inventory.trust.number)
            self.values.sessions.follow_authority()
        self.census.follow_inventory()
        for sink in self.sinks:
            if sink.link.up and not sink.up and sink.eui64 and sink.eui64 in members:
                self._admit(sink, sink.eui64)

    def open_console(
        self, output: Callable[[Event], None], preferred: int = 0, *, alone: bool = False
    ) -> Console:
        console = Console(self.sinks, self.router, self.revocations, output, preferred, alone=alone)
        self._consoles.append(console)
        return console

    def close_console(self, console: Console) -> None:
        self._consoles.remove(console)

    def receive(self, port: int, data: bytes, now: float) -> None:
        sink, self._now = self.sinks[port], now
        self.values.load(now)
        for news in sink.link.receive(data, now):
            match news:
                case link.Up():
                    self._admit(sink, news.eui64)
                case link.Down():
                    self._lose(sink, news.reason, now)
                case link.Refused():
                    self._refuse(sink, news.reason)
                case _ if not sink.up:
                    self.router.dropped["foreign_sink"] += 1
                case link.Packet():
                    self.router.from_mesh(sink, news.origin, news.data, now)
                case link.Undelivered():
                    self.router.handed_back(sink, news.reason, news.data, now)
                case link.Route():
                    self.router.learn(news.eui64, sink, fresh=news.fresh)
                case link.Line() if news.text.count("[") + news.text.count("{") > _MAX_BRACKETS:
                    self.router.dropped["malformed"] += 1
                case link.Line():
                    for event in events_in(news.text.encode()):
                        self._take(sink, event)

    def poll(self, now: float) -> list[tuple[int, bytes]]:
        """Give each write that is due, with its port."""
        for port in range(len(self.sinks)):
            self.receive(port, b"", now)
        for console in self._consoles:
            console.serve()
        self.announcer.serve(now)
        self.revocations.serve(now)
        self.census.serve(now)
        self.updates.serve(now)
        self.values.prepare(now)
        # What the links and the sessions acknowledge below is in the store by then.
        self._store.flush(now)
        self.values.confirm(now)
        writes = []
        for port, sink in enumerate(self.sinks):
            sink.serve(now)
            while data := sink.link.transmit(now):
                writes.append((port, data))
                sink.serve(now)
        if now >= self._report_at:
            self._report_at = now + REPORT_S
            self._report()
        return writes

    def stop(self) -> list[tuple[int, bytes]]:
        """Give the last writes, which return each sink's console to it."""
        self.values.stop(self._now)
        self._report()
        self._store.add_event(None, {"event": "gateway_stopped"})
        return [(port, sink.link.goodbye()) for port, sink in enumerate(self.sinks)]

    def _admit(self, sink: Sink, address: str) -> None:
        members = self.router.members
        sink.eui64 = address
        if address not in members:
            self._refuse(sink, f"the sink {address} is not in this network's inventory")
            return
        sink.up = True
        self.refusals.pop(sink.port, None)
        sink.link.set_prefix(self._prefix)
        self.router.learn(address, sink)
        self.revocations.doubt(sink)
        self.announcer.doubt(sink)
        self.values.sink_came(self._now)
        self._store.add_event(address, {"event": "sink_up", "port": sink.port})
        # A sink tells of its boot before it has a link, and this says as much.
        sink.ask("hopseal status", functools.partial(self._keep_answer, address))
        at = node_address(self._prefix, address)
        log.info("sink %r is up on %s, at %s", members.name(address), sink.port, at)
        if members.is_revoked(address):
            log.warning("sink %r is revoked, so it carries nothing", members.name(address))

    def _keep_answer(self, sink: str, answer: list[Event]) -> None:
        for event in answer[:-1]:
            self._store.add_event(sink, event)

    def _lose(self, sink: Sink, reason: str, now: float) -> None:
        if sink.up:
            name = self.router.members.name(sink.eui64 or "")
            log.warning("sink %r is down: %s", name, reason)
            self._store.add_event(sink.eui64, {"event": "sink_down", "reason": reason})
        for packet in sink.lose():
            self.router.forward(packet, now)

    def _refuse(self, sink: Sink, reason: str) -> None:
        if self.refusals.get(sink.port) != reason:
            log.error("cannot use the node on %s: %s", sink.port, reason)
        self.refusals[sink.port] = reason

    def _take(self, sink: Sink, event: Event) -> None:
        if sink.take_answer(event):
            return
        members, node = self.router.members, address_in(event, "from")
        revoked = node and (members.is_revoked(node) or members.is_revoked(sink.eui64 or ""))
        reading = Reading.of(event) if event["event"] == "reading" and not revoked else None
        if reading and not self.values.take_plain(sink.eui64, reading, self._now):
            self.router.dropped["plain_reading"] += 1
            return
        for console in self._consoles:
            console.show(sink, event)
        if revoked:
            self.router.dropped["revoked"] += 1
            return
        match event["event"]:
            case "reading" if reading:
                self.router.learn(reading.eui64, sink)
            case "status" if node:
                self.router.learn(node, sink)
                self.values.heard_of(node, self._now)
                self.updates.note_parent(node, address_in(event, "parent"))
                if "address" in event:
                    self.values.invite(node, self._now)
                self._store.add_status(sink.eui64, node, event)
            case "reading" | "status":
                self.router.dropped["malformed"] += 1
            case "key":
                # A debugging image prints link keys, which have no place on a disk.
                return
            case _:
                self._store.add_event(sink.eui64, event)
                self._note(sink, event)

    def _show_samples(self, news: News) -> None:
        for sample in news.samples if isinstance(news, Sampled) else ():
            event = {
                "event": "sample",
                "from": sample.node,
                "boot": sample.boot,
                "seq": sample.number,
                "name": sample.name,
                "value": sample.value,
                "unit": sample.unit,
                "time": sample.time,
            }
            for console in self._consoles if sample.verified else ():
                console.show_sample(event)

    def _note(self, sink: Sink, event: Event) -> None:
        name = self.router.members.name
        own = name(sink.eui64 or "")
        match event["event"]:
            case "revocation":
                self.revocations.doubt(sink)
                log.info("sink %r has revocation list %s", own, number_in(event, "version"))
            case "charter":
                self.revocations.doubt(sink)
                self.announcer.doubt(sink)
                log.info("sink %r follows authority %s", own, number_in(event, "authority"))
            case "channel" if not number_in(event, "in_ms"):
                log.info("sink %r is on channel %s", own, number_in(event, "channel"))
            case "alarm":
                node, count = address_in(event, "from") or "", number_in(event, "mic_failures")
                log.warning("%r saw %s forged frames", name(node), count)
            case "overrun":
                log.warning("sink %r had no room for %s lines", own, number_in(event, "lines"))
            case "halted":
                log.error("sink %r has halted: %s", own, word_in(event, "reason"))

    def _report(self) -> None:
        counts = self.router.dropped + Counter(
            damaged_frame=sum(sink.link.counters.damaged_frames for sink in self.sinks),
            not_stored=self._store.lost,
        )
        if new := counts - self._reported:
            text = ", ".join(f"{count:,} {reason}" for reason, count in sorted(new.items()))
            log.warning("dropped in the last minute: %s", text)
        self._reported = counts
