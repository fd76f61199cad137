# SPDX-License-Identifier: Apache-2.0
"""Finds the exchanges of a pair of nodes in a finished run, and what each side spent on them."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_high

import numpy as np

from hopseal import frames
from hopseal.bench import costs, trace
from hopseal.errors import HopsealError
from hopseal.radio import Radio
from hopseal.sim import air, network
from hopseal.sim.console import read_events
from hopseal.sim.plan import AIR_CSV, AIR_PCAP
from hopseal.sim.scenario import Scenario

SEAL, OPEN = "hopseal_linksec_seal", "hopseal_linksec_open"
KEYS = ("hopseal_keymgmt_next_message", "hopseal_keymgmt_next_notice")
MESH = "hopseal_mesh_next_message"

# Longer than any back-off with a frame after it, so that no step of an exchange falls outside.
_PAUSE_US = 25_000
_ACK_REQUEST, _SECURED = 0x20, 0x08


@dataclass(frozen=True)
class Frame:
    time_us: int
    node: int
    psdu: int
    secured: bool


@dataclass(frozen=True)
class Exchange:
    """All that two nodes do from the pause before a new key to the pause after it."""

    start_us: int
    end_us: int
    instructions: dict[int, int]
    """By node."""
    frames: list[Frame]
    """Unicast frames, repeats included."""
    keyed_us: list[int]
    """When the first and the second node began to use the key."""

    @property
    def costlier(self) -> int:
        return max(self.instructions.values())

    @property
    def handshake_frames(self) -> int:
        """The initiator has the key at message_4. The broadcast keys come after that."""
        return sum(frame.time_us < self.keyed_us[0] for frame in self.frames)

    @property
    def latency_ms(self) -> float:
        return (self.keyed_us[-1] - self.frames[0].time_us) / 1000

    def costlier_mj(self, radio: Radio) -> float:
        def side(node: int) -> float:
            sent = [frame.psdu for frame in self.frames if frame.node == node]
            received = [frame.psdu for frame in self.frames if frame.node != node]
            return costs.microjoules(radio, self.instructions[node], sent, received)

        return max(map(side, self.instructions)) / 1000


def _last(calls: list[trace.Call], by_us: int) -> trace.Call:
    return max(call for call in calls if call.returned_us <= by_us)


class Pair:
    """The nodes NAME and NAME-sink."""

    def __init__(self, scenario: Scenario, name: str, out_dir: Path) -> None:
        self._name, self._out_dir = name, out_dir
        names = (name, f"{name}-sink")
        self._nodes = [scenario.index_of(each, ("nodes",)) for each in names]
        self._logs = [out_dir / log for log in map(network.log_name, names, self._nodes)]
        with (out_dir / AIR_CSV).open(newline="") as table:
            rows = zip(csv.DictReader(table), air.read_frames(out_dir / AIR_PCAP), strict=True)
            self._frames = [
                Frame(int(row["time_us"]), int(row["node"]), len(psdu), bool(psdu[0] & _SECURED))
                for row, psdu in rows
                if int(row["node"]) in self._nodes and psdu[0] & _ACK_REQUEST
            ]

    def _records(self, node: int, kind: str) -> trace.Records:
        return trace.read(self._out_dir / f"node{node}.{kind}")

    def _first(self, log: Path, state: str) -> int:
        for time_us, event in read_events(log, ("link",)):
            if event["state"] == state:
                return time_us
        raise HopsealError(f"the link of {self._name!r} was never {state}: see {log}")

    def exchange(self, state: str) -> Exchange:
        """Find the first one that ends in a link event with this state."""
        keyed_us = sorted(self._first(log, state) for log in self._logs)
        turns = {node: self._records(node, "turns") for node in self._nodes}
        both = np.concatenate(list(turns.values()))
        start_us, end_us = trace.busy_span(both, keyed_us[0], keyed_us[-1], _PAUSE_US)
        spent = {
            node: trace.instructions(trace.between(each, start_us, end_us))
            for node, each in turns.items()
        }
        sent = [frame for frame in self._frames if start_us <= frame.time_us <= end_us]
        return Exchange(start_us, end_us, spent, sent, keyed_us)

    def profile(self, exchange: Exchange, names: Mapping[int, str]) -> Counter[str]:
        """Of the costlier side."""
        node = max(exchange.instructions, key=exchange.instructions.__getitem__)
        blocks = self._records(node, "blocks")
        return trace.profile(trace.between(blocks, exchange.start_us, exchange.end_us), names)

    def for_keys(self, exchange: Exchange, names: Mapping[int, str]) -> Exchange:
        """Keep only key management's frames: those for which it was the last to be asked."""

        def written_by_keys(node: int) -> Iterator[Frame]:
            seals, mesh = self._calls(node, SEAL, names), self._calls(node, MESH, names)
            keys = [call for name in KEYS for call in self._calls(node, name, names)]
            for frame in exchange.frames:
                if frame.node == node:
                    sealed_us = _last(seals, frame.time_us).returned_us
                    if _last(keys, sealed_us).returned_us > _last(mesh, sealed_us).returned_us:
                        yield frame

        kept = {frame for node in self._nodes for frame in written_by_keys(node)}
        return replace(exchange, frames=[frame for frame in exchange.frames if frame in kept])

    def hop(self, psdu: int, names: Mapping[int, str]) -> costs.Hop:
        """Give the median cost of the secured frames of this length that went to the sink."""
        sender, sink = self._nodes
        times = [frame.time_us for frame in self._secured(psdu, [sender])]
        seals, opens = self._calls(sender, SEAL, names), self._calls(sink, OPEN, names)
        following = ([call for call in opens if call.returned_us > time] for time in times)
        return costs.Hop(
            psdu,
            seal=median_high(_last(seals, time).instructions for time in times),
            open=median_high(later[0].instructions for later in following if later),
        )

    def full_frame(self, names: Mapping[int, str]) -> int:
        """Give the instructions that secure a frame of the greatest length."""
        frame = self._secured(frames.MAX_PSDU, self._nodes)[0]
        return _last(self._calls(frame.node, SEAL, names), frame.time_us).instructions

    def _secured(self, psdu: int, senders: list[int]) -> list[Frame]:
        found = [f for f in self._frames if f.secured and f.psdu == psdu and f.node in senders]
        if not found:
            raise HopsealError(f"{self._name!r} sent no secured frame of {psdu} bytes to measure")
        return found

    def _calls(self, node: int, function: str, names: Mapping[int, str]) -> list[trace.Call]:
        blocks = self._records(node, "blocks")
        for address, name in names.items():
            if name == function and (found := trace.calls(blocks, address)):
                return found
        raise HopsealError(f"the image never calls {function}: build it without link-time inlining")

    def stacks(self) -> dict[str, dict[str, int]]:
        """Give the size of each stack, and its highest peak on either node."""
        reports = [
            item
            for log in self._logs
            for _, event in read_events(log, ("stacks",))
            for item in event["stacks"].items()
        ]
        return dict(sorted(reports, key=lambda item: item[1]["peak"]))
