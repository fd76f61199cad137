# SPDX-License-Identifier: Apache-2.0
"""Reads a text file that a user wrote."""

import json
from pathlib import Path

import yaml

from hopseal.errors import HopsealError

# How .xlsx and .ods files begin, and how .xls files do.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(path: Path, max_bytes: int, encoding: str | None = None) -> str:
    """Read a file in any Unicode encoding, and end its lines with line feeds."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise HopsealError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith(_WORKBOOKS):
        raise HopsealError(
            f"{path}: this is a workbook or an archive, not text; save a table as 'CSV UTF-8'"
        )
    if len(data) > max_bytes:
        raise HopsealError(f"{path}: the file is larger than the limit of {max_bytes >> 20} MiB")
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except LookupError:
        raise HopsealError(f"{encoding!r} is not a known text encoding") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        cause = "this is not UTF-8 or UTF-16 text, but perhaps cp1252; save it as UTF-8"
        cause = f"this is not {encoding} text" if encoding else cause
        raise HopsealError(f"{path}:{line}: {cause}") from None
    # DOS editors end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise HopsealError(f"{path}:{line}: the control character {control[0]!r} is not allowed")
    return text
