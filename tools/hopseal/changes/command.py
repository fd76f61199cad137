# SPDX-License-Identifier: Apache-2.0
"""The command line of `channel` and `authority`."""

import argparse
import math
import sys
import time
from datetime import datetime
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec
from rich.console import Console

from hopseal import quantities
from hopseal.arguments import checked
from hopseal.authority import MAX_REVOKED, Authority
from hopseal.changes import roll, signing, survey
from hopseal.errors import HopsealError
from hopseal.fleet import keyfile
from hopseal.fleet.command import RECOVERY_ADVICE, add_network
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Inventory
from hopseal.fleet.view import plain_table
from hopseal.gateway.census import CHANNELS
from hopseal.gateway.members import Members
from hopseal.units import SECOND

_LEAST_NOTICE_S = 300
_SAY_EVERY_S = 10.0


def _seconds(text: str) -> int:
    if not 0 <= (seconds := quantities.parse_time(text) // SECOND) <= signing.MAX_NOTICE_S:
        raise ValueError(f"{text!r} must be from 0s to 1d")
    return seconds


def _add_wait(parser: argparse.ArgumentParser) -> None:
    add_network(parser)
    about = "for the nodes to say what they can do (default: 2min)"
    parser.add_argument("--wait", type=checked(_seconds), default=120, metavar="TIME", help=about)


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    about = "show the noise on each channel, or move the network to one"
    parser = commands.add_parser("channel", help=about, description=about.capitalize() + ".")
    parser.set_defaults(handler=_channel)
    parser.add_argument("channel", nargs="?", type=int, choices=CHANNELS, metavar="11..26")
    about = "until the move (default: 5min, or two polls of the slowest leaf)"
    parser.add_argument("--notice", type=checked(_seconds), metavar="TIME", help=about)
    about = "move although some nodes cannot follow"
    parser.add_argument("--force", action="store_true", help=about)
    _add_wait(parser)

    about = "show or replace the network's authority"
    parser = commands.add_parser("authority", help=about, description=about.capitalize() + ".")
    parser.set_defaults(handler=_show)
    add_network(parser)
    steps = parser.add_subparsers(title="commands", metavar="COMMAND")

    about = "make a new authority, renew each node's credential, and retire the old one"
    description = f"{about.capitalize()}. Ctrl-C stops waiting, and the same command goes on."
    step = steps.add_parser("rotate", help=about, description=description)
    step.set_defaults(handler=_rotate)
    about = "sign with this recovery key, if the authority is lost or stolen"
    step.add_argument("--recovery", type=Path, metavar="FILE", help=about)
    about = "give this node no new credential; may be repeated"
    step.add_argument("--without", action="append", default=[], metavar="NODE", help=about)
    about = "begin although some nodes cannot follow; once begun, retire without those that lag"
    step.add_argument("--force", action="store_true", help=about)
    _add_wait(step)

    about = "give a network a recovery key, or tell nodes of the one that it has"
    step = steps.add_parser("add-recovery", help=about, description=about.capitalize() + ".")
    step.set_defaults(handler=_add_recovery)
    about = "where to write a new key (default: in the folder)"
    step.add_argument("file", nargs="?", type=Path, metavar="FILE", help=about)
    add_network(step)
    # A default here would override what was given before the step's name.
    for step in steps.choices.values():
        next(a for a in step._actions if a.dest == "network").default = argparse.SUPPRESS


def _warn(warning: str) -> None:
    print(f"hopseal: warning: {warning}", file=sys.stderr)


def _check(args: argparse.Namespace, unable: list[str], silent: list[str], fate: str) -> None:
    members = Members(args.network.read())
    if silent:
        _warn(f"no word from {roll.names(members, silent)}: {fate}")
    if unable:
        cause = f"{roll.names(members, unable)} cannot follow, and would be cut off"
        if not args.force:
            raise HopsealError(
                f"{cause}, so nothing was signed. Update them, revoke them, or give --force"
            )
        _warn(cause)


def _channel(args: argparse.Namespace) -> None:
    folder: Folder = args.network
    present = folder.read().channel
    authority = folder.authority() if args.channel else None
    found = roll.take(folder.path, args.wait)
    if authority is None:
        _show_survey(folder.read(), found)
        return
    fate = "a node that misses the order finds the new channel by scanning"
    _check(args, found.in_state("unable"), found.in_state("asking", "silent"), fate)
    slowest_s = max((node.poll_s for node in found.nodes.values()), default=0)
    usual_s = max(_LEAST_NOTICE_S, math.ceil(2 * slowest_s) + 60)
    notice_s = usual_s if args.notice is None else args.notice
    with folder.changing() as inventory:
        _still_signs(inventory, authority)
        signing.order_channel(inventory, authority, args.channel, time.time(), notice_s)
        folder.save(inventory)
    at = datetime.fromtimestamp(time.time() + notice_s).astimezone()
    print(f"The network moves from channel {present} to {args.channel} at {at:%H:%M:%S %Z}.")


def _show_survey(inventory: Inventory, found: roll.Roll) -> None:
    levels = survey.levels(node.noise_dbm for node in found.nodes.values())
    table = plain_table(("channel", "worst dBm", "median dBm", "nodes"))
    for channel in CHANNELS:
        name = f"{channel} (in use)" if channel == inventory.channel else str(channel)
        table.add_row(name, *map(str, levels.get(channel, ("", "", 0))))
    Console(highlight=False).print(table)
    best = survey.suggest(levels, inventory.channel)
    if best is None:
        print("No node has a sample yet. Each samples one channel about every 7 minutes.")
    elif best == inventory.channel:
        print(f"Stay on channel {best}: no other is {survey.WORTH_DB} dB quieter.")
    else:
        print(f"Channel {best} is the quietest. `hopseal channel {best}` moves the network there.")
    if missing := found.in_state("asking", "silent", "unable"):
        print(f"No survey from {roll.names(Members(inventory), missing)}.")


def _still_signs(inventory: Inventory, authority: Authority) -> None:
    if inventory.authority_key != authority.key.public_key():
        raise HopsealError("another command has just replaced the authority; run this again")


def _show(args: argparse.Namespace) -> None:
    inventory = args.network.read()
    trust = inventory.trust
    print(f"Authority {trust.number} is {inventory.authority}.")
    print(f"It has revoked {len(inventory.revoked_serials())} of at most {MAX_REVOKED}.")
    if trust.former:
        print("The former one is not retired yet; `hopseal authority rotate` goes on with that.")
    if not trust.recovery:
        print("There is no recovery key; `hopseal authority add-recovery` makes one.")
    elif args.network.recovery_path.exists():
        print(RECOVERY_ADVICE.format(args.network.recovery_path))
    else:
        print(f"The recovery key is {trust.recovery}.")


def _add_recovery(args: argparse.Namespace) -> None:
    folder: Folder = args.network
    authority, passphrase = folder.unlocked()
    with folder.changing() as inventory:
        _still_signs(inventory, authority)
        trust, new = inventory.trust, not inventory.trust.recovery
        if trust.former:
            raise HopsealError("finish `hopseal authority rotate` first")
        if args.file and not new:
            raise HopsealError("this network has a recovery key, and nodes never take another")
        trust.recovery = trust.recovery or folder.make_recovery_key(args.file, passphrase)
        signing.announce_recovery(inventory, authority)
        folder.save(inventory)
    print("The running gateway tells every node of the recovery key.")
    if new:
        print(RECOVERY_ADVICE.format(args.file or folder.recovery_path))


def _sponsor(folder: Folder, path: Path | None) -> tuple[Authority, bytes | None]:
    if path is None:
        return folder.unlocked()
    if not (point := folder.read().trust.recovery):
        raise HopsealError("this network has no recovery key")
    key, passphrase = keyfile.read(path, point, f"the recovery key of {folder.inventory_path}")
    return Authority(key), passphrase


def _begin(args: argparse.Namespace) -> Authority:
    folder: Folder = args.network
    before = folder.read()
    without = {serial for word in args.without for serial in before.serials_meant(word)}
    leaving = {entry.eui64 for entry in before.entries if entry.serial in without}
    sponsor, passphrase = _sponsor(folder, args.recovery)
    found = roll.take(folder.path, args.wait)
    unable = found.in_state("unable")
    if args.recovery:
        unable += [address for address, node in found.nodes.items() if node.has_recovery is False]
    _check(
        args,
        [address for address in unable if address not in leaving],
        [address for address in found.in_state("asking", "silent") if address not in leaving],
        "the old authority is not retired until every node has moved",
    )
    new = Authority(ec.generate_private_key(ec.SECP256R1()))
    with folder.changing() as inventory:
        if inventory.authority != before.authority:
            raise HopsealError("another command has just replaced the authority; run this again")
        signing.begin_rotation(inventory, new, sponsor, without)
        folder.hand_over(inventory, new, passphrase)
    print(
        f"Authority {inventory.trust.number} is in {folder.key_path}. Replace the folder's backups."
    )
    return new


def _wait_for_nodes(folder: Folder, patience_s: float) -> list[str]:
    """Give the nodes that have not moved by then."""
    inventory = folder.read()
    until, said, say_at = time.monotonic() + patience_s, None, 0.0
    for found in roll.follow(folder.path):
        if found.charter != inventory.trust.version:
            continue
        lagging = [address for address, node in found.nodes.items() if not node.moved]
        if not lagging or time.monotonic() > until:
            break
        if lagging != said and time.monotonic() >= say_at:
            said, say_at = lagging, time.monotonic() + _SAY_EVERY_S
            count = f"{len(found.nodes) - len(lagging):,} of {len(found.nodes):,} have moved"
            print(f"{count}. Waiting for {roll.names(Members(inventory), lagging)}.", flush=True)
    return lagging


def _rotate(args: argparse.Namespace) -> None:
    folder: Folder = args.network
    begun = bool(folder.read().trust.former) and not args.recovery
    if begun and args.without:
        raise HopsealError("a rotation has begun, so every node is renewed; revoke this one")
    authority = folder.authority() if begun else _begin(args)
    try:
        lagging = _wait_for_nodes(folder, args.wait if begun and args.force else math.inf)
        time.sleep(signing.SETTLE_S)
    except KeyboardInterrupt:
        print("Nodes trust both authorities for now. `hopseal authority rotate` goes on from here.")
        raise
    with folder.changing() as inventory:
        _still_signs(inventory, authority)
        if inventory.trust.former:
            signing.retire(inventory, authority)
            folder.save(inventory)
    if lagging:
        _warn(f"{roll.names(Members(inventory), lagging)} must be enrolled again, by cable")
    room = MAX_REVOKED - len(inventory.revoked_serials())
    print(f"The old authority is retired, and the revocation list has room for {room}.")
