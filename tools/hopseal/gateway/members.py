# SPDX-License-Identifier: Apache-2.0
"""What the inventory says of an address."""

import contextlib

from hopseal import fields, signed
from hopseal.fleet.inventory import Inventory


class Members:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.authority = inventory.authority_key
        self.revocations = inventory.signed_list()
        # An address stands for its newest credential, if possible one that is still valid.
        ranked = sorted(inventory.entries, key=lambda entry: not entry.revoked_in)
        self._entries = {entry.eui64: entry for entry in ranked}
        self._named = {
            fields.folded(entry.name): entry.eui64
            for entry in self._entries.values()
            if not entry.revoked_in and entry.role != "gateway"
        }

    def __contains__(self, address: str) -> bool:
        return address in self._entries

    def holder_of(self, credential: bytes, address: str, *, renewing: bool) -> signed.Holder:
        """Verify a credential. Raises signed.RefusedError.

        With `renewing`, one from any earlier authority counts if its claims are the inventory's.
        """
        for entry in self.inventory.entries if renewing else ():
            if entry.eui64 == address:
                with contextlib.suppress(signed.RefusedError):
                    renewed = self.inventory.renewed(credential, entry.serial)
                    return signed.holder_of(renewed, self.authority)
        return signed.holder_of(credential, self.authority)

    def name(self, address: str) -> str:
        return self._entries[address].name if address in self._entries else address

    def is_revoked(self, address: str) -> bool:
        return address in self._entries and bool(self._entries[address].revoked_in)

    def serial(self, address: str) -> int | None:
        return self._entries[address].serial if address in self._entries else None

    def role(self, address: str) -> str | None:
        return self._entries[address].role if address in self._entries else None

    def nodes(self) -> list[str]:
        """Those that are not revoked."""
        return [a for a, e in self._entries.items() if not e.revoked_in and e.role != "gateway"]

    def node_named(self, name: str) -> str | None:
        """Only a node that is not revoked has a name."""
        return self._named.get(fields.folded(name))

    def unique_name(self, address: str) -> str | None:
        return self.name(address) if self.node_named(self.name(address)) == address else None
