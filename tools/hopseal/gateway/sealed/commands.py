# SPDX-License-Identifier: Apache-2.0
"""Commands to nodes. A node has one at a time, which is repeated until it is answered or expires.

A command is a script: a generator that yields requests, and gets the payload of each response.
"""

import math
import re
import secrets
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from aiocoap import Message
from aiocoap.numbers import Code

from hopseal.events import Event, events_in, word_in
from hopseal.gateway.model import Outcome, Scalar
from hopseal.gateway.sealed import messages
from hopseal.gateway.sealed.messages import TICK_S, RefusedError
from hopseal.gateway.sealed.peer import Peer
from hopseal.gateway.sealed.sessions import Sessions
from hopseal.settings import Setting

EXPIRY_S = 60.0
"""By default a command has this long and two of the node's polls, but at most LONGEST_DEFAULT_S."""
LONGEST_DEFAULT_S = 600.0
MAX_FOR_A_NODE, MAX_WAITING = 16, 4096

_GRACE_S = 5.0
"""For a response that is on its way when its command expires."""
_RETRY_S, _LONGEST_RETRY_S = 3.0, 30.0
_MAX_PACK, _MAX_ANSWER, _MAX_BRACKETS = 224, 100_000, 100
_SETTINGS = {setting.name.lower() for setting in Setting}

Done = Callable[[Outcome], None]


class _Step(NamedTuple):
    code: Code
    path: str
    payload: bytes
    unanswered: str = "no_answer"
    """The reason if it has been sent, and the time runs out."""


_Script = Generator[_Step, bytes, Outcome]
_Lines = Generator[_Step, bytes, list[Event]]


@dataclass
class _Order:
    start: Callable[["_Order"], _Script]
    done: Done
    lasts_s: float
    internal: bool = False
    reboots: bool = False
    expires: float | None = None
    script: _Script | None = None
    step: _Step | None = None
    steps_done: int = 0
    applied: dict[str, Scalar | str | None] = field(default_factory=dict)
    number: int = 0
    first_sent: float | None = None
    retry_at: float = -math.inf
    patience: float = _RETRY_S


def _run(line: str, unanswered: str = "no_answer") -> _Lines:
    """Run a console command, and give its lines."""
    lines: list[Event] = []
    rest, size, request = b"", 0, line.encode()
    while size < _MAX_ANSWER:
        page = yield _Step(Code.POST, "m", request, unanswered)
        *whole, rest = (rest + page).split(b"\n")
        size, request = size + max(len(page), 100), b""
        for text in whole:
            # Python reads JSON that is nested more deeply than it can write.
            if text.count(b"[") + text.count(b"{") > _MAX_BRACKETS:
                raise RefusedError("malformed")
            for event in events_in(text):
                if event["event"] == "ok":
                    return lines
                if event["event"] == "error":
                    raise RefusedError(word_in(event, "reason"))
                lines.append(event)
    raise RefusedError("too_big")


def _word_for(wish: object) -> str:
    word = ("on" if wish else "off") if isinstance(wish, bool) else "".join(str(wish).split())
    if not re.fullmatch(r"[!-~]{1,40}", word):
        raise RefusedError("invalid")
    return word


