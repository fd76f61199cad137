# SPDX-License-Identifier: Apache-2.0
"""Puts a board, a store of energy and a workload together into a plan."""

from dataclasses import dataclass, field

import numpy as np

from hopseal import fields
from hopseal.display import duration, figure, si
from hopseal.errors import HopsealError
from hopseal.planning import harvest, parts
from hopseal.planning.harvest import Harvest, Harvester
from hopseal.planning.library import Entry
from hopseal.planning.parts import Battery, Board, Radio, Standard
from hopseal.planning.processor import Choice, Processor
from hopseal.planning.protocol import Link, Schedule, Work
from hopseal.quantities import YEAR, Kind, Quantity

FORMAT_VERSION = 1
RADIO_BYTES = 100
"""The operations table prices this many bytes on the air."""

_LONG_LIFE_S = 10 * YEAR


@dataclass(frozen=True)
class Request:
    board: Entry[Board]
    radio: Entry[Radio] | None = None
    battery: tuple[str, Battery] | None = None
    harvester: Harvester | None = None
    schedule: Schedule | None = field(default_factory=Schedule)
    """None for a node with no network, which only signs and sleeps."""
    sign_interval_s: float = 0
    algorithm: str | None = None
    dbm: int = 0
    voltage_v: float | None = None
    clock_hz: float | None = None
    sleep: Quantity | None = None
    leakage_a: float = 0
    operation: str = "sign"
    budget_j: float | None = None
    deadline_s: float | None = None
    celsius: float | None = None
    sensor: Quantity | None = None
    """The energy or the charge of one measurement."""


@dataclass(frozen=True)
class Operation:
    algorithm: str
    operation: str
    time_s: float | None
    energy_j: float
    per_store: int | None
    """How many the battery, or else one charge of the capacitor, pays for."""


@dataclass(frozen=True)
class Plan:
    """The output of `--json`. docs/planning.md defines each field."""

    version: int
    board: str
    radio: str | None
    battery: str | None
    algorithm: str
    voltage_v: float
    clock_hz: float | None
    dbm: int | None
    schedule: Schedule | None
    sign_interval_s: float
    power_w: float
    by_activity_w: dict[str, float]
    by_state_w: dict[str, float]
    radio_on_fraction: float
    usable_j: float | None
    lifetime_s: float | None
    lifetime_capped: bool | None
    """Whether the battery's shelf life ends before its energy does."""
    shelf_life_s: float | None
    operations: list[Operation]
    harvest: Harvest | None
    clock: Choice | None
    warnings: list[str]
    temperature_c: float | None = None


def cold_share(battery: Battery, celsius: float | None) -> float:
    """The share of its energy that a battery gives at this temperature."""
    if celsius is None or celsius >= parts.ROOM_CELSIUS:
        return 1
    if not battery.cold:
        raise HopsealError("--temperature needs a battery whose file has 'cold'; see --list")
    if celsius < min(battery.cold):
        raise HopsealError(f"the battery is not made for less than {min(battery.cold):g} C")
    temperatures, shares = zip(*sorted(battery.cold.items()), (parts.ROOM_CELSIUS, 1), strict=True)
    return float(np.interp(celsius, temperatures, shares))


def battery_joules(battery: Battery, volts: float, min_volts: float = 0) -> float:
    """The energy above `min_volts`, if the voltage falls in a straight line as charge is drawn."""
    full = battery.full or volts
    empty = battery.empty or full
    joules = battery.capacity.value
    if battery.capacity.kind is Kind.CHARGE:
        joules *= (full + empty) / 2
    if min_volts <= empty:
        return joules
    if min_volts >= full:
        raise HopsealError(
            f"the battery gives {si(full, 'V')}; the board needs {si(min_volts, 'V')}"
        )
    return joules * (full**2 - min_volts**2) / (full**2 - empty**2)


