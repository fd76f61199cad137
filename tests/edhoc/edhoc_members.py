# SPDX-License-Identifier: Apache-2.0
"""Two members of a network, with credentials in Hopseal's format."""

from typing import Any

import cbor2
from edhoc_party import SIGNATURES, Driver, Party
from edhoc_peer import KCWT, KID, Identity, Peer, Suite2, sha256

ES256 = cbor2.dumps({1: -7})
AUTHORITY = sha256(b"authority")


def to_be_signed(purpose: str, payload: bytes) -> bytes:
    return cbor2.dumps(["Signature1", ES256, purpose.encode(), payload])


def sign1(purpose: str, payload: bytes) -> bytes:
    signature = Suite2().sign(AUTHORITY, to_be_signed(purpose, payload))
    return cbor2.dumps([ES256, {}, payload, signature])


def claims(name: str) -> dict[int, Any]:
    secret = sha256(name.encode())
    point = Suite2().point(secret)
    key = {1: 2, -1: 1, -2: point[1:], -3: point[0] == 3}
    names = sha256(secret)
    return {2: names[:8].hex().upper(), 7: names[8:12], 8: {1: key}, -65537: [1, 1]}


def member(name: str, by_value: bool, kid: bytes | None = None) -> Identity:
    secret = sha256(name.encode())
    claims_set = cbor2.dumps(claims(name))
    cred = sign1("hopseal credential", claims_set) if by_value else claims_set
    reference = cbor2.dumps({KID: claims(name)[7] if kid is None else kid})
    id_cred = bytes([0xA1, KCWT]) + cred if by_value else reference
    return Identity(secret, Suite2().point(secret), cred, id_cred)


def pair(
    driver: Driver, ours: Identity, theirs: Identity, ead: bytes = b"", connection: bytes = b"\x01"
) -> tuple[Party, Peer]:
    """Hopseal and the independent peer, ready for a handshake with signatures."""
    return (
        Party(driver, SIGNATURES, ours, theirs, sha256(b"our ephemeral"), connection, ead),
        Peer(Suite2(), theirs, ours, sha256(b"their ephemeral"), connection + b"\x02", ead),
    )
