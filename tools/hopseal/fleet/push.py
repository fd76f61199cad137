# SPDX-License-Identifier: Apache-2.0
"""Gives the latest revocation list to a node, which passes it on to the network."""

import time

from hopseal.errors import HopsealError
from hopseal.fleet.enrol import entry_of
from hopseal.fleet.inventory import Inventory
from hopseal.fleet.link import Link, RefusedError, SilenceError

_BUSY_S = 0.2


def push(inventory: Inventory, link: Link) -> bool:
    """Return once the node has verified the list: True, or False if it had it already."""
    status = link.greet()
    if status is None:
        raise HopsealError(f"the node on {link.port} is halted; is it provisioned?")
    if entry_of(inventory, status) is None:
        raise HopsealError(f"the node on {link.port} is not in this network's inventory")
    version, held = inventory.revocation_version, status.get("revocation")
    if isinstance(held, int) and held > version:
        raise HopsealError(
            f"the node has revocation list {held}, and the inventory only {version}: this copy "
            "of the inventory is out of date"
        )
    if held == version:
        return False

    link.command("revocation begin")
    link.upload("revocation add", bytes.fromhex(inventory.revocation_list))
    deadline = time.monotonic() + link.timeout
    while True:
        try:
            events = link.command("revocation commit")
            break
        except RefusedError as refusal:
            if refusal.reason != "busy" or time.monotonic() > deadline:
                raise
            time.sleep(_BUSY_S)
    accepted = {"event": "revocation", "version": version}.items()
    try:
        if not any(accepted <= event.items() for event in events):
            link.wait_for(lambda event: accepted <= event.items())
    except SilenceError:
        raise HopsealError(
            f"the node did not accept revocation list {version}; try again"
        ) from None
    return True
