# SPDX-License-Identifier: Apache-2.0
"""Turns a scenario's events into an engine's actions, and records who has power when."""

import hashlib
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from hopseal import fields
from hopseal.authority import MAX_REVOKED
from hopseal.gateway.update.rollout import Wish
from hopseal.sim import inputs, measured, network, plan, schema, updates
from hopseal.sim.scenario import Scenario
from hopseal.units import MILLISECOND, SECOND
from hopseal.yamlfile import Location

MAX_ACTIONS = 500_000
MAX_UPDATES = 100
QUESTIONS_BEGIN_US = 200 * MILLISECOND
"""This long before the end, the simulator starts to ask each node for its figures."""

_LAST_QUESTIONS = ((QUESTIONS_BEGIN_US, "hopseal energy"), (100 * MILLISECOND, "hopseal counters"))
_BYTES_PER_LINE = 48
# A full line takes 11 ms at 115200 baud, and a node checks one list's signature at a time.
_BETWEEN_LINES = 20 * MILLISECOND
_BETWEEN_LISTS = SECOND
_STEP_METRES = 0.5
_SHORTEST_STEP = 100 * MILLISECOND


Decree = schema.ChannelMove | schema.Rotation | frozenset[int]
"""The last is the serial numbers to revoke."""


@dataclass(frozen=True)
class Sending:
    """One `send` event."""

    where: Location
    source: int
    destination: int | None
    """None for a multicast."""
    size: int
    datagrams: list[tuple[int, int]]
    """The time and the number of each. No two datagrams of a run have the same number."""


@dataclass(frozen=True)
class Order:
    """What one `revoke`, `challenge` or `console` event types at one node."""

    where: Location
    node: int
    lines: list[plan.Console]
    list_version: int = 0
    """Of the revocation list that the lines carry, if they carry one."""


