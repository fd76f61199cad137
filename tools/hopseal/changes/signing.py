# SPDX-License-Identifier: Apache-2.0
"""What each change does to an inventory. A gateway passes on whatever it finds there."""

from collections.abc import Collection

from hopseal.authority import SIGNATURE_SIZE, Authority, Role, Terms, compressed_point, public_key
from hopseal.errors import HopsealError
from hopseal.fleet.inventory import Entry, Inventory, Move
from hopseal.signed import RevocationList

MAX_NOTICE_S = 86_400
SETTLE_S = 30.0
"""From the last new credential to the retirement, for nodes to show theirs to neighbours."""

_LISTS_DURING_ROTATION = 1000
_ERA, _GENERATION = 1 << 24, 1 << 8


def order_channel(
    inventory: Inventory, authority: Authority, channel: int, now_s: float, notice_s: int
) -> None:
    version = inventory.move.version + 1 if inventory.move else 1
    inventory.channel = channel
    inventory.move = Move(version=version, at=round(now_s) + notice_s, notice_s=notice_s, order="")
    _sign_move(inventory, authority)


def announce_recovery(inventory: Inventory, authority: Authority) -> None:
    """Tell the nodes that were enrolled without it of the inventory's recovery key."""
    _sign_charter(inventory, authority, inventory.trust.version + 1, authority)


def begin_rotation(
    inventory: Inventory, new: Authority, sponsor: Authority, without: Collection[int] = ()
) -> None:
    """`sponsor` is the old authority or the recovery key. The serials in `without` are left out."""
    trust, revoked = inventory.trust, inventory.revoked_serials()
    by_recovery = _point(sponsor) == trust.recovery
    version = (trust.version // _GENERATION + 1) * _GENERATION + by_recovery * _ERA + 1
    if version >> 32 or version // _ERA != trust.version // _ERA + by_recovery:
        raise HopsealError("this network has used up its rotations")
    trust.former, inventory.authority = inventory.authority, _point(new)
    trust.last_list = inventory.revocation_version + _LISTS_DURING_ROTATION
    trust.lapsing = sorted(revoked)
    for entry in inventory.entries:
        if entry.serial in without and not entry.revoked_in:
            entry.revoked_in = trust.last_list + 1
            trust.lapsed.append(entry.serial)
    trust.renewals = {e.serial: _renewal(new, e) for e in inventory.entries if not e.revoked_in}
    _sign_charter(inventory, new, version, sponsor)
    _sign_list(inventory, new, inventory.revocation_version + 1, revoked)
    _sign_move(inventory, new)


def retire(inventory: Inventory, authority: Authority) -> None:
    """Only what was revoked during the rotation stays on the list, since it has been renewed."""
    trust = inventory.trust
    staying = inventory.revoked_serials().difference(trust.lapsing)
    trust.former, trust.lapsing, trust.lapsed = None, [], sorted({*trust.lapsed, *trust.lapsing})
    _sign_charter(inventory, authority, trust.version + 1, authority)
    _sign_list(inventory, authority, trust.last_list + 1, staying)


def _point(authority: Authority) -> str:
    return compressed_point(authority.key.public_key()).hex()


def _renewal(authority: Authority, entry: Entry) -> str:
    address, key = bytes.fromhex(entry.eui64), public_key(bytes.fromhex(entry.public_key))
    if entry.role == "gateway":
        credential = authority.gateway_credential(address, entry.serial, key)
    else:
        credential = authority.credential(address, entry.serial, Role[entry.role.upper()], key)
    return credential[-SIGNATURE_SIZE:].hex()


def _sign_charter(
    inventory: Inventory, authority: Authority, version: int, sponsor: Authority
) -> None:
    trust = inventory.trust
    if version % _GENERATION == 0:
        raise HopsealError("this authority has signed all the charters that it can; rotate it")
    former, recovery = bytes.fromhex(trust.former or ""), bytes.fromhex(trust.recovery or "")
    terms = Terms(version, former, trust.last_list, recovery, _point(sponsor) == trust.recovery)
    trust.version, trust.charter = version, authority.charter(terms, sponsor).hex()


def _sign_list(
    inventory: Inventory, authority: Authority, version: int, serials: frozenset[int]
) -> None:
    encoded = authority.revocation_list(version, serials)
    inventory.use_list(RevocationList(version, serials, encoded))


def _sign_move(inventory: Inventory, authority: Authority) -> None:
    if move := inventory.move:
        signed = authority.channel_order(move.version, inventory.channel, move.at, move.notice_s)
        move.order = signed.hex()
