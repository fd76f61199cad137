# SPDX-License-Identifier: Apache-2.0
"""EDHOC with signatures (RFC 9528, method 0), written from the RFC and sharing no code with the C.

Suite 0 is here so that the public trace can check this peer, and suite 2 to talk to Hopseal.
"""

import hashlib
import hmac
import io
from dataclasses import dataclass
from typing import Any

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils, x25519
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

KID = 4
KCWT = 13
KCCS = 14


class Suite0:
    number = 0

    def ephemeral(self, secret: bytes) -> bytes:
        return x25519.X25519PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw()

    def ecdh(self, secret: bytes, theirs: bytes) -> bytes:
        key = x25519.X25519PrivateKey.from_private_bytes(secret)
        return key.exchange(x25519.X25519PublicKey.from_public_bytes(theirs))

    def sign(self, secret: bytes, data: bytes) -> bytes:
        return ed25519.Ed25519PrivateKey.from_private_bytes(secret).sign(data)

    def verify(self, public: bytes, data: bytes, signature: bytes) -> None:
        ed25519.Ed25519PublicKey.from_public_bytes(public).verify(signature, data)


class Suite2:
    number = 2

    def private(self, secret: bytes) -> ec.EllipticCurvePrivateKey:
        return ec.derive_private_key(int.from_bytes(secret, "big"), ec.SECP256R1())

    def _public(self, point: bytes) -> ec.EllipticCurvePublicKey:
        return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)

    def point(self, secret: bytes) -> bytes:
        key = self.private(secret).public_key()
        return key.public_bytes(Encoding.X962, PublicFormat.CompressedPoint)

    def ephemeral(self, secret: bytes) -> bytes:
        return self.point(secret)[1:]

    def ecdh(self, secret: bytes, theirs: bytes) -> bytes:
        return self.private(secret).exchange(ec.ECDH(), self._public(b"\x03" + theirs))

    def sign(self, secret: bytes, data: bytes) -> bytes:
        der = self.private(secret).sign(data, ec.ECDSA(SHA256(), deterministic_signing=True))
        return b"".join(half.to_bytes(32, "big") for half in utils.decode_dss_signature(der))

    def verify(self, public: bytes, data: bytes, signature: bytes) -> None:
        r, s = int.from_bytes(signature[:32], "big"), int.from_bytes(signature[32:], "big")
        self._public(public).verify(utils.encode_dss_signature(r, s), data, ec.ECDSA(SHA256()))


@dataclass(frozen=True)
class Identity:
    secret: bytes
    public: bytes
    cred: bytes
    """CRED_x, encoded."""
    id_cred: bytes
    """ID_CRED_x, encoded in full."""


def sequence(*items: Any) -> bytes:
    return b"".join(cbor2.dumps(item) for item in items)


def split(data: bytes) -> list[bytes]:
    """The encoding of each item of a CBOR sequence, all of which are in their shortest form."""
    items = []
    while data:
        item = cbor2.dumps(cbor2.load(io.BytesIO(data)))
        if not data.startswith(item):
            raise ValueError("an item is not in its shortest form")
        items.append(item)
        data = data[len(item) :]
    return items


def identifier(value: bytes) -> bytes:
    """Section 3.3.2."""
    is_int = len(value) == 1 and (value[0] <= 0x17 or 0x20 <= value[0] <= 0x37)
    return value if is_int else cbor2.dumps(value)


def compact(id_cred: bytes) -> bytes:
    """Section 3.5.3.2."""
    header = cbor2.loads(id_cred)
    return identifier(header[KID]) if list(header) == [KID] else id_cred


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def kdf(prk: bytes, label: int, context: bytes, length: int) -> bytes:
    return HKDFExpand(SHA256(), length, sequence(label, context, length)).derive(prk)


def wrap_2(prk_2e: bytes, th_2: bytes, g_y: bytes, plaintext: bytes) -> bytes:
    return cbor2.dumps(g_y + mask(prk_2e, th_2, plaintext))


def mask(prk_2e: bytes, th_2: bytes, text: bytes) -> bytes:
    keystream = kdf(prk_2e, 0, th_2, len(text)) if text else b""
    return bytes(a ^ b for a, b in zip(text, keystream, strict=True))


def _aead(number: int, prk: bytes, th: bytes) -> tuple[AESCCM, bytes, bytes]:
    key_label, iv_label = {3: (3, 4), 4: (8, 9)}[number]
    cipher = AESCCM(kdf(prk, key_label, th, 16), tag_length=8)
    return cipher, kdf(prk, iv_label, th, 13), cbor2.dumps(["Encrypt0", b"", th])


