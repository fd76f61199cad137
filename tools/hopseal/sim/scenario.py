# SPDX-License-Identifier: Apache-2.0
"""Loads a scenario: its file, the command line's changes, and the checks across keys."""

import copy
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from hopseal import fields, yamlfile
from hopseal.authority import Role
from hopseal.errors import HopsealError
from hopseal.settings import Setting, Settings
from hopseal.sim import schema
from hopseal.units import format_time
from hopseal.yamlfile import Document, Location

_TOP_KEYS = ("duration", "measure_from", "seed", "radio_channel", "drift_ppm", "gateway")
_SETTABLE: dict[str, Location] = {
    **{key: ("config", key) for key in Settings.key_names()},
    **{f"config.{key}": ("config", key) for key in Settings.key_names()},
    **{f"channel.{key}": ("channel", key) for key in schema.Channel.key_names()},
    **{key: (key,) for key in _TOP_KEYS},
}


# Locally administered, and different when reversed, so that a mistake in byte order shows.
_EUI64_PREFIX = bytes.fromhex("024853000000")


class Scenario:
    """A scenario's values, and the means to blame a line of its file."""

    def __init__(self, path: Path, changes: Sequence[str] = ()) -> None:
        """Read `path`, then apply each `KEY=VALUE` in `changes`. Raises HopsealError."""
        self.path = path
        self._document = yamlfile.load(path, schema.ScenarioFile.key_names())
        self._changed = {_apply(self._document, change) for change in changes}
        try:
            self.values = schema.ScenarioFile.model_validate(self._document.root)
        except ValidationError as error:
            raise self.error(*fields.explain(error)) from None
        self.nodes = self.values.nodes
        self._check_places()
        self._indexes = self._index_names()
        self.addresses = self._assign_addresses()
        if not any(node.collects for node in self.nodes):
            raise self.error(("nodes",), "no node with a valid credential has 'role: sink'")
        self._check_times()

    def changed(self, **values: object) -> "Scenario":
        """A copy with other values, which the caller vouches for. Its nodes keep their order."""
        other = copy.copy(self)
        other.values = self.values.model_copy(update=values)
        other.nodes = other.values.nodes
        return other

    def error(self, location: Location, cause: str) -> HopsealError:
        if location in self._changed:
            return HopsealError(f"on the command line: {cause}")
        return self._document.error(location, cause)

    def index_of(self, name: str, location: Location) -> int:
        """Find the node that the value at `location` names, in any letter case."""
        index = self._indexes.get(fields.folded(name))
        if index is None:
            hint = fields.suggest(name, (node.name for node in self.nodes))
            raise self.error(location, f"no node is named {name!r}{hint}")
        return index

    def settings_of(self, node: schema.Node) -> dict[Setting, int]:
        """A supply sets the harvest gate, unless the node's own `config` says otherwise."""
        gate = {}
        if supply := node.supply:
            gate[Setting.STORE_CAPACITANCE] = supply.capacitor if supply.gate else 0
        return self.values.config.stored() | gate | node.config.stored()

    def wake_interval_s(self, node: schema.Node) -> float | None:
        """None unless the scenario makes the node a sleeping router."""
        milliseconds = self.settings_of(node).get(Setting.WAKE_INTERVAL)
        return milliseconds / 1000 if milliseconds and node.role is Role.ROUTER else None

    def _check_places(self) -> None:
        """Each node needs its own place in the trace, or a position if there is no trace."""
        channel = self.values.channel
        if channel.trace is None and channel.trace_start:
            raise self.error(("channel", "trace_start"), "trace_start needs 'trace'")
        holders: dict[str, int] = {}
        for index, node in enumerate(self.nodes):
            where = ("nodes", index, "trace_id")
            if channel.trace is None:
                if node.trace_id is not None:
                    raise self.error(where, "trace_id needs 'trace' under 'channel'")
                if node.at is None:
                    raise self.error(("nodes", index, "at"), "the key 'at' is missing")
            elif node.trace_id is None:
                raise self.error(where, "the key 'trace_id' is missing")
            elif (first := holders.setdefault(node.trace_id, index)) != index:
                line = self._document.lines["nodes", first]
                raise self.error(where, f"trace_id {node.trace_id} is already used on line {line}")

    def _index_names(self) -> dict[str, int]:
        indexes: dict[str, int] = {}
        for index, node in enumerate(self.nodes):
            first = indexes.setdefault(fields.folded(node.name), index)
            if first != index:
                line = self._document.lines["nodes", first]
                cause = f"the name {node.name!r} is already used on line {line}"
                raise self.error(("nodes", index, "name"), cause)
        return indexes

    def _assign_addresses(self) -> list[bytes]:
        """Give each node the EUI-64 that it names, or one made from its place in the list."""
        holders: dict[bytes, int] = {}
        for index, node in enumerate(self.nodes):
            address = node.eui64 or _EUI64_PREFIX + (index + 1).to_bytes(2, "big")
            first = holders.setdefault(address, index)
            if first != index:
                line = self._document.lines["nodes", first]
                cause = f"the address {address.hex()} is already used on line {line}"
                raise self.error(("nodes", index, "eui64"), cause)
        return list(holders)

    def _check_times(self) -> None:
        times: list[tuple[Location, int]] = [(("measure_from",), self.values.measure_from)]
        # Cutting a run short from the command line leaves out what comes later, on purpose.
        if ("duration",) not in self._changed:
            times += [(("nodes", i, "start"), node.start) for i, node in enumerate(self.nodes)]
            times += [(("events", i, "at"), each.at) for i, each in enumerate(self.values.events)]
        for location, time in times:
            if time >= self.values.duration:
                end = format_time(self.values.duration)
                cause = f"{location[-1]}: {format_time(time)} is not before the run's end at {end}"
                raise self.error(location, cause)


def _apply(document: Document, change: str) -> Location:
    key, equals, value = change.partition("=")
    key = key.strip().lower()
    if not equals:
        raise HopsealError(f"--set takes KEY=VALUE, not {change!r}")
    if key not in _SETTABLE:
        hint = fields.suggest(key, _SETTABLE, listed=0) or fields.suggest(key, Settings.key_names())
        raise HopsealError(f"--set: unknown key {key!r}{hint}")
    *sections, last = (str(part) for part in _SETTABLE[key])
    # A file of the wrong shape is left for validation to refuse.
    holder = document.root
    for section in sections:
        if isinstance(holder, dict):
            if holder.get(section, "") in fields.NOTHING:
                holder[section] = {}
            holder = holder[section]
    if isinstance(holder, dict):
        holder[last] = value
    return _SETTABLE[key]
