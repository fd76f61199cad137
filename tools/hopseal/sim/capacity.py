# SPDX-License-Identifier: Apache-2.0
"""The sizes of the stock image's tables, and what a scenario needs beyond them."""

from hopseal.authority import Role
from hopseal.settings import Setting
from hopseal.sim import schema
from hopseal.sim.scenario import Scenario

STOCK = {
    "CONFIG_HOPSEAL_NEIGHBOR_SLOTS": 64,
    "CONFIG_HOPSEAL_ROUTES": 1024,
    "CONFIG_APP_LEDGER_ORIGINS": 1024,
}
"""On the nRF52840. The bare image and the host engine have the same."""

_DEFAULT_MAX_NEIGHBORS = {Role.SINK: STOCK["CONFIG_HOPSEAL_NEIGHBOR_SLOTS"], Role.ROUTER: 16}

MOST_NEIGHBOR_SLOTS = Setting.MAX_NEIGHBORS.values.most


def beyond_stock(scenario: Scenario) -> dict[str, int]:
    """Give the least value of each Kconfig option that the stock image has too small."""
    neighbors = max(scenario.settings_of(n).get(Setting.MAX_NEIGHBORS, 0) for n in scenario.nodes)
    needed = {
        "CONFIG_HOPSEAL_NEIGHBOR_SLOTS": neighbors,
        "CONFIG_HOPSEAL_ROUTES": len(scenario.nodes),
        "CONFIG_APP_LEDGER_ORIGINS": len(scenario.nodes),
    }
    return {option: size for option, size in needed.items() if size > STOCK[option]}


def free_slots(scenario: Scenario, node: schema.Node, children: int) -> int | None:
    """How many more children a node has room for. Spare links give way, so they do not count."""
    if node.role not in _DEFAULT_MAX_NEIGHBORS:
        return None
    slots = scenario.settings_of(node).get(Setting.MAX_NEIGHBORS, _DEFAULT_MAX_NEIGHBORS[node.role])
    return max(0, slots - children - (node.role is Role.ROUTER))
