# SPDX-License-Identifier: Apache-2.0
"""Measure the images that `make bench` has built, print the table and write it as JSON."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Mapping
from pathlib import Path

from rich.console import Console

from hopseal import frames
from hopseal.bench import costs, rows, runs, sizes, trace
from hopseal.bench.pairs import Pair
from hopseal.errors import HopsealError
from hopseal.radio import Radio
from hopseal.sim import images
from hopseal.sim.scenario import Scenario

_STATES = {"first_contact": "up", "known_peer": "rekeyed", "key_update": "updated"}
_FUNCTIONS_PROFILED = 100


def _handshakes(pair: Pair) -> dict[str, float]:
    contact = pair.exchange("up")
    return {
        "first_contact_instructions": contact.costlier,
        "first_contact_ms": contact.latency_ms,
        "known_peer_instructions": pair.exchange("rekeyed").costlier,
    }


def _keys(ours: Pair, baseline: Pair, names: Mapping[int, str], radio: Radio) -> dict[str, float]:
    mine, theirs = _handshakes(ours), _handshakes(baseline)
    joining = ours.exchange("up")
    contact, known, update = (
        ours.for_keys(ours.exchange(state), names) for state in _STATES.values()
    )
    return {
        **mine,
        **{f"baseline_{key}": value for key, value in theirs.items()},
        "first_contact_speedup": theirs["first_contact_instructions"] / contact.costlier,
        "first_contact_mj": contact.costlier_mj(radio),
        "joining_mj": joining.costlier_mj(radio),
        "first_contact_frames": contact.handshake_frames,
        "known_peer_frames": known.handshake_frames,
        "key_update_frames": len(update.frames),
        "key_update_instructions": update.costlier,
    }


def _security(pair: Pair, level: int, names: Mapping[int, str], radio: Radio) -> dict[str, float]:
    hop = pair.hop(frames.secured_psdu(costs.READING_PAYLOAD, level), names)
    overhead = dataclasses.asdict(costs.security_overhead(radio, level, hop))
    return {
        f"level{level}_seal_instructions": hop.seal,
        f"level{level}_open_instructions": hop.open,
        **{f"level{level}_{cost}_percent": value for cost, value in overhead.items()},
    }


def _sizes(builds: Path, lean: Path | None) -> dict[str, float]:
    figures: dict[str, float] = {
        "own_flash_bytes": sizes.own_flash(builds / "small"),
        "neighbor_ram_bytes": sizes.ram_per_neighbor(builds / "product", builds / "small"),
    }
    if lean:
        size = sizes.of_image(lean)
        figures |= {"lean_flash_bytes": size.flash, "lean_ram_bytes": size.ram}
    return figures


def _speeds(scenario: Path, image: Path, builds: Path) -> dict[str, float]:
    figures: dict[str, float] = {}
    for count in rows.NODE_COUNTS:
        print(f"Timing Renode with {count} nodes", file=sys.stderr)
        wall_s, cpu_s = runs.run_speed(scenario, count, image, builds / f"speed{count}")
        figures |= {f"renode_{count}_nodes_wall_s": wall_s, f"renode_{count}_nodes_cpu_s": cpu_s}
    return figures


def _bench(args: argparse.Namespace) -> None:
    args.json.unlink(missing_ok=True)
    image = images.checked(args.firmware or args.builds / "product/hopseal.elf")
    figures = _sizes(args.builds, args.lean and images.checked(args.lean))
    scenario, out_dir = Scenario(runs.NETWORK), args.builds / "pairs"
    names, radio = trace.functions(image), Radio.load("nrf52840")

    print(f"Running {image} beside the baseline", file=sys.stderr)
    runs.run_pairs(scenario, image, args.builds / "baseline/hopseal.elf", out_dir)
    ours = Pair(scenario, "hopseal", out_dir)
    figures |= _keys(ours, Pair(scenario, "baseline", out_dir), names, radio)
    figures["full_frame_instructions"] = ours.full_frame(names)
    for level in rows.LEVELS:
        figures |= _security(Pair(scenario, f"level{level}", out_dir), level, names, radio)
    profiles = {
        name: dict(ours.profile(ours.exchange(state), names).most_common(_FUNCTIONS_PROFILED))
        for name, state in _STATES.items()
    }
    figures |= _speeds(args.speed_scenario, image, args.builds)

    stacks = ours.stacks()
    skipped = [row.key for row in rows.ROWS if row.key not in figures]
    whole = {**figures, "skipped": skipped, "stacks": stacks, "profiles": profiles}
    args.json.write_text(json.dumps(whole, indent=2) + "\n")
    Console(highlight=False, markup=False, width=110).print(rows.render(figures, stacks))
    print(f"Figures and profiles: {args.json}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hopseal.bench", description=__doc__)
    parser.add_argument("builds", type=Path, help="holds the builds product, baseline and small")
    parser.add_argument("speed_scenario", type=Path, help="whose first nodes time Renode")
    parser.add_argument("json", type=Path, help="the file to write")
    parser.add_argument("--firmware", type=Path, help="an image to measure in place of product")
    parser.add_argument("--lean", type=Path, help="a Zephyr image built with lean.conf")
    try:
        _bench(parser.parse_args())
    except (HopsealError, OSError) as error:
        sys.exit(f"bench: error: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")


if __name__ == "__main__":
    main()
