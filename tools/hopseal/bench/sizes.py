# SPDX-License-Identifier: Apache-2.0
"""The flash and RAM that a build takes."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile

from hopseal.bench.trace import symbols

_RAM_ADDRESS = 0x2000_0000
_SLOTS = re.compile(r"^CONFIG_HOPSEAL_NEIGHBOR_SLOTS=(\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class Size:
    flash: int
    ram: int


def of_image(image: Path) -> Size:
    """Measure from the first byte of each memory to the last, as the linker does."""
    with image.open("rb") as file:
        segments = [each.header for each in ELFFile(file).iter_segments("PT_LOAD")]
    flash = [(s.p_paddr, s.p_paddr + s.p_filesz) for s in segments if s.p_filesz]
    ram_ends = [s.p_vaddr + s.p_memsz for s in segments if s.p_vaddr >= _RAM_ADDRESS]
    return Size(max(flash)[1] - min(flash)[0], max(ram_ends) - _RAM_ADDRESS)


def own_flash(build: Path) -> int:
    """The code and constants of every function in subsys/, whether an image uses it or not."""
    command = ["arm-none-eabi-size", "--totals", str(build / "libhopseal.a")]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    text, data = output.splitlines()[-1].split()[:2]
    return int(text) + int(data)


def _state_size(image: Path) -> int:
    """The bare port keeps the node and the application in one variable."""
    return next(int(each["st_size"]) for each in symbols(image) if each.name == "app")


def ram_per_neighbor(*builds: Path) -> int:
    """Compare two builds of the bare port that have different numbers of slots."""
    one, other = (_state_size(build / "hopseal.elf") for build in builds)
    slots = [int(_SLOTS.findall((build / "generated/.config").read_text())[0]) for build in builds]
    return (one - other) // (slots[0] - slots[1])
