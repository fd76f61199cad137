# SPDX-License-Identifier: Apache-2.0
"""The host engine: turns a plan into a script for `hopseal-host` (port/host/main.c) and runs it."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.sim import plan as p

SCRIPT_VERSION = 1
_ERROR_LINES = 20


def _place(position: p.Position) -> str:
    return f"{position.x!r} {position.y!r} {position.floor}"


def _bytes(data: bytes) -> str:
    return "x" + data.hex()


def _command(action: p.Action) -> str:
    match action:
        case p.PowerOn():
            command = f"power_on {action.node}"
        case p.PowerOff():
            command = f"power_off {action.node}"
        case p.Reboot():
            command = f"reboot {action.node}"
        case p.FlashCut():
            command = f"flash_cut {action.node} {action.operation}"
        case p.Voltage() if p.ADC_INPUTS[action.source] == "vdd":
            command = f"battery {action.node} {round(1000 * action.volts)}"
        case p.Move():
            command = f"move {action.node} {_place(action.position)}"
        case p.Loss():
            command = f"loss {action.source} {action.destination} {action.db!r}"
        case p.Link():
            ends = f"{action.source} {action.destination} {action.channel}"
            command = f"link {ends} {action.gain_db!r} {action.floor_dbm!r}"
        case p.Noise():
            command = f"noise {action.channel} {action.dbm!r} {action.duty!r}"
        case p.Drift():
            command = f"drift {action.node} {action.ppm}"
        case p.Totals():
            command = "totals"
        case p.Console():
            command = f"console {action.node} {_bytes(action.line.encode())}"
        case p.Inject():
            command = f"inject {_place(action.position)} {action.dbm} {_bytes(action.frame)}"
        case p.Replay():
            window = f"{action.from_us} {action.to_us} {action.time_us - action.from_us}"
            command = f"replay {window} {_place(action.position)} {action.dbm}"
        case p.Climate() | p.Voltage():
            raise HopsealError("the host engine has no sensor and no ADC")
    return command


def _due_us(action: p.Action) -> int:
    """A replay is set up at the start, so that it sees the frames that it is to repeat."""
    return 0 if isinstance(action, p.Replay) else action.time_us


def script(plan: p.Plan) -> Iterator[str]:
    """The lines that make `hopseal-host` run a plan."""
    c = plan.channel
    yield (
        f"network {SCRIPT_VERSION} {plan.seed} {c.loss_at_1m_db!r} {c.exponent!r} "
        f"{c.floor_loss_db!r} {c.floor_height_m!r} {c.shadowing_db!r} {c.fading_db!r} "
        f"{c.noise_dbm!r}"
    )
    if plan.measured:
        yield "measured"
    if plan.salt:
        yield f"salt {plan.salt}"
    for node in plan.nodes:
        identity = _bytes(node.identity.rstrip(b"\xff"))
        yield f"node {node.log_name} {_place(node.position)} {node.uptime_us} {identity}"
        if s := node.supply:
            store = f"{s.farads!r} {s.full_volts!r} {s.restart_volts!r}"
            yield f"supply {node.index} {store} {s.panel_watts!r} {s.daylight_us}"
    yield from (f"image {index} {_bytes(image)}" for index, image in enumerate(plan.images))
    if plan.wire:
        yield f"wire {plan.wire.descriptor}"
        yield from (f"tap {index}" for index in plan.wire.nodes)
    starts = [p.PowerOn(node.start_us, node.index) for node in plan.nodes]
    actions: list[p.Action] = [*starts, *plan.actions]
    now = None
    for action in sorted(actions, key=_due_us):
        if action.time_us < plan.duration_us:
            if now != _due_us(action):
                now = _due_us(action)
                yield f"run {now}"
            yield _command(action)
    yield f"run {plan.duration_us}"


def _program(plan: p.Plan) -> Path:
    programs = {node.firmware for node in plan.nodes}
    program = programs.pop() if len(programs) == 1 else None
    if program is None:
        raise HopsealError("the host engine needs one hopseal-host program for all nodes")
    return program


def _follow(process: subprocess.Popen[bytes], progress: p.Progress) -> None:
    try:
        for line in process.stdout or ():
            if line.strip().isdigit():
                progress(int(line))
    except BaseException:
        process.kill()
        raise


def run(
    plan: p.Plan, out_dir: Path, progress: p.Progress, _unmodelled: p.Unmodelled | None = None
) -> None:
    """Run a plan, and write its files in `out_dir`."""
    program = _program(plan)
    out_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile() as commands, tempfile.TemporaryFile() as errors:
        commands.writelines(f"{line}\n".encode() for line in script(plan))
        commands.seek(0)
        try:
            process = subprocess.Popen(
                [program],
                cwd=out_dir,
                stdin=commands,
                stdout=subprocess.PIPE,
                stderr=errors,
                pass_fds=[plan.wire.descriptor] if plan.wire else [],
            )
        except OSError as error:
            raise HopsealError(
                f"cannot run the host engine {program}: {error.strerror}; `make host` builds it"
            ) from error
        with process:
            _follow(process, progress)
        if process.returncode != 0:
            errors.seek(0)
            said = errors.read().decode(errors="replace").splitlines()[:_ERROR_LINES]
            cause = "\n".join(said) or f"{program} ended with status {process.returncode}"
            raise HopsealError(f"the host engine failed: {cause}")