class Timeline:
    """Everything that is done to the network in a run. Raises HopsealError for a bad event."""

    def __init__(self, scenario: Scenario) -> None:
        self.actions: list[plan.Action] = []
        self.revoked_at: dict[int, int] = {}
        self.challenges: list[tuple[int, bytes]] = []
        """When the verifier chose each challenge."""
        self.resets: list[list[int]] = [[] for _ in scenario.nodes]
        """For each node, when it rebooted or lost power."""
        self.powered_us = [0] * len(scenario.nodes)
        self.on_since: dict[int, int] = {}
        """The nodes that have power; once built, those that have it at the end."""
        self.sendings: list[Sending] = []
        """Once built, in the file's order."""
        self.orders: list[Order] = []
        self.gateway_changes: list[tuple[int, bool]] = []
        """When the gateway starts (True) or stops, in order."""
        self.commands: list[tuple[int, int, dict[str, str]]] = []
        """The time, the node and the values of each `set`, in order."""
        self.updates: list[tuple[int, Wish]] = []
        self.decrees: list[tuple[int, Decree]] = []
        """What the authority does through the gateway, in order."""
        self.measured = measured.load(scenario)

        self._scenario = scenario
        self._end = scenario.values.duration
        self._starts = deque(sorted((node.start, i) for i, node in enumerate(scenario.nodes)))
        self._positions = [node.position for node in scenario.nodes]
        self._walks: dict[int, list[plan.Move]] = {}
        self._list_version = 0
        self._next_list_at = 0
        self._size = 0
        self._datagrams = 0

        self.actions += self.measured.links if self.measured else ()
        self._draw_drifts()
        self.actions += inputs.actions(scenario)
        for number, event in sorted(enumerate(scenario.values.events), key=lambda e: e[1].at):
            self._start_nodes(event.at)
            if event.at < self._end:
                self._add(event, ("events", number))
        self._finish()

    def _draw_drifts(self) -> None:
        values = self._scenario.values
        for index in range(len(values.nodes) if values.drift_ppm else 0):
            draw = hashlib.sha256(f"hopseal simulation {values.seed} drift {index}".encode())
            ppm = int(draw.hexdigest(), 16) % (2 * values.drift_ppm + 1) - values.drift_ppm
            self.actions.append(plan.Drift(0, index, ppm))

    def _start_nodes(self, now: int) -> None:
        while self._starts and self._starts[0][0] <= min(now, self._end - 1):
            start, index = self._starts.popleft()
            self.on_since.setdefault(index, start)

    def _finish(self) -> None:
        self._start_nodes(self._end)
        for index in list(self._walks):
            self._stop_walk(index, self._end)
        for index, since in sorted(self.on_since.items()):
            self.powered_us[index] += self._end - since
            self.actions += [
                plan.Console(self._end - before, index, line)
                for before, line in _LAST_QUESTIONS
                if since < self._end - before
            ]
        self.sendings.sort(key=lambda sending: sending.where)
        in_time = (action for action in self.actions if action.time_us < self._end)
        self.actions = sorted(in_time, key=lambda action: action.time_us)

    def _reserve(self, count: int, where: Location) -> None:
        self._size += count
        if self._size > MAX_ACTIONS:
            raise self._scenario.error(where, f"the events make more than {MAX_ACTIONS:,} steps")

    def _targets(
        self, names: tuple[str, ...], where: Location, every: Iterable[int] | None = None
    ) -> list[int]:
        named = {self._scenario.index_of(name, (*where, i)) for i, name in enumerate(names)}
        targets = sorted(named or (range(len(self._positions)) if every is None else every))
        self._reserve(len(targets), where)
        return targets

    def _add(self, event: schema.Event, where: Location) -> None:
        now = event.at
        if event.reboot is not None:
            self._reboot(now, self._targets(event.reboot, (*where, "reboot")))
        elif event.power_off is not None:
            self._power_off(now, self._targets(event.power_off, (*where, "power_off")))
        elif event.power_on is not None:
            self._power_on(now, self._targets(event.power_on, (*where, "power_on")))
        elif event.revoke is not None:
            self._revoke(now, event.revoke, (*where, "revoke"))
        elif event.console:
            self._console(now, event.console, (*where, "console"))
        elif event.challenge:
            self._challenge(now, event.challenge, (*where, "challenge"))
        elif event.send:
            self._send(now, event.send, (*where, "send"))
        elif event.gateway:
            self._need_gateway((*where, "gateway"))
            self.gateway_changes.append((now, event.gateway is schema.GatewayChange.START))
        elif event.set:
            self._need_gateway((*where, "set"))
            node = self._scenario.index_of(event.set.node, (*where, "set", "node"))
            self.commands.append((now, node, event.set.values))
        elif event.update:
            where = (*where, "update")
            self._need_gateway(where)
            nodes = self._targets(event.update.nodes or (), (*where, "nodes"), ())
            self._reserve(MAX_ACTIONS // MAX_UPDATES, where)
            self.updates.append((now, updates.wish_of(self._scenario, event.update, where, nodes)))
        elif decree := event.move_channel or event.rotate_authority:
            self._need_gateway(
                (*where, "move_channel" if event.move_channel else "rotate_authority")
            )
            self._reserve(MAX_ACTIONS // MAX_UPDATES, where)
            self.decrees.append((now, decree))
        else:
            self._add_to_surroundings(event, where)

    def _need_gateway(self, where: Location) -> None:
        if not self._scenario.values.gateway:
            cause = f"{where[-1]}: this event needs 'gateway: true' at the top of the scenario"
            raise self._scenario.error(where, cause)

    def _add_to_surroundings(self, event: schema.Event, where: Location) -> None:
        now = event.at
        if event.move:
            self._move(now, event.move, (*where, "move"))
        elif event.loss:
            self._loss(now, event.loss, (*where, "loss"))
        elif event.replay:
            self._replay(now, event.replay, (*where, "replay"))
        elif event.inject:
            place = self._outsider(event.inject.at, (*where, "inject"))
            self.actions.append(plan.Inject(now, place, event.inject.dbm, event.inject.frame))
        elif noise := event.noise:
            channels = sorted(set(noise.channels))
            self.actions += [plan.Noise(now, c, noise.dbm or 0, noise.duty) for c in channels]
        elif event.drift:
            index = self._scenario.index_of(event.drift.node, (*where, "drift", "node"))
            self.actions.append(plan.Drift(now, index, event.drift.ppm))
        elif cut := event.flash_cut:
            index = self._scenario.index_of(cut.node, (*where, "flash_cut", "node"))
            self.actions.append(plan.FlashCut(now, index, cut.operation))

    def _outsider(self, at: tuple[float, float, int], where: Location) -> plan.Position:
        """No trace has an outsider's links, so its frames go by the distance to each node."""
        for node in self._scenario.nodes:
            if node.at is None:
                cause = f"{where[-1]} needs every node's position, and {node.name!r} has no 'at'"
                raise self._scenario.error(where, cause)
        return plan.Position(*at)

    def _send(self, now: int, send: schema.Send, where: Location) -> None:
        scenario = self._scenario
        source = scenario.index_of(send.source, (*where, "from"))
        destination, target = None, schema.NEIGHBORS
        if fields.folded(send.to) not in (schema.NEIGHBORS, "neighbours"):
            destination = scenario.index_of(send.to, (*where, "to"))
            target = scenario.addresses[destination].hex()
        elif any(fields.folded(node.name) == fields.folded(send.to) for node in scenario.nodes):
            raise scenario.error(where, f"send: {send.to!r} is a multicast; rename that node")
        if source == destination:
            raise scenario.error(where, "send: 'from' and 'to' are the same node")
        times = range(now, self._end, send.every)[: send.count]
        self._reserve(len(times), where)
        datagrams = [(at, number) for number, at in enumerate(times, self._datagrams)]
        self._datagrams += len(times)
        self.sendings.append(Sending(where, source, destination, send.size, datagrams))
        self.actions += [
            plan.Console(at, source, f"hopseal send {target} {send.size} {number}")
            for at, number in datagrams
        ]

    def _reboot(self, now: int, targets: list[int]) -> None:
        for index in targets:
            if index in self.on_since:
                self.resets[index].append(now)
                self.actions.append(plan.Reboot(now, index))

    def _power_off(self, now: int, targets: list[int]) -> None:
        for index in targets:
            if index in self.on_since:
                self.powered_us[index] += now - self.on_since.pop(index)
                self.resets[index].append(now)
                self.actions.append(plan.PowerOff(now, index))

    def _power_on(self, now: int, targets: list[int]) -> None:
        for index in targets:
            if index not in self.on_since:
                self.on_since[index] = now
                self.actions.append(plan.PowerOn(now, index))

    def _revoke(self, now: int, names: tuple[str, ...], where: Location) -> None:
        scenario = self._scenario
        members = (i for i, n in enumerate(scenario.nodes) if not (n.foreign or n.collects))
        for index in self._targets(names, where, members):
            if scenario.nodes[index].foreign:
                name = scenario.nodes[index].name
                raise scenario.error(
                    where, f"{name!r} is foreign: only its authority can revoke it"
                )
            self.revoked_at.setdefault(index, now)
        if any(event.rotate_authority for event in scenario.values.events):
            # Which authority signs, and whether the list has room, shows only in the run.
            self.decrees.append((now, frozenset(map(network.serial_number, self.revoked_at))))
            return
        if len(self.revoked_at) > MAX_REVOKED:
            raise scenario.error(where, f"at most {MAX_REVOKED} nodes can be revoked")
        sinks = self._powered_sinks(where, "the revocation list")

        self._list_version += 1
        signed = network.authority(scenario.values.seed).revocation_list(
            self._list_version, map(network.serial_number, self.revoked_at)
        )
        parts = (signed[i : i + _BYTES_PER_LINE] for i in range(0, len(signed), _BYTES_PER_LINE))
        steps = ["begin", *(f"add {part.hex()}" for part in parts), "commit"]
        self._reserve(len(steps) * len(sinks), where)
        at = max(now, self._next_list_at)
        lines = [f"hopseal revocation {step}" for step in steps]
        self._type(at, sinks, lines, where, self._list_version)
        self._next_list_at = at + len(lines) * _BETWEEN_LINES + _BETWEEN_LISTS

    def _type(
        self, at: int, nodes: list[int], lines: list[str], where: Location, list_version: int = 0
    ) -> None:
        for node in nodes:
            typed = [plan.Console(at + n * _BETWEEN_LINES, node, s) for n, s in enumerate(lines)]
            self.actions += typed
            self.orders.append(Order(where, node, typed, list_version))

    def _powered_sinks(self, where: Location, what: str) -> list[int]:
        sinks = [index for index in sorted(self.on_since) if self._scenario.nodes[index].collects]
        if not sinks:
            raise self._scenario.error(where, f"no sink has power then, to take {what}")
        return sinks

    def _challenge(self, now: int, challenge: schema.Challenge, where: Location) -> None:
        label = f"hopseal simulation {self._scenario.values.seed} challenge {len(self.challenges)}"
        value = challenge.value or hashlib.sha256(label.encode()).digest()[:16]
        if any(value == earlier for _, earlier in self.challenges):
            raise self._scenario.error(where, "challenge: this value has been used before")
        self.challenges.append((now, value))
        targets = [schema.EVERY_NODE]
        if challenge.nodes:
            named = self._targets(challenge.nodes, (*where, "nodes"))
            targets = [self._scenario.addresses[index].hex() for index in named]
        sinks = self._powered_sinks(where, "the challenge")
        self._reserve(len(targets) * len(sinks), where)
        self._type(now, sinks, [f"hopseal challenge {to} {value.hex()}" for to in targets], where)

    def _stop_walk(self, index: int, now: int) -> None:
        taken = [step for step in self._walks.pop(index, []) if step.time_us <= now]
        self.actions += taken
        if taken:
            self._positions[index] = taken[-1].position

    def _move(self, now: int, move: schema.Move, where: Location) -> None:
        """Walk in a straight line and change floor on arrival. A later move cuts this short."""
        if self.measured:
            cause = "move: a trace's links do not depend on where a node is; use 'loss'"
            raise self._scenario.error(where, cause)
        index = self._scenario.index_of(move.node, (*where, "node"))
        self._stop_walk(index, now)
        origin, goal = self._positions[index], plan.Position(*move.to)
        metres = math.dist((origin.x, origin.y), (goal.x, goal.y))
        micros = round(metres / move.speed * SECOND) if move.speed else 0
        count = max(1, min(math.ceil(metres / _STEP_METRES), micros // _SHORTEST_STEP))
        self._reserve(count, where)
        walk = self._walks[index] = []
        for step in range(1, count):
            x = origin.x + (goal.x - origin.x) * step / count
            y = origin.y + (goal.y - origin.y) * step / count
            at = now + micros * step // count
            walk.append(plan.Move(at, index, plan.Position(x, y, origin.floor)))
        walk.append(plan.Move(now + micros, index, goal))

    def _loss(self, now: int, loss: schema.Loss, where: Location) -> None:
        source = self._scenario.index_of(loss.source, (*where, "from"))
        destination = self._scenario.index_of(loss.to, (*where, "to"))
        if source == destination:
            raise self._scenario.error(where, "loss: 'from' and 'to' are the same node")
        self.actions.append(plan.Loss(now, source, destination, loss.db))

    def _console(self, now: int, console: schema.Console, where: Location) -> None:
        index = self._scenario.index_of(console.node, (*where, "node"))
        if index not in self.on_since:
            raise self._scenario.error(where, f"{console.node!r} has no power then")
        self._type(now, [index], [console.line], where)

    def _replay(self, now: int, replay: schema.Replay, where: Location) -> None:
        if not replay.since < replay.to <= now:
            cause = "replay: 'from' must be before 'to', and 'to' no later than the event"
            raise self._scenario.error(where, cause)
        place = self._outsider(replay.at, where)
        self.actions.append(plan.Replay(now, place, replay.dbm, replay.since, replay.to))
