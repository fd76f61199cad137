# SPDX-License-Identifier: Apache-2.0
"""Turn a plan into the folder in which Renode runs.

Every file there has a name made here, and text travels as hex, so nothing that a user wrote can
become a command. `plan.txt` has one instruction a line, read by renode/models/Network.cs:

    run DURATION SEED CHANNEL...
    measured
    salt NUMBER
    node X Y FLOOR START UPTIME IDENTITY
    terminal NODE DESCRIPTOR
    gdb NODE DESCRIPTOR
    mips NODE RATE
    probe NODE WITH_BLOCKS
    wire DESCRIPTOR
    tap NODE
    at TIME ACTION ARGUMENTS...
"""

import functools
import shutil
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import assert_never

from hopseal import shipped
from hopseal.errors import HopsealError
from hopseal.sim import bootloader
from hopseal.sim.plan import (
    Action,
    Climate,
    Console,
    Drift,
    FlashCut,
    Inject,
    Link,
    Loss,
    Move,
    Node,
    Noise,
    Plan,
    PowerOff,
    PowerOn,
    Reboot,
    Replay,
    Totals,
    Voltage,
)

SCRIPT = "run.resc"
MAX_NODES = 64
MAX_UPTIME_DAYS = 3650

_PLATFORM = "nrf52840.repl"
_MAX_FRAME = 125
_DAY_US = 86_400_000_000
_ELF_32_LITTLE_ENDIAN = b"\x7fELF\x01\x01"
_ELF_MACHINE = slice(18, 20)
_ELF_ARM = b"\x28\x00"
_BARE_PORT_SYMBOL = b"\0hopseal_bare_reset\0"


def prepare(plan: Plan, folder: Path) -> None:
    """Write the script, the models, the images and the plan into an empty folder."""
    if len(plan.nodes) > MAX_NODES:
        raise HopsealError(f"Renode runs at most {MAX_NODES} nodes: use --engine host for more")
    files = _model_folder()
    # Renode compiles each included file alone, so the models go in as one.
    sources = sorted((files / "models").glob("*.cs"))
    (folder / "models.cs").write_bytes(b"".join(source.read_bytes() for source in sources))
    shutil.copyfile(files / _PLATFORM, folder / _PLATFORM)

    flash_of = functools.cache(bootloader.flash_of)
    script = ["logLevel 3", "include @models.cs"]
    for node in plan.nodes:
        (folder / f"node{node.index}.elf").write_bytes(_image(node))
        (folder / f"node{node.index}.bin").write_bytes(flash_of(node.firmware))
        script += [
            f'mach create "node{node.index}"',
            f"machine LoadPlatformDescription @{_PLATFORM}",
            f"sysbus LoadBinary @node{node.index}.bin 0",
        ]
    script += ["emulation RunHopsealPlan", "quit"]
    (folder / SCRIPT).write_text("\n".join(script) + "\n")
    lines = (" ".join(map(str, words)) + "\n" for words in _instructions(plan))
    (folder / "plan.txt").write_text("".join(lines))


def _model_folder() -> Path:
    if (shipped.RENODE / _PLATFORM).is_file():
        return shipped.RENODE
    raise HopsealError("the Renode models are missing from this installation: install it again")


def _image(node: Node) -> bytes:
    if node.firmware is None:
        raise HopsealError("the Renode engine needs an image: give one with --firmware")
    try:
        image = node.firmware.read_bytes()
    except OSError as error:
        raise HopsealError(f"cannot read the image {node.firmware}: {error.strerror}") from error
    if not image.startswith(_ELF_32_LITTLE_ENDIAN) or image[_ELF_MACHINE] != _ELF_ARM:
        raise HopsealError(f"{node.firmware} is not an ELF image for a 32-bit Arm processor")
    if node.uptime_us and _BARE_PORT_SYMBOL not in image:
        raise HopsealError(
            f"uptime needs the bare image or --engine host: the clock of {node.firmware} "
            "cannot be set from outside"
        )
    if node.uptime_us > MAX_UPTIME_DAYS * _DAY_US:
        raise HopsealError(f"in Renode, uptime is at most {MAX_UPTIME_DAYS}d")
    return image


def _instructions(plan: Plan) -> Iterator[tuple[object, ...]]:
    yield ("run", plan.duration_us, plan.seed, *astuple(plan.channel))
    if plan.measured:
        yield ("measured",)
    if plan.salt:
        yield ("salt", plan.salt)
    for node in plan.nodes:
        yield ("node", *astuple(node.position), node.start_us, node.uptime_us, node.identity.hex())
        if node.terminal is not None:
            yield ("terminal", node.index, node.terminal)
        if node.debugger is not None:
            yield ("gdb", node.index, node.debugger)
        if probe := plan.probe:
            yield ("mips", node.index, probe.mips)
            if probe.turns:
                yield ("probe", node.index, int(node.index in probe.blocks))
    if plan.wire:
        yield ("wire", plan.wire.descriptor)
        yield from (("tap", index) for index in plan.wire.nodes)
    for action in plan.actions:
        yield ("at", action.time_us, *_words(action))


def _words(action: Action) -> tuple[object, ...]:
    words: tuple[object, ...]
    match action:
        case PowerOn():
            words = ("power_on", action.node)
        case PowerOff():
            words = ("power_off", action.node)
        case Reboot():
            words = ("reboot", action.node)
        case Move():
            words = ("move", action.node, *astuple(action.position))
        case Loss():
            words = ("loss", action.source, action.destination, action.db)
        case Link() | Noise() | Drift() | Climate() | Voltage() | Totals():
            words = (type(action).__name__.lower(), *astuple(action)[1:])
        case Console():
            words = ("console", action.node, f"{action.line}\n".encode().hex())
        case Inject():
            if len(action.frame) > _MAX_FRAME:
                raise HopsealError(f"an injected frame has at most {_MAX_FRAME} bytes")
            words = ("inject", *astuple(action.position), action.dbm, action.frame.hex())
        case Replay():
            words = ("replay", *astuple(action.position), action.dbm, action.from_us, action.to_us)
        case FlashCut():
            raise HopsealError("flash_cut: Renode cuts no write short; use --engine host")
        case _:
            assert_never(action)
    return words
