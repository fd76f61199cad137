# SPDX-License-Identifier: Apache-2.0
"""Takes the nodes' samples to the store, and tells each node what it may forget."""

import functools
import logging
import math
from collections.abc import Callable, Iterable, Mapping

from aiocoap import Message
from aiocoap.numbers import Code

from hopseal.fleet.view import Reading
from hopseal.gateway.identity import Identity
from hopseal.gateway.model import Availability, Described, News, Outcome, Sample, Sampled, Value
from hopseal.gateway.revocations import Revocations
from hopseal.gateway.router import Router
from hopseal.gateway.sealed import messages
from hopseal.gateway.sealed.clock import MAX_ANCHORS, Clock
from hopseal.gateway.sealed.commands import Commands
from hopseal.gateway.sealed.messages import TICK_S, Greeting, RefusedError
from hopseal.gateway.sealed.peer import Peer, Runs
from hopseal.gateway.sealed.sessions import KeyMaker, Request, Sessions, random_key
from hopseal.gateway.store import Store

BACKLOG_PER_S = 6.0
"""Messages of backlog, from all nodes together."""
OFFLINE_S = 35 * 60.0
"""A node is heard at least every 15 minutes."""

_PLAIN = (Value("temperature", "Cel", decimals=2),)
_OVERDUE_S = 20 * 60.0
_LEAST_PACE_S, _PACE_WHILE_FAILING_S = 0.25, 600.0
_QUICK_S, _SLOWEST_S = 2.0, 20.0
"""A longer round trip shows sleeping routers or a crowd, and slows the backlog."""
_OLD_S = 60.0
_RETIME_S = _ROUND_S = 60.0
_PLAIN_SLACK_S = 5.0

log = logging.getLogger(__name__)


