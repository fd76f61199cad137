# SPDX-License-Identifier: Apache-2.0
"""What provisioning writes to a node's flash. include/hopseal/store.h gives the page's layout."""

import hashlib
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
_RECORD_IDENTITY = 1
_FIRST_GENERATION = 1
_ERASED = b"\xff"


@dataclass(frozen=True)
class Identity:
    key: ec.EllipticCurvePrivateKey
    credential: bytes
    authority: ec.EllipticCurvePublicKey
    channel: int
    pan_id: int
    settings: Mapping[Setting, int] = field(default_factory=dict)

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
                {int(setting): value for setting, value in sorted(self.settings.items())},
            ]
        )

    def page(self) -> bytes:
        """Give the first of the identity's two pages. The second must be erased."""
        record = self.record()
        header = struct.pack(
            "<4sBBHI", b"HSEL", _PAGE_VERSION, _RECORD_IDENTITY, len(record), _FIRST_GENERATION
        )
        body = header + record + _ERASED * (-len(record) % 4)
        return (body + hashlib.sha256(body).digest()[:8]).ljust(PAGE_SIZE, _ERASED)
