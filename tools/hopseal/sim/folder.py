# SPDX-License-Identifier: Apache-2.0
"""The network folder of a simulated network, for the commands that work on a real one."""

import contextlib
import hashlib
from ipaddress import IPv6Network
from pathlib import Path

from hopseal.authority import compressed_point
from hopseal.errors import HopsealError
from hopseal.fleet import files, keyfile
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Inventory
from hopseal.gateway import files as gateway_files
from hopseal.gateway import identity
from hopseal.sim import network
from hopseal.sim.scenario import Scenario

NAME = "network"

_MARK = "SIMULATED"
_MARK_TEXT = "`hopseal sim` writes this folder anew. Its keys protect nothing.\n"


def inventory_of(scenario: Scenario) -> Inventory:
    seed = scenario.values.seed
    inventory = Inventory(
        authority=compressed_point(network.authority(seed).key.public_key()).hex(),
        channel=scenario.values.radio_channel,
        pan_id=network.PAN_ID,
    )
    inventory.trust.recovery = compressed_point(network.recovery(seed).key.public_key()).hex()
    for index, node in enumerate(scenario.nodes):
        if not node.foreign:
            inventory.next_serial = network.serial_number(index)
            key = network.node_key(seed, index).public_key()
            address = scenario.addresses[index]
            inventory.add(node.name, address, node.role, key, "factory").delivered = True
    return inventory


def prefix_of(seed: int) -> IPv6Network:
    draw = hashlib.sha256(f"hopseal simulation {seed} prefix".encode()).digest()
    return gateway_files.unique_local(draw[:5])


def check(out_dir: Path) -> None:
    """A real authority is never overwritten."""
    path = out_dir / NAME
    if path.exists() and not (path / _MARK).exists() and (path.is_file() or any(path.iterdir())):
        raise HopsealError(f"{path} is not from a simulation; choose another --out")


def write(scenario: Scenario, out_dir: Path) -> Folder:
    """A gateway that is running on the folder keeps its store and its prefix."""
    folder, seed = Folder(out_dir / NAME), scenario.values.seed
    folder.path.mkdir(files.OWNER_ONLY_FOLDER, exist_ok=True)
    (folder.path / _MARK).write_text(_MARK_TEXT)
    files.replace(folder.key_path, keyfile.encode(network.authority(seed).key, None))
    files.replace(folder.recovery_path, keyfile.encode(network.recovery(seed).key, None))
    inventory = inventory_of(scenario)
    inventory.next_serial = network.serial_number(len(scenario.nodes))
    gateway = identity.enter(inventory, network.authority(seed), network.gateway_key(seed))
    inventory.entries[-1].delivered = True
    folder.save(inventory)
    identity.save(folder, gateway)
    with contextlib.suppress(gateway_files.BusyError), gateway_files.claimed(folder.path):
        gateway_files.clear_store(folder.path)
        gateway_files.keep_prefix(folder.path, prefix_of(seed))
    return folder