class Values:
    """Call `prepare` before the store is flushed, and `confirm` after."""

    def __init__(
        self,
        identity: Identity | None,
        router: Router,
        revocations: Revocations,
        store: Store,
        make_key: KeyMaker = random_key,
    ) -> None:
        self.listeners: list[Callable[[News], None]] = []
        self._router, self._store = router, store
        self._peers: dict[str, Peer] = {}
        self._invited: set[str] = set()
        self._loaded = False
        self.sessions = Sessions(identity, router, revocations, self, make_key)
        self.commands = Commands(self.sessions, self._peers)
        self._greetings: dict[str, tuple[Greeting, Request]] = {}
        """Those that wait for the node's values to be fetched."""
        self._unsaved: list[tuple[Runs, range]] = []
        self._owed: list[tuple[str, Request, Code]] = []
        self._draining: dict[str, float] = {}
        self._round_at = -math.inf

    @property
    def deadline(self) -> float:
        return min(
            -math.inf if self._owed else self._round_at,
            self.sessions.deadline,
            self.commands.deadline,
        )

    def nodes(self) -> Iterable[str]:
        return self._peers

    def description(self, node: str) -> tuple[Value, ...]:
        return self._peers[node].values if node in self._peers else ()

    def state(self, node: str) -> Mapping[str, Sample]:
        return self._peers[node].latest if node in self._peers else {}

    def round_trip_s(self, node: str) -> float:
        return self._peers[node].round_trip_s if node in self._peers else 0.0

    def poll_s(self, node: str) -> float:
        return self._peers[node].poll_s if node in self._peers else 0.0

    def is_online(self, node: str) -> bool:
        return node in self._peers and self._peers[node].online

    def load(self, now: float) -> None:
        """Take up what the last gateway knew. Call it before anything else, as often as need be."""
        if self._loaded:
            return
        self._loaded = True
        for node, text in self._store.read_nodes():
            peer = self._peers[node] = Peer.loads(
                text, self._router.members.serial(node), self._skew(now)
            )
            self._tell(Described(node, peer.values))

    def sink_came(self, now: float) -> None:
        for node in self._peers:
            if self.has_had_session(node):
                self.sessions.wake(node, now)

    def heard_of(self, node: str, now: float) -> None:
        """A sink has had something from a node, which proves nothing."""
        if self.has_had_session(node):
            if node not in self.sessions or now > self._peers[node].heard_at + _OVERDUE_S:
                self.sessions.wake(node, now)
        elif node in self._peers:
            self._heard(node, now)

    def invite(self, node: str, now: float) -> None:
        """A node with a global address may have values, and have tired of asking for a gateway."""
        known = self.has_had_session(node) or node in self._invited
        if node in self._router.members and not known:
            self._invited.add(node)
            self.sessions.wake(node, now)

    def take_plain(self, sink: str | None, reading: Reading, now: float) -> bool:
        """Give False if it is ignored, since any router could have made it."""
        node = reading.eui64
        if self.has_had_session(node):
            self.heard_of(node, now)
            return False
        self._store.add_reading(
            sink, node, reading.boot, reading.seq, "temperature", reading.celsius, "Cel"
        )
        if node in self._router.members:
            if node not in self._peers or self._peers[node].serial is not None:
                self._peers[node] = Peer(values=_PLAIN)
                self._tell(Described(node, _PLAIN))
            self._heard(node, now)
            self._publish(
                node,
                [
                    Sample(
                        node,
                        "temperature",
                        reading.celsius,
                        self._store.clock(),
                        "Cel",
                        verified=False,
                    )
                ],
            )
        return True

    def session_began(self, node: str, serial: int, round_trip_s: float, now: float) -> None:
        peer = self._peers.setdefault(node, Peer())
        peer.greeted = peer.ready = False
        peer.stored, peer.quickest = Runs(), None
        self._greetings.pop(node, None)
        if peer.serial != serial:
            self._peers[node] = Peer(serial, online=peer.online, heard_at=now)
            log.info("%r has its first session", self._router.members.name(node))
        self._peers[node].round_trip_s = round_trip_s

    def requested(self, node: str, request: Request, now: float) -> None:
        try:
            if request.path == "h":
                self._take_greeting(node, messages.greeting_in(request.payload), request, now)
            elif request.path == "v" and self._peers[node].ready:
                self._take_report(node, request, now)
            else:
                raise RefusedError
        except RefusedError:
            self._router.dropped["malformed"] += 1
        self._heard(node, now)

    def responded(self, node: str, tag: int, response: Message, now: float) -> None:
        self._heard(node, now)
        self.commands.responded(node, tag, response, now)

    def prepare(self, now: float) -> None:
        self.commands.serve(now)
        self.sessions.serve(now)
        if now >= self._round_at:
            self._round_at = now + _ROUND_S
            self._go_round(now)
        for node, request, _ in self._owed:
            self._save(node, now)
            if request.path == "h":
                self.sessions.settled(node)

    def confirm(self, now: float) -> None:
        for stored, run in self._unsaved if not self._store.failure else ():
            stored.add(run)
        self._unsaved.clear()
        pace_s = max(_LEAST_PACE_S, len(self._draining) / BACKLOG_PER_S)
        for node, request, code in self._owed:
            slowness = max(1.0, min(self._peers[node].round_trip_s, _SLOWEST_S) / _QUICK_S)
            told = _PACE_WHILE_FAILING_S if self._store.failure else min(pace_s * slowness, 3600)
            request.respond(
                code, messages.confirmation(told, self._peers[node].stored.newest()), now
            )
        self._owed.clear()

    def stop(self, now: float) -> None:
        self.commands.stop()
        for node, peer in self._peers.items():
            if peer.greeted:
                peer.retime_at = -math.inf
                self._save(node, now)

    def _skew(self, now: float) -> float:
        return self._store.clock() - now

    def has_had_session(self, node: str) -> bool:
        """A node that is enrolled anew starts afresh, and may have other firmware."""
        serial = self._peers[node].serial if node in self._peers else None
        return serial is not None and serial >= (self._router.members.serial(node) or 0)

    def _tell(self, news: News) -> None:
        for listener in self.listeners:
            listener(news)

    def _heard(self, node: str, now: float) -> None:
        peer = self._peers[node]
        peer.heard_at = now
        if not peer.online:
            peer.online = True
            self._tell(Availability(node, online=True))

    def _go_round(self, now: float) -> None:
        for node, peer in self._peers.items():
            if peer.online and now > peer.heard_at + OFFLINE_S:
                peer.online = False
                self._tell(Availability(node, online=False))
                log.warning(
                    "%r has not been heard for %d minutes",
                    self._router.members.name(node),
                    OFFLINE_S / 60,
                )
            self._retime(node, now)
        self._draining = {node: until for node, until in self._draining.items() if until > now}

    def _save(self, node: str, now: float) -> None:
        self._retime(node, now)
        self._store.keep_node(node, self._peers[node].dumps(self._skew(now)))

    def _retime(self, node: str, now: float) -> None:
        peer = self._peers[node]
        if peer.retime_from is not None and peer.boot is not None and now >= peer.retime_at:
            clock, skew = Clock(peer.clock.anchors), self._skew(now)
            self._store.retime(
                node, peer.boot, peer.retime_from, lambda taken: clock.place(taken) + skew
            )
            peer.retime_from, peer.retime_at = None, now + _RETIME_S
            peer.predates &= len(clock.anchors) < MAX_ANCHORS // 2

    def _take_greeting(self, node: str, greeting: Greeting, request: Request, now: float) -> None:
        peer, uptime = self._peers[node], greeting.clock * TICK_S
        held_s = uptime - greeting.oldest * TICK_S
        if peer.boot is None:
            # The samples that it holds replace the plain readings that it made with them.
            self._store.drop_plain(
                node, greeting.boot, self._store.clock() - held_s - _PLAIN_SLACK_S
            )
        if peer.boot != greeting.boot:
            if peer.greeted:
                raise RefusedError
            peer.boot, peer.clock, peer.retime_from = greeting.boot, Clock(), None
            peer.predates = held_s > _OLD_S
            self.commands.restarted(node, now - uptime)
        peer.greeted, peer.poll_s = True, greeting.poll_s
        peer.observe(uptime, now)
        if held_s > _OLD_S:
            self._draining[node] = now + 2 * _ROUND_S
        peer.ready = peer.table == greeting.table
        if peer.ready:
            self._owed.append((node, request, Code.CHANGED))
            self.commands.stir(node)
            return
        if node not in self._greetings:
            self.commands.describe(node, functools.partial(self._described, node))
        self._greetings[node] = greeting, request

    def _described(self, node: str, outcome: Outcome) -> None:
        """After a failure the node's next greeting tries again."""
        if node not in self._greetings:
            return
        peer, (greeting, request) = self._peers[node], self._greetings.pop(node)
        if outcome.reason:
            return
        try:
            values = tuple(map(messages.value_in, outcome.lines[: greeting.count]))
        except RefusedError:
            values = ()
        if len({value.name for value in values}) != greeting.count:
            self._router.dropped["malformed"] += 1
            return
        peer.table, peer.values, peer.ready = greeting.table, values, True
        peer.latest = {v.name: peer.latest[v.name] for v in values if v.name in peer.latest}
        self._owed.append((node, request, Code.CHANGED))
        self._tell(Described(node, values))

    def _take_report(self, node: str, request: Request, now: float) -> None:
        peer = self._peers[node]
        report, skew = messages.report_in(request.payload, peer.values), self._skew(now)
        assert peer.boot is not None
        peer.observe(report.clock * TICK_S, now)
        samples, sink = [], self._router.sink_of(node)
        for record in report.records:
            taken = record.tick * TICK_S
            time = max(0.0, min(peer.clock.place(taken), now) + skew)
            samples.append(
                Sample(
                    node,
                    record.value.name,
                    record.sample,
                    time,
                    record.value.unit,
                    True,
                    peer.boot,
                    record.number,
                )
            )
            if not self._store.failure:
                self._store.add_sample(sink.eui64 if sink else None, samples[-1], taken)
        gap = False
        if report.records:
            run = range(report.records[0].number, report.records[-1].number + 1)
            ends = (r.stop for stored, r in self._unsaved if stored is peer.stored)
            gap = peer.stored.end is not None and run.start > max(peer.stored.end, 0, *ends)
            if not self._store.failure:
                self._unsaved.append((peer.stored, run))
            if (report.clock - report.records[0].tick) * TICK_S > _OLD_S:
                self._draining[node] = now + _ROUND_S + len(self._draining) / BACKLOG_PER_S
        if request.wants_answer:
            self._owed.append((node, request, Code.CHANGED))
        elif gap and not self._store.failure:
            self._owed.append((node, request, Code.REQUEST_ENTITY_INCOMPLETE))
        self._publish(node, samples)

    def _publish(self, node: str, samples: list[Sample]) -> None:
        latest, news = self._peers[node].latest, []
        for sample in samples:
            last = latest.get(sample.name)
            if not (
                last
                and sample.verified
                and last.boot == sample.boot
                and last.number >= sample.number
            ):
                latest[sample.name] = sample
                news.append(sample)
        if news:
            self._tell(Sampled(node, tuple(news)))
