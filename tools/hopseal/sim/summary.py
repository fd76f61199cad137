# SPDX-License-Identifier: Apache-2.0
"""Computes a run's summary from the files that it wrote, in the same way for both engines."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hopseal.authority import Role
from hopseal.radio import Radio
from hopseal.settings import Setting
from hopseal.sim import air, capacity, outcomes, plan
from hopseal.sim.commands import Commands, commands_of
from hopseal.sim.console import History
from hopseal.sim.energy import Account, Brownouts, account_of, brownouts_of, dark_us
from hopseal.sim.flows import Flow, flows_of
from hopseal.sim.latency import Latency, latency_of
from hopseal.sim.scenario import Scenario
from hopseal.sim.station import Outcome, Stored
from hopseal.sim.timeline import Timeline
from hopseal.sim.totals import read_draws
from hopseal.sim.updates import Result
from hopseal.sim.verdicts import Signed, verify_all
from hopseal.units import SECOND

FORMAT_VERSION = 1
IN_FLIGHT_US = 15 * SECOND
"""Readings made this close to the end are left out: they may be on their way."""
DESTROYED_WITHIN_US = 2 * SECOND
"""A lost reading was destroyed if its own node was reset this soon after making it.

A sample waits in RAM for a gateway, so any later reset destroys it.
"""


@dataclass
class Readings:
    made: int = 0
    delivered: int = 0
    duplicates: int = 0
    destroyed: int = 0
    latency_s: Latency | None = field(default=None, compare=False)
    worst_time_error_s: float | None = field(default=None, compare=False)

    def add(self, copies: int, reset_followed: bool) -> None:
        """Count one reading, of which sinks reported `copies`."""
        self.made += 1
        self.delivered += copies > 0
        self.duplicates += max(0, copies - 1)
        self.destroyed += copies == 0 and reset_followed


@dataclass(frozen=True)
class Keys:
    handshakes: int
    updates: int


@dataclass(frozen=True)
class AirTotals:
    data_radiated_uj: float
    data_charge_uc: float
    total_radiated_uj: float
    total_charge_uc: float


@dataclass(frozen=True)
class NodeSummary:
    eui64: str
    role: str
    firmware: str | None
    log: str
    halted: str | None
    parent: str | None
    tx_dbm: int | None
    keys: int
    power_changes: int
    made: int
    delivered: int
    destroyed: int
    last_delivered_s: float | None
    radio_on_fraction: float
    energy_mj: float
    account: Account | None
    brownouts: Brownouts
    counters: dict[str, int]
    duty_cycle: float | None = None
    mean_ua: float | None = None
    wake_interval_s: float | None = None
    version: str | None = None
    updated_s: float | None = None
    radio_channel: int | None = None
    authority: int = 1
    unknown: list[str] = field(default_factory=list)
    """The fields that could not be learnt from the images. They hold null, 0 or nothing."""


@dataclass(frozen=True)
class Summary:
    """summary.json. docs/simulation.md defines each field."""

    version: int
    engine: str
    firmware: str | None
    seed: int
    readings: Readings
    all_reporting_s: float | None
    keys: Keys
    signed: Signed
    air: AirTotals
    nodes: dict[str, NodeSummary]
    flows: list[Flow]
    assumed_kconfig: dict[str, int]
    failures: list[str] = field(default_factory=list)
    commands: Commands = field(default_factory=Commands)
    updates: list[Result] = field(default_factory=list)
    retired_s: list[float] = field(default_factory=list)

    @property
    def has_silent_nodes(self) -> bool:
        return any("firmware" in node.unknown for node in self.nodes.values())

    def as_json(self) -> dict[str, Any]:
        fields = asdict(self)
        fields["flows"] = [{"from": flow.pop("source")} | flow for flow in fields["flows"]]
        return fields


@dataclass(frozen=True)
class Run:
    """What was run, and what each node printed."""

    engine: str
    scenario: Scenario
    timeline: Timeline
    nodes: Sequence[plan.Node]
    histories: Sequence[History]
    gateway: Outcome | None = None


def summarise(run: Run, out_dir: Path) -> Summary:
    return _Summariser(run, out_dir).summary()


def _radiated_uj(micros_by_dbm: Mapping[float, int]) -> float:
    return sum(10 ** (dbm / 10) * micros for dbm, micros in micros_by_dbm.items()) / 1000


class _Summariser:
    def __init__(self, run: Run, out_dir: Path) -> None:
        self._run = run
        self._values = run.scenario.values
        self._radio = Radio.load("nrf52840")
        self._air = air.read_air(out_dir, self._values.measure_from)
        self._radio_on_us = air.read_radio_on_us(out_dir)
        self._draws = read_draws(out_dir)
        self._addresses = [node.eui64.hex() for node in run.nodes]
        self._indexes = {address: index for index, address in enumerate(self._addresses)}

        self._versions = {a: v for h in run.histories for a, v in h.versions_heard.items()}
        self._a_sink_is_silent = any(
            node.collects and self._is_silent(i) for i, node in enumerate(run.scenario.nodes)
        )

        self._copies: dict[tuple[str, int, bool, int], list[Stored]] = {}
        self._first_us: dict[str, int] = {}
        self._last_us: dict[str, int] = {}
        sinks = (h for h, n in zip(run.histories, run.scenario.nodes, strict=True) if n.collects)
        plain = (
            Stored(at, sender, boot, False, seq, at)
            for s in sinks
            for at, sender, boot, seq in s.reported
        )
        for copy in sorted(run.gateway.stored if run.gateway else plain):
            self._copies.setdefault((copy.sender, copy.boot, copy.sealed, copy.number), []).append(
                copy
            )
            self._first_us.setdefault(copy.sender, copy.received_us)
            self._last_us[copy.sender] = copy.received_us

    def summary(self) -> Summary:
        run = self._run
        kinds = {history.firmware for history in run.histories if history.firmware}
        readings = Readings()
        arrivals = []
        for index, node in enumerate(run.scenario.nodes):
            if not node.foreign:
                arrivals += self._count_readings(
                    readings, index, run.timeline.revoked_at.get(index)
                )
        readings.latency_s = latency_of(copy.received_us - made_us for made_us, copy in arrivals)
        if run.gateway and arrivals:
            worst_us = max(abs(copy.taken_us - made_us) for made_us, copy in arrivals)
            readings.worst_time_error_s = worst_us / SECOND
        links = [
            self._link_keys(index, other)
            for index, history in enumerate(run.histories)
            for peer in history.handshakes
            if (other := self._indexes.get(peer, -1)) > index
        ]
        return Summary(
            version=FORMAT_VERSION,
            engine=run.engine,
            firmware="mixed" if len(kinds) > 1 else next(iter(kinds), None),
            seed=self._values.seed,
            readings=readings,
            all_reporting_s=self._all_reporting_s(),
            keys=Keys(sum(link.handshakes for link in links), sum(link.updates for link in links)),
            signed=verify_all(run.scenario, run.timeline, run.histories),
            air=AirTotals(
                data_radiated_uj=round(_radiated_uj(self._air.data_us), 9),
                data_charge_uc=round(self._charge_uc(self._air.data_us), 6),
                total_radiated_uj=round(_radiated_uj(self._air.total_us), 9),
                total_charge_uc=round(self._charge_uc(self._air.total_us), 6),
            ),
            nodes={node.name: self._node(i) for i, node in enumerate(run.scenario.nodes)},
            flows=flows_of(run.scenario, run.timeline.sendings, run.histories),
            assumed_kconfig=capacity.beyond_stock(run.scenario) if run.engine == "host" else {},
            failures=[
                *(run.gateway.failures if run.gateway else ()),
                *outcomes.failures(run.scenario, run.timeline, run.histories),
            ],
            updates=run.gateway.updates if run.gateway else [],
            retired_s=run.gateway.retired_s if run.gateway else [],
            commands=commands_of(
                run.gateway.commands if run.gateway else (), self._values.measure_from
            ),
        )

    def _count_readings(
        self, readings: Readings, index: int, until_us: int | None
    ) -> list[tuple[int, Stored]]:
        """Add a node's readings. Of each that arrived, give its time and its first copy."""
        arrivals, history, address = [], self._run.histories[index], self._addresses[index]
        end_us = self._values.duration - IN_FLIGHT_US
        if until_us is not None:
            end_us = min(end_us, until_us)
        resets = sorted((*self._run.timeline.resets[index], *(at for at, _ in history.brownouts)))
        for time_us, boot, sequence in history.made:
            if self._values.measure_from <= time_us < end_us:
                sample = history.samples.get((boot, sequence), -1) if self._run.gateway else -1
                copies = sorted(
                    [
                        *self._copies.get((address, boot, False, sequence), ()),
                        *self._copies.get((address, boot, True, sample), ()),
                    ]
                )
                after = bisect_left(resets, time_us)
                reset = after < len(resets) and (
                    sample >= 0 or resets[after] - time_us <= DESTROYED_WITHIN_US
                )
                readings.add(len(copies), reset)
                arrivals += [(time_us, copy) for copy in copies[:1]]
        return arrivals

    def _all_reporting_s(self) -> float | None:
        run = self._run
        arrivals = []
        for index, node in enumerate(run.scenario.nodes):
            silent = run.scenario.settings_of(node).get(Setting.READING_INTERVAL) == 0
            if node.foreign or node.role is Role.SINK or silent:
                continue
            if (first_us := self._first_us.get(self._addresses[index])) is not None:
                arrivals.append(first_us / SECOND)
                continue
            late = node.start >= self._values.duration - IN_FLIGHT_US
            gone = index in run.timeline.revoked_at or index not in run.timeline.on_since
            if not (late or gone):
                return None
        return max(arrivals, default=None)

    def _link_keys(self, a: int, b: int) -> Keys:
        """Count a key once both ends have announced it."""
        at_a, at_b = self._run.histories[a], self._run.histories[b]
        to_a, to_b = self._addresses[a], self._addresses[b]
        return Keys(
            handshakes=min(at_a.handshakes[to_b], at_b.handshakes[to_a]),
            updates=min(at_a.updates[to_b], at_b.updates[to_a]),
        )

    def _charge_uc(self, micros_by_dbm: Mapping[float, int]) -> float:
        current_ma = self._radio.transmit_current_ma
        return sum(current_ma(dbm) * micros for dbm, micros in micros_by_dbm.items()) / 1000

    def _powered_us(self, index: int) -> int:
        timeline = self._run.timeline
        dark = dark_us(self._run.histories[index], timeline.resets[index], self._values.duration)
        return timeline.powered_us[index] - dark

    def _energy_mj(self, index: int) -> float:
        sent = self._air.sent_us.get(index, Counter())
        on_us = self._radio_on_us.get(index, 0)
        listen_us = max(0, on_us - sum(sent.values()))
        sleep_us = max(0, self._powered_us(index) - on_us)
        idle_uc = (listen_us * self._radio.listen_ma + sleep_us * self._radio.sleep_ma) / 1000
        return (self._charge_uc(sent) + idle_uc) * self._radio.volts / 1000

    def _node(self, index: int) -> NodeSummary:
        run = self._run
        history = run.histories[index]
        readings = Readings()
        self._count_readings(readings, index, None)
        parent = self._indexes.get(history.parent or "") if index in run.timeline.on_since else None
        link, dbm = Keys(0, 0), None
        if parent is not None:
            link = self._link_keys(index, parent)
            dbm = self._air.last_dbm.get((index, run.nodes[parent].eui64))
        last_us = self._last_us.get(self._addresses[index])
        on_fraction = self._radio_on_us.get(index, 0) / max(1, self._powered_us(index))
        draw = self._draws.get(index)
        version = history.version or self._versions.get(self._addresses[index])
        return NodeSummary(
            eui64=self._addresses[index],
            role=run.scenario.nodes[index].role.name.lower(),
            firmware=history.firmware,
            log=run.nodes[index].log_name,
            halted=history.halted,
            parent=None if parent is None else run.scenario.nodes[parent].name,
            tx_dbm=None if dbm is None else round(dbm),
            keys=link.handshakes + link.updates,
            power_changes=sum(at >= self._values.measure_from for at in history.power_changes),
            made=readings.made,
            delivered=readings.delivered,
            destroyed=readings.destroyed,
            last_delivered_s=None if last_us is None else last_us / SECOND,
            radio_on_fraction=round(on_fraction, 9),
            energy_mj=round(self._energy_mj(index), 6),
            account=account_of(history),
            brownouts=brownouts_of(history),
            counters=history.counters,
            duty_cycle=draw.duty_cycle if draw else None,
            mean_ua=draw.mean_ua if draw else None,
            wake_interval_s=run.scenario.wake_interval_s(run.scenario.nodes[index]),
            version=version,
            updated_s=None if history.updated_us is None else history.updated_us / SECOND,
            radio_channel=history.channel or self._values.radio_channel,
            authority=history.issuer,
            unknown=sorted(self._unknown(index, parent) | (set() if version else {"version"})),
        )

    def _is_silent(self, index: int) -> bool:
        return self._run.timeline.powered_us[index] > 0 and self._run.histories[index].is_silent

    def _unknown(self, index: int, parent: int | None) -> set[str]:
        run = self._run
        history, is_sink = run.histories[index], run.scenario.nodes[index].role is Role.SINK
        unknown = set()
        if self._is_silent(index):
            unknown |= {"firmware", "halted"}
            if not is_sink:
                unknown |= {"power_changes", "made", "delivered", "destroyed"}
            if not is_sink and index in run.timeline.on_since:
                unknown |= {"parent", "tx_dbm", "keys"}
        if parent is not None and self._is_silent(parent):
            unknown.add("keys")
        if self._a_sink_is_silent and not is_sink:
            unknown |= {"delivered", "destroyed", "last_delivered_s"}
        if index in run.timeline.on_since and not history.halted:
            asked = {"counters": "counters", "account": "energy"}
            unknown |= {name for name, kind in asked.items() if kind not in history.kinds}
        return unknown
