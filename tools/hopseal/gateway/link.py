# SPDX-License-Identifier: Apache-2.0
"""The host's end of the link to one sink, with no I/O and no clock. docs/link.md has the format.

Give receive() whatever the port brings. After each call into the link, and when `deadline` comes,
call receive(b"", now), and write what transmit(now) gives, each result in a write of its own, until
it gives nothing. Keep one SinkLink while its port comes and goes: it finds the sink by itself.
Addresses are 16 lower-case hexadecimal digits, as in the console's lines.
"""

import math
import re
import secrets
import struct
from dataclasses import dataclass
from ipaddress import IPv6Network

from hopseal.gateway import link_framing as framing
from hopseal.gateway.link_stream import Stream

VERSION = 1
MTU = 1280
LINE_MAX = 127
BAUD = 115_200
# J-Link's port corrupts a longer write.
WRITE_MAX = 64
# The host's address that compresses best, and that `hopseal ping gateway` takes: PREFIX::ff:fe00:1.
HOST_IID = 0x0000_00FF_FE00_0001

_HELLO, _WELCOME, _BYE = 0x81, 0x82, 0x83
_LINE, _PACKET, _PREFIX, _UNDELIVERED, _ROUTE = range(1, 6)
_REASONS = {1: "no_route", 2: "queue_full", 3: "refused"}
_GREETING = struct.Struct("<BBI")
_ANSWER = struct.Struct("<BBIII8s")
_HEADER = struct.Struct("<BH")
_ADDRESS_SIZE = 8
_IPV6_HEADER_SIZE = 40

# Ctrl-C drops whatever stands on the console's line.
_ATTACH = b"\x03\rhopseal gateway attach\r"
_CONSOLE_LINE = re.compile(rb'\{"event":"(\w+)"(?:,"reason":"(\w+)")?')
_REFUSALS = {
    b"unknown_command": "its firmware has no gateway link",
    b"not_sink": "it is not a sink",
    b"halted": "it has not started; is it provisioned?",
}
# A damaged command draws an error too, and old errors may wait in a USB console.
_REFUSALS_NEEDED = 3

_PROBE_S = 0.5
_SILENCE_S = 3.0
# What may wait for the line. Commands have room beyond that of packets.
_PACKET_ROOM = 3 * MTU
_LINE_ROOM = _PACKET_ROOM + 2 * MTU


@dataclass(frozen=True)
class Up:
    """The sink answers. `state_lost`: this is a new session, without what was on its way."""

    eui64: str
    state_lost: bool
    boot: int = 0


@dataclass(frozen=True)
class Down:
    """The sink has stopped answering. The link goes on looking for it."""

    reason: str


@dataclass(frozen=True)
class Refused:
    """What is on the port cannot serve a gateway. The link goes on asking."""

    reason: str


@dataclass(frozen=True)
class Packet:
    """A whole IPv6 packet, whose source is unchecked, and the node that the mesh says sent it."""

    origin: str
    data: bytes


@dataclass(frozen=True)
class Undelivered:
    """A packet of ours that the sink hands back: for no_route, queue_full or refused."""

    reason: str
    data: bytes


@dataclass(frozen=True)
class Line:
    """One JSON line of the sink's console: an event, or part of the answer to a command."""

    text: str


@dataclass(frozen=True)
class Route:
    """The sink has a way to a node. Unless `fresh`, it may since have gone to another sink."""

    eui64: str
    fresh: bool


Event = Up | Down | Refused | Packet | Undelivered | Line | Route


@dataclass
class Counters:
    bytes_in: int = 0
    bytes_out: int = 0
    packets_in: int = 0
    packets_out: int = 0
    damaged_frames: int = 0
    resent_frames: int = 0
    malformed_messages: int = 0
    sessions: int = 0


