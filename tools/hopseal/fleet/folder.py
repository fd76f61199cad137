# SPDX-License-Identifier: Apache-2.0
"""A network's folder: the authority's key and the inventory."""

import contextlib
import json
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import ValidationError

from hopseal import fields
from hopseal.authority import Authority, compressed_point
from hopseal.errors import HopsealError
from hopseal.fleet import files, keyfile
from hopseal.fleet.inventory import FORMAT, Inventory

LOCK_PATIENCE_S = 60.0


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.key_path = path / "authority.pem"
        self.inventory_path = path / "inventory.json"

    def create(
        self, channel: int, pan_id: int, passphrase: Callable[[], bytes | None]
    ) -> Inventory:
        self.path.mkdir(files.OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        with self._locked():
            if os.path.lexists(self.key_path):
                raise HopsealError(f"{self.key_path} exists, and an authority is never overwritten")
            # The key is written last, so an empty inventory alone is an attempt that was cut short.
            if self.inventory_path.exists() and self.read().entries:
                raise HopsealError(f"{self.inventory_path} belongs to an authority already")
            key = ec.generate_private_key(ec.SECP256R1())
            pem = keyfile.encode(key, passphrase())
            point = compressed_point(key.public_key()).hex()
            inventory = Inventory(authority=point, channel=channel, pan_id=pan_id)
            self.save(inventory)
            with (self.path / ".gitignore").open("a") as ignored:
                ignored.write(f"\n{self.key_path.name}*\n")
            files.replace(self.key_path, pem)
        return inventory

    def read(self) -> Inventory:
        """Needs no lock, since the file is replaced in one step."""
        self._must_exist()
        return self.parse(self.inventory_path.read_bytes())

    def parse(self, text: bytes) -> Inventory:
        path = self.inventory_path
        try:
            data = json.loads(text)
            if isinstance(data, dict) and data.get("format") != FORMAT:
                raise HopsealError(
                    f"{path} has format {data.get('format')!r}, and this release reads {FORMAT}"
                )
            return Inventory.model_validate(data)
        except (ValueError, RecursionError) as error:
            cause = fields.explain(error)[1] if isinstance(error, ValidationError) else error
            raise HopsealError(f"{path} is damaged ({cause}); restore its latest copy") from None

    def save(self, inventory: Inventory) -> None:
        files.replace(self.inventory_path, inventory.model_dump_json(indent=1).encode() + b"\n")

    @contextlib.contextmanager
    def changing(self) -> Iterator[Inventory]:
        """Give the inventory, which no other command can change until the context ends."""
        self._must_exist()
        with self._locked():
            inventory = self.read()
            inventory.use_list(inventory.signed_list())
            yield inventory

    def protect(self, authority: Authority, passphrase: bytes) -> None:
        """Write the same key again, under this passphrase."""
        with self._locked():
            files.replace(self.key_path.resolve(), keyfile.encode(authority.key, passphrase))

    def key_is_exposed(self) -> bool:
        """Windows has no such modes."""
        try:
            mode = self.key_path.stat().st_mode
        except OSError:
            return False
        return os.name == "posix" and bool(mode & (stat.S_IRGRP | stat.S_IROTH))

    def authority(self) -> Authority:
        expected = self.read().authority
        pem = self.key_path.read_bytes()
        passphrase = keyfile.ask_passphrase() if b"ENCRYPTED" in pem else None
        try:
            key = serialization.load_pem_private_key(pem, passphrase)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            cause = "the passphrase is wrong" if passphrase else "it is not a private key in PEM"
            raise HopsealError(f"cannot open {self.key_path}: {cause}") from None
        if (
            not isinstance(key, ec.EllipticCurvePrivateKey)
            or compressed_point(key.public_key()).hex() != expected
        ):
            raise HopsealError(f"{self.key_path} is not the authority of {self.inventory_path}")
        return Authority(key)

    def _must_exist(self) -> None:
        if self.inventory_path.exists():
            return
        if self.key_path.exists():
            raise HopsealError(
                f"{self.inventory_path} is missing; restore it, or serial numbers would be reused"
            )
        raise HopsealError(f"{self.path} holds no network: run `hopseal init`, or give --network")

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        lock = filelock.FileLock(self.path / ".lock", mode=0o600)
        try:
            lock.acquire(timeout=LOCK_PATIENCE_S)
        except filelock.Timeout:
            raise HopsealError(f"another hopseal command is changing {self.path}") from None
        try:
            yield
        finally:
            lock.release()
