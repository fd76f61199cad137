# SPDX-License-Identifier: Apache-2.0
"""A network's authority, and the credentials, lists and orders that it signs."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import cbor2
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from hopseal.errors import HopsealError

FORMAT_VERSION = 1
MAX_REVOKED = 128
SIGNATURE_SIZE = 64
GATEWAY_ROLE = 3
"""In a credential. It is not a Role, since no node can have it."""

_PROTECTED_ES256 = cbor2.dumps({1: -7})
_CLAIM_SUBJECT, _CLAIM_ID, _CLAIM_CONFIRMATION, _CLAIM_HOPSEAL = 2, 7, 8, -65537


class Role(IntEnum):
    SINK = 0
    ROUTER = 1
    LEAF = 2


class Terms(NamedTuple):
    """What a charter says. docs/protocol.md defines each item. A key that is absent is empty."""

    version: int
    former: bytes
    last_list: int
    recovery: bytes
    by_recovery: bool


def public_key(point: bytes) -> ec.EllipticCurvePublicKey:
    """Raises ValueError."""
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)


def compressed_point(key: ec.EllipticCurvePublicKey) -> bytes:
    """Give a public key in SEC 1's compressed form, 33 bytes."""
    return key.public_bytes(serialization.Encoding.X962, serialization.PublicFormat.CompressedPoint)


def full_point(key: ec.EllipticCurvePublicKey) -> bytes:
    """Give a public key in SEC 1's uncompressed form, 65 bytes."""
    return key.public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    )


def _uint32(what: str, value: int) -> bytes:
    if not 0 < value < 1 << 32:
        raise HopsealError(f"{what} must be from 1 to {(1 << 32) - 1}, not {value}")
    return value.to_bytes(4, "big")


@dataclass(frozen=True)
class Authority:
    """A P-256 key. Its signatures follow RFC 6979, so equal input gives equal bytes."""

    key: ec.EllipticCurvePrivateKey

    def credential(
        self, eui64: bytes, serial: int, role: Role, node_key: ec.EllipticCurvePublicKey
    ) -> bytes:
        """Bind a node's key to its address, serial number and role, in a CWT."""
        return self._certify(eui64, serial, role, node_key)

    def gateway_credential(
        self, eui64: bytes, serial: int, key: ec.EllipticCurvePublicKey
    ) -> bytes:
        """Likewise for a gateway. No node takes this one for a link."""
        return self._certify(eui64, serial, GATEWAY_ROLE, key)

    def _certify(
        self, eui64: bytes, serial: int, role: int, node_key: ec.EllipticCurvePublicKey
    ) -> bytes:
        if len(eui64) != 8:
            raise HopsealError(f"an EUI-64 has 8 bytes, not {len(eui64)}")
        point = compressed_point(node_key)
        cose_key = {1: 2, -1: 1, -2: point[1:], -3: point[0] == 3}
        claims = {
            _CLAIM_SUBJECT: eui64.hex().upper(),
            _CLAIM_ID: _uint32("a serial number", serial),
            _CLAIM_CONFIRMATION: {1: cose_key},
            _CLAIM_HOPSEAL: [FORMAT_VERSION, int(role)],
        }
        return self._sign(b"hopseal credential", cbor2.dumps(claims))

    def revocation_list(self, version: int, serials: Iterable[int]) -> bytes:
        """Sign the whole set of revoked serial numbers. Nodes take only a higher version."""
        _uint32("a revocation list's version", version)
        ordered = sorted(set(serials))
        if len(ordered) > MAX_REVOKED:
            raise HopsealError(f"a revocation list holds at most {MAX_REVOKED} serial numbers")
        packed = b"".join(_uint32("a serial number", serial) for serial in ordered)
        return self._sign(b"hopseal revocations", cbor2.dumps([FORMAT_VERSION, version, packed]))

    def channel_order(self, version: int, channel: int, at_s: int, notice_s: int) -> bytes:
        """`at_s` is Unix time. No node waits for longer than `notice_s` after it gets the order."""
        payload = cbor2.dumps([FORMAT_VERSION, version, channel, at_s, notice_s])
        return self._sign(b"hopseal channel", payload)

    def charter(self, terms: Terms, sponsor: "Authority") -> bytes:
        """Declare this key the authority. `sponsor` is a key that the nodes trust already."""
        own = compressed_point(self.key.public_key())
        payload = cbor2.dumps([FORMAT_VERSION, terms.version, own, *terms[1:]])
        ours = self._sign(b"hopseal charter", payload)[-SIGNATURE_SIZE:]
        return sponsor._sign(b"hopseal charter", payload) + cbor2.dumps(ours)

    def _sign(self, external_aad: bytes, payload: bytes) -> bytes:
        """Wrap a payload in an untagged COSE_Sign1 (RFC 9052, section 4.2)."""
        signed = cbor2.dumps(["Signature1", _PROTECTED_ES256, external_aad, payload])
        der = self.key.sign(signed, ec.ECDSA(hashes.SHA256(), deterministic_signing=True))
        signature = b"".join(part.to_bytes(32, "big") for part in utils.decode_dss_signature(der))
        return cbor2.dumps([_PROTECTED_ES256, {}, payload, signature])
