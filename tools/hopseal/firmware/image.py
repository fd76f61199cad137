# SPDX-License-Identifier: Apache-2.0
"""An MCUboot image, and the label that Hopseal's build signs into it."""

import hashlib
import struct
from dataclasses import dataclass
from typing import NamedTuple

from hopseal.errors import HopsealError

MAX_SIZE = 505 * 1024
"""What a table of two sectors can name. A node's slot may hold less."""
LABEL_FORMAT = b"\x01"
TLV_FORMAT, TLV_APPLICATION, TLV_BOARD, TLV_KEY = 0xB0, 0xB1, 0xB2, 0xB3
MAX_NAME = 64

REASONS = {
    "truncated": "the image is cut short",
    "unsupported": "it is not an image that `west build --sysbuild` has signed for Hopseal",
    "altered": "the image has been changed since it was signed",
    "foreign": "the image is signed with another key",
    "other_board": "the image is for another board",
    "other_application": "the image is of another application",
    "older": "the image's version is not above the one that runs",
    "too_big": "the image does not fit the slot",
}
"""Nodes refuse an image with the same words."""

_MAGIC, _MAGIC_PROTECTED, _MAGIC_OPEN = 0x96F3B83D, 0x6908, 0x6907
_HEADER = struct.Struct("<IIHHIIBBHII")
_TLV = struct.Struct("<HH")
_TLV_SHA256 = 0x10
_KEY_INFO_SIZE = 91
_KEY_ID = slice(27, 35)


class ImageError(HopsealError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"{REASONS[reason]} ({reason})")
        self.reason = reason


class Version(NamedTuple):
    major: int
    minor: int = 0
    revision: int = 0
    build: int = 0

    def __str__(self) -> str:
        build = f"+{self.build}" if self.build else ""
        return f"{self.major}.{self.minor}.{self.revision}{build}"


@dataclass(frozen=True)
class Label:
    """What tells one image from another. A node gives that of the one that it runs."""

    version: Version
    digest: bytes
    """Its first 16 bytes."""
    application: str
    board: str
    key_id: bytes

    def objection_to(self, new: "Label") -> str | None:
        """Give the reason for which a node that runs this would refuse the other."""
        if new.board != self.board:
            return "other_board"
        if new.application != self.application:
            return "other_application"
        if new.key_id != self.key_id:
            return "foreign"
        return None if new.version > self.version else "older"


@dataclass(frozen=True)
class Image:
    data: bytes
    label: Label
    key_info: bytes
    """The signer's public key, in DER."""


def _area(data: bytes, start: int, magic: int) -> tuple[dict[int, bytes], int]:
    """Give the TLVs of one area, and where it ends."""
    found, size = _TLV.unpack_from(data, start)
    if found != magic:
        raise ImageError("altered")
    if start + size > len(data):
        raise ImageError("truncated")
    values: dict[int, bytes] = {}
    at = start + _TLV.size
    while at + _TLV.size <= start + size:
        kind, length = _TLV.unpack_from(data, at)
        at += _TLV.size + length
        values.setdefault(kind, data[at - length : at])
    if at != start + size:
        raise ImageError("altered")
    return values, at


def parse(data: bytes) -> Image:
    """Check the form and the digest, and leave out any padding. Raises ImageError."""
    if data[:4] != struct.pack("<I", _MAGIC):
        raise ImageError("unsupported")
    try:
        _, _, header, protected, body, flags, *version, _ = _HEADER.unpack_from(data)
        if flags or not protected:
            raise ImageError("unsupported")
        label, signed = _area(data, header + body, _MAGIC_PROTECTED)
        others, end = _area(data, signed, _MAGIC_OPEN)
    except struct.error:
        raise ImageError("truncated") from None
    digest = hashlib.sha256(data[:signed]).digest()
    if others.get(_TLV_SHA256) != digest:
        raise ImageError("altered")
    key, names = label.get(TLV_KEY, b""), [label.get(t, b"") for t in (TLV_APPLICATION, TLV_BOARD)]
    if (
        label.get(TLV_FORMAT) != LABEL_FORMAT
        or len(key) != _KEY_INFO_SIZE
        or not all(0 < len(name) <= MAX_NAME for name in names)
    ):
        raise ImageError("unsupported")
    if end > MAX_SIZE:
        raise ImageError("too_big")
    application, board = (name.decode(errors="replace") for name in names)
    return Image(
        data[:end], Label(Version(*version), digest[:16], application, board, key[_KEY_ID]), key
    )