def seal(number: int, prk: bytes, th: bytes, plaintext: bytes) -> bytes:
    cipher, iv, aad = _aead(number, prk, th)
    return cbor2.dumps(cipher.encrypt(iv, plaintext, aad))


def unseal(number: int, prk: bytes, th: bytes, message: bytes) -> bytes:
    cipher, iv, aad = _aead(number, prk, th)
    (ciphertext,) = split(message)
    return cipher.decrypt(iv, cbor2.loads(ciphertext), aad)


class Peer:
    """Either role. With signatures PRK_2e, PRK_3e2m and PRK_4e3m are one key, kept as prk."""

    def __init__(
        self,
        suite: Suite0 | Suite2,
        ours: Identity,
        theirs: Identity,
        ephemeral: bytes,
        connection: bytes,
        ead: bytes = b"",
    ) -> None:
        self.suite, self.ours, self.theirs = suite, ours, theirs
        self.secret, self.connection, self.ead = ephemeral, identifier(connection), ead
        self.th = self.prk = self.prk_out = self.g_y = self.plaintext = b""

    def write_1(self) -> bytes:
        g_x = self.suite.ephemeral(self.secret)
        message = sequence(0, self.suite.number, g_x) + self.connection + self.ead
        self.th = sha256(message)
        return message

    def read_1(self, message: bytes) -> None:
        method, suite, g_x, _c_i, *_ead = map(cbor2.loads, split(message))
        if (method, suite) != (0, self.suite.number):
            raise ValueError("another method or suite")
        self.th = sha256(message)
        self._agree(self.suite.ephemeral(self.secret), g_x)

    def write_2(self) -> bytes:
        self.plaintext = self._prove(2, self.connection)
        message = wrap_2(self.prk, self.th, self.g_y, self.plaintext)
        self._advance(self.plaintext, self.ours)
        return message

    def read_2(self, message: bytes) -> None:
        (body,) = map(cbor2.loads, split(message))
        self._agree(body[:32], body[:32])
        plaintext = mask(self.prk, self.th, body[32:])
        c_r, *fields = split(plaintext)
        self._check(2, c_r, fields)
        self._advance(plaintext, self.theirs)

    def write_3(self) -> bytes:
        self.plaintext = self._prove(6, b"")
        message = seal(3, self.prk, self.th, self.plaintext)
        self._advance(self.plaintext, self.ours)
        return message

    def read_3(self, message: bytes) -> None:
        plaintext = unseal(3, self.prk, self.th, message)
        self._check(6, b"", split(plaintext))
        self._advance(plaintext, self.theirs)

    def write_4(self) -> bytes:
        self.prk_out = kdf(self.prk, 7, self.th, 32)
        return seal(4, self.prk, self.th, self.ead)

    def read_4(self, message: bytes) -> None:
        unseal(4, self.prk, self.th, message)
        self.prk_out = kdf(self.prk, 7, self.th, 32)

    def export(self, label: int, context: bytes, length: int) -> bytes:
        return kdf(kdf(self.prk_out, 10, b"", 32), label, context, length)

    def update(self, context: bytes) -> None:
        self.prk_out = kdf(self.prk_out, 11, context, 32)

    def _agree(self, g_y: bytes, theirs: bytes) -> None:
        self.g_y = g_y
        self.th = sha256(sequence(g_y, self.th))
        self.prk = hmac.digest(self.th, self.suite.ecdh(self.secret, theirs), "sha256")

    def _to_be_signed(self, label: int, c_r: bytes, signer: Identity, ead: bytes) -> bytes:
        external_aad = cbor2.dumps(self.th) + signer.cred + ead
        mac = kdf(self.prk, label, c_r + signer.id_cred + external_aad, 32)
        return cbor2.dumps(["Signature1", signer.id_cred, external_aad, mac])

    def _prove(self, label: int, c_r: bytes) -> bytes:
        data = self._to_be_signed(label, c_r, self.ours, self.ead)
        signature = self.suite.sign(self.ours.secret, data)
        return c_r + compact(self.ours.id_cred) + cbor2.dumps(signature) + self.ead

    def _check(self, label: int, c_r: bytes, fields: list[bytes]) -> None:
        id_cred, signature, *ead = fields
        if id_cred != compact(self.theirs.id_cred):
            raise ValueError("another credential")
        data = self._to_be_signed(label, c_r, self.theirs, b"".join(ead))
        self.suite.verify(self.theirs.public, data, cbor2.loads(signature))

    def _advance(self, plaintext: bytes, signer: Identity) -> None:
        self.th = sha256(cbor2.dumps(self.th) + plaintext + signer.cred)
