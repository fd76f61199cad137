# SPDX-License-Identifier: Apache-2.0
"""The command line of provisioning and of the monitor."""

import argparse
import contextlib
import csv
import json
import os
import secrets
import sys
from collections.abc import Callable, Iterable
from ipaddress import IPv6Address, IPv6Network
from pathlib import Path

from pydantic import ValidationError

from hopseal import display, eui64, fields, quantities, units
from hopseal.arguments import checked
from hopseal.authority import MAX_REVOKED, Authority, Role
from hopseal.errors import HopsealError
from hopseal.fleet import (
    devices,
    enrol,
    factory,
    files,
    hexfile,
    keyfile,
    monitor,
    push,
    reconcile,
    remote,
)
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import WAYS_TO_NAME, Entry, Inventory
from hopseal.fleet.link import Link
from hopseal.gateway import identity
from hopseal.gateway.files import kept_prefix
from hopseal.gateway.router import node_address
from hopseal.settings import Setting, Settings

RECOVERY_ADVICE = "Keep {} offline, and nowhere else: it can replace a lost or stolen authority."

_NEARLY_FULL = MAX_REVOKED * 3 // 4
_LISTED = ("serial", "name", "eui64", "role", "state", "method", "issued")
_NODE_HELP = "a name, an EUI-64 or serial:N"


def _seconds(text: str) -> float:
    micros = quantities.parse_time(text)
    if not 0 <= micros <= 3650 * units.DAY:
        raise ValueError(f"{text!r} must be from 0 to 3650d")
    return micros / units.SECOND


def _pan_id(text: str) -> int:
    if not 0 <= int(text, 0) < 0xFFFF:
        raise ValueError("a PAN ID is from 0 to 0xfffe")
    return int(text, 0)


def add_network(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--network",
        type=lambda text: Folder(Path(text)),
        default=os.environ.get("HOPSEAL_NETWORK") or "hopseal-network",
        metavar="DIR",
        help="the authority and inventory (default: $HOPSEAL_NETWORK or ./hopseal-network)",
    )


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    def add(
        name: str, handler: Callable[[argparse.Namespace], None], about: str, *aliases: str
    ) -> argparse.ArgumentParser:
        description = f"{about[0].upper()}{about[1:]}."
        parser = commands.add_parser(name, aliases=aliases, help=about, description=description)

        def run(args: argparse.Namespace) -> None:
            if args.network.key_is_exposed():
                _warn([f"others can read {args.network.key_path}; `chmod 600` it"])
            handler(args)

        parser.set_defaults(handler=run)
        add_network(parser)
        return parser

    parser = add("init", _init, "create a network's authority and inventory")
    parser.add_argument("--channel", type=int, choices=range(11, 27), default=15, metavar="11..26")
    parser.add_argument("--pan-id", type=checked(_pan_id), metavar="N", help="default: random")
    parser.add_argument(
        "--passphrase",
        action=argparse.BooleanOptionalAction,
        help="encrypt the authority's key (default: ask on a terminal)",
    )

    parser.add_argument(
        "--recovery",
        type=Path,
        metavar="FILE",
        help="where to write the recovery key, such as a USB stick (default: in the folder)",
    )

    add("passphrase", _passphrase, "set or change the passphrase of the authority's key")

    parser = add("enrol", _enrol, "give a blank node an identity over its console", "enroll")
    _add_port(parser, "port", gateway=False)
    parser.add_argument("--name", type=checked(fields.node_name), required=True)
    parser.add_argument("--eui64", type=checked(eui64.parse), help="default: made from its key")
    _add_issuing(parser)

    parser = add("factory", _factory, "make one Intel HEX file for each row of a CSV")
    parser.add_argument("devices", type=Path, metavar="DEVICES.csv")
    boards = f"{', '.join(hexfile.BOARDS)}, or the address of hopseal_partition"
    parser.add_argument("--board", required=True, help=boards)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--encoding", help="of a file that is not Unicode, such as cp1252")
    _add_issuing(parser)

    add("gateway-key", _gateway_key, "give the folder's gateway a credential, or a new one")

    parser = add("list", _list, "list the credentials that were issued")
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table")

    parser = add("inspect", _inspect, "show the network, or one node's credentials")
    parser.add_argument("node", nargs="?", metavar="NODE", help=_NODE_HELP)

    parser = add("revoke", _revoke, "remove nodes from the network for good")
    parser.add_argument("nodes", nargs="+", metavar="NODE", help=_NODE_HELP)
    parser.add_argument("--by", choices=WAYS_TO_NAME, help="read each NODE in this way only")
    parser.add_argument(
        "--yes", action="store_true", help="do not ask before revoking the last sink"
    )
    _add_pushing(parser, "--port")

    _add_pushing(add("push", _push, "give the revocation list to the sink"), "port")

    parser = add("monitor", _monitor, "watch the network from the sink's serial port")
    _add_port(parser, "port")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="append readings to this file; - is standard output",
    )
    parser.add_argument("--format", choices=("jsonl", "csv"), help="default: by the file's suffix")
    parser.add_argument(
        "--states", type=Path, metavar="FILE", help="append each silence and return to this file"
    )
    parser.add_argument("--duration", type=checked(_seconds), metavar="TIME", help="then stop")
    parser.add_argument(
        "--challenge",
        type=checked(_seconds),
        default=0,
        metavar="TIME",
        help="ask every node for a fresh signed reading this often",
    )


