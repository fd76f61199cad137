# SPDX-License-Identifier: Apache-2.0
"""Appends to a file each time that a node falls silent or the sink goes away, and each return."""

import json
from pathlib import Path

from hopseal.fleet import files
from hopseal.fleet.inventory import timestamp
from hopseal.fleet.view import Change

FORMAT = 1


class Journal:
    def __init__(self, path: Path) -> None:
        self._file = files.open_to_append(path, f'{{"format": {FORMAT}, "time"', "states")

    def close(self) -> None:
        self._file.close()

    def write(self, change: Change) -> None:
        who = {"eui64": change.eui64, "name": change.name, "state": change.state}
        self._file.write(json.dumps({"format": FORMAT, "time": timestamp(), **who}) + "\n")