class _Node:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._board = request.board.part
        self.cpu = Processor(self._board, request.voltage_v, request.clock_hz)
        self.algorithm = (request.algorithm or next(iter(self._board.algorithms))).strip().lower()
        if self.algorithm not in self._board.algorithms:
            hint = fields.suggest(self.algorithm, self._board.algorithms)
            raise HopsealError(f"the board has no algorithm {self.algorithm!r}{hint}")

        self.radio = radio = request.radio.part if request.radio else None
        if request.schedule and not (radio and radio.standard is Standard.IEEE802154):
            raise HopsealError("a network needs an IEEE 802.15.4 radio; name one with --radio")
        self.dbm: int | None = None
        volts, sleep = self.cpu.volts, request.sleep or self._board.sleep
        self.sleep_w = sleep.watts(volts) if sleep else 0
        self._watts = {"cpu": self.cpu.watts, "crypto": self.cpu.watts}
        sleeps = request.schedule and request.schedule.sleeps
        self._wake_j = self._board.wake * volts if sleeps else 0
        self._calling_w = 0.0
        if radio:
            if not (levels := [dbm for dbm in radio.transmit if dbm <= request.dbm]):
                raise HopsealError(f"the radio's lowest level is {min(radio.transmit)} dBm")
            self.dbm = max(levels)
            self._watts["listen"] = parts.radio_watts(radio.listen, volts)
            self._watts["transmit"] = parts.radio_watts(radio.transmit[self.dbm], volts)
            highest_w = parts.radio_watts(radio.transmit[max(radio.transmit)], volts)
            self._calling_w = highest_w - self._watts["transmit"]

    def cost(self, operation: str) -> Quantity:
        algorithm = self._board.algorithms[self.algorithm]
        # Making a key pair is one multiplication on the curve, as an exchange is.
        stand_in = algorithm.exchange if operation == "keygen" else None
        cost: Quantity | None = getattr(algorithm, operation) or stand_in
        if cost is None:
            raise HopsealError(f"the board gives no {operation!r} for {self.algorithm!r}")
        return cost

    def _seconds(self, *operations: str) -> float:
        return sum(self.cpu.run(self.cost(operation)).time_s for operation in operations)

    def _handshake(self, link: Link) -> Work:
        try:
            online_s = self._seconds("exchange", "sign", "verify")
        except HopsealError as error:
            raise HopsealError(f"{error}, which a handshake needs; try --no-network") from None
        return link.handshake(self._seconds("keygen"), online_s)

    def by_state(self, work: Work) -> dict[str, float]:
        timed = {state: getattr(work, state) * watts for state, watts in self._watts.items()}
        if work.calling:
            timed["transmit"] += work.calling * self._calling_w
        return timed | {"wake": work.wake * self._wake_j}

    def joules(self, work: Work) -> float:
        return sum(self.by_state(work).values())

    def each_second(self, signed_per_s: float) -> dict[str, Work]:
        work, schedule = {}, self._request.schedule
        if schedule:
            link = Link(schedule)
            work = link.each_second(self._handshake(link), signed_per_s)
        if signed_per_s:
            work["signing"] = Work(crypto=self._seconds("sign") * signed_per_s)
        if schedule and not schedule.sleeps:
            # The radio is on anyway, so waiting costs an exchange nothing more.
            work = {name: each + Work(listen=-each.listen) for name, each in work.items()}
            work["listening"] = Work(
                listen=max(0, 1 - sum(each.transmit for each in work.values()))
            )
        total = sum(work.values(), Work())
        if (busy := max(total.cpu + total.crypto, total.listen + total.transmit)) > 1 + 1e-9:
            raise HopsealError(
                f"each second would need {figure(busy)} s of work; use longer intervals"
            )
        return work

    def sensor_watts(self) -> float:
        sensor, schedule = self._request.sensor, self._request.schedule
        interval_s = schedule.reading_interval_s if schedule else self._request.sign_interval_s
        if not (sensor and interval_s):
            return 0
        return sensor.value * (self.cpu.volts if sensor.kind is Kind.PULSE else 1) / interval_s

    def gated_joules(self) -> dict[str, float]:
        """The energy of each operation that waits for the capacitor."""
        link = Link(self._request.schedule) if self._request.schedule else None
        gated = {}
        if self._board.algorithms[self.algorithm].sign:
            sending = self.joules(link.signed_reading()) if link else self._board.send_signature
            gated["signature"] = self.cpu.run(self.cost("sign")).energy_j + sending
        if link:
            gated["handshake"] = self.joules(self._handshake(link))
        return gated

    def operations(self, store_j: float | None) -> list[Operation]:
        rows: list[tuple[str, str, float | None, float]] = []
        for name, algorithm in self._board.algorithms.items():
            points = ((operation, self.cpu.run(cost)) for operation, cost in algorithm if cost)
            rows += [(name, operation, p.time_s, p.energy_j) for operation, p in points]
        if self.radio and self.dbm is not None:
            for verb, draw in (
                ("send", self.radio.transmit[self.dbm]),
                ("receive", self.radio.listen),
            ):
                joules = 8 * RADIO_BYTES * parts.radio_joules_per_bit(draw, self.cpu.volts)
                rows.append(("radio", f"{verb} {RADIO_BYTES} bytes", None, joules))
        return [Operation(*row, int(store_j / row[3]) if store_j else None) for row in rows]