def _add_port(parser: argparse.ArgumentParser, name: str, *, gateway: bool = True) -> None:
    about = "a serial port, such as COM3; on Linux use its lasting name in /dev/serial/by-id"
    about += " (default: through the network's running gateway)" if gateway else ""
    optional = gateway and not name.startswith("-")
    parser.add_argument(name, nargs="?" if optional else None, metavar="PORT", help=about)
    parser.add_argument(
        "--timeout", type=checked(_seconds), default="10s", metavar="TIME", help="for each answer"
    )


def _add_pushing(parser: argparse.ArgumentParser, name: str) -> None:
    _add_port(parser, name)
    parser.add_argument(
        "--replace",
        action="store_true",
        help="supersede a list that the node cannot show; what only that list names is let back in",
    )


def _add_issuing(parser: argparse.ArgumentParser) -> None:
    roles = [role.name.lower() for role in Role]
    parser.add_argument("--role", type=str.lower, choices=roles, default="router")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting; may be repeated"
    )
    parser.add_argument(
        "--reissue", action="store_true", help="allow a name or address that is in use"
    )


def _settings(changes: list[str]) -> dict[Setting, int]:
    pairs = (change.partition("=") for change in changes)
    try:
        return Settings.model_validate({k.strip().lower(): v for k, _, v in pairs}).stored()
    except ValidationError as error:
        raise HopsealError(f"--set: {fields.explain(error)[1]}") from None


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"hopseal: warning: {warning}", file=sys.stderr)


def _warn_of_room(inventory: Inventory) -> None:
    if (taken := len(inventory.revoked_serials())) >= _NEARLY_FULL:
        advice = "`hopseal authority rotate` empties it"
        _warn([f"the revocation list has room for {MAX_REVOKED - taken} more; {advice}"])


def _on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _init(args: argparse.Namespace) -> None:
    def passphrase() -> bytes | None:
        if args.passphrase:
            return keyfile.ask_passphrase(new=True)
        offered = args.passphrase is None
        chosen = keyfile.offer_passphrase() if offered and _on_terminal() else None
        if offered and not chosen:
            print("The key has no passphrase; `hopseal passphrase` gives it one.")
        return chosen

    pan_id = secrets.randbelow(0xFFFF) if args.pan_id is None else args.pan_id
    args.network.create(args.channel, pan_id, passphrase, args.recovery)
    print(f"Created {args.network.key_path} for channel {args.channel}, PAN ID {pan_id:#06x}.")
    print(f"Keep a copy of {args.network.path}: without it no node can be added or revoked.")
    print(RECOVERY_ADVICE.format(args.recovery or args.network.recovery_path))


def _passphrase(args: argparse.Namespace) -> None:
    authority = args.network.authority()
    args.network.protect(
        authority, keyfile.ask_passphrase(keyfile.NEW_PASSPHRASE_VARIABLE, new=True)
    )
    print(f"Encrypted {args.network.key_path}. Replace its backups, which are as they were.")
    if args.network.recovery_path.exists():
        print(RECOVERY_ADVICE.format(args.network.recovery_path))


def _enrol(args: argparse.Namespace) -> None:
    role = Role[args.role.upper()]
    request = enrol.Request(args.name, role, args.eui64, _settings(args.set), args.reissue)
    with contextlib.closing(Link(args.port, args.timeout)) as link:
        entry = enrol.enrol(args.network, link, request)
    print(f"Enrolled {entry.name!r} as {entry.role} {entry.eui64}, serial {entry.serial}.")


def _factory(args: argparse.Namespace) -> None:
    address = hexfile.partition_address(args.board)
    rows = devices.read(args.devices, Role[args.role.upper()], args.encoding)
    batch = factory.Batch(args.devices, rows, args.out, address, _settings(args.set), args.reissue)
    count = len(factory.make(args.network, batch))
    print(f"Wrote {count:,} HEX files for address {address:#x}; see {args.out / factory.MANIFEST}.")
    print("Each holds a private key: delete them once the boards are programmed.")
    _warn(factory.warnings(batch))


def _gateway_key(args: argparse.Namespace) -> None:
    made, new = identity.issue(args.network)
    path = args.network.path / identity.FILE
    if new:
        print(f"Wrote {path}, with serial {made.serial}. A gateway reads it when it starts.")
    else:
        print(f"{path} is valid. To replace it, first run `hopseal revoke serial:{made.serial}`.")


def _described(entry: Entry) -> dict[str, object]:
    return entry.model_dump(exclude={"delivered"}) | {"state": entry.state}


