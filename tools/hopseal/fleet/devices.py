# SPDX-License-Identifier: Apache-2.0
"""Reads a factory's list of devices, as spreadsheets and people save it."""

import csv
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from hopseal import eui64, fields, quantities, textfile
from hopseal.authority import Role
from hopseal.errors import HopsealError
from hopseal.fleet import files
from hopseal.settings import Setting, Settings

MAX_BYTES = 8 << 20
MAX_ROWS = 50_000

_TITLE_LINES = 50
_MAX_LINE = 4096
_DELIMITERS = ",;\t|"
_ADDRESS, _NAME, _ROLE, _NOTES = "eui64", "name", "role", "notes"
_KEYS = [_ADDRESS, _NAME, _ROLE, _NOTES, *Settings.key_names()]
_STATE = "state"
_COLUMNS = (
    {key.replace("_", ""): key for key in _KEYS}
    | dict.fromkeys(("eui", "address", "mac", "macaddress"), _ADDRESS)
    | dict.fromkeys(("ieee", "ieeeaddr", "ieeeaddress", "extendedaddress", "deveui"), _ADDRESS)
    | dict.fromkeys(("devicename", "nodename", "friendlyname"), _NAME)
    | dict.fromkeys(("type", "devicetype", "nodetype"), _ROLE)
    # From `hopseal list --format csv` and from a manifest.
    | dict.fromkeys(("serial", "method", "issued", "file"), _NOTES)
    | {_STATE: _STATE}
    | dict.fromkeys(("note", "comment", "comments", "remarks", "description", "location"), _NOTES)
)
_ROLES = {role.name.lower(): role for role in Role}


@dataclass(frozen=True)
class Device:
    line: int
    address: bytes
    name: str
    role: Role
    settings: dict[Setting, int]


def read(path: Path, role: Role = Role.ROUTER, encoding: str | None = None) -> list[Device]:
    """Give every row, or raise HopsealError with the line and cause of the first fault."""
    text = textfile.read(path, MAX_BYTES, encoding)
    rows = list(_rows(path, text.split("\n")))
    if not rows:
        raise HopsealError(f"{path}: there is no device below the header")

    # A spreadsheet keeps 15 digits of a number. Addresses that it could not have kept show that
    # the column is text.
    is_text = any(re.fullmatch("0[0-9]{15}|[0-9]{15}[1-9]", row[_ADDRESS]) for _, row in rows)
    devices = []
    seen: dict[str, int] = {}
    for line, row in rows:
        try:
            if not is_text and re.fullmatch("[1-9][0-9]{14}0", row[_ADDRESS]):
                raise ValueError(
                    f"{row[_ADDRESS]!r} looks like a number that a spreadsheet has rounded to "
                    f"15 digits; {eui64.AS_TEXT}"
                )
            device = _device(line, row, role)
            for what in (f"address {device.address.hex()}", f"name {fields.folded(device.name)!r}"):
                if seen.setdefault(what, line) != line:
                    raise ValueError(f"duplicate {what}, already used on line {seen[what]}")
        except ValueError as error:
            cause = fields.explain(error)[1] if isinstance(error, ValidationError) else error
            raise HopsealError(f"{path}:{line}: {cause}") from None
        devices.append(device)
    return devices


def _device(line: int, row: dict[str, str], default_role: Role) -> Device:
    if not row[_ADDRESS]:
        raise ValueError("the EUI-64 is missing")
    # Both are ways to tell a spreadsheet that a cell is text.
    address = eui64.parse(re.sub(r'^="(.*)"$', r"\1", row[_ADDRESS]).removeprefix("'"))
    if row.get(_STATE, "").lower() == "revoked":
        raise ValueError("this device is revoked; delete its row, or its state to let it back in")
    role = row.get(_ROLE, "")[:80].lower()
    if role and role not in _ROLES:
        raise ValueError(f"the role {role!r} is not known{fields.suggest(role, _ROLES)}")
    given = {key: text for key, text in row.items() if text and key in Settings.model_fields}
    return Device(
        line,
        address,
        fields.node_name(files.uncell(row.get(_NAME, "")) or address.hex(":")),
        _ROLES.get(role, default_role),
        Settings.model_validate(given).stored() if given else {},
    )


