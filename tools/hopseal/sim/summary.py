# SPDX-License-Identifier: Apache-2.0
"""Computes a run's summary from the files that it wrote, in the same way for both engines."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hopseal.authority import Role
from hopseal.radio import Radio
from hopseal.settings import Setting
from hopseal.sim import air, capacity, outcomes
from hopseal.sim.commands import Commands, commands_of
from hopseal.sim.energy import Account, Brownouts, account_of, brownouts_of, dark_us
from hopseal.sim.fates import IN_FLIGHT_US, Fate, Fates
from hopseal.sim.flows import Flow, flows_of
from hopseal.sim.latency import Latency, latency_of
from hopseal.sim.outages import Outage
from hopseal.sim.run import Run
from hopseal.sim.totals import read_draws
from hopseal.sim.updates import Result
from hopseal.sim.verdicts import Signed, verify_all
from hopseal.units import SECOND

FORMAT_VERSION = 1


@dataclass
class Readings:
    made: int = 0
    delivered: int = 0
    duplicates: int = 0
    destroyed: int = 0
    latency_s: Latency | None = field(default=None, compare=False)
    worst_time_error_s: float | None = field(default=None, compare=False)

    lost: dict[str, int] = field(default_factory=dict, compare=False)
    """The undelivered ones by cause, the commonest first."""

    @classmethod
    def of(cls, fates: Sequence[Fate]) -> "Readings":
        lost = Counter(fate.cause for fate in fates if fate.cause)
        return cls(
            made=len(fates),
            delivered=len(fates) - lost.total(),
            duplicates=sum(len(fate.copies[1:]) for fate in fates),
            destroyed=lost["destroyed"],
            lost=dict(lost.most_common()),
        )


@dataclass(frozen=True)
class Outages:
    count: int = 0
    total_s: float = 0
    longest_s: float = 0

    @classmethod
    def of(cls, outages: Sequence[Outage]) -> "Outages":
        spans = [outage.end_us - outage.start_us for outage in outages]
        return cls(len(spans), sum(spans) / SECOND, max(spans, default=0) / SECOND)


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    nodes: list[str]
    advice: str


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
    lost: dict[str, int] = field(default_factory=dict)
    joined_s: float | None = None
    outages: Outages = Outages()
    free_slots: int | None = None
    unknown: list[str] = field(default_factory=list)
    """The fields that could not be learnt from the images. They hold null, 0 or nothing."""

    @property
    def sleeps(self) -> bool:
        return self.role == "leaf" or self.wake_interval_s is not None


@dataclass(frozen=True)
class Summary:
    """summary.json. docs/results.md defines each field."""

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
    findings: list[Finding] = field(default_factory=list)

    @property
    def has_silent_nodes(self) -> bool:
        return any("firmware" in node.unknown for node in self.nodes.values())

    def as_json(self) -> dict[str, Any]:
        fields = asdict(self)
        fields["flows"] = [{"from": flow.pop("source")} | flow for flow in fields["flows"]]
        return fields


def summarise(run: Run, out_dir: Path, fates: Fates | None = None) -> Summary:
    """Give all but the findings, which are drawn from the rest."""
    return _Summariser(run, out_dir, fates or Fates(run)).summary()


def _radiated_uj(micros_by_dbm: Mapping[float, int]) -> float:
    return sum(10 ** (dbm / 10) * micros for dbm, micros in micros_by_dbm.items()) / 1000


class _Summariser:
    def __init__(self, run: Run, out_dir: Path, fates: Fates) -> None:
        self._run, self._fates = run, fates
        self._values = run.scenario.values
        self._radio = Radio.load("nrf52840")
        self._air = air.read_air(out_dir, self._values.measure_from)
        self._radio_on_us = air.read_radio_on_us(out_dir)
        self._draws = read_draws(out_dir)
        self._addresses = [node.eui64.hex() for node in run.nodes]
        self._indexes = run.indexes
        self._parents = {
            index: self._indexes.get(run.histories[index].parent or "")
            for index in run.timeline.on_since
        }
        self._children = Counter(self._parents.values())

        self._versions = {a: v for h in run.histories for a, v in h.versions_heard.items()}
        self._a_sink_is_silent = any(
            node.collects and self._is_silent(i) for i, node in enumerate(run.scenario.nodes)
        )

    def summary(self) -> Summary:
        run = self._run
        kinds = {history.firmware for history in run.histories if history.firmware}
        fates = list(self._fates.of_members())
        readings = Readings.of(fates)
        arrivals = [(fate.made_us, fate.copies[0]) for fate in fates if fate.copies]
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

    def _all_reporting_s(self) -> float | None:
        run = self._run
        arrivals = []
        for index, node in enumerate(run.scenario.nodes):
            silent = run.scenario.settings_of(node).get(Setting.READING_INTERVAL) == 0
            if node.foreign or node.role is Role.SINK or silent:
                continue
            if (first_us := self._fates.first_us.get(self._addresses[index])) is not None:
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
        readings = Readings.of(self._fates.of_node[index])
        presence = self._fates.presences[index]
        parent = self._parents.get(index)
        link, dbm = Keys(0, 0), None
        if parent is not None:
            link = self._link_keys(index, parent)
            dbm = self._air.last_dbm.get((index, run.nodes[parent].eui64))
        last_us = self._fates.last_us.get(self._addresses[index])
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
            lost=readings.lost,
            joined_s=None if presence.joined_us is None else presence.joined_us / SECOND,
            outages=Outages.of(presence.outages),
            free_slots=capacity.free_slots(
                run.scenario, run.scenario.nodes[index], self._children[index]
            ),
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
                unknown |= {
                    "power_changes",
                    "made",
                    "delivered",
                    "destroyed",
                    "lost",
                    "joined_s",
                    "outages",
                }
            if not is_sink and index in run.timeline.on_since:
                unknown |= {"parent", "tx_dbm", "keys"}
        if parent is not None and self._is_silent(parent):
            unknown.add("keys")
        if self._a_sink_is_silent and not is_sink:
            unknown |= {"delivered", "destroyed", "last_delivered_s", "lost", "joined_s", "outages"}
        if index in run.timeline.on_since and not history.halted:
            asked = {"counters": "counters", "account": "energy"}
            unknown |= {name for name, kind in asked.items() if kind not in history.kinds}
        return unknown
