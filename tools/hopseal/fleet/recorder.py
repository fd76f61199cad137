# SPDX-License-Identifier: Apache-2.0
"""Appends readings to a file, a whole line at a time."""

import contextlib
import csv
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path

from hopseal import eui64
from hopseal.fleet import files
from hopseal.fleet.inventory import timestamp
from hopseal.fleet.view import Reading

COLUMNS = ("time", "eui64", "name", "boot", "seq", "celsius", "signed")

_RECALLED_BYTES = 4 << 20


class Recorder:
    def __init__(self, path: Path, kind: str | None) -> None:
        """`kind` is csv or jsonl. Without one, only a name that ends in .csv gives CSV."""
        self._csv = (kind or path.suffix.lower().lstrip(".")) == "csv"
        header = ",".join(COLUMNS)
        self._path = path
        start, opening = (header, f"{header}\n") if self._csv else ('{"time"', "")
        self._file = files.open_to_append(path, start, "readings", opening)

    def latest(self) -> Iterator[Reading]:
        """Give the readings at the end of the file, and pass over any line that is damaged."""
        if self._path == files.STANDARD_OUTPUT or not self._path.is_file():
            return
        with self._path.open("rb") as file:
            file.seek(max(0, self._path.stat().st_size - _RECALLED_BYTES))
            for line in file:
                with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                    if reading := self._parse(line.decode()):
                        yield reading

    def _parse(self, line: str) -> Reading | None:
        if self._csv:
            # Only a name can hold a comma.
            _, address, *_, boot, seq, celsius, signed = line.split(",")
            values = map(json.loads, (boot, seq, celsius, signed))
            row = dict(zip(COLUMNS[3:], values, strict=True), eui64=address.replace(":", ""))
        else:
            row = json.loads(line)
        reading = Reading.of({**row, "from": row["eui64"]})
        return dataclasses.replace(reading, signed=row["signed"] is True) if reading else None

    def close(self) -> None:
        self._file.close()

    def write(self, reading: Reading, name: str, *, old: bool = False) -> None:
        """An old reading, whose time nobody knows, gets an empty cell or null."""
        time = None if old else timestamp()
        values = (reading.boot, reading.seq, reading.celsius)
        if self._csv:
            address = eui64.colons(reading.eui64)
            label = address if name == reading.eui64 else files.cell(name)
            row = (time, address, label, *values, json.dumps(reading.signed))
            csv.writer(self._file, lineterminator="\n").writerow(row)
        else:
            plain = (time, reading.eui64, name, *values, reading.signed)
            self._file.write(json.dumps(dict(zip(COLUMNS, plain, strict=True))) + "\n")