def _is_filled(line: str) -> bool:
    return bool(line.strip(_DELIMITERS + ' "'))


def _squashed(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Give the header's index, delimiter and cells. It is the line that names most columns."""
    best: tuple[float, int, str, list[str]] = (0, 0, "", [])
    filled = ((index, line) for index, line in enumerate(lines) if _is_filled(line))
    for _, (index, line) in zip(range(_TITLE_LINES), filled, strict=False):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:_MAX_LINE]], delimiter=delimiter, skipinitialspace=True))
            names = [_squashed(cell) for cell in cells]
            score = sum(2 if _COLUMNS.get(name) == _ADDRESS else name in _COLUMNS for name in names)
            near = bool(difflib.get_close_matches(_ADDRESS, names, cutoff=0.7))
            if score + near / 2 > best[0]:
                best = (score + near / 2, index, delimiter, cells)
    if not best[0]:
        raise HopsealError(f"{path}:1: there is no header; begin with a line like eui64,name,role")
    return best[1:]


def _columns(headings: list[str]) -> list[str]:
    """Give each column's key, which is empty if it has no heading."""
    keys: list[str] = []
    for heading in map(str.strip, headings):
        key = _COLUMNS.get(_squashed(heading), "")
        if heading and not key:
            hint = fields.suggest(heading.lower(), _KEYS, listed=0)
            hint = hint or f"; head it {_NOTES!r} to have it ignored"
            raise ValueError(f"unknown column {heading[:80]!r}{hint}")
        if key in keys and key not in ("", _NOTES):
            raise ValueError(f"there are two columns for {key!r}")
        keys.append(key)
    if _ADDRESS not in keys:
        raise ValueError(f"the column {_ADDRESS!r} is missing")
    return keys


def _check_cells(keys: list[str], cells: list[str], delimiter: str) -> None:
    for column, cell in enumerate(cells):
        key = keys[column] if column < len(keys) else ""
        # pandas and R write each row's number in a first column that has no heading.
        if cell and not key and not (column == 0 and re.fullmatch("[0-9]{1,6}", cell)):
            raise ValueError(f"{cell[:80]!r} is in a column that has no heading")
        # A spreadsheet that does not separate by commas may have them as its decimal mark.
        if key in Settings.model_fields and delimiter != ",":
            quantities.refuse_thousands(cell)


def _rows(path: Path, lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    index, delimiter, headings = _find_header(path, lines)
    line = index + 1
    if sum(map(_is_filled, lines[line:])) > MAX_ROWS:
        raise HopsealError(f"{path}: there are more than {MAX_ROWS:,} rows; split the file")
    below = (text.rstrip(" ") + "\n" for text in lines[line:])
    reader = csv.reader(below, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        keys = _columns(headings)
        for number, text in enumerate(lines[:index], 1):
            if re.search(r"\b([0-9a-f]{2}[:-]?){7}[0-9a-f]{2}\b", text, re.IGNORECASE):
                raise HopsealError(f"{path}:{number}: there is an address above the header")
        line = index + 2
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            repeats_header = cells == [heading.strip() for heading in headings]
            if any(cells) and not repeats_header:
                _check_cells(keys, cells, delimiter)
                row = dict(zip(keys, cells, strict=False))
                if _ROLE in keys and _ROLE not in row and row.get(_NAME, "").lower() in _ROLES:
                    raise ValueError(f"the row is short, so {row[_NAME]!r} is its name, not a role")
                yield line, {_ADDRESS: ""} | row
            line = index + 2 + reader.line_num
    except csv.Error as error:
        raise HopsealError(f"{path}:{line}: not valid CSV; check its quotes ({error})") from None
    except ValueError as error:
        raise HopsealError(f"{path}:{line}: {error}") from None
