# SPDX-License-Identifier: Apache-2.0
"""The command line of the gateway."""

import argparse
import logging
import os
import re
import sys
import time
from pathlib import Path

from hopseal import quantities, units
from hopseal.arguments import checked
from hopseal.errors import HopsealError
from hopseal.fleet.command import add_network
from hopseal.gateway import files, sink, store
from hopseal.gateway.mqtt import broker, topics

ABOUT = "connect a network to this computer through its sinks"

MAX_PORTS = 64


def _interface(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,14}", text, re.ASCII):
        raise ValueError("an interface's name has 1 to 15 letters, digits, '.', '-' or '_'")
    return text


def _rate(text: str) -> int:
    if not (text.isdecimal() and 100 <= int(text) <= 1_000_000):
        raise ValueError(f"{text!r} must be a whole number from 100 to 1000000")
    return int(text)


def _keep(text: str) -> float:
    micros = quantities.parse_time(text)
    if not units.HOUR <= micros <= 36_500 * units.DAY:
        raise ValueError(f"{text!r} must be from 1h to 36500d")
    return micros / units.SECOND


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_run)
    parser.add_argument(
        "ports", nargs="+", metavar="PORT", help="each sink's, by its name in /dev/serial/by-id"
    )
    add_network(parser)
    parser.add_argument(
        "--prefix",
        type=checked(files.parse_prefix),
        metavar="P/64",
        help="the network's from now on (default: the folder's, at first a random one)",
    )
    parser.add_argument(
        "--tun", type=checked(_interface), metavar="NAME", help="route IPv6 through this interface"
    )
    parser.add_argument(
        "--rate",
        type=checked(_rate),
        default=sink.RATE,
        metavar="BYTES",
        help="a second, at most, towards each sink's tree (default: %(default)s)",
    )
    parser.add_argument(
        "--keep",
        type=checked(_keep),
        default=store.KEEP_S,
        metavar="TIME",
        help="delete stored rows at this age (default: 30d)",
    )
    mqtt = parser.add_argument_group("MQTT")
    mqtt.add_argument(
        "--mqtt", metavar="URL", help="the broker, as mqtt[s]://[USER@]HOST[:PORT][/BASE]"
    )
    mqtt.add_argument(
        "--mqtt-password-file",
        type=Path,
        metavar="FILE",
        help=f"its first line is the password (default: ${broker.PASSWORD_VARIABLE})",
    )
    mqtt.add_argument(
        "--mqtt-ca", type=Path, metavar="PEM", help="whom to trust for TLS (default: the system's)"
    )
    mqtt.add_argument(
        "--mqtt-cert", type=Path, metavar="PEM", help="the gateway's own certificate and key"
    )
    mqtt.add_argument(
        "--mqtt-discovery",
        type=checked(_discovery),
        default="homeassistant",
        metavar="TOPIC",
        help="Home Assistant's prefix, or none (default: %(default)s)",
    )


def _discovery(text: str) -> str | None:
    return None if text.lower() == "none" else topics.parse_root(text)


def _broker(args: argparse.Namespace) -> broker.Broker | None:
    given = args.mqtt_password_file, args.mqtt_ca, args.mqtt_cert
    if args.mqtt is None and any(given):
        raise HopsealError("the options for the broker need --mqtt")
    return None if args.mqtt is None else broker.parse(args.mqtt, *given)


class _Formatter(logging.Formatter):
    """The journal adds the time by itself, and takes the level from a number in front."""

    def __init__(self) -> None:
        super().__init__()
        status = os.fstat(2)
        self._journal = os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"

    def format(self, record: logging.LogRecord) -> str:
        word, priority = {logging.ERROR: ("error: ", 3), logging.WARNING: ("warning: ", 4)}.get(
            record.levelno, ("", 6)
        )
        if self._journal:
            return f"<{priority}>{record.getMessage()}"
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return f"{when} {word}{record.getMessage()}"


def _run(args: argparse.Namespace) -> None:
    if not sys.platform.startswith("linux"):
        raise HopsealError("the gateway runs on Linux only")
    from hopseal.gateway import daemon  # Other systems lack what it imports.

    if len(args.ports) > MAX_PORTS:
        raise HopsealError(f"a gateway takes at most {MAX_PORTS} ports")
    if len({Path(port).resolve() for port in args.ports}) < len(args.ports):
        raise HopsealError("a port is named twice")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger(__package__)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    # The log may be on the disk that is full.
    logging.raiseExceptions = False
    try:
        options = daemon.Options(
            args.ports,
            args.prefix,
            args.tun,
            args.rate,
            args.keep,
            _broker(args),
            args.mqtt_discovery,
        )
        daemon.run(args.network, options)
    finally:
        logger.removeHandler(handler)
