# SPDX-License-Identifier: Apache-2.0
"""Frames on a sink's serial port, as docs/link.md describes them.

Either end may find a console where it expected the link. So no frame holds a byte that could end,
split or recall a command, or begin a JSON line, whatever the packet inside it says.
"""

import re
import zlib

FLAG = b"\x1c"
SEGMENT_MAX = 128
_CHECK_SIZE = 4
# Every byte of the longest frame may be escaped. The console's own lines are of no use past this.
_PIECE_MAX = 2 * (1 + SEGMENT_MAX + _CHECK_SIZE)

_FLIP = bytes(value ^ 0x80 for value in range(256))
_RESERVED = re.compile(rb"[\x00\t\n\r\x0e\x10\x1b\x1c\x1d {]")
_ESCAPED = re.compile(rb"\x1d(.)", re.DOTALL)
_ENDINGS = re.compile(rb"[\x1c\r\n]")


def encode(body: bytes, seed: int) -> bytes:
    """A frame as the host sends it. Its checksum starts from the seed."""
    plain = (body + zlib.crc32(body, seed).to_bytes(_CHECK_SIZE, "little")).translate(_FLIP)
    return FLAG + _RESERVED.sub(lambda m: bytes((0x1D, m[0][0] ^ 0x40)), plain) + FLAG


def decode(piece: bytes) -> bytes:
    """What stood between two endings, as a body and its checksum."""
    return _ESCAPED.sub(lambda m: bytes((m[1][0] ^ 0x40,)), piece).translate(_FLIP)


def checked(frame: bytes, seed: int) -> bytes | None:
    """The body of a decoded frame, if its checksum holds."""
    body, check = frame[:-_CHECK_SIZE], frame[-_CHECK_SIZE:]
    fits = 0 < len(body) <= 1 + SEGMENT_MAX
    return body if fits and zlib.crc32(body, seed) == int.from_bytes(check, "little") else None


class Splitter:
    """Cuts what arrives at each flag and line ending, and keeps a bounded rest."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        *pieces, rest = _ENDINGS.split(self._rest + data)
        self._rest = rest[: _PIECE_MAX + 1]
        return [piece[: _PIECE_MAX + 1] for piece in pieces if piece]