def make_plan(request: Request) -> Plan:
    """Raises HopsealError for a request that the board cannot meet."""
    node, board = _Node(request), request.board.part
    signed_per_s = 1 / request.sign_interval_s if request.sign_interval_s else 0
    work = node.each_second(signed_per_s)
    total = sum(work.values(), Work())
    radio_on = total.listen + total.transmit
    by_activity = {name: node.joules(each) for name, each in work.items()}
    by_state = node.by_state(total)
    if not request.schedule:
        by_activity["signed readings"] = by_state["transmit"] = board.send_signature * signed_per_s

    volts, usable_j = node.cpu.volts, None
    standing = {
        "sleep": node.sleep_w * max(0, 1 - radio_on - total.cpu - total.crypto),
        "leakage": request.leakage_a * volts,
        "sensor": node.sensor_watts(),
    }
    load_w = sum(by_state.values()) + sum(standing.values())
    name, battery = request.battery or (None, None)
    if battery:
        usable_j = battery_joules(battery, volts, node.cpu.min_volts)
        usable_j *= cold_share(battery, request.celsius)
        standing["self-discharge"] = battery.self_discharge * battery_joules(battery, volts)
    by_activity, by_state = (_largest_first(each | standing) for each in (by_activity, by_state))
    power_w = sum(by_state.values())
    lifetime_s = usable_j / power_w if usable_j and power_w else None
    capped = lifetime_s > battery.shelf_life if battery and lifetime_s else None
    if battery and capped:
        lifetime_s = battery.shelf_life

    harvested, warnings = None, list[str]()
    if request.harvester:
        gated = node.gated_joules()
        harvested, warnings = harvest.size(request.harvester, node.cpu.min_volts, load_w, gated)
    if not (request.schedule or signed_per_s):
        warnings.append("The node has no network and signs nothing; give --sign-interval.")
    if not (request.sleep or board.sleep):
        warnings.append("The board gives no sleep current, so sleep counts as free; see --sleep.")
    if battery and capped:
        warnings.append(
            f"The lifetime is capped at the battery's shelf life of {duration(battery.shelf_life)}"
            "; see --shelf-life."
        )
    if battery and not battery.self_discharge and (lifetime_s or 0) > _LONG_LIFE_S:
        warnings.append("The battery's own ageing would come first; see --self-discharge.")
    clock = None
    if request.budget_j or request.deadline_s:
        clock = node.cpu.choose(node.cost(request.operation), request.budget_j, request.deadline_s)

    return Plan(
        version=FORMAT_VERSION,
        board=request.board.name,
        radio=request.radio.name if request.radio else None,
        battery=name,
        algorithm=node.algorithm,
        voltage_v=volts,
        clock_hz=node.cpu.hertz,
        dbm=node.dbm,
        schedule=request.schedule,
        sign_interval_s=request.sign_interval_s,
        power_w=power_w,
        by_activity_w=by_activity,
        by_state_w=by_state,
        radio_on_fraction=radio_on,
        usable_j=usable_j,
        lifetime_s=lifetime_s,
        lifetime_capped=capped,
        shelf_life_s=battery.shelf_life if battery else None,
        operations=node.operations(usable_j or (harvested.usable_j if harvested else None)),
        harvest=harvested,
        clock=clock,
        warnings=warnings,
        temperature_c=request.celsius,
    )


def _largest_first(watts: dict[str, float]) -> dict[str, float]:
    return {name: each for name, each in sorted(watts.items(), key=lambda i: -i[1]) if each > 0}
