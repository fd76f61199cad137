# SPDX-License-Identifier: Apache-2.0
"""Brings an inventory level with a node's list, so that an old backup undoes no revocation."""

from collections.abc import Callable, Collection

from hopseal.authority import Authority
from hopseal.errors import HopsealError
from hopseal.fleet.inventory import MAX_ENTRIES, SERIAL_BLOCK, Inventory
from hopseal.fleet.push import Survey

# Bounds on what a node may claim without a signature, lest it use up the numbers.
_VERSIONS_AHEAD = 10_000
_SERIALS_AHEAD = 10 * SERIAL_BLOCK + MAX_ENTRIES

_STALE = "this copy of the inventory is out of date"


def agrees(inventory: Inventory, node: Survey) -> bool:
    """Whether the node has the inventory's list, or can take it and lose nothing that we see."""
    ours = inventory.signed_list()
    if node.version < ours.version:
        return node.held is None or node.held.serials <= ours.serials
    if node.held:
        return node.held == ours
    # A node that had our list would have no link to a credential that it names.
    return node.version == ours.version and ours.serials.isdisjoint(node.linked.values())


def can_adopt(inventory: Inventory, node: Survey) -> bool:
    """Whether the node's list can simply replace the inventory's, which takes no key."""
    return bool(
        node.held
        and node.held.version > inventory.revocation_version
        and node.held.serials >= inventory.revoked_serials()
    )


def strangers(inventory: Inventory, node: Survey) -> dict[int, str]:
    """Give a warning for each serial number in use that the inventory does not account for."""
    entries = {entry.serial: entry for entry in inventory.entries}
    found = {}
    for address, serial in (node.own | node.linked).items():
        if serial not in entries:
            found[serial] = (
                f"{address} has serial {serial}, which is not in the inventory: {_STALE}"
            )
        elif entries[serial].eui64 != address:
            found[serial] = (
                f"serial {serial} was issued twice, to {entries[serial].name!r} and to {address}. "
                "Revoking either revokes both, so revoke it and provision both again"
            )
    return found


def adopt(inventory: Inventory, node: Survey) -> list[str]:
    """Take the node's list if `can_adopt`, and give warnings."""
    if node.held is None or not can_adopt(inventory, node):
        return []
    news = _missed(inventory, node)
    inventory.skip_serials(max(node.held.serials, default=0))
    inventory.use_list(node.held)
    return [f"{_STALE}; took revocation list {node.version} from the node", *news]


def level(
    inventory: Inventory,
    node: Survey | None,
    authority: Callable[[], Authority],
    revoking: Collection[int] = (),
    *,
    replace: bool = False,
) -> list[str]:
    """Make the inventory's list name all that it, the node's and `revoking` do. Gives warnings.

    `replace` goes past a list that the node cannot show, whatever that names.
    """
    warnings: list[str] = []
    serials, above = set(revoking), 0
    if node:
        seen = strangers(inventory, node)
        first_free = inventory.next_serial
        warnings = [*seen.values(), *adopt(inventory, node)]
        unseen = node.held is None and replace and node.version >= inventory.revocation_version
        if unseen or not agrees(inventory, node):
            if node.held:
                warnings += [f"{_STALE}; merged its list with the node's"]
                warnings += _missed(inventory, node)
                serials |= node.held.serials
            elif not replace or node.version > inventory.revocation_version + _VERSIONS_AHEAD:
                raise HopsealError(
                    f"the node has a revocation list {node.version} that is not the inventory's "
                    f"list {inventory.revocation_version}: {_STALE}. The node cannot show its "
                    "list, so nothing was changed. Restore a later copy, or use a node with newer "
                    "firmware. Failing that, name every node that must stay revoked to `hopseal "
                    "revoke --replace --port PORT`"
                )
            above = node.version
        block = inventory.next_serial - inventory.next_serial % SERIAL_BLOCK
        taken = [serial for serial in seen if block <= serial < first_free + _SERIALS_AHEAD]
        if above or taken:
            inventory.skip_serials(max([*taken, *serials], default=0))
    serials.difference_update(inventory.trust.lapsed)
    if above or not serials | inventory.revoked_serials() <= inventory.signed_list().serials:
        inventory.revoke(authority(), serials, above)
    return warnings


def _missed(inventory: Inventory, node: Survey) -> list[str]:
    """A member that the node's list names may have been given a revoked node's serial number."""
    return [
        f"the node's list revokes {entry.name!r} (serial {entry.serial}); if nobody revoked it, "
        "its serial number was issued twice, and it must be provisioned again"
        for entry in inventory.entries
        if node.held and entry.serial in node.held.serials and not entry.revoked_in
    ]
