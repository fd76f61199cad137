# SPDX-License-Identifier: Apache-2.0
"""Enrols a node over its console. Only public values cross the cable."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec

from hopseal import fields
from hopseal.authority import Authority, Role, compressed_point, full_point
from hopseal.errors import HopsealError
from hopseal.events import Event, number_in
from hopseal.fleet import push
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Entry, Holders, Inventory
from hopseal.fleet.link import Link, RefusedError
from hopseal.fleet.uncommitted import Uncommitted
from hopseal.settings import Setting

_GRANT_FORMAT = 1
_LOCAL_UNICAST = b"\x02"
_RESET = "to start again, type `hopseal factory-reset confirm` at its console"
_NOTHING_STORED = ("out_of_range", "wrong_credential", "malformed", "too_big", "not_begun")
_REFUSALS = {
    "provisioned": f"the node has an identity, but cannot start with it; {_RESET}",
    "out_of_range": "a setting is beyond what the node's image allows",
    "wrong_credential": "the credential does not fit the node's key; check the cable and try again",
    "hardware": "the node's flash or entropy source failed",
}


@dataclass(frozen=True)
class Request:
    name: str
    role: Role
    address: bytes | None
    """None derives one from the node's key."""
    settings: Mapping[Setting, int]
    reissue: bool = False


def address_of_key(key: ec.EllipticCurvePublicKey) -> bytes:
    return _LOCAL_UNICAST + hashlib.sha256(compressed_point(key)).digest()[:7]


def enrol(folder: Folder, link: Link, request: Request) -> Entry:
    """Record the credential, then deliver it and the list. Run it again if it is cut short."""
    authority = folder.authority()
    status = link.greet()
    with folder.changing() as inventory:
        try:
            if status:
                entry = _cut_short(inventory, status, request)
                for setting, value in request.settings.items():
                    link.command(f"settings set {setting.name.lower()} {_typed(setting, value)}")
                _give_list(inventory, link, status)
            else:
                entry = _enrol_blank(folder, inventory, authority, link, request)
        except RefusedError as refusal:
            raise HopsealError(_REFUSALS.get(refusal.reason, str(refusal))) from None
        entry.delivered = True
        folder.save(inventory)
    return entry


def _enrol_blank(
    folder: Folder, inventory: Inventory, authority: Authority, link: Link, request: Request
) -> Entry:
    attempts = Uncommitted(folder, inventory)
    idle = {entry.serial for entry in attempts.entries}
    holders = Holders(
        () if request.reissue else (e for e in inventory.entries if e.serial not in idle)
    )
    if objection := holders.objection(request.name, request.address):
        raise HopsealError(objection)
    earlier = next((entry for entry in attempts.entries if _is_named(entry, request)), None)

    key = _public_key(link.command("enrol begin"))
    address = request.address or address_of_key(key)
    entry = inventory.add(request.name, address, request.role, key, "console", earlier)
    attempts.mark(entry, uncommitted=True)
    folder.save(inventory)
    grant = [
        _GRANT_FORMAT,
        authority.credential(address, entry.serial, request.role, key),
        full_point(authority.key.public_key()),
        inventory.channel,
        inventory.pan_id,
        {int(setting): value for setting, value in sorted(request.settings.items())}
        | inventory.pins(),
    ]
    link.upload("enrol add", cbor2.dumps(grant))
    owed = bytes.fromhex(inventory.revocation_list)
    if owed and link.command_if_known("enrol list") is not None:
        link.upload("enrol add", owed)
        owed = b""

    attempts.mark(entry, uncommitted=False)
    try:
        link.command("enrol commit")
    except RefusedError as refusal:
        attempts.mark(entry, uncommitted=refusal.reason in _NOTHING_STORED)
        raise
    if owed:
        _give_list_after_restart(inventory, link)
    return entry


def _give_list_after_restart(inventory: Inventory, link: Link) -> None:
    """Firmware that takes no list with its grant takes one as soon as it runs."""
    try:
        link.wait_for(lambda event: event["event"] == "boot")
        _give_list(inventory, link, link.greet() or {})
    except HopsealError as error:
        raise HopsealError(
            f"the node has its identity but not the revocation list; run this again ({error})"
        ) from None


def _give_list(inventory: Inventory, link: Link, status: Event) -> None:
    if (number_in(status, "revocation") or 0) < inventory.revocation_version:
        push.give(inventory, link)


def _is_named(entry: Entry, request: Request) -> bool:
    return fields.folded(entry.name) == fields.folded(request.name)


def _typed(setting: Setting, value: int) -> str:
    words = setting.values.words
    return words(value).name.lower() if words else f"{value}{setting.values.unit.value}"


def _cut_short(inventory: Inventory, status: Event, request: Request) -> Entry:
    entry = inventory.entry_of(status)
    if entry is None and status.get("pan_id") == inventory.pan_id:
        raise HopsealError(
            "the node has this network's PAN ID but is not in the inventory, which may be out of "
            f"date; {_RESET}"
        )
    if entry is None:
        raise HopsealError(f"the node already belongs to another network; {_RESET}")
    if entry.state != "unconfirmed" or not _is_named(entry, request):
        raise HopsealError(f"the node is already enrolled as {entry.name!r}; {_RESET}")
    address = request.address.hex() if request.address else entry.eui64
    if (entry.role, entry.eui64) != (request.role.name.lower(), address):
        raise HopsealError(
            f"the node already has its credential as {entry.role} {entry.eui64}, which --role and "
            f"--eui64 cannot change; give those values, or, {_RESET}"
        )
    return entry


def _public_key(events: list[Event]) -> ec.EllipticCurvePublicKey:
    try:
        point = next(event["public_key"] for event in events if event["event"] == "enrol")
        return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), bytes.fromhex(point))
    except (StopIteration, KeyError, TypeError, ValueError):
        raise HopsealError("the node's key arrived damaged; try again") from None
