# SPDX-License-Identifier: Apache-2.0
"""The engine that runs firmware images in Renode. It opens no network port."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.sim import renode_plan
from hopseal.sim.plan import (
    AIR_CSV,
    AIR_PCAP,
    EFFORT_CSV,
    RADIO_CSV,
    TOTALS_CSV,
    Plan,
    Progress,
    Unmodelled,
)

PATIENCE_S = 180.0
"""How long Renode may take to start, or go on without virtual time passing."""

_REPORT = "hopseal: "
_SCRIPT_ERROR = "There was an error executing command"
_LINES_QUOTED = 6


def run(
    plan: Plan,
    out_dir: Path,
    progress: Progress,
    unmodelled: Unmodelled = lambda _node, _part: None,
) -> None:
    """Run `plan`, and leave the capture, the radio totals and the console logs in `out_dir`."""
    program = find_renode()
    results = {name: name for name in (AIR_PCAP, AIR_CSV, RADIO_CSV, TOTALS_CSV)}
    results |= {f"node{node.index}.log": node.log_name for node in plan.nodes}
    if plan.probe:
        traces = (f"node{node.index}.{kind}" for node in plan.nodes for kind in ("turns", "blocks"))
        results |= {name: name for name in (EFFORT_CSV, *traces)}
    inherited = [d for node in plan.nodes for d in (node.terminal, node.debugger) if d is not None]
    inherited += [plan.wire.descriptor] if plan.wire else []
    try:
        out_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="hopseal-") as scratch:
            folder = Path(scratch)
            renode_plan.prepare(plan, folder)
            try:
                with _started(program, folder, inherited) as output:
                    _follow(output, progress, unmodelled)
            finally:
                # What a failed run wrote shows why it failed.
                for name, final_name in results.items():
                    if (folder / name).exists():
                        shutil.copyfile(folder / name, out_dir / final_name)
    except OSError as error:
        raise HopsealError(f"cannot run Renode: {error}") from error
    progress(plan.duration_us)


def find_renode() -> Path:
    """Look on PATH, then in $HOPSEAL_RENODE (a program or its folder), then in the checkout."""
    if on_path := shutil.which("renode"):
        return Path(on_path).absolute()
    chosen = os.environ.get("HOPSEAL_RENODE")
    root = Path(chosen) if chosen else Path(__file__).resolve().parents[3] / ".deps" / "renode"
    portable = root.parent / "renode-portable" / "renode"
    for program in (root, root / "bin" / "renode", root / "renode", portable):
        if program.is_file() and os.access(program, os.X_OK):
            return program.absolute()
    raise HopsealError(
        f"Renode is neither on PATH nor in {root}: run `make setup`, or install Renode 1.16.1 "
        "and name it in HOPSEAL_RENODE"
    )


def conda_variables(program: Path) -> dict[str, str]:
    """Give what conda-forge's build needs to start outside an activated environment."""
    prefix = program.resolve().parents[1]
    if (dotnet := prefix / "lib" / "dotnet").is_dir() and (prefix / "conda-meta").is_dir():
        return {"CONDA_PREFIX": str(prefix), "DOTNET_ROOT": str(dotnet)}
    return {}


def _environment(program: Path, folder: Path) -> dict[str, str]:
    return {
        **os.environ,
        **conda_variables(program),
        # Renode's settings, history and temporary files stay in the run's own folder.
        "XDG_CONFIG_HOME": str(folder),
        "TMPDIR": str(folder),
        "DOTNET_EnableDiagnostics": "0",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        # Profiling for a second round of compilation costs more than it gains in a short run.
        "DOTNET_TieredPGO": "0",
    }


@contextlib.contextmanager
def _started(program: Path, folder: Path, inherited: Sequence[int] = ()) -> Iterator[int]:
    """Start Renode and give the descriptor of its output. It ends with the context."""
    with subprocess.Popen(
        [program, "--console", "--disable-gui", "--plain", folder / renode_plan.SCRIPT],
        cwd=folder,
        env=_environment(program, folder),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        pass_fds=inherited,
    ) as process:
        try:
            assert process.stdout is not None
            yield process.stdout.fileno()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _follow(output: int, progress: Progress, unmodelled: Unmodelled) -> None:
    """Pass progress on until the run has finished. Raise if it fails, stalls or dies."""
    recent: deque[str] = deque(maxlen=_LINES_QUOTED)
    done_us = 0
    script_failed = False
    deadline = time.monotonic() + PATIENCE_S
    for line in _lines(output):
        kind, _, detail = line.removeprefix(_REPORT).partition(" ")
        if not line.startswith(_REPORT):
            recent.extend([line] if line else [])
        elif kind == "finished":
            return
        elif kind == "failed":
            raise HopsealError(f"the run in Renode failed: {detail}")
        elif kind == "paused":
            deadline = time.monotonic() + PATIENCE_S
        elif kind == "unmodelled":
            node, _, part = detail.partition(" ")
            unmodelled(int(node), part)
        elif detail.isdecimal() and int(detail) > done_us:
            done_us = int(detail)
            deadline = time.monotonic() + PATIENCE_S
            progress(done_us)
        # After a script's error Renode waits at its prompt, so silence ends the explanation.
        script_failed = script_failed or _SCRIPT_ERROR in line
        if script_failed and not line:
            break
        if time.monotonic() > deadline:
            raise HopsealError(
                f"Renode hung at {done_us / 1e6:.3f} s of virtual time, and was stopped after "
                f"{PATIENCE_S:g} s without progress"
            )
    raise HopsealError(
        f"Renode stopped at {done_us / 1e6:.3f} s of virtual time: "
        + (" | ".join(recent) or "it gave no reason")
    )


def _lines(output: int) -> Iterator[str]:
    """Give each line that has text, and an empty one after each half second of silence."""
    pending = b""
    while True:
        if not select.select([output], [], [], 0.5)[0]:
            yield ""
            continue
        chunk = os.read(output, 65536)
        *lines, pending = (pending + (chunk or b"\n")).split(b"\n")
        yield from filter(None, (line.decode(errors="replace").strip() for line in lines))
        if not chunk:
            return
