# SPDX-License-Identifier: Apache-2.0
"""Verifies the readings and revocation lists that a node prints. docs/energy.md gives a reading."""

import contextlib
import secrets
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import cbor2
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from hopseal.errors import HopsealError

MIN_CHALLENGE, MAX_CHALLENGE = 8, 32

_PROTECTED_ES256 = cbor2.dumps({1: -7})
_MAX_DIGITS = 512
_UINT32 = range(1 << 32)
_INT32 = range(-(1 << 31), 1 << 31)


class RefusedError(HopsealError):
    """`reason` is malformed, credential, address, revoked, signature, challenge or replay."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"a signed reading was refused: {reason}")
        self.reason = reason


@dataclass(frozen=True)
class SignedReading:
    eui64: bytes
    serial: int
    boot: int
    seq: int
    celsius: float


@dataclass(frozen=True)
class RevocationList:
    """Two are equal if they say the same, since one content has many valid signatures."""

    version: int = 0
    serials: frozenset[int] = frozenset()
    encoded: bytes = field(default=b"", compare=False)

    @classmethod
    def verified(cls, encoded: bytes, authority: ec.EllipticCurvePublicKey) -> "RevocationList":
        """No bytes stand for no list. Raises ValueError."""
        if not encoded:
            return cls()
        with contextlib.suppress(RefusedError):
            match _open(encoded, authority, b"hopseal revocations", "signature"):
                case [1, int(version), bytes(packed)] if len(packed) % 4 == 0:
                    serials = frozenset(serial for (serial,) in struct.iter_unpack(">I", packed))
                    return cls(version, serials, encoded)
        raise ValueError("not a revocation list of this authority")


def parse_challenge(text: str) -> bytes:
    """Read a challenge in hexadecimal. Raises ValueError."""
    try:
        challenge = bytes.fromhex(text)
    except ValueError:
        challenge = b""
    if not MIN_CHALLENGE <= len(challenge) <= MAX_CHALLENGE:
        raise ValueError(f"a challenge is {MIN_CHALLENGE} to {MAX_CHALLENGE} bytes in hexadecimal")
    return challenge


class Verifier:
    """Accepts each reading that covers its latest challenge, once."""

    def __init__(
        self,
        authority: ec.EllipticCurvePublicKey,
        revoked: Iterable[int] = (),
        challenge: bytes | None = None,
    ) -> None:
        """See `new_challenge` for `challenge`. `revoked` holds serial numbers, and may change."""
        self.revoked = set(revoked)
        self.challenge = b""
        self.authorities = [authority]
        """During a rotation there are two."""
        self._used: set[bytes] = set()
        self._seen: set[tuple[bytes, int, int]] = set()
        self.new_challenge(challenge)

    def new_challenge(self, challenge: bytes | None = None) -> bytes:
        """Refuse from now on all that was signed so far. The default is 16 random bytes.

        One that is given must be new to the network, or old readings could be replayed.
        """
        challenge = secrets.token_bytes(16) if challenge is None else challenge
        if challenge in self._used:
            raise HopsealError("a challenge can be used only once")
        self._used.add(challenge)
        self._seen.clear()
        self.challenge = challenge
        return challenge

    def command(self, node: str = "all") -> str:
        """The line that makes a sink send the challenge to an EUI-64, or to every node."""
        return f"hopseal challenge {node} {self.challenge.hex()}"

    def verify(self, event: Mapping[str, object]) -> SignedReading:
        """Check a sink's "signed" event. Raises RefusedError."""
        sender, credential, message = (_bytes(event, k) for k in ("from", "credential", "message"))
        subject, serial, key, _ = self._holder_of(credential)
        if subject != sender.hex().upper():
            raise RefusedError("address")
        if serial in self.revoked:
            raise RefusedError("revoked")
        match _open(message, key, b"hopseal reading", "signature"):
            case [1, int(boot), int(seq), int(hundredths), bytes(challenge)] if (
                boot in _UINT32 and seq in _UINT32 and hundredths in _INT32
            ):
                if challenge != self.challenge:
                    raise RefusedError("challenge")
                if (sender, boot, seq) in self._seen:
                    raise RefusedError("replay")
                self._seen.add((sender, boot, seq))
                return SignedReading(sender, serial, boot, seq, hundredths / 100)
        raise RefusedError("malformed")

    def _holder_of(self, credential: bytes) -> "Holder":
        for authority in self.authorities[1:]:
            with contextlib.suppress(RefusedError):
                return holder_of(credential, authority)
        return holder_of(credential, self.authorities[0])


class Holder(NamedTuple):
    subject: str
    serial: int
    key: ec.EllipticCurvePublicKey
    role: int


def holder_of(credential: bytes, authority: ec.EllipticCurvePublicKey) -> Holder:
    """Verify a credential. Raises RefusedError."""
    match _open(credential, authority, b"hopseal credential", "credential"):
        case {
            2: str(subject),
            7: bytes(serial),
            8: {1: {1: 2, -1: 1, -2: bytes(x), -3: bool(odd)}},
            -65537: [1, int(role)],
        }:
            point = bytes([2 + odd]) + x
            try:
                key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
            except ValueError:
                raise RefusedError("credential") from None
            return Holder(subject, int.from_bytes(serial, "big"), key, role)
    raise RefusedError("credential")


def _bytes(event: Mapping[str, object], name: str) -> bytes:
    text = event.get(name)
    if not isinstance(text, str) or len(text) > _MAX_DIGITS:
        raise RefusedError("malformed")
    try:
        return bytes.fromhex(text)
    except ValueError:
        raise RefusedError("malformed") from None


def _open(cose: bytes, key: ec.EllipticCurvePublicKey, purpose: bytes, forged: str) -> object:
    """Give the payload of an untagged COSE_Sign1. No CBOR is decoded until it has verified."""
    signature = cose[-64:]
    # The payload's head takes one to three bytes.
    payloads = (cose[start:-66] for start in (7, 8, 9))
    payload = next(
        (p for p in payloads if cbor2.dumps([_PROTECTED_ES256, {}, p, signature]) == cose), None
    )
    if payload is None:
        raise RefusedError("malformed")
    r, s = int.from_bytes(signature[:32], "big"), int.from_bytes(signature[32:], "big")
    signed = cbor2.dumps(["Signature1", _PROTECTED_ES256, purpose, payload])
    try:
        key.verify(utils.encode_dss_signature(r, s), signed, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        raise RefusedError(forged) from None
    # A captured node can sign anything, and the decoders of CBOR's tags fail in many ways.
    try:
        value = cbor2.loads(payload)
        shortest = cbor2.dumps(value) == payload
    except Exception:
        shortest = False
    if not shortest:
        raise RefusedError("malformed")
    return value
