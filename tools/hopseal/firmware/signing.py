# SPDX-License-Identifier: Apache-2.0
"""Checks and makes signed images with imgtool's library."""

import contextlib
import io
import tempfile
from pathlib import Path

import intelhex
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from imgtool import image as mcuboot
from imgtool import keys
from imgtool.version import SemiSemVersion

from hopseal.errors import HopsealError
from hopseal.firmware import image
from hopseal.firmware.image import Image, ImageError, Version

HEADER_SIZE = 512
OVERHEAD = 1024
"""The header and the TLVs of an image that is made here take less than this."""

_LONGEST_FILE = 8 << 20


def verified(data: bytes) -> Image:
    """The signature must hold under the image's own key. Nodes compare that key with theirs."""
    parsed = image.parse(data)
    try:
        key = keys.ECDSA256P1Public(serialization.load_der_public_key(parsed.key_info))
    except (ValueError, UnsupportedAlgorithm):
        raise ImageError("unsupported") from None
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "image.bin")).write_bytes(parsed.data)
        if mcuboot.Image.verify(str(path), key)[0] is not mcuboot.VerifyResult.OK:
            raise ImageError("foreign")
    return parsed


def signed_file(path: Path) -> Path:
    """Give the signed image of a sysbuild folder, or else the path itself."""
    if not path.is_dir():
        return path
    found = sorted([*path.glob("*/zephyr/zephyr.signed.bin"), *path.glob("zephyr/*.signed.bin")])
    if len(found) != 1:
        raise HopsealError(
            f"{path} holds {len(found) or 'no'} signed images; `west build --sysbuild` makes "
            "one, as APPLICATION/zephyr/zephyr.signed.bin"
        )
    return found[0]


def read(path: Path) -> Image:
    """Take a .bin or a .hex file, or the folder of a build."""
    path = signed_file(path)
    try:
        with path.open("rb") as file:
            data = file.read(_LONGEST_FILE)
        if path.suffix.lower() == ".hex":
            records = intelhex.IntelHex(io.StringIO(data.decode("utf-8-sig").strip()))
            data = records.tobinstr(size=min(len(records), image.MAX_SIZE + 1) or 1)
        return verified(data)
    except OSError as error:
        raise HopsealError(f"cannot read {path}: {error.strerror}") from None
    except (intelhex.IntelHexError, UnicodeError) as error:
        raise HopsealError(f"{path} is not a whole Intel HEX file: {error}") from None
    except ImageError as error:
        raise HopsealError(f"{path}: {error}") from None


def key_info(key: ec.EllipticCurvePrivateKey) -> bytes:
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(serialization.Encoding.DER, form)


def make(
    body: bytes,
    version: Version,
    application: str,
    board: str,
    key: ec.EllipticCurvePrivateKey,
    labelled_key: bytes | None = None,
) -> bytes:
    """Sign and label a body as the build does. Equal input gives equal bytes (RFC 6979)."""
    signer = keys.ECDSA256P1(key)
    signer.sign = lambda data: key.sign(data, ec.ECDSA(hashes.SHA256(), deterministic_signing=True))
    made = mcuboot.Image(version=SemiSemVersion(*version), header_size=HEADER_SIZE)
    made.payload = bytes(HEADER_SIZE) + body
    label = {
        image.TLV_FORMAT: image.LABEL_FORMAT,
        image.TLV_APPLICATION: application.encode(),
        image.TLV_BOARD: board.encode(),
        image.TLV_KEY: labelled_key or key_info(key),
    }
    with contextlib.redirect_stdout(io.StringIO()):
        made.create(signer, "hash", None, custom_tlvs=label)
    return bytes(made.payload)
