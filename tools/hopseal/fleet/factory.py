# SPDX-License-Identifier: Apache-2.0
"""Makes a batch of identities for a factory: one HEX file for each device, and a manifest."""

import contextlib
import csv
import io
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec

from hopseal import eui64
from hopseal.authority import Authority, compressed_point
from hopseal.errors import HopsealError
from hopseal.fleet import files, hexfile
from hopseal.fleet.devices import Device
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Entry, Holders, Inventory
from hopseal.identity import Identity, key_in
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
    authority = folder.authority()
    with folder.changing() as inventory:
        waiting = {
            entry.eui64: entry
            for entry in inventory.entries
            if entry.state == "unconfirmed" and entry.method == "factory"
        }
        entries = _already_written(inventory, authority, batch, waiting)
        if not entries:
            # What an earlier run recorded for a row is taken over, so no serial number is wasted.
            _check(inventory, batch, {d.address.hex() for d in batch.devices} & waiting.keys())
            keys = [ec.generate_private_key(ec.SECP256R1()) for _ in batch.devices]
            with _staged(batch.out.resolve()) as partial:
                entries = [
                    inventory.add(
                        d.name,
                        d.address,
                        d.role,
                        key.public_key(),
                        "factory",
                        waiting.get(d.address.hex()),
                    )
                    for d, key in zip(batch.devices, keys, strict=True)
                ]
                folder.save(inventory)
                for device, key, entry in zip(batch.devices, keys, entries, strict=True):
                    content = _hex_file(inventory, authority, batch, device, entry.serial, key)
                    files.write_private(partial / _file_name(entry), content, sync=False)
                files.write_private(partial / MANIFEST, _manifest(entries))
        for entry in entries:
            entry.delivered = True
        folder.save(inventory)
    return entries


@contextlib.contextmanager
def _staged(out: Path) -> Iterator[Path]:
    """Give a folder that git ignores from first to last, and make it `out` if all goes well."""
    partial = out.with_name(f".{out.name}.hopseal-partial")
    _discard(partial)
    partial.mkdir(files.OWNER_ONLY_FOLDER, parents=True)
    try:
        files.write_private(partial / ".gitignore", b"*\n")
        yield partial
        if hasattr(os, "sync"):
            os.sync()
        if out.exists():
            out.rmdir()
        files.rename(partial, out)
    finally:
        _discard(partial)


def _discard(partial: Path) -> None:
    if partial.is_dir() and not partial.is_symlink():
        for path in list(partial.glob("*.hex")):
            path.unlink()
        shutil.rmtree(partial)


def _hex_file(
    inventory: Inventory,
    authority: Authority,
    batch: Batch,
    device: Device,
    serial: int,
    key: ec.EllipticCurvePrivateKey,
) -> bytes:
    identity = Identity(
        key,
        authority.credential(device.address, serial, device.role, key.public_key()),
        authority.key.public_key(),
        inventory.channel,
        inventory.pan_id,
        {**batch.settings, **device.settings},
        bytes.fromhex(inventory.revocation_list),
        inventory.pins(),
    )
    return hexfile.encode(identity, batch.address)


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


def _check(inventory: Inventory, batch: Batch, resumed: set[str]) -> None:
    others = (
        e
        for e in inventory.entries
        if e.delivered or e.method != "factory" or e.eui64 not in resumed
    )
    holders = Holders(() if batch.reissue else others)
    for device in batch.devices:
        if objection := holders.objection(device.name, device.address):
            raise HopsealError(f"{batch.source}:{device.line}: {objection}")
    out = batch.out.resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise HopsealError(f"{batch.out} is not an empty folder, and keys are never overwritten")
    if out.exists() and (out.samefile(Path.cwd()) or os.path.ismount(out)):
        raise HopsealError(
            f"the batch would replace {out}, which is in use; name a new folder, such as "
            f"{batch.out / 'batch1'}"
        )


def _already_written(
    inventory: Inventory, authority: Authority, batch: Batch, waiting: Mapping[str, Entry]
) -> list[Entry]:
    """Recognise a batch whose files appeared just before its command was cut short."""
    entries = [waiting[d.address.hex()] for d in batch.devices if d.address.hex() in waiting]
    manifest = batch.out / MANIFEST
    whole = len(entries) == len(batch.devices) and manifest.is_file()
    if not whole or manifest.read_bytes() != _manifest(entries):
        return []
    for device, entry in zip(batch.devices, entries, strict=True):
        with contextlib.suppress(ValueError, FileNotFoundError):
            content = (batch.out / _file_name(entry)).read_bytes()
            key = key_in(hexfile.first_page(content, batch.address))
            expected = _hex_file(inventory, authority, batch, device, entry.serial, key)
            recorded = device.name, compressed_point(key.public_key()).hex()
            if content == expected and recorded == (entry.name, entry.public_key):
                continue
        raise HopsealError(
            f"{batch.out} holds an interrupted run of this batch, but with other options or "
            "another revocation list; delete it and run this again"
        )
    return entries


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
