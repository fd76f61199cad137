# SPDX-License-Identifier: Apache-2.0
"""The enrolments that are known to have stopped before their node stored anything.

A blank board cannot be told from another, so only these may be begun again under the same name.
Losing the file makes `enrol` stricter, and nothing else.
"""

from typing import Literal

from pydantic import BaseModel, ValidationError

from hopseal.errors import HopsealError
from hopseal.fleet import files
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Entry, Inventory


class _File(BaseModel):
    format: Literal[1]
    public_keys: list[str]


class Uncommitted:
    """Its user holds the folder's lock."""

    def __init__(self, folder: Folder, inventory: Inventory) -> None:
        self._path = folder.path / "uncommitted.json"
        try:
            keys = _File.model_validate_json(self._path.read_bytes()).public_keys
        except FileNotFoundError:
            keys = []
        except ValidationError:
            raise HopsealError(f"{self._path} is damaged or of a later format; delete it") from None
        self.entries = [
            entry
            for entry in inventory.entries
            if entry.state == "unconfirmed" and entry.public_key in keys
        ]

    def mark(self, entry: Entry, *, uncommitted: bool) -> None:
        self.entries = [other for other in self.entries if other.serial != entry.serial]
        self.entries += [entry] * uncommitted
        content = _File(format=1, public_keys=[each.public_key for each in self.entries])
        files.replace(self._path, content.model_dump_json().encode() + b"\n")
