# SPDX-License-Identifier: Apache-2.0
"""The options of `hopseal plan`."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hopseal import quantities
from hopseal.arguments import checked
from hopseal.planning import parts
from hopseal.quantities import Kind

DEFAULT_BOARD = "nrf52840"
MOST_FORWARDED = 2000
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def _value(kind: Kind, or_zero: bool = False) -> Callable[[str], float]:
    return checked(lambda text: quantities.parse(text, kind, or_zero=or_zero).value)


def _wake(text: str) -> float:
    seconds = quantities.parse(text, Kind.TIME).value
    if not 0.1 <= seconds <= 2:
        raise ValueError(f"{text!r} must be from 100ms to 2s")
    return seconds


def _nodes(text: str) -> int:
    if not 0 <= int(text) <= MOST_FORWARDED:
        raise ValueError(f"{text!r} must be from 0 to {MOST_FORWARDED}")
    return int(text)


def _plot_path(text: str) -> Path:
    if Path(text).suffix.lower() not in PLOT_SUFFIXES:
        raise ValueError(f"{text!r} must end in one of {', '.join(PLOT_SUFFIXES)}")
    return Path(text)


def _hardware(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("hardware (a NAME from --list, or a file's path)").add_argument
    add("--board", default=DEFAULT_BOARD, metavar="NAME", help=f"default {DEFAULT_BOARD}")
    add("--radio", metavar="NAME", help="in place of the board's")
    add("--battery", metavar="NAME", help="or a capacity such as 2500mAh (default: the board's)")
    add(
        "--data",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="your own boards/, radios/ and batteries/; may be repeated",
    )
    draw = checked(lambda text: quantities.parse(text, Kind.CURRENT, Kind.POWER, or_zero=True))
    add("--sleep", type=draw, metavar="CURRENT", help="in place of the board's")
    add(
        "--leakage",
        type=_value(Kind.CURRENT, True),
        metavar="CURRENT",
        help="any other steady drain",
    )
    add(
        "--self-discharge",
        type=_value(Kind.PER_YEAR, True),
        metavar="RATE",
        help="such as 2%%/year",
    )
    add(
        "--shelf-life",
        type=_value(Kind.TIME),
        metavar="TIME",
        help="caps the lifetime (default: the battery's, or 10 years)",
    )
    add(
        "--temperature",
        type=checked(parts.parse_celsius),
        metavar="CELSIUS",
        help="a cold battery gives less, as with --temperature=-20",
    )
    add(
        "--sensor",
        type=checked(lambda text: quantities.parse(text, Kind.ENERGY, Kind.PULSE)),
        metavar="COST",
        help="of each reading, such as 50uJ or 20uC",
    )


def _workload(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("workload, without a scenario")
    add = group.add_argument
    interval = partial(add, metavar="TIME", type=_value(Kind.TIME))
    or_never = _value(Kind.TIME, or_zero=True)
    interval("--reading-interval", type=or_never, help="default 1min; 0 for none")
    interval("--sign-interval", type=or_never, help="between signed readings (default: none)")
    interval("--key-update-interval", help="default 1h")
    interval("--handshake-interval", help="default 24h")
    add("--security-level", type=int, choices=(1, 2, 3, 5, 6, 7), help="default 6")
    add(
        "--dbm",
        type=checked(parts.parse_dbm),
        help="rounded down to a level (default 0)",
    )
    add("--algorithm", metavar="NAME", help="default: the board's first")
    add("--forwards", type=checked(_nodes), metavar="NODES", help="for a router: the nodes below")
    add_one = group.add_mutually_exclusive_group().add_argument
    add_one("--poll-interval", type=or_never, metavar="TIME", help="default 30s")
    add_one(
        "--always-listening",
        dest="poll_interval",
        action="store_const",
        const=0,
        help="as a router does by default",
    )
    add_one("--wake-interval", type=checked(_wake), metavar="TIME", help="as a sleeping router")
    add_one("--no-network", action="store_true", help="only sign and sleep")


def _harvesting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("harvesting").add_argument
    volts = partial(add, type=_value(Kind.VOLTAGE), metavar="VOLTS")
    add("--capacitor", type=_value(Kind.CAPACITANCE), metavar="FARADS", help="such as 0.47F")
    volts("--capacitor-voltage", help="when full (default: the board's voltage)")
    add(
        "--overhead",
        type=_value(Kind.ENERGY, True),
        metavar="ENERGY",
        help="in place of the board's",
    )
    add("--daylight", type=_value(Kind.TIME), metavar="TIME", help="light each day (default 24h)")
    add("--panel", type=_value(Kind.POWER), metavar="POWER", help="a panel's output, to check it")
    volts("--panel-voltage", help="default: the capacitor's")
    add("--panel-yield", type=_value(Kind.PER_AREA), metavar="YIELD", help="such as 10uW/cm2")


def _clock(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("clock and voltage").add_argument
    add("--budget", type=_value(Kind.ENERGY), metavar="ENERGY", help="for one operation")
    add("--deadline", type=_value(Kind.TIME), metavar="TIME", help="for one operation")
    add("--operation", choices=parts.Algorithm.key_names(), default="sign", help="default sign")
    add("--voltage", type=_value(Kind.VOLTAGE), metavar="VOLTS", help="run at this voltage only")
    add("--clock", type=_value(Kind.CLOCK), metavar="HERTZ", help="in place of the board's")


def add_all(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "scenario",
        type=Path,
        nargs="?",
        metavar="SCENARIO.yaml",
        help="give the life of each of its nodes (default: model one node)",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change the scenario, as for `hopseal sim`; may be repeated",
    )
    add("--operations", action="store_true", help="also show the operations per battery")
    add("--list", action="store_true", help="show the boards, radios and batteries")
    add("--json", action="store_true", help="print JSON, in SI units")
    add("--plot", type=checked(_plot_path), metavar="FILE", help="write a .png, .svg or .pdf")
    for add_group in (_hardware, _workload, _harvesting, _clock):
        add_group(parser)
