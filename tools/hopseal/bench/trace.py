# SPDX-License-Identifier: Apache-2.0
"""Reads what a processor executed, from the files that `plan.Probe` asks for."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Symbol, SymbolTableSection
from numpy.typing import NDArray

from hopseal.bench.costs import MIPS
from hopseal.errors import HopsealError

RECORD = np.dtype([("time_us", "<i8"), ("address", "<u4"), ("link", "<u4"), ("count", "<u4")])
Records = NDArray[np.void]

_THUMB = 1
_LONGEST_CALL_BLOCKS = 20_000


class Call(NamedTuple):
    returned_us: int
    instructions: int
    """With those of its callees, and of any interrupt."""


def read(path: Path) -> Records:
    return np.fromfile(path, RECORD)


def symbols(image: Path) -> list[Symbol]:
    with image.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        if not isinstance(table, SymbolTableSection):
            raise HopsealError(f"{image} has no symbols: give the ELF file as it was linked")
        return list(table.iter_symbols())


def functions(image: Path) -> dict[int, str]:
    """Name each function of an image by its address."""
    return {
        symbol["st_value"] & ~_THUMB: symbol.name
        for symbol in symbols(image)
        if symbol["st_info"]["type"] == "STT_FUNC"
    }


def between(records: Records, start_us: int, end_us: int) -> Records:
    return records[(records["time_us"] > start_us) & (records["time_us"] <= end_us)]


def instructions(records: Records) -> int:
    return int(records["count"].sum())


def busy_span(turns: Records, start_us: int, end_us: int, pause_us: int) -> tuple[int, int]:
    """Widen a time on both sides, until none of these turns lies within `pause_us` of it."""
    ends = turns["time_us"].astype(np.int64)
    begins = ends - turns["count"].astype(np.int64) // MIPS - 1
    while True:
        near = (ends > start_us - pause_us) & (begins < end_us + pause_us)
        wider = int(begins[near].min(initial=start_us)), int(ends[near].max(initial=end_us))
        if wider == (start_us, end_us):
            return wider
        start_us, end_us = wider


def calls(blocks: Records, address: int) -> list[Call]:
    """Find the calls of a function.

    One that is interrupted before its first block is left out: its return address is unknown.
    """
    found = []
    for entry in np.flatnonzero(blocks["address"][1:] == address) + 1:
        call = blocks[entry : entry + _LONGEST_CALL_BLOCKS]
        returns = np.flatnonzero(call["address"] == int(blocks["link"][entry - 1]) & ~_THUMB)
        if returns.size:
            body = call[: returns[0]]
            found.append(Call(int(body["time_us"][-1]), instructions(body)))
    return found


def profile(blocks: Records, names: Mapping[int, str]) -> Counter[str]:
    """Count the instructions in each function, without its callees."""
    starts = sorted(names)
    places = np.searchsorted(starts, blocks["address"], side="right") - 1
    totals: Counter[str] = Counter()
    for place, count in enumerate(np.bincount(places.clip(0), weights=blocks["count"])):
        totals[names[starts[place]]] += int(count)
    return +totals
