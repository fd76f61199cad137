# SPDX-License-Identifier: Apache-2.0
"""One port and the sink on it: what waits for its link, and who waits for its answers."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from hopseal.events import Event
from hopseal.gateway.bucket import Bucket
from hopseal.gateway.ipv6 import MTU
from hopseal.gateway.link import SinkLink

RATE = 4_000
"""Bytes a second towards one sink's tree, by default."""
QUEUE_BYTES = 10 * MTU
LEAST_COST = 100
"""A small packet still takes a whole frame's turn on the air."""

_BURST = 2 * MTU
_ANSWER_S = 30.0
_PIECE = 48
_ENDINGS = ("ok", "error")
_ANSWERS = (
    *("node", "neighbor", "route", "counters", "stacks", "energy", "setting", "send", "enrol"),
    *("revocation_list", "gateway", "firmware", *_ENDINGS),
)

Done = Callable[[list[Event]], None]
"""Takes the lines of an answer. The last is `ok` or `error`."""


def refusal(reason: str) -> list[Event]:
    return [{"event": "error", "reason": reason}]


@dataclass
class _Command:
    line: str
    done: Done
    answer: list[Event] = field(default_factory=list)
    expires: float = math.inf
    """Infinite until it has been sent."""


class Sink:
    def __init__(self, port: str, link: SinkLink, rate: float) -> None:
        self.port, self.link = port, link
        self.eui64: str | None = None
        self.up = False
        """It answers, and belongs to this network."""
        self._bucket = Bucket(rate, _BURST)
        self._packets: deque[tuple[bytes, int]] = deque()
        self._queued = 0
        self._commands: deque[_Command] = deque()
        self._shaped_until = math.inf

    @property
    def deadline(self) -> float:
        expires = self._commands[0].expires if self._commands else math.inf
        return min(self.link.deadline, self._shaped_until, expires)

    @property
    def backlog(self) -> int:
        """About how many bytes wait."""
        return self._queued

    def send(self, packet: bytes, *, on_air: bool) -> bool:
        """Give False if the queue is full. Only what goes on the air counts against the rate."""
        if self._queued + max(len(packet), LEAST_COST) > QUEUE_BYTES:
            return False
        self._queued += max(len(packet), LEAST_COST)
        self._packets.append((packet, max(len(packet), LEAST_COST) if on_air else 0))
        return True

    def ask(self, line: str, done: Done) -> None:
        """Run a command after those before it. `done` is called once, whatever happens."""
        if self.up:
            self._commands.append(_Command(line, done))
        else:
            done(refusal("no_link"))

    def upload(self, noun: str, data: bytes, last: str, done: Callable[[str | None], None]) -> None:
        """Type a signed object in. `done` gets the reason for a refusal that will not pass."""
        pieces = (data[at : at + _PIECE] for at in range(0, len(data), _PIECE))
        steps = iter(["begin", *(f"add {piece.hex()}" for piece in pieces), last])

        def go_on(answer: list[Event]) -> None:
            if answer[-1]["event"] == "ok" and (step := next(steps, None)):
                self.ask(f"hopseal {noun} {step}", go_on)
            else:
                reason = answer[-1].get("reason")
                done(None if reason in (None, "busy", "no_link", "not_newer") else str(reason))

        go_on([{"event": "ok"}])

    def take_answer(self, event: Event) -> bool:
        """Give False if the line is news, and no part of an answer."""
        if event["event"] not in _ANSWERS:
            return False
        if self._commands and self._commands[0].expires < math.inf:
            self._commands[0].answer.append(event)
            if event["event"] in _ENDINGS:
                command = self._commands.popleft()
                command.done(command.answer)
        return True

    def serve(self, now: float) -> None:
        """Hand the link as much as it and the rate allow."""
        if self._commands and now >= self._commands[0].expires:
            self._commands.popleft().done(refusal("no_link"))
        if self._commands and (first := self._commands[0]).expires == math.inf:
            first.expires = now + _ANSWER_S if self.link.send_line(first.line) else math.inf
        self._shaped_until = math.inf
        while self._packets:
            packet, cost = self._packets[0]
            if cost and (ready_at := self._bucket.ready_at(cost)) > now:
                self._shaped_until = ready_at
                return
            if not self.link.send_packet(packet):
                return
            self._bucket.spend(cost, now)
            self._queued -= max(len(packet), LEAST_COST)
            self._packets.popleft()

    def lose(self) -> list[bytes]:
        """Fail its commands, and give the packets that had not left."""
        self.up = False
        packets = [packet for packet, _ in self._packets]
        self._packets.clear()
        self._queued = 0
        while self._commands:
            self._commands.popleft().done(refusal("no_link"))
        return packets
