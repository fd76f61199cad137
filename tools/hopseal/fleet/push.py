# SPDX-License-Identifier: Apache-2.0
"""Asks a node for its revocation list, and gives it a newer one to pass on to the network."""

import time
from dataclasses import dataclass

from hopseal import signed
from hopseal.errors import HopsealError
from hopseal.events import Event, address_in, number_in
from hopseal.fleet.inventory import Inventory
from hopseal.fleet.link import Link, RefusedError, SilenceError

_BUSY_S = 0.2


@dataclass(frozen=True)
class Survey:
    """What a node says of itself. Only `held` is signed."""

    version: int
    held: signed.RevocationList | None
    """None if its firmware cannot show the list."""
    linked: dict[str, int]
    """The serial number of each neighbour, by address."""
    own: dict[str, int]


def _serials(events: list[Event], kind: str, key: str) -> dict[str, int]:
    pairs = ((address_in(e, key), number_in(e, "serial", 1)) for e in events if e["event"] == kind)
    return {address: serial for address, serial in pairs if address and serial}


def _held(inventory: Inventory, link: Link, version: int) -> signed.RevocationList | None:
    events = link.command_if_known("revocation show")
    if events is None:
        return None if version else signed.RevocationList()
    try:
        digits = next(event["list"] for event in events if event["event"] == "revocation_list")
        held = inventory.list_in(bytes.fromhex(digits))
    except (StopIteration, KeyError, TypeError, ValueError):
        if version:
            raise HopsealError(
                f"the revocation list of the node on {link.port} arrived damaged, or is another "
                "network's"
            ) from None
        # A list that an earlier network left in its flash is not in force.
        return signed.RevocationList()
    # Its flash may have failed to take the latest.
    return held if held.version >= version else None


def survey(inventory: Inventory, link: Link) -> Survey:
    """Raises HopsealError unless the node is known to be of this network."""
    status = link.greet()
    if status is None:
        raise HopsealError(f"the node on {link.port} is halted; is it provisioned?")
    version = number_in(status, "revocation") or 0
    same_pan = status.get("pan_id") == inventory.pan_id
    held = _held(inventory, link, version) if same_pan else None
    if inventory.entry_of(status) is None and not (held and held.version):
        hint = "; it has this PAN ID, so this copy of the inventory may be out of date"
        raise HopsealError(
            f"the node on {link.port} is not in this network's inventory{hint if same_pan else ''}"
        )
    linked = _serials(link.command_if_known("neighbors") or [], "neighbor", "peer")
    own = _serials([status], "node", "eui64")
    return Survey(max(version, held.version if held else 0), held, linked, own)


def give(inventory: Inventory, link: Link) -> None:
    """Return once the node has verified the inventory's list."""
    version = inventory.revocation_version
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
