# SPDX-License-Identifier: Apache-2.0
"""What the inventory says of an address."""

from hopseal.fleet.inventory import Inventory


class Members:
    def __init__(self, inventory: Inventory) -> None:
        self.authority = inventory.authority_key
        self.revocations = inventory.signed_list()
        # An address stands for its newest credential, if possible one that is still valid.
        ranked = sorted(inventory.entries, key=lambda entry: not entry.revoked_in)
        self._entries = {entry.eui64: entry for entry in ranked}

    def __contains__(self, address: str) -> bool:
        return address in self._entries

    def name(self, address: str) -> str:
        return self._entries[address].name if address in self._entries else address

    def is_revoked(self, address: str) -> bool:
        return address in self._entries and bool(self._entries[address].revoked_in)
