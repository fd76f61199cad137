# SPDX-License-Identifier: Apache-2.0
"""A network's folder: the authority's key and the inventory."""

import contextlib
import json
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import ValidationError

from hopseal import fields
from hopseal.authority import Authority, compressed_point
from hopseal.errors import HopsealError
from hopseal.fleet import files, keyfile
from hopseal.fleet.inventory import FORMATS, Inventory

LOCK_PATIENCE_S = 60.0


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.key_path = path / "authority.pem"
        self.recovery_path = path / "recovery.pem"
        """Where the recovery key is made, unless the user names a better place."""
        self.inventory_path = path / "inventory.json"

    def create(
        self,
        channel: int,
        pan_id: int,
        passphrase: Callable[[], bytes | None],
        recovery_path: Path | None = None,
    ) -> Inventory:
        self.path.mkdir(files.OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        with self._locked():
            if os.path.lexists(self.key_path):
                raise HopsealError(f"{self.key_path} exists, and an authority is never overwritten")
            # The key is written last, so an empty inventory alone is an attempt that was cut short.
            if self.inventory_path.exists() and self.read().entries:
                raise HopsealError(f"{self.inventory_path} belongs to an authority already")
            key, phrase = ec.generate_private_key(ec.SECP256R1()), passphrase()
            pem = keyfile.encode(key, phrase)
            point = compressed_point(key.public_key()).hex()
            inventory = Inventory(authority=point, channel=channel, pan_id=pan_id)
            if recovery_path is None:
                self.recovery_path.unlink(missing_ok=True)
            inventory.trust.recovery = self.make_recovery_key(recovery_path, phrase)
            self.save(inventory)
            with (self.path / ".gitignore").open("a") as ignored:
                ignored.write(f"\n{self.key_path.name}*\n")
            files.replace(self.key_path, pem)
        return inventory

    def make_recovery_key(self, path: Path | None, passphrase: bytes | None) -> str:
        """Give its public half."""
        path = path or self.recovery_path
        if os.path.lexists(path):
            raise HopsealError(f"{path} exists, and a key is never overwritten")
        key = ec.generate_private_key(ec.SECP256R1())
        with (self.path / ".gitignore").open("a") as ignored:
            ignored.write(f"\n{self.recovery_path.name}*\n")
        files.replace(path, keyfile.encode(key, passphrase))
        return compressed_point(key.public_key()).hex()

    def read(self) -> Inventory:
        """Needs no lock, since the file is replaced in one step."""
        self._must_exist()
        return self.parse(self.inventory_path.read_bytes())

    def parse(self, text: bytes) -> Inventory:
        path = self.inventory_path
        try:
            data = json.loads(text)
            if isinstance(data, dict) and data.get("format") not in FORMATS:
                raise HopsealError(
                    f"{path} has format {data.get('format')!r}, and this release reads up to "
                    f"{FORMATS[-1]}"
                )
            return Inventory.model_validate(data)
        except (ValueError, RecursionError) as error:
            cause = fields.explain(error)[1] if isinstance(error, ValidationError) else error
            raise HopsealError(f"{path} is damaged ({cause}); restore its latest copy") from None

    def save(self, inventory: Inventory) -> None:
        files.replace(self.inventory_path, inventory.as_json().encode() + b"\n")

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
        return self.unlocked()[0]

    def unlocked(self) -> tuple[Authority, bytes | None]:
        """Give the authority, and its passphrase."""
        inventory = self.read()
        # A rotation was cut short after it had saved the inventory.
        if self._next_path(inventory).exists():
            files.rename(self._next_path(inventory), self.key_path.resolve())
        what = f"the authority of {self.inventory_path}"
        try:
            key, passphrase = keyfile.read(self.key_path, inventory.authority, what)
        except FileNotFoundError:
            last_resort = (
                "`hopseal authority rotate --recovery FILE` makes a new one"
                if inventory.trust.recovery
                else "this network has no recovery key, so every node must be enrolled again"
            )
            raise HopsealError(
                f"{self.key_path} is missing, and this command must sign with it. Restore it from "
                f"a copy, or work where it is kept. If it is lost, {last_resort}"
            ) from None
        return Authority(key), passphrase

    def hand_over(self, inventory: Inventory, new: Authority, passphrase: bytes | None) -> None:
        """Save a new authority and its inventory. A power cut leaves the old pair or the new."""
        files.replace(self._next_path(inventory), keyfile.encode(new.key, passphrase))
        self.save(inventory)
        files.rename(self._next_path(inventory), self.key_path.resolve())

    def _next_path(self, inventory: Inventory) -> Path:
        real = self.key_path.resolve()
        return real.with_name(f"{real.name}.{inventory.authority[2:18]}")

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
