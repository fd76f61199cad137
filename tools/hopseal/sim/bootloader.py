# SPDX-License-Identifier: Apache-2.0
"""Finds MCUboot and the signed image that `west build --sysbuild` has made for an ELF file."""

from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from hopseal.errors import HopsealError
from hopseal.firmware import signing
from hopseal.sim.plan import IDENTITY_ADDRESS

_SIGNED = "zephyr.signed.bin"
_ERASED = b"\xff"


def application_in(path: Path) -> Path:
    """Give the application's ELF file if the path is the folder of a build."""
    if not path.is_dir():
        return path
    plain = path / "zephyr" / "zephyr.elf"
    return plain if plain.is_file() else signing.signed_file(path).with_name("zephyr.elf")


def _segments(elf: Path) -> list[tuple[int, bytes]]:
    try:
        with elf.open("rb") as file:
            loaded = ((s["p_paddr"], s.data()) for s in ELFFile(file).iter_segments("PT_LOAD"))
            return [(at, data) for at, data in loaded if data and at < IDENTITY_ADDRESS]
    except OSError as error:
        raise HopsealError(f"cannot read {elf}: {error.strerror}") from None
    except (ELFError, ValueError, OverflowError, MemoryError):
        raise HopsealError(f"{elf} is a damaged ELF file") from None


def flash_of(elf: Path) -> bytes:
    """Give all the flash below the identity, as a probe would leave it."""
    parts = _segments(elf)
    if start := min((at for at, _ in parts), default=0):
        signed, loader = elf.with_name(_SIGNED), elf.parent / "../../mcuboot/zephyr/zephyr.elf"
        if not (signed.is_file() and loader.is_file()):
            raise HopsealError(
                f"{elf} starts at {start:#x}, so it needs a bootloader. Give the folder of a "
                "`west build --sysbuild` for the nRF52840 DK, or an image that starts at 0"
            )
        parts = [*_segments(loader), (start, signed.read_bytes())]
    flash = bytearray(_ERASED * IDENTITY_ADDRESS)
    for at, data in parts:
        flash[at : at + len(data)] = data
    if len(flash) > IDENTITY_ADDRESS:
        raise HopsealError(f"{elf} reaches into the identity, at {IDENTITY_ADDRESS:#x}")
    return bytes(flash)
