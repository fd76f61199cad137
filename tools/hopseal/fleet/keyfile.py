# SPDX-License-Identifier: Apache-2.0
"""The authority's key as PKCS #8 in PEM, and its passphrase."""

import base64
import contextlib
import getpass
import os
import secrets
import sys
import textwrap
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import padding, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from hopseal.authority import compressed_point
from hopseal.errors import HopsealError

PASSPHRASE_VARIABLE = "HOPSEAL_PASSPHRASE"
NEW_PASSPHRASE_VARIABLE = "HOPSEAL_NEW_PASSPHRASE"

# OpenSSL opens no key whose derivation takes 32 MiB or more, so the rest of the cost is in p.
_SCRYPT_N, _SCRYPT_R, _SCRYPT_P = 1 << 14, 8, 8

_INTEGER, _OCTETS, _OID, _SEQUENCE = 0x02, 0x04, 0x06, 0x30
_PBES2 = bytes.fromhex("2a864886f70d01050d")
_SCRYPT = bytes.fromhex("2b06010401da47040b")
_AES_256_CBC = bytes.fromhex("60864801650304012a")


def _typed(prompt: str, *, twice: bool) -> str:
    with contextlib.suppress(EOFError):
        first = getpass.getpass(prompt)
        if first and twice and getpass.getpass("Again: ") != first:
            raise HopsealError("the two passphrases differ")
        return first
    raise HopsealError("no passphrase was typed")


def ask_passphrase(
    variable: str = PASSPHRASE_VARIABLE, *, new: bool = False, of: str = "the authority"
) -> bytes:
    passphrase = os.environ.get(variable)
    if not passphrase and sys.stdin.isatty():
        prompt = "New passphrase" if new else "Passphrase"
        passphrase = _typed(f"{prompt} of {of}: ", twice=new)
    if not passphrase:
        raise HopsealError(f"a passphrase is needed: type it, or set {variable}")
    return passphrase.encode(errors="surrogateescape")


def offer_passphrase() -> bytes | None:
    typed = _typed("Passphrase for the authority's key (Enter for none): ", twice=True)
    return typed.encode(errors="surrogateescape") or None


def read(path: Path, point: str, what: str) -> tuple[ec.EllipticCurvePrivateKey, bytes | None]:
    """Give the key whose public half is `point`, and its passphrase. `what` names it."""
    pem = path.read_bytes()
    passphrase = ask_passphrase(of=what.partition(" of ")[0]) if b"ENCRYPTED" in pem else None
    try:
        key = serialization.load_pem_private_key(pem, passphrase)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        cause = "the passphrase is wrong" if passphrase else "it is not a private key in PEM"
        raise HopsealError(f"cannot open {path}: {cause}") from None
    if (
        not isinstance(key, ec.EllipticCurvePrivateKey)
        or compressed_point(key.public_key()).hex() != point
    ):
        raise HopsealError(f"{path} is not {what}")
    return key, passphrase


def _der(tag: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    if len(body) < 0x80:
        return bytes([tag, len(body)]) + body
    length = len(body).to_bytes((len(body).bit_length() + 7) // 8, "big")
    return bytes([tag, 0x80 | len(length)]) + length + body


def _integer(value: int) -> bytes:
    return _der(_INTEGER, value.to_bytes(value.bit_length() // 8 + 1, "big"))


def encode(key: ec.EllipticCurvePrivateKey, passphrase: bytes | None) -> bytes:
    """Encrypt with PBES2 (RFC 8018) and scrypt (RFC 7914, section 7), if there is a passphrase.

    The library reads that form, but itself writes only 2,048 rounds of PBKDF2.
    """
    form = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    if passphrase is None:
        return key.private_bytes(serialization.Encoding.PEM, *form)

    salt, iv = secrets.token_bytes(16), secrets.token_bytes(16)
    costs = _SCRYPT_N, _SCRYPT_R, _SCRYPT_P
    secret = Scrypt(salt, 32, *costs).derive(passphrase)
    padder = padding.PKCS7(algorithms.AES.block_size).padder()
    plain = padder.update(key.private_bytes(serialization.Encoding.DER, *form)) + padder.finalize()
    cipher = Cipher(algorithms.AES(secret), modes.CBC(iv)).encryptor()
    sealed = cipher.update(plain) + cipher.finalize()

    parameters = _der(_SEQUENCE, _der(_OCTETS, salt), *map(_integer, costs))
    derivation = _der(_SEQUENCE, _der(_OID, _SCRYPT), parameters)
    encryption = _der(_SEQUENCE, _der(_OID, _AES_256_CBC), _der(_OCTETS, iv))
    scheme = _der(_SEQUENCE, _der(_OID, _PBES2), _der(_SEQUENCE, derivation, encryption))
    text = base64.b64encode(_der(_SEQUENCE, scheme, _der(_OCTETS, sealed))).decode()
    label = "ENCRYPTED PRIVATE KEY"
    pem = f"-----BEGIN {label}-----\n{textwrap.fill(text, 64)}\n-----END {label}-----\n".encode()

    # A key that could not be opened again would be the end of its network.
    try:
        serialization.load_pem_private_key(pem, passphrase)
    except (ValueError, TypeError):
        raise HopsealError("this system's OpenSSL cannot use that passphrase") from None
    return pem
