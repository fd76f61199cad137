# SPDX-License-Identifier: Apache-2.0
"""Files that are whole or absent, and cells that stay text."""

import os
import sys
from pathlib import Path
from typing import TextIO

from hopseal.errors import HopsealError

OWNER_ONLY_FOLDER = 0o700
STANDARD_OUTPUT = Path("-")


def write_private(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Create a file that only its owner can read. It must not exist."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        if sync:
            file.flush()
            os.fsync(file.fileno())


def rename(old: Path, new: Path) -> None:
    """Rename so that the change outlasts a power cut."""
    old.replace(new)
    if os.name == "posix":
        folder = os.open(new.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def replace(path: Path, data: bytes) -> None:
    """Put `data` at `path` in one step. The caller holds the folder's lock."""
    partial = path.with_name(path.name + ".partial")
    partial.unlink(missing_ok=True)
    write_private(partial, data)
    rename(partial, path)


def open_to_append(path: Path, start: str, what: str, header: str = "") -> TextIO:
    """Open a file of lines, which must be empty or begin with `start`. A new one gets `header`."""
    opening = header
    if path == STANDARD_OUTPUT:
        file = os.fdopen(os.dup(sys.stdout.fileno()), "w", 1, encoding="utf-8", newline="")
        file.write(header)
        return file
    if path.is_file() and path.stat().st_size > 0:
        with path.open("rb") as old:
            if not old.read(100).decode("utf-8-sig", "replace").startswith(start):
                raise HopsealError(f"{path} holds something other than {what} in this format")
            old.seek(-1, os.SEEK_END)
            # A power cut may have left half a line.
            opening = "" if old.read(1) == b"\n" else "\n"
    file = path.open("a", buffering=1, encoding="utf-8", newline="")
    file.write(opening)
    return file


def cell(text: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def uncell(text: str) -> str:
    """Undo `cell`."""
    return text[1:] if cell(text[1:]) == text else text
