# SPDX-License-Identifier: Apache-2.0
"""Measure the gateway's memory and CPU time under a steady load of readings, on Linux.

The gateway is the real command, on pseudo-terminals. The sinks are scripted, since no radio channel
carries so much. The baseline is `hopseal monitor --out`, which takes the same lines in plain.
"""

import argparse
import contextlib
import json
import os
import select
import sqlite3
import struct
import subprocess
import sys
import tempfile
import time
import tty
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec

from hopseal.authority import Role
from hopseal.fleet.folder import Folder
from hopseal.gateway import files, link, link_framing
from hopseal.gateway.link_stream import Stream

NODES_PER_SINK = 100
"""Their readings fill most of a line at 115,200 baud."""

_HELLO, _WELCOME, _LINE, _TOKEN = 0x81, 0x82, 1, 0x1234
_TICK_S = 0.01
_PATIENCE_S = 60.0


class PlainSink:
    """Prints lines on a pseudo-terminal."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.master, far = os.openpty()
        stack.callback(os.close, self.master)
        stack.callback(os.close, far)
        tty.setraw(far)
        os.set_blocking(self.master, False)
        self.port = os.ttyname(far)
        self.ready = False
        self._unwritten = bytearray()

    def say(self, line: str) -> None:
        self._unwritten += f"{line}\n".encode()

    def take(self, _data: bytes, _now: float) -> None:
        self.ready = True

    def serve(self, now: float) -> None:
        with contextlib.suppress(BlockingIOError):
            self.take(os.read(self.master, 4096), now)
        with contextlib.suppress(BlockingIOError):
            del self._unwritten[: os.write(self.master, self._unwritten)]


class FramedSink(PlainSink):
    """Carries its lines over the gateway's link, and answers no command."""

    def __init__(self, stack: contextlib.ExitStack, address: bytes) -> None:
        super().__init__(stack)
        self._address = address
        self._splitter = link_framing.Splitter()
        self._stream = Stream(0)

    def say(self, line: str) -> None:
        self._stream.unsent += struct.pack("<BH", _LINE, len(line)) + line.encode()

    def take(self, data: bytes, now: float) -> None:
        for frame in map(link_framing.decode, self._splitter.feed(data)):
            if body := link_framing.checked(frame, _TOKEN):
                self.ready = True
                self._stream.take(body, now)
            elif (body := link_framing.checked(frame, 0)) and body[0] == _HELLO:
                session = struct.pack("<II", _TOKEN, 1) + self._address
                welcome = bytes([_WELCOME, link.VERSION]) + body[2:6] + session
                self._unwritten += link_framing.encode(welcome, 0)

    def serve(self, now: float) -> None:
        while self.ready and (body := self._stream.next_frame(now)):
            self._unwritten += link_framing.encode(body, _TOKEN ^ 0xFFFF_FFFF)
        super().serve(now)


@dataclass(frozen=True)
class Figures:
    sent: int
    kept: int
    cpu_share: float
    """Of one core."""
    megabytes: list[float]
    """Proportional set size, with that of any child, after each quarter of the run."""
    peak_megabytes: float
    """Resident set size."""


def _family(pid: int) -> list[Path]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [Path(f"/proc/{each}") for each in (pid, *children)]


def _megabytes(pid: int, file: str, field: str) -> float:
    lines = (line for folder in _family(pid) for line in (folder / file).read_text().splitlines())
    return round(sum(int(s.split()[1]) for s in lines if s.startswith(field)) * 1024 / 1e6, 1)


def _cpu_s(pid: int) -> float:
    times = ((folder / "stat").read_text().rpartition(")")[2].split() for folder in _family(pid))
    return sum(int(each[11]) + int(each[12]) for each in times) / os.sysconf("SC_CLK_TCK")


def _address(number: int) -> bytes:
    return bytes.fromhex("02485300") + number.to_bytes(4, "big")


def _serve(sinks: Sequence[PlainSink], until: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not until() and time.monotonic() < deadline:
        select.select([sink.master for sink in sinks], [], [], _TICK_S)
        for sink in sinks:
            sink.serve(time.monotonic())


@contextlib.contextmanager
def _running(*words: object) -> Iterator[int]:
    command = [sys.executable, "-m", "hopseal", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


def _load(
    pid: int, sinks: Sequence[PlainSink], nodes: int, seconds: float, kept: Callable[[], int]
) -> Figures:
    _serve(sinks, lambda: all(sink.ready for sink in sinks))
    start, start_cpu_s = time.monotonic(), _cpu_s(pid)
    total, sent, sizes = round(nodes * seconds), 0, []

    def offer(up_to: int) -> bool:
        nonlocal sent
        while sent < min(up_to, (time.monotonic() - start) * nodes):
            seq, node = divmod(sent, nodes)
            fields = {"from": _address(node).hex(), "boot": 3_000_000_000 + node, "seq": seq}
            line = json.dumps(
                {"event": "reading", **fields, "celsius": 21.25}, separators=(",", ":")
            )
            sinks[node % len(sinks)].say(line)
            sent += 1
        return sent == up_to

    for quarter in range(1, 5):
        while sent < (goal := total * quarter // 4):
            _serve(sinks, lambda: offer(goal))
        sizes.append(_megabytes(pid, "smaps_rollup", "Pss:"))
    share = (_cpu_s(pid) - start_cpu_s) / (time.monotonic() - start)
    _serve(sinks, lambda: kept() == sent)
    return Figures(sent, kept(), round(share, 3), sizes, _megabytes(pid, "status", "VmHWM:"))


def _network(path: Path, nodes: int, sinks: int) -> Folder:
    folder = Folder(path)
    inventory = folder.create(15, 1, lambda: None)
    key = ec.generate_private_key(ec.SECP256R1()).public_key()
    for number in range(nodes + sinks):
        role = Role.LEAF if number < nodes else Role.SINK
        inventory.add(f"node{number}", _address(number), role, key, "factory").delivered = True
    folder.save(inventory)
    return folder


def measure(nodes: int, seconds: float, scratch: Path) -> dict[str, Figures]:
    count = -(-nodes // NODES_PER_SINK)
    folder, out = _network(scratch / "network", nodes, count), scratch / "readings.jsonl"

    def stored() -> int:
        with contextlib.closing(sqlite3.connect(folder.path / files.STORE)) as database:
            return int(database.execute("SELECT count(*) FROM readings").fetchone()[0])

    with contextlib.ExitStack() as stack:
        sinks = [FramedSink(stack, _address(nodes + number)) for number in range(count)]
        with _running("gateway", *(s.port for s in sinks), "--network", folder.path) as pid:
            gateway = _load(pid, sinks, nodes, seconds, stored)
        plain = PlainSink(stack)
        with _running("monitor", plain.port, "--network", folder.path, "--out", out) as pid:
            monitor = _load(pid, [plain], nodes, seconds, lambda: out.read_bytes().count(b"\n"))
    return {"gateway": gateway, "monitor": monitor}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hopseal.bench.gateway", description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000, help="each sends a reading a second")
    parser.add_argument("--seconds", type=float, default=600, help="for each of the two programs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="hopseal-") as scratch:
        figures = measure(args.nodes, args.seconds, Path(scratch))
    print(json.dumps({name: asdict(each) for name, each in figures.items()}, indent=1))


if __name__ == "__main__":
    main()
