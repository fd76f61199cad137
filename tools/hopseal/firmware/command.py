# SPDX-License-Identifier: Apache-2.0
"""The command line of `update` and `firmware-key`."""

import argparse
import base64
import contextlib
import os
import secrets
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec

from hopseal import display, quantities
from hopseal.arguments import checked
from hopseal.errors import HopsealError
from hopseal.events import Event
from hopseal.firmware import progress, signing
from hopseal.firmware.image import REASONS, Image
from hopseal.fleet import files, keyfile, remote
from hopseal.fleet.command import add_network
from hopseal.fleet.link import PortError
from hopseal.gateway import files as gateway_files
from hopseal.gateway.ask import node_meant
from hopseal.gateway.members import Members
from hopseal.gateway.update.rollout import PATIENCE_S
from hopseal.units import SECOND

KEY_FILE = "firmware.pem"

_EXAMPLE_KEY_ID = bytes.fromhex("2acb403ce8feed5b")
_PIECE = 48_000
_RETURN_S, _RETRY_S = 600.0, 2.0
_NAMES_SHOWN = 8


def _count(text: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 8):
        raise ValueError(f"{text!r} must be a whole number, from 0 up")
    return int(text)


def _patience(text: str) -> float:
    if (seconds := quantities.parse_time(text) / SECOND) < 1:
        raise ValueError(f"{text!r} must be at least 1s")
    return seconds


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    about = "make the key that signs your firmware"
    parser = commands.add_parser("firmware-key", help=about, description=about.capitalize() + ".")
    parser.set_defaults(handler=_make_key)
    add_network(parser)
    about = f"default: {KEY_FILE} in the network folder"
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=about)

    about = "roll a signed image out through the running gateway"
    parser = commands.add_parser(
        "update",
        help=about,
        description=f"{about.capitalize()}. Ctrl-C stops it, and the same command resumes it.",
    )
    parser.set_defaults(handler=_update)
    add_network(parser)
    about = "zephyr.signed.bin, or the folder of `west build --sysbuild`"
    parser.add_argument("image", type=Path, metavar="IMAGE", help=about)
    about = "default: every node for whose board and application the image is"
    parser.add_argument("nodes", nargs="*", metavar="NODE", help=about)
    about = "this many nodes must confirm the image before any other restarts (default: 1)"
    parser.add_argument("--first", type=checked(_count), default=1, metavar="N", help=about)
    about = "go on until more than this many nodes have reverted (default: 0)"
    parser.add_argument("--tolerate", type=checked(_count), default=0, metavar="N", help=about)
    about = "go on without a node that makes no progress for this long (default: 15min)"
    parser.add_argument(
        "--patience", type=checked(_patience), default=PATIENCE_S, metavar="TIME", help=about
    )
    parser.add_argument("--check", action="store_true", help="only check and describe the image")


def _make_key(args: argparse.Namespace) -> None:
    path: Path = args.file or args.network.path / KEY_FILE
    if os.path.lexists(path):
        raise HopsealError(f"{path} exists, and a key is never overwritten")
    path.parent.mkdir(files.OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
    with (path.parent / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write(f"\n/{path.name}*\n")
    files.replace(path, keyfile.encode(ec.generate_private_key(ec.SECP256R1()), None))
    option = shlex.quote(f'-DSB_CONFIG_BOOT_SIGNATURE_KEY_FILE="{path.resolve()}"')
    print(f"Made {path}. Keep a copy: without it, a node can be updated only by cable.")
    print(f"Build with: west build --sysbuild -b nrf52840dk/nrf52840 -- {option}")


def _requests(image: Image, wish: Event) -> Iterator[Event]:
    for at in range(0, len(image.data), _PIECE):
        yield {"request": "image", "data": base64.b64encode(image.data[at : at + _PIECE]).decode()}
    yield wish


def _reports(socket: Path, image: Image, wish: Event) -> Iterator[Event]:
    """A gateway that restarts is given the same rollout again."""
    heard_at = None
    while heard_at is None or time.monotonic() < heard_at + _RETURN_S:
        with contextlib.suppress(*(() if heard_at is None else (PortError,))):
            for report in remote.follow(socket, _requests(image, wish)):
                if reason := report.get("reason"):
                    raise HopsealError(REASONS.get(reason, "another update is running"))
                heard_at = time.monotonic()
                yield report
            if heard_at is None:
                raise HopsealError("the gateway takes no updates; restart it with this release")
            heard_at = time.monotonic()
        time.sleep(_RETRY_S)
    raise HopsealError("the gateway has gone; run this again once it is back")


def _conclude(result: str, rows: list[progress.Row]) -> None:
    for state, advice in progress.ADVICE.items():
        if names := [repr(row.name) for row in rows if row.state == state]:
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            print(f"{', '.join(names[:_NAMES_SHOWN])}{more}: {advice} ({state})")
    if result == "halted":
        raise HopsealError(f"halted, since the image failed on a node: {progress.tally(rows)}")
    if all(row.state == "skipped" for row in rows):
        raise HopsealError("no node is of this image's board and application")
    if result != "done":
        raise HopsealError(f"not every node was updated: {progress.tally(rows)}")
    print(f"Done: {progress.tally(rows)}.")


def _update(args: argparse.Namespace) -> None:
    image = signing.read(args.image)
    label = image.label
    what = display.printable(f"{label.application} {label.version} for {label.board}")
    print(f"{what}: {len(image.data):,} bytes, signed with key {label.key_id.hex()}", flush=True)
    if label.key_id == _EXAMPLE_KEY_ID:
        print(
            "hopseal: warning: this is MCUboot's public example key, so anyone can sign firmware "
            "for these nodes; `hopseal firmware-key` makes your own",
            file=sys.stderr,
        )
    if args.check:
        return
    inventory = args.network.read()
    wish = {
        "request": "update",
        "number": secrets.randbelow((1 << 32) - 1) + 1,
        "nodes": list(dict.fromkeys(node_meant(inventory, word) for word in args.nodes)),
        "first": args.first,
        "tolerate": args.tolerate,
        "patience_s": args.patience,
    }
    members = Members(inventory)
    try:
        with progress.Progress() as shown:
            for report in _reports(args.network.path / gateway_files.SOCKET, image, wish):
                shown.show(rows := progress.rows_in(report, members))
                if report["result"]:
                    break
    except KeyboardInterrupt:
        print(
            "Stopped. Nodes keep what they have fetched, and the same command goes on from there."
        )
        raise
    _conclude(report["result"], rows)
