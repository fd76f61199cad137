# SPDX-License-Identifier: Apache-2.0
"""A reliable stream of bytes each way over frames that may be lost, by selective repeat.

subsys/services/gateway/stream.c is the other end. A serial line keeps frames in order, so a segment
is known to be lost as soon as one that was sent after it has been acknowledged.
"""

import math
from collections import deque
from dataclasses import dataclass

from hopseal.gateway.link_framing import SEGMENT_MAX

ACK = 0x80
NUMBERS = 128
WINDOW = 16

_ACK_EVERY = 4
_ACK_DELAY_S = 0.03
_RESEND_S = 0.3
_KEEPALIVE_S = 0.5


@dataclass
class _Segment:
    data: bytes
    turn: int = 0
    held: bool = False
    lost: bool = False


class Stream:
    """One session's segments. `unsent` takes the bytes to send."""

    def __init__(self, now: float) -> None:
        self.unsent = bytearray()
        self.resent = 0
        self._flight: deque[_Segment] = deque()
        self._first = 0
        self._turns = 0
        self._resend_at = math.inf
        self._held: dict[int, bytes] = {}
        self._expected = 0
        self._unacknowledged = 0
        self._ack_at = now

    @property
    def deadline(self) -> float:
        """When next_frame() has something."""
        fresh = self.unsent and len(self._flight) < WINDOW
        if fresh or any(segment.lost for segment in self._flight):
            return -math.inf
        return min(self._ack_at, self._resend_at)

    def next_frame(self, now: float) -> bytes | None:
        if now >= self._ack_at:
            return self._acknowledgement(now)
        if now >= self._resend_at:
            # If the peer holds them all, a copy draws the acknowledgement that opens the window.
            waiting = (segment for segment in reversed(self._flight) if not segment.held)
            next(waiting, self._flight[0]).lost = True
        for index, segment in enumerate(self._flight):
            if segment.lost:
                self.resent += 1
                return self._send(index, now)
        if self.unsent and len(self._flight) < WINDOW:
            self._flight.append(_Segment(bytes(self.unsent[:SEGMENT_MAX])))
            del self.unsent[:SEGMENT_MAX]
            return self._send(len(self._flight) - 1, now)
        return None

    def take(self, body: bytes, now: float) -> bytes:
        """Take a frame whose checksum holds. Returns the bytes that it brought into order."""
        if body[0] < NUMBERS and len(body) > 1:
            return self._take_segment(body[0], body[1:], now)
        if body[0] == ACK and len(body) >= 4:
            self._take_ack(body[1], int.from_bytes(body[2:4], "little"), now)
        return b""

    def _send(self, index: int, now: float) -> bytes:
        segment = self._flight[index]
        self._turns += 1
        segment.turn, segment.lost = self._turns, False
        self._resend_at = now + _RESEND_S
        return bytes(((self._first + index) % NUMBERS,)) + segment.data

    def _acknowledgement(self, now: float) -> bytes:
        held = sum(1 << (number - self._expected) % NUMBERS for number in self._held)
        self._unacknowledged = 0
        self._ack_at = now + _KEEPALIVE_S
        return bytes((ACK, self._expected)) + held.to_bytes(2, "little")

    def _take_ack(self, expected: int, held: int, now: float) -> None:
        done = (expected - self._first) % NUMBERS
        if done > len(self._flight):
            return
        newest = 0
        for index, segment in enumerate(self._flight):
            if not segment.held and (index < done or held >> (index - done) & 1):
                segment.held, segment.lost = True, False
                newest = max(newest, segment.turn)
        for _ in range(done):
            self._flight.popleft()
        self._first = expected % NUMBERS
        for segment in self._flight:
            segment.lost |= not segment.held and segment.turn < newest
        if done or newest:
            self._resend_at = now + _RESEND_S if self._flight else math.inf

    def _take_segment(self, number: int, data: bytes, now: float) -> bytes:
        in_order = number == self._expected and not self._held
        if (number - self._expected) % NUMBERS < WINDOW:
            self._held.setdefault(number, data)
        ready = []
        while self._expected in self._held:
            ready.append(self._held.pop(self._expected))
            self._expected = (self._expected + 1) % NUMBERS
        self._unacknowledged += 1
        can_wait = in_order and self._unacknowledged < _ACK_EVERY
        self._ack_at = min(self._ack_at, now + _ACK_DELAY_S if can_wait else now)
        return b"".join(ready)