def _list(args: argparse.Namespace) -> None:
    rows = [_described(entry) for entry in args.network.read().entries]
    if args.format == "json":
        print(json.dumps(rows, indent=1))
    elif args.format == "csv":
        writer = csv.DictWriter(sys.stdout, _LISTED, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(
            row | {"name": files.cell(str(row["name"])), "eui64": eui64.colons(str(row["eui64"]))}
            for row in rows
        )
    else:
        headings = _LISTED[:-2]
        print(display.columns([headings, *([str(row[key]) for key in headings] for row in rows)]))


def _address(prefix: IPv6Network | None, entry: Entry) -> IPv6Address | None:
    return node_address(prefix, entry.eui64) if prefix and entry.role != "gateway" else None


def _inspect(args: argparse.Namespace) -> None:
    inventory = args.network.read()
    revoked = len(inventory.revoked_serials())
    network = inventory.model_dump(include={"authority", "channel", "revocation_version"}) | {
        "pan_id": f"{inventory.pan_id:#06x}",
        "credentials": len(inventory.entries),
        "revoked": f"{revoked} of at most {MAX_REVOKED}",
    }
    prefix = kept_prefix(args.network.path)
    blocks = [network | {"prefix": prefix}]
    if args.node:
        blocks = [
            _described(entry) | {"address": _address(prefix, entry)}
            for entry in inventory.find(args.node)
        ]
    lines = ([f"{k:19}{v}" for k, v in block.items() if v is not None] for block in blocks)
    print("\n\n".join(map("\n".join, lines)))
    _warn_of_room(inventory)


def _confirm_sinks(args: argparse.Namespace, sinks: list[Entry]) -> None:
    names = ", ".join(repr(sink.name) for sink in sinks)
    _warn([f"without {names} the network has no sink, and delivers nothing until it gets one"])
    if _on_terminal() and not args.yes:
        print("This cannot be undone. Revoke? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise HopsealError("nothing was revoked")


def _level(
    args: argparse.Namespace,
    node: push.Survey | None,
    authority: Callable[[], Authority],
    revoking: Iterable[int] = (),
) -> Inventory:
    folder: Folder = args.network
    with folder.changing() as inventory:
        warnings = reconcile.level(inventory, node, authority, set(revoking), replace=args.replace)
        folder.save(inventory)
    _warn(warnings)
    _warn_of_room(inventory)
    return inventory


def _deliver(inventory: Inventory, link: Link, node: push.Survey) -> None:
    version = inventory.revocation_version
    if node.version < version:
        push.give(inventory, link)
        print(f"The node on {link.port} accepted revocation list {version}.")
    elif node.held:
        print(f"The node on {link.port} already has revocation list {version}.")
    else:
        print(
            f"The node on {link.port} already has a revocation list {version}, but cannot show "
            "it. If this folder came from a backup, the two may differ: see --replace."
        )


def _revoke(args: argparse.Namespace) -> None:
    way = remote.find_way(args.network.path, args.port, args.timeout)
    if args.replace and not (way.port or way.gateway):
        raise HopsealError("--replace needs --port")
    inventory = args.network.read()
    serials = {serial for word in args.nodes for serial in inventory.serials_meant(word, args.by)}
    if sinks := inventory.last_sinks(serials):
        _confirm_sinks(args, sinks)
    authority = args.network.authority()

    with contextlib.ExitStack() as stack:
        link = node = failure = None
        try:
            if way.port or way.gateway:
                link = stack.enter_context(contextlib.closing(way.open(args.timeout)))
                node = push.survey(inventory, link)
        except HopsealError as error:
            # The revocation is on record even if it cannot be delivered now.
            failure = error
        inventory = _level(args, node, lambda: authority, serials)
        for serial in sorted(serials):
            if entry := inventory.with_serial(serial):
                print(f"{entry.name!r} ({entry.eui64}) is revoked from list {entry.revoked_in} on.")
            else:
                print(f"Serial {serial}, which has no entry here, is revoked.")
        if failure and not args.port:
            # Nobody asked for delivery, and the gateway takes the list from the inventory.
            _warn([f"the gateway has yet to pass the list on: {failure}"])
        elif failure:
            raise failure
        if link and node:
            _deliver(inventory, link, node)
        elif not failure:
            print(
                "A running `hopseal monitor` passes the list on; otherwise run `hopseal push PORT`."
            )


def _push(args: argparse.Namespace) -> None:
    inventory = args.network.read()
    way = remote.find_way(args.network.path, args.port, args.timeout)
    with contextlib.closing(way.open(args.timeout)) as link:
        node = push.survey(inventory, link)
        # In the usual case a copy of the inventory is enough, and may be read-only.
        if (
            args.replace
            or reconcile.strangers(inventory, node)
            or not reconcile.agrees(inventory, node)
        ):
            inventory = _level(args, node, args.network.authority)
        _deliver(inventory, link, node)


def _monitor(args: argparse.Namespace) -> None:
    monitor.run(
        args.network,
        monitor.Options(
            args.port,
            args.timeout,
            args.out,
            args.format,
            args.duration,
            args.challenge,
            args.states,
        ),
    )
