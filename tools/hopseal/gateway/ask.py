# SPDX-License-Identifier: Apache-2.0
"""The command line of `get`, `set` and `export`."""

import argparse
import json
import sys
import time
from datetime import datetime, timezone

from hopseal import display, eui64, fields, quantities, units
from hopseal.arguments import checked
from hopseal.errors import HopsealError
from hopseal.events import Event
from hopseal.fleet import remote
from hopseal.fleet.command import add_network
from hopseal.fleet.inventory import Inventory
from hopseal.gateway import export, files, history, orders
from hopseal.gateway.members import Members
from hopseal.settings import Setting

_NODE_HELP = "a name, an EUI-64 or serial:N"
_REASONS = {
    "unknown_value": "it has no such value or setting",
    "read_only": "that value cannot be set",
    "invalid": "that is not a value of the right kind",
    "out_of_range": "that is outside the value's range",
    "expired": "it was not reached in time, and will not carry the command out",
    "no_answer": "it did not answer in time, and may have carried the command out",
    "restarted": "it restarted, and may have carried the command out",
    "undone": "it could not be reached with that setting, and has the old one",
    "unconfirmed": "it took the setting and then fell silent; it keeps it only if it heard from us",
    "revoked": "it is revoked",
    "no_credential": "the gateway has no valid credential; run `hopseal gateway-key`",
    "busy": "too many commands are waiting",
    "stopped": "the gateway stopped, and the node may have carried the command out",
}


def _expiry(text: str) -> float:
    micros = quantities.parse_time(text)
    if not units.SECOND <= micros <= remote.LONGEST_EXPIRY_S * units.SECOND:
        raise ValueError(f"{text!r} must be from 1s to 1h")
    return micros / units.SECOND


def _instant(text: str) -> float:
    try:
        given = datetime.fromisoformat(text.strip().upper().replace("Z", "+00:00"))
        return (given if given.tzinfo else given.replace(tzinfo=timezone.utc)).timestamp()
    except ValueError:
        pass
    try:
        return time.time() - quantities.parse_time(text) / units.SECOND
    except ValueError:
        raise ValueError(f"{text!r} must be an age like 24h, or like 2026-05-01T12:00") from None


def _assignment(text: str) -> tuple[str, str]:
    key, _, value = (part.strip() for part in text.rpartition("="))
    if not (key and value):
        raise ValueError(f"{text!r} must be KEY=VALUE")
    return key, value


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    def add(name: str, about: str) -> argparse.ArgumentParser:
        parser = commands.add_parser(
            name, help=about, description=f"{about[0].upper()}{about[1:]}."
        )
        add_network(parser)
        return parser

    getter = add("get", "ask a node for its values, through the running gateway")
    setter = add("set", "change a node's values or settings, through the running gateway")
    for parser, handler in ((getter, _get), (setter, _set)):
        parser.set_defaults(handler=handler)
        parser.add_argument("node", metavar="NODE", help=_NODE_HELP)
        parser.add_argument(
            "--timeout",
            type=checked(_expiry),
            metavar="TIME",
            help="then the command expires (default: a minute and two of the node's polls)",
        )
    about = f"a value, a setting, or one of {', '.join(orders.REPORTS)} (default: all values)"
    getter.add_argument("key", nargs="?", metavar="KEY", help=about)
    getter.add_argument("--format", choices=("text", "json"), default="text")
    setter.add_argument(
        "wishes", nargs="+", type=checked(_assignment), metavar="KEY=VALUE", help="or reboot=true"
    )

    parser = add("export", "print the samples that the gateway has stored, oldest first")
    parser.set_defaults(handler=_export)
    parser.add_argument("node", nargs="?", metavar="NODE", help=f"{_NODE_HELP} (default: all)")
    parser.add_argument("key", nargs="?", metavar="KEY", help="one value's name (default: all)")
    for name in ("--since", "--until"):
        about = "an age such as 24h, or a date or time in ISO 8601, by default in UTC"
        parser.add_argument(name, type=checked(_instant), metavar="TIME", help=about)
    parser.add_argument("--format", choices=("csv", "jsonl"), default="csv")


def node_meant(inventory: Inventory, word: str) -> str:
    """A name that has been used again means the node that is still valid."""
    try:
        entries = [entry for entry in inventory.find(word) if entry.role != "gateway"]
    except HopsealError as error:
        try:
            return eui64.parse(word).hex()
        except ValueError:
            raise error from None
    meant = sorted({e.eui64 for e in entries if not e.revoked_in} or {e.eui64 for e in entries})
    if not meant:
        raise HopsealError(f"{word!r} is a gateway, and not a node")
    if len(meant) > 1:
        raise HopsealError(f"{word!r} stands for {' and '.join(meant[:4])}; give one of those")
    return meant[0]


def _order(args: argparse.Namespace, request: Event) -> Event:
    node = node_meant(args.network.read(), args.node)
    request |= {"node": node, "expires_s": args.timeout}
    outcome = remote.order(args.network.path / files.SOCKET, request)
    if reason := outcome["reason"]:
        hint = ""
        if reason == "unknown_value":
            known = [*outcome["known"], *(setting.name.lower() for setting in Setting)]
            wanted = [request["key"]] if "key" in request else request["values"]
            hint = fields.suggest(next((key for key in wanted if key not in known), ""), known, 0)
            hint = hint or f"; its values are {', '.join(outcome['known']) or 'none'}"
        elif outcome["values"]:
            hint = f"; it had already taken {', '.join(outcome['values'])}"
        cause = _REASONS.get(reason, "it refused")
        raise HopsealError(display.printable(f"{args.node!r}: {cause} ({reason}){hint}"))
    return outcome


def _get(args: argparse.Namespace) -> None:
    outcome = _order(args, {"request": "get", "key": args.key})
    values = outcome["values"]
    for line in outcome["lines"]:
        print(json.dumps(line))
    if args.format == "json" and not outcome["lines"]:
        print(json.dumps(values))
        return
    width = max(map(len, values), default=0)
    for key, value in values.items():
        text = value if isinstance(value, str) else json.dumps(value)
        unit = outcome["units"].get(key, "")
        print(display.printable(text if args.key else f"{key:{width}}  {text} {unit}".rstrip()))


def _set(args: argparse.Namespace) -> None:
    wishes = dict(args.wishes)
    if len(wishes) < len(args.wishes):
        raise HopsealError("a key is given twice")
    _order(args, {"request": "set", "values": wishes})
    print(f"{args.node!r} has confirmed it.")


def _export(args: argparse.Namespace) -> None:
    inventory, store = args.network.read(), args.network.path / files.STORE
    if not store.exists():
        raise HopsealError(f"no gateway has run on {args.network.path}, so nothing is stored")
    node = args.node and node_meant(inventory, args.node)
    samples = history.read(store, node, args.key, args.since, args.until)
    write = export.write_csv if args.format == "csv" else export.write_jsonl
    write(samples, Members(inventory), sys.stdout)