class Commands:
    """`done` is called once for each command, from `serve` or from a response."""

    def __init__(self, sessions: Sessions, peers: Mapping[str, Peer]) -> None:
        self._sessions, self._peers = sessions, peers
        self._queues: dict[str, list[_Order]] = {}
        self._due: dict[str, float] = {}
        # A node remembers the last number, also from a gateway before this one.
        self._number = secrets.randbits(32)

    @property
    def deadline(self) -> float:
        return min(self._due.values(), default=math.inf)

    def get(self, node: str, key: str | None, done: Done, expires_s: float | None = None) -> None:
        """Ask for the latest sample of one value or of all, or for a setting."""

        def script(_: _Order) -> _Script:
            declared = {value.name for value in self._peers[node].values}
            if key is None or key in declared:
                found = [(messages.value_in(line), line) for line in (yield from _run("values"))]
                found = [(value, line) for value, line in found if key in (None, value.name)]
                return Outcome(
                    values={v.name: messages.latest_in(line) for v, line in found},
                    units={v.name: v.unit for v, _ in found},
                )
            if key not in _SETTINGS:
                raise RefusedError("unknown_value")
            line = next(iter((yield from _run(f"settings get {key}"))), Event())
            word = isinstance(line.get("value"), str)
            unit = line.get("unit") if isinstance(line.get("unit"), str) else ""
            return Outcome(
                values={key: word_in(line, "value") if word else messages.latest_in(line)},
                units={key: str(unit)},
            )

        self._add(node, _Order(script, done, self._lasts_s(node, expires_s)))

    def set(
        self, node: str, wishes: dict[str, object], done: Done, expires_s: float | None = None
    ) -> None:
        """The values are set together, and then each setting. The first failure ends it."""

        def script(order: _Order) -> _Script:
            values = self._peers[node].values
            own = {key: wish for key, wish in wishes.items() if key in {v.name for v in values}}
            settings = {key: wish for key, wish in wishes.items() if key not in own}
            if not settings.keys() <= _SETTINGS:
                raise RefusedError("unknown_value")
            words = {key: _word_for(wish) for key, wish in settings.items()}
            if len(pack := messages.command_for(own, values)) > _MAX_PACK:
                raise RefusedError("too_big")
            if own:
                yield _Step(Code.PUT, "v", pack)
                order.applied |= {key: str(wish) for key, wish in own.items()}
            for key, word in words.items():
                yield from _run(f"try {key} {word}", "undone")
                try:
                    yield from _run("keep", "unconfirmed")
                except RefusedError as error:
                    raise RefusedError(
                        "undone" if str(error) in ("expired", "unconfirmed") else str(error)
                    ) from None
                order.applied[key] = word
            return Outcome()

        self._add(node, _Order(script, done, self._lasts_s(node, expires_s)))

    def manage(self, node: str, line: str, done: Done, expires_s: float | None = None) -> None:
        """Run one of the console commands that a node opens to its gateway."""
        self._add(
            node,
            _Order(
                self._lines_of(line), done, self._lasts_s(node, expires_s), reboots=line == "reboot"
            ),
        )

    def post(
        self,
        node: str,
        path: str,
        request: bytes | Callable[[int], bytes],
        done: Callable[[bytes | str], None],
        at: float | None = None,
    ) -> None:
        """Ask a service of the node's. `done` gets its answer, or the reason for a failure.

        A `request` that is a function gets the tick of the node's clock at which `at` comes.
        """
        answers: list[bytes] = []

        def script(_: _Order) -> _Script:
            payload = request if isinstance(request, bytes) else request(self._tick(node, at or 0))
            answers.append((yield _Step(Code.POST, path, payload)))
            return Outcome()

        lasts_s = self._lasts_s(node, None)
        self._add(node, _Order(script, lambda end: done(end.reason or answers[0]), lasts_s))

    def describe(self, node: str, done: Done) -> None:
        """Fetch a node's values, which the other commands wait for."""
        self._add(
            node, _Order(self._lines_of("values"), done, self._lasts_s(node, None), internal=True)
        )

    def stir(self, node: str) -> None:
        """The node has a new session, so what waits for it can go."""
        for order in self._queues.get(node, ()):
            order.retry_at = self._due[node] = -math.inf

    def restarted(self, node: str, booted_by: float) -> None:
        """A command that the last boot may have carried out must not go to this one."""
        for order in list(self._queues.get(node, ())):
            if order.steps_done or (order.first_sent is not None and order.first_sent <= booted_by):
                self._end(node, order, Outcome(None if order.reboots else "restarted"))
            else:
                order.script = order.step = order.first_sent = None

    def stop(self) -> None:
        for node, queue in list(self._queues.items()):
            for order in list(queue):
                self._end(node, order, Outcome("stopped"))

    def serve(self, now: float) -> None:
        for node in [node for node, due in self._due.items() if due <= now]:
            self._serve_node(node, now)

    def responded(self, node: str, tag: int, response: Message, now: float) -> None:
        for order in self._queues.get(node, ()):
            if order.step and order.number == tag:
                order.steps_done += 1
                peer = self._peers[node]
                took_s = max(0.0, now - (order.first_sent or now) - peer.poll_s)
                peer.round_trip_s = (peer.round_trip_s + took_s) / 2
                refusal = word_in({"word": response.payload.decode(errors="replace")}, "word")
                self._advance(
                    node,
                    order,
                    response.payload if response.code.is_successful() else RefusedError(refusal),
                )
                break
        if node in self._queues:
            self._due[node] = now

    @staticmethod
    def _lines_of(line: str) -> Callable[[_Order], _Script]:
        def script(_: _Order) -> _Script:
            return Outcome(lines=(yield from _run(line)))

        return script

    def _tick(self, node: str, at: float) -> int:
        return max(0, min(int(self._peers[node].time_by(at) / TICK_S), (1 << 32) - 1))

    def _poll_s(self, node: str) -> float:
        return self._peers[node].poll_s if node in self._peers else 0.0

    def _lasts_s(self, node: str, expires_s: float | None) -> float:
        return expires_s or min(EXPIRY_S + 2 * self._poll_s(node), LONGEST_DEFAULT_S)

    def _add(self, node: str, order: _Order) -> None:
        crowded = (
            len(self._queues.get(node, ())) >= MAX_FOR_A_NODE
            or sum(map(len, self._queues.values())) >= MAX_WAITING
        )
        if crowded and not order.internal:
            order.done(Outcome("busy"))
            return
        self._queues.setdefault(node, []).append(order)
        self._due[node] = -math.inf

    def _end(self, node: str, order: _Order, outcome: Outcome) -> None:
        self._queues[node].remove(order)
        self._due[node] = -math.inf
        if not self._queues[node]:
            del self._queues[node], self._due[node]
        order.done(Outcome(outcome.reason, order.applied) if outcome.reason else outcome)

    def _advance(self, node: str, order: _Order, result: bytes | RefusedError | None) -> None:
        """Begin the script, or give it a response. It then has another step, or has ended."""
        order.script = script = order.script or order.start(order)
        try:
            if isinstance(result, RefusedError):
                order.step = script.throw(result)
            else:
                order.step = next(script) if result is None else script.send(result)
        except StopIteration as end:
            self._end(node, order, end.value)
        except RefusedError as error:
            self._end(node, order, Outcome(str(error)))
        else:
            self._number = order.number = (self._number + 1) % (1 << 32)
            order.first_sent, order.retry_at = None, -math.inf
            slow_s = 1.5 * self._peers[node].round_trip_s
            order.patience = min(max(_RETRY_S, slow_s), _LONGEST_RETRY_S / 2)

    def _failure(self, node: str, order: _Order, now: float) -> str | None:
        order.expires = order.expires or now + order.lasts_s
        if not self._sessions.has_credential:
            return "no_credential"
        if self._sessions.is_revoked(node):
            return "revoked"
        if now < self._end_of(order):
            return None
        if order.step and order.first_sent is not None:
            return order.step.unanswered
        return "undone" if order.step and order.step.payload == b"keep" else "expired"

    @staticmethod
    def _end_of(order: _Order) -> float:
        return (order.expires or -math.inf) + (0 if order.first_sent is None else _GRACE_S)

    def _current(self, node: str) -> _Order | None:
        peer = self._peers.get(node)
        if not (peer and peer.greeted and node in self._sessions):
            return None
        queue = self._queues.get(node, [])
        return next((o for o in queue if o.step), None) or next(
            (o for o in queue if o.internal or peer.ready), None
        )

    def _serve_node(self, node: str, now: float) -> None:
        for order in list(self._queues.get(node, ())):
            if reason := self._failure(node, order, now):
                self._end(node, order, Outcome(reason))
        while (current := self._current(node)) and not current.step:
            self._advance(node, current, None)
        if node not in self._queues:
            return
        if current is None and node not in self._sessions:
            self._sessions.wake(node, now, urgent=True)
        elif current and now >= current.retry_at:
            self._send(node, current, now)
        retry_at = current.retry_at if current else now + _RETRY_S
        self._due[node] = min(retry_at, *map(self._end_of, self._queues[node]))

    def _send(self, node: str, order: _Order, now: float) -> None:
        assert order.step
        if order.expires is None or now >= order.expires:
            order.retry_at = math.inf
            return
        expiry = self._tick(node, order.expires)
        request = Message(
            code=order.step.code,
            uri_path=(order.step.path,),
            uri_query=(f"{order.number:08x}{expiry:08x}",),
            payload=order.step.payload,
        )
        self._sessions.ask(node, request, order.number, now)
        order.first_sent = now if order.first_sent is None else order.first_sent
        order.retry_at = now + order.patience + self._poll_s(node)
        order.patience = min(2 * order.patience, _LONGEST_RETRY_S)
