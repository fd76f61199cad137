# SPDX-License-Identifier: Apache-2.0
"""Makes a batch of identities for a factory: one HEX file for each device, and a manifest."""

import csv
import io
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec

from hopseal import eui64
from hopseal.errors import HopsealError
from hopseal.fleet import files, hexfile
from hopseal.fleet.devices import Device
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Entry, Holders, Inventory
from hopseal.identity import Identity
from hopseal.settings import Policy, Setting

MANIFEST = "manifest.csv"
# The stock image has 64 on an nRF52840. An address of one's own gets the module's default.
_NEIGHBOR_SLOTS = {
    address: 32 if "52833" in board else 64 for board, address in hexfile.BOARDS.items()
}
_DEFAULT_NEIGHBOR_SLOTS = 16


@dataclass(frozen=True)
class Batch:
    source: Path
    devices: Sequence[Device]
    out: Path
    address: int
    settings: Mapping[Setting, int]
    reissue: bool = False


def make(folder: Folder, batch: Batch) -> list[Entry]:
    """Record the batch, then let all its files appear at once. Run it again if it is cut short."""
    out = batch.out.resolve()
    authority = folder.authority()
    with folder.changing() as inventory:
        entries = _already_written(inventory, batch)
        if not entries:
            _check(inventory, batch)
            partial = out.with_name(f".{out.name}.hopseal-partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(files.OWNER_ONLY_FOLDER, parents=True)
            try:
                keys = [ec.generate_private_key(ec.SECP256R1()) for _ in batch.devices]
                entries = [
                    inventory.add(
                        device.name, device.address, device.role, key.public_key(), "factory"
                    )
                    for device, key in zip(batch.devices, keys, strict=True)
                ]
                folder.save(inventory)
                for device, key, entry in zip(batch.devices, keys, entries, strict=True):
                    identity = Identity(
                        key,
                        authority.credential(
                            device.address, entry.serial, device.role, key.public_key()
                        ),
                        authority.key.public_key(),
                        inventory.channel,
                        inventory.pan_id,
                        {**batch.settings, **device.settings},
                    )
                    content = hexfile.encode(identity, batch.address)
                    files.write_private(partial / _file_name(entry), content, sync=False)
                files.write_private(partial / MANIFEST, _manifest(entries))
                files.write_private(partial / ".gitignore", b"*\n")
                if hasattr(os, "sync"):
                    os.sync()
                if out.exists():
                    out.rmdir()
                files.rename(partial, out)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
        for entry in entries:
            entry.delivered = True
        folder.save(inventory)
    return entries


def warnings(batch: Batch) -> list[str]:
    """Name the settings that not every image can take. A board ignores one that it cannot."""
    found: dict[str, int] = {}
    slots = _NEIGHBOR_SLOTS.get(batch.address, _DEFAULT_NEIGHBOR_SLOTS)
    for device in batch.devices:
        settings = {**batch.settings, **device.settings}
        if settings.get(Setting.MAX_NEIGHBORS, 0) > slots:
            need = f"max_neighbors above {slots} needs more"
            found.setdefault(f"{need} CONFIG_HOPSEAL_NEIGHBOR_SLOTS than the default", device.line)
        if settings.get(Setting.TXPOWER_POLICY) in (Policy.THRESHOLD, Policy.THRESHOLD_FLOOR):
            found.setdefault("lean.conf leaves the threshold policies out", device.line)
    return [
        f"{batch.source}:{line}: {cause}; on an image that cannot take this, the board ignores it"
        for cause, line in found.items()
    ]


def _check(inventory: Inventory, batch: Batch) -> None:
    holders = Holders(() if batch.reissue else inventory.entries)
    for device in batch.devices:
        if objection := holders.objection(device.name, device.address):
            raise HopsealError(f"{batch.source}:{device.line}: {objection}")
    if batch.out.exists() and (not batch.out.is_dir() or any(batch.out.iterdir())):
        raise HopsealError(f"{batch.out} is not an empty folder, and keys are never overwritten")


def _already_written(inventory: Inventory, batch: Batch) -> list[Entry]:
    """Recognise a batch whose files appeared just before its command was cut short."""
    waiting = {entry.eui64: entry for entry in inventory.entries if entry.state == "unconfirmed"}
    entries = [waiting[d.address.hex()] for d in batch.devices if d.address.hex() in waiting]
    manifest = batch.out / MANIFEST
    whole = len(entries) == len(batch.devices) and manifest.is_file()
    return entries if whole and manifest.read_bytes() == _manifest(entries) else []


def _file_name(entry: Entry) -> str:
    return f"{entry.eui64}.hex"


def _manifest(entries: Sequence[Entry]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("eui64", "name", "role", "serial", "file"))
    writer.writerows(
        (eui64.colons(e.eui64), files.cell(e.name), e.role, e.serial, _file_name(e))
        for e in entries
    )
    return text.getvalue().encode("utf-8-sig")
