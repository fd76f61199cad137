# SPDX-License-Identifier: Apache-2.0
"""EDHOC's responder (RFC 9528) for method 0 and cipher suite 2. Names are the RFC's.

lakers has only the method with static keys, and a node's key is for signatures. Until its signature
has verified, a message is matched against the one form that nodes send, and never decoded.
"""

import hashlib
import hmac
import re
from collections.abc import Callable
from dataclasses import dataclass

import cbor2
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from hopseal import signed
from hopseal.authority import compressed_point
from hopseal.gateway.identity import Identity

C_R = b""
"""The node's Sender ID, which costs no byte in a report. Its address tells the sessions apart."""
C_R_ENCODED = cbor2.dumps(C_R)

_KCWT = b"\xa1\x0d"
_MESSAGE_1 = re.compile(rb"\x00\x02\x58\x20(.{32})([\x00-\x17])", re.DOTALL)
_PLAINTEXT_3 = re.compile(_KCWT + rb"(.{152})\x58\x40(.{64})", re.DOTALL)
_KEYSTREAM_2, _MAC_2, _K_3, _MAC_3, _PRK_OUT, _K_4, _PRK_EXPORTER = 0, 2, 3, 6, 7, 8, 10
_MASTER_SECRET, _MASTER_SALT = 0, 1


class RefusedError(Exception):
    """Its text is malformed, unproven or credential."""


@dataclass(frozen=True)
class Agreement:
    peer: signed.Holder
    credential: bytes
    message_4: bytes
    master_secret: bytes
    master_salt: bytes


def is_message_1(message: bytes) -> bool:
    return _MESSAGE_1.fullmatch(message) is not None


def _hash(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


def _kdf(prk: bytes, label: int, context: bytes, length: int) -> bytes:
    info = b"".join(map(cbor2.dumps, (label, context, length)))
    return HKDFExpand(SHA256(), length, info).derive(prk)


class Responder:
    """One handshake. With signatures on both sides, PRK_2e serves as PRK_3e2m and PRK_4e3m too."""

    def __init__(
        self, identity: Identity, message_1: bytes, ephemeral: ec.EllipticCurvePrivateKey
    ) -> None:
        """Raises RefusedError."""
        if not (fields := _MESSAGE_1.fullmatch(message_1)):
            raise RefusedError("malformed")
        g_x, self.c_i = fields.groups()
        try:
            theirs = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b"\2" + g_x)
        except ValueError:
            raise RefusedError("malformed") from None
        g_y = compressed_point(ephemeral.public_key())[1:]
        th_2 = _hash(cbor2.dumps(g_y), cbor2.dumps(_hash(message_1)))
        self._prk = hmac.digest(th_2, ephemeral.exchange(ec.ECDH(), theirs), "sha256")

        to_sign = self._to_sign(_MAC_2, C_R_ENCODED, th_2, identity.credential)
        der = identity.key.sign(to_sign, ec.ECDSA(SHA256(), deterministic_signing=True))
        signature = b"".join(half.to_bytes(32, "big") for half in utils.decode_dss_signature(der))
        plaintext_2 = C_R_ENCODED + _KCWT + identity.credential + cbor2.dumps(signature)
        keystream_2 = _kdf(self._prk, _KEYSTREAM_2, th_2, len(plaintext_2))
        ciphertext_2 = bytes(a ^ b for a, b in zip(plaintext_2, keystream_2, strict=True))
        self.message_1, self.message_2 = message_1, cbor2.dumps(g_y + ciphertext_2)
        self._th_3 = _hash(cbor2.dumps(th_2), plaintext_2, identity.credential)

    def finish(self, message_3: bytes, verify: Callable[[bytes], signed.Holder]) -> Agreement:
        """Raises RefusedError, after which another message_3 may be tried."""
        if cbor2.dumps(ciphertext_3 := message_3[2:]) != message_3:
            raise RefusedError("malformed")
        cipher, iv, aad = self._aead(_K_3, self._th_3)
        try:
            plaintext_3 = cipher.decrypt(iv, ciphertext_3, aad)
            if not (fields := _PLAINTEXT_3.fullmatch(plaintext_3)):
                raise RefusedError("malformed")
            credential, signature = fields.groups()
            peer = verify(credential)
            r, s = int.from_bytes(signature[:32], "big"), int.from_bytes(signature[32:], "big")
            to_sign = self._to_sign(_MAC_3, b"", self._th_3, credential)
            peer.key.verify(utils.encode_dss_signature(r, s), to_sign, ec.ECDSA(SHA256()))
        except (InvalidTag, InvalidSignature):
            raise RefusedError("unproven") from None
        except signed.RefusedError:
            raise RefusedError("credential") from None

        th_4 = _hash(cbor2.dumps(self._th_3), plaintext_3, credential)
        cipher, iv, aad = self._aead(_K_4, th_4)
        prk_exporter = _kdf(_kdf(self._prk, _PRK_OUT, th_4, 32), _PRK_EXPORTER, b"", 32)
        return Agreement(
            peer,
            credential,
            cbor2.dumps(cipher.encrypt(iv, b"", aad)),
            _kdf(prk_exporter, _MASTER_SECRET, b"", 16),
            _kdf(prk_exporter, _MASTER_SALT, b"", 8),
        )

    def _to_sign(self, label: int, c_r: bytes, th: bytes, credential: bytes) -> bytes:
        id_cred, external_aad = _KCWT + credential, cbor2.dumps(th) + credential
        mac = _kdf(self._prk, label, c_r + id_cred + external_aad, 32)
        return cbor2.dumps(["Signature1", id_cred, external_aad, mac])

    def _aead(self, label: int, th: bytes) -> tuple[AESCCM, bytes, bytes]:
        """Each IV's label follows its key's."""
        cipher = AESCCM(_kdf(self._prk, label, th, 16), tag_length=8)
        return cipher, _kdf(self._prk, label + 1, th, 13), cbor2.dumps(["Encrypt0", b"", th])