class SinkLink:
    """`baud` paces what is written. `identity` must differ from the last link's on that port."""

    def __init__(self, baud: int = BAUD, identity: int | None = None) -> None:
        self.counters = Counters()
        self.up = False
        self._identity = secrets.randbits(32) if identity is None else identity % 2**32
        self._byte_s = 10 / baud
        self._splitter = framing.Splitter()
        self._stream: Stream | None = None
        self._token = 0
        self._inbox = bytearray()
        self._wire = bytearray()
        self._prefix: bytes | None = None
        self._write_at = self._probe_at = self._heard_at = -math.inf
        self._refusal = ("", 0)

    @property
    def deadline(self) -> float:
        """When to call receive() and transmit() again. It may have passed, or be minus infinity."""
        if not self.up or self._stream is None:
            return self._write_at if self._wire else max(self._write_at, self._probe_at)
        ready = self._write_at if self._wire else max(self._write_at, self._stream.deadline)
        return min(ready, self._heard_at + _SILENCE_S)

    def send_packet(self, ipv6: bytes) -> bool:
        """False if the link is down or has no room now."""
        if not _IPV6_HEADER_SIZE <= len(ipv6) <= MTU:
            raise ValueError(f"an IPv6 packet has 40 to {MTU} bytes, not {len(ipv6)}")
        taken = self._send(_PACKET, ipv6, _PACKET_ROOM)
        self.counters.packets_out += taken
        return taken

    def send_line(self, text: str) -> bool:
        """Run a console command, such as `hopseal status`. Commands run in turn."""
        if not (text.strip() and len(text) <= LINE_MAX and text.isascii() and text.isprintable()):
            raise ValueError(f"a command has 1 to {LINE_MAX} printable ASCII characters")
        return self._send(_LINE, text.encode("ascii"), _LINE_ROOM)

    def set_prefix(self, prefix: IPv6Network) -> None:
        """The sink gets it now, and in every later session."""
        first = prefix.network_address
        if prefix.prefixlen != 64 or first.is_link_local or first.packed[0] in (0x00, 0xFF):
            raise ValueError(f"{prefix} is not a global or unique-local /64")
        self._prefix = first.packed[:8]
        self._send_prefix()

    def goodbye(self) -> bytes:
        """The last thing to write: it gives the sink its console back at once."""
        return framing.encode(bytes((_BYE,)), self._token) if self.up else b""

    def transmit(self, now: float) -> bytes:
        """Up to 64 bytes to write now. They come no faster than the line carries them."""
        if now < self._write_at:
            return b""
        if not self.up or self._stream is None:
            self._probe(now)
        else:
            self._fill(self._stream, now)
        chunk = bytes(self._wire[:WRITE_MAX])
        del self._wire[:WRITE_MAX]
        if chunk:
            # One write may wait behind another, so that a caller who is late leaves no gap.
            start = max(self._write_at, now - WRITE_MAX * self._byte_s)
            self._write_at = start + len(chunk) * self._byte_s
            self.counters.bytes_out += len(chunk)
        return chunk

    def receive(self, data: bytes, now: float) -> list[Event]:
        """Take bytes from the port, or none to let time pass."""
        self.counters.bytes_in += len(data)
        events: list[Event] = []
        for piece in self._splitter.feed(data):
            events += self._take_piece(piece, now)
        if now >= self._heard_at + _SILENCE_S:
            events += self._go_down(f"it has been silent for {_SILENCE_S:.0f} s")
        return events

    def _send(self, kind: int, body: bytes, room: int) -> bool:
        if not self.up or self._stream is None or len(self._stream.unsent) + len(body) > room:
            return False
        self._stream.unsent += _HEADER.pack(kind, len(body)) + body
        return True

    def _send_prefix(self) -> None:
        if self._stream is not None and self._prefix is not None:
            self._stream.unsent += _HEADER.pack(_PREFIX, len(self._prefix)) + self._prefix

    def _probe(self, now: float) -> None:
        if now >= self._probe_at and not self._wire:
            self._probe_at = now + _PROBE_S
            hello = _GREETING.pack(_HELLO, VERSION, self._identity)
            self._wire += _ATTACH + framing.encode(hello, 0)

    def _fill(self, stream: Stream, now: float) -> None:
        before = stream.resent
        while len(self._wire) < WRITE_MAX and (body := stream.next_frame(now)):
            self._wire += framing.encode(body, self._token)
        self.counters.resent_frames += stream.resent - before

    def _go_down(self, reason: str) -> list[Event]:
        was_up, self.up = self.up, False
        return [Down(reason)] if was_up else []

    def _take_piece(self, piece: bytes, now: float) -> list[Event]:
        frame = framing.decode(piece)
        if self._stream and (body := framing.checked(frame, self._token ^ 0xFFFF_FFFF)):
            self._heard_at = now
            self._inbox += self._stream.take(body, now)
            return self._take_messages()
        if (body := framing.checked(frame, 0)) and body[0] == _WELCOME:
            return self._take_welcome(body, now)
        if line := _CONSOLE_LINE.search(piece):
            # The answer to the command that attaches may come after the first frames.
            return [] if line[1] == b"ok" else self._take_console_line(line[2])
        self.counters.damaged_frames += self.up
        return []

    def _take_console_line(self, reason: bytes | None) -> list[Event]:
        events = self._go_down("it has restarted, or let go of the link")
        return events + self._refuse(_REFUSALS[reason]) if reason in _REFUSALS else events

    def _refuse(self, reason: str) -> list[Event]:
        count = self._refusal[1] + 1 if self._refusal[0] == reason else 1
        self._refusal = (reason, count)
        return [Refused(reason)] if count == _REFUSALS_NEEDED else []

    def _take_welcome(self, body: bytes, now: float) -> list[Event]:
        if len(body) < _GREETING.size or _GREETING.unpack_from(body)[2] != self._identity:
            return []
        if body[1] != VERSION or len(body) < _ANSWER.size:
            return self._refuse(f"it speaks version {body[1]} of the link, and not {VERSION}")
        _, _, _, token, boot, address = _ANSWER.unpack_from(body)
        self._heard_at = now
        self._refusal = ("", 0)
        state_lost = self._stream is None or token != self._token
        if self.up and not state_lost:
            return []
        events = self._go_down("it has begun a new session")
        if state_lost:
            self._stream, self._token = Stream(now), token
            self._inbox.clear()
            self._send_prefix()
            self.counters.sessions += 1
        self.up = True
        return [*events, Up(address.hex(), state_lost, boot)]

    def _take_messages(self) -> list[Event]:
        events: list[Event] = []
        while len(self._inbox) >= _HEADER.size:
            kind, length = _HEADER.unpack_from(self._inbox)
            end = _HEADER.size + length
            if len(self._inbox) < end:
                break
            events += self._take_message(kind, bytes(self._inbox[_HEADER.size : end]))
            del self._inbox[:end]
        return events

    def _take_message(self, kind: int, body: bytes) -> list[Event]:
        address, rest = body[:_ADDRESS_SIZE].hex(), body[_ADDRESS_SIZE:]
        if kind == _LINE and body.isascii() and (text := body.decode("ascii")).isprintable():
            return [Line(text)]
        if kind == _PACKET and _IPV6_HEADER_SIZE <= len(rest) <= MTU:
            self.counters.packets_in += 1
            return [Packet(address, rest)]
        if kind == _UNDELIVERED and _IPV6_HEADER_SIZE < len(body) <= 1 + MTU:
            return [Undelivered(_REASONS.get(body[0], "refused"), body[1:])]
        if kind == _ROUTE and rest:
            return [Route(address, rest[0] != 0)]
        # A later version may have more kinds.
        self.counters.malformed_messages += kind in (_LINE, _PACKET, _UNDELIVERED, _ROUTE)
        return []
