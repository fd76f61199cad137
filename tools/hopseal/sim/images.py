# SPDX-License-Identifier: Apache-2.0
"""Finds the program that each node runs."""

from collections.abc import Sequence
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from hopseal import shipped
from hopseal.errors import HopsealError
from hopseal.sim import bootloader, capacity, host_build
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Sending

_OUT = shipped.SOURCE / "out"
BARE_IMAGE = _OUT / "bare" / "hopseal.elf"
HOST_PROGRAM = _OUT / "host" / "hopseal-host"

_ADVICE = "run 'make setup' in Hopseal's repository and use its .venv/bin/hopseal"
_BARE = "bare"
_ELF32_LITTLE_ENDIAN = b"\x7fELF\x01\x01"
_ELF_MACHINE_AT, _ELF_ARM = 18, b"\x28\x00"
# From the table of commands, which a stripped image has too.
_SEND_ARGUMENTS = b"EUI64|neighbors BYTES NUMBER\0"


def checked(image: Path) -> Path:
    image = bootloader.application_in(image)
    try:
        with image.open("rb") as file:
            header = file.read(_ELF_MACHINE_AT + len(_ELF_ARM))
    except OSError as error:
        raise HopsealError(f"cannot read the firmware image {image}: {error.strerror}") from None
    if not header.startswith(_ELF32_LITTLE_ENDIAN) or header[_ELF_MACHINE_AT:] != _ELF_ARM:
        raise HopsealError(f"{image} is not an ELF image for Arm, such as build/zephyr/zephyr.elf")
    return image.resolve()


def _bare() -> Path:
    if not BARE_IMAGE.is_file():
        raise HopsealError(
            f"the bare image is not built: {_ADVICE}, name an image with --firmware, or "
            "use --engine host"
        )
    return checked(BARE_IMAGE)


def for_renode(scenario: Scenario, default: Path | None) -> list[Path]:
    """Give each node its own image if it names one, else `default`, else the bare image."""
    for index, node in enumerate(scenario.nodes):
        if node.supply:
            cause = "supply: Renode has no model of a capacitor; run this with --engine host"
            raise scenario.error(("nodes", index, "supply"), cause)
    for index, event in enumerate(scenario.values.events):
        if event.update and not event.update.path:
            cause = "update: Renode runs the image, so give a real one as 'image'"
            raise scenario.error(("events", index, "update"), cause)
    default = checked(default) if default else None
    images = []
    for index, node in enumerate(scenario.nodes):
        if node.firmware is None:
            images.append(default or _bare())
        elif node.firmware.lower() == _BARE:
            images.append(_bare())
        else:
            try:
                images.append(checked(scenario.path.parent / node.firmware))
            except HopsealError as error:
                raise scenario.error(("nodes", index, "firmware"), str(error)) from None
    return images


def for_host(scenario: Scenario, default: Path | None) -> list[Path]:
    """Every node runs in the host program, whatever image the scenario names."""
    if default:
        raise HopsealError("--firmware is for the renode engine; the host engine runs no image")
    for section, items in (("nodes", scenario.nodes), ("events", scenario.values.events)):
        for index, item in enumerate(items):
            adc = getattr(item, "adc", None)
            only_supply = adc and adc.model_fields_set <= {"node", "vdd"}
            for key in sorted(item.model_fields_set & {"sensor", *["adc"] * (not only_supply)}):
                cause = f"{key}: the host engine has no such part; run this with --engine renode"
                raise scenario.error((section, index, key), cause)
    large = bool(capacity.beyond_stock(scenario))
    program = HOST_PROGRAM.parent / "large" / HOST_PROGRAM.name if large else HOST_PROGRAM
    if shipped.INSTALLED:
        program = host_build.program(large=large)
    if not program.is_file():
        raise HopsealError(f"the host engine is not built: {_ADVICE}")
    return [program] * len(scenario.nodes)


def _has_send(image: Path) -> bool:
    try:
        with image.open("rb") as file:
            return any(_SEND_ARGUMENTS in s.data() for s in ELFFile(file).iter_segments("PT_LOAD"))
    except (ELFError, ValueError, OverflowError, MemoryError):
        raise HopsealError(f"{image} is a damaged ELF file") from None


def check_senders(scenario: Scenario, sendings: Sequence[Sending], images: Sequence[Path]) -> None:
    """Refuse a `send` that an image could not make, or whose arrival it would not tell."""
    unable = {image for image in set(images) if sendings and not _has_send(image)}
    for sending in sendings if unable else ():
        ends = range(len(images)) if sending.destination is None else [sending.destination]
        for index in (sending.source, *ends):
            if images[index] in unable:
                raise scenario.error(
                    sending.where,
                    f"send: {scenario.nodes[index].name!r} cannot take part, since {images[index]} "
                    "has no 'hopseal send' command; use the bare image, this version's default "
                    "Zephyr image, or --engine host",
                )
