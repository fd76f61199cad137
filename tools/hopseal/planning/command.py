# SPDX-License-Identifier: Apache-2.0
"""Turns the options of `hopseal plan` into a request, and shows the plan."""

import argparse
import dataclasses
import json
import sys

from rich.console import Console

from hopseal import quantities
from hopseal.errors import HopsealError
from hopseal.planning import library, network, options, parts, table
from hopseal.planning.harvest import Harvester
from hopseal.planning.library import Entry, Library
from hopseal.planning.model import Request, make_plan
from hopseal.planning.parts import Battery, Board, Radio, Standard
from hopseal.planning.protocol import Schedule
from hopseal.quantities import DAY, Kind
from hopseal.sim.scenario import Scenario

ABOUT = "model the energy and life of a node, or of each node of a scenario"

_FROM_SCENARIO = (
    *("reading_interval", "sign_interval", "key_update_interval", "handshake_interval"),
    *("security_level", "dbm", "forwards", "poll_interval", "wake_interval"),
)
_FOR_ONE_NODE = ("no_network", "capacitor", "budget", "deadline", "plot", "operations")
_NEEDS_CAPACITOR = (
    "capacitor_voltage",
    "overhead",
    "daylight",
    "panel",
    "panel_voltage",
    "panel_yield",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_plan)
    options.add_all(parser)


def _flag(name: str) -> str:
    return "--" + name.removesuffix("_s").replace("_", "-")


def _named_battery(name: str, shelf: Library) -> tuple[str, Battery]:
    known = library.is_path(name) or name.strip().lower() in shelf.paths(Battery)
    if known or name.strip()[:1].isalpha():
        entry = shelf.load(Battery, name)
        return entry.name, entry.part
    try:
        quantities.parse(name, Kind.CHARGE, Kind.ENERGY)
    except ValueError as error:
        names = ", ".join(shelf.paths(Battery))
        raise HopsealError(f"--battery: {error}; or name one of {names}") from None
    return name, Battery.model_validate({"version": str(parts.FORMAT_VERSION), "capacity": name})


def _battery(
    args: argparse.Namespace, shelf: Library, board: Entry[Board]
) -> tuple[str, Battery] | None:
    if args.battery is not None:
        name, battery = _named_battery(args.battery, shelf)
    elif not args.capacitor and (entry := shelf.load_named_by(Battery, board, "battery")):
        name, battery = entry.name, entry.part
    elif args.self_discharge is not None:
        raise HopsealError("--self-discharge needs --battery; for a capacitor use --leakage")
    elif args.shelf_life is not None:
        raise HopsealError("--shelf-life needs --battery")
    else:
        return None
    if args.shelf_life is not None:
        battery = battery.model_copy(update={"shelf_life": args.shelf_life})
    if args.self_discharge is not None:
        battery = battery.model_copy(update={"self_discharge": args.self_discharge})
    return name, battery


def _schedule(args: argparse.Namespace, radio: Entry[Radio] | None) -> Schedule | None:
    """A board whose radio cannot carry Hopseal has no network, unless an option asks for one."""
    names = (field.name for field in dataclasses.fields(Schedule))
    given = {n: value for n in names if (value := vars(args).get(n.removesuffix("_s"))) is not None}
    if args.no_network and given:
        raise HopsealError(f"{_flag(next(iter(given)))} does not go with --no-network")
    if args.wake_interval:
        given["poll_interval_s"] = 0
    if args.forwards and given.get("poll_interval_s") != 0:
        raise HopsealError("a leaf forwards nothing; add --wake-interval or --always-listening")
    usable = radio and radio.part.standard is Standard.IEEE802154
    return Schedule(**given) if given or (usable and not args.no_network) else None


def _harvester(args: argparse.Namespace, board: Board) -> Harvester | None:
    if not args.capacitor:
        for name in _NEEDS_CAPACITOR:
            if getattr(args, name) is not None:
                raise HopsealError(f"{_flag(name)} needs --capacitor")
        return None
    if (args.daylight or DAY) > DAY:
        raise HopsealError("--daylight is at most 24h")
    return Harvester(
        farads=args.capacitor,
        full_v=args.capacitor_voltage or args.voltage or board.voltage,
        overhead_j=board.harvest_overhead if args.overhead is None else args.overhead,
        firmware=board.gate,
        daylight_s=args.daylight or DAY,
        panel_v=args.panel_voltage,
        panel_w=args.panel,
        panel_w_per_m2=args.panel_yield,
    )


def _request(args: argparse.Namespace, shelf: Library) -> Request:
    board = shelf.load(Board, args.board)
    if args.radio is None:
        radio = shelf.load_named_by(Radio, board, "radio")
    else:
        radio = shelf.load(Radio, args.radio)
    return Request(
        board=board,
        radio=radio,
        battery=_battery(args, shelf, board),
        harvester=_harvester(args, board.part),
        schedule=_schedule(args, radio),
        sign_interval_s=args.sign_interval or 0,
        algorithm=args.algorithm,
        dbm=args.dbm or 0,
        voltage_v=args.voltage,
        clock_hz=args.clock,
        sleep=args.sleep,
        leakage_a=args.leakage or 0,
        operation=args.operation,
        budget_j=args.budget,
        deadline_s=args.deadline,
        celsius=args.temperature,
        sensor=args.sensor,
    )


def _list(shelf: Library, as_json: bool) -> None:
    rows = [
        (kind.__name__.lower(), entry.name, entry.part.description)
        for kind in library.KINDS
        for entry in (shelf.load(kind, str(path)) for path in shelf.paths(kind).values())
    ]
    headings = ("kind", "name", "description")
    if as_json:
        print(json.dumps([dict(zip(headings, row, strict=True)) for row in rows], indent=2))
    else:
        Console().print(table.grid([each.title() for each in headings], rows, words=3))


def _plan_network(args: argparse.Namespace, shelf: Library) -> None:
    for name in _FROM_SCENARIO:
        if getattr(args, name) is not None:
            raise HopsealError(f"the scenario gives what {_flag(name)} would; change it with --set")
    for name in _FOR_ONE_NODE:
        if getattr(args, name):
            raise HopsealError(f"{_flag(name)} is for one node, and does not go with a scenario")
    request = _request(args, shelf)
    # A fault in the hardware is found here, before the simulation.
    make_plan(request)
    plan = network.make(Scenario(args.scenario, args.set), request)
    print(json.dumps(dataclasses.asdict(plan), indent=2) if args.json else table.of_network(plan))


def _plan(args: argparse.Namespace) -> None:
    shelf = Library(args.data)
    if args.list:
        _list(shelf, args.json)
        return
    if args.scenario:
        _plan_network(args, shelf)
        return
    if args.set:
        raise HopsealError("--set needs a scenario")
    request = _request(args, shelf)
    plan = make_plan(request)
    if args.plot:
        # Matplotlib is slow to load, and most plans do not need it.
        from hopseal.planning import plot

        plot.draw(request, plan, args.plot)
    if args.json:
        print(json.dumps(dataclasses.asdict(plan), indent=2))
    else:
        Console(highlight=False).print(table.render(plan, operations=args.operations))
    if args.plot:
        print(f"Plot: {args.plot}", file=sys.stderr if args.json else sys.stdout)
