# SPDX-License-Identifier: Apache-2.0
"""What provisioning writes to a node's flash. include/hopseal/store.h gives the page's layout."""

import contextlib
import hashlib
import io
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec

from hopseal.authority import full_point
from hopseal.errors import HopsealError
from hopseal.settings import Setting

PAGE_SIZE = 4096

_RECORD_VERSION = 1
_PAGE_VERSION = 1
_RECORD_IDENTITY, _RECORD_REVOCATIONS = 1, 3
_HEADER = struct.Struct("<4sBBHI")
_FIRST_GENERATION = 1
_FIRST_PIN = 240
_ERASED = b"\xff"


def _page(kind: int, record: bytes) -> bytes:
    header = _HEADER.pack(b"HSEL", _PAGE_VERSION, kind, len(record), _FIRST_GENERATION)
    body = header + record + _ERASED * (-len(record) % 4)
    return (body + hashlib.sha256(body).digest()[:8]).ljust(PAGE_SIZE, _ERASED)


def key_in(page: bytes) -> ec.EllipticCurvePrivateKey:
    """Give the key of an identity's first page. Raises ValueError."""
    with contextlib.suppress(cbor2.CBORError):
        match cbor2.load(io.BytesIO(page[_HEADER.size :])):
            case [1, bytes(scalar), *_]:
                return ec.derive_private_key(int.from_bytes(scalar, "big"), ec.SECP256R1())
    raise ValueError("the page holds no identity")


def pins(recovery: bytes, charter_version: int = 0, order_version: int = 0) -> dict[int, int]:
    """What a new node must know of its network's past, as items for the map of its settings."""
    words = hashlib.sha256(recovery).digest()[:16] if recovery else bytes(16)
    words += struct.pack(">II", charter_version & ~0xFF, order_version)
    return {_FIRST_PIN + i: word for i, word in enumerate(struct.unpack(">6i", words)) if word}


@dataclass(frozen=True)
class Identity:
    key: ec.EllipticCurvePrivateKey
    credential: bytes
    authority: ec.EllipticCurvePublicKey
    channel: int
    pan_id: int
    settings: Mapping[Setting, int] = field(default_factory=dict)
    revocation_list: bytes = b""
    pins: Mapping[int, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 11 <= self.channel <= 26:
            raise HopsealError(f"the channel must be from 11 to 26, not {self.channel}")
        if not 0 <= self.pan_id < 0xFFFF:
            raise HopsealError(f"the PAN ID must be from 0 to 0xfffe, not {self.pan_id:#x}")

    def record(self) -> bytes:
        return cbor2.dumps(
            [
                _RECORD_VERSION,
                self.key.private_numbers().private_value.to_bytes(32, "big"),
                self.credential,
                full_point(self.authority),
                self.channel,
                self.pan_id,
                {int(setting): value for setting, value in sorted(self.settings.items())}
                | dict(self.pins),
            ]
        )

    def page(self) -> bytes:
        """Give the first of the identity's two pages."""
        return _page(_RECORD_IDENTITY, self.record())

    def second_page(self) -> bytes:
        """Give the list's page, or an erased one. Firmware that predates it takes it as erased."""
        if not self.revocation_list:
            return _ERASED * PAGE_SIZE
        return _page(_RECORD_REVOCATIONS, self.revocation_list)
