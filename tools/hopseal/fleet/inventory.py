# SPDX-License-Identifier: Apache-2.0
"""What an authority has issued and revoked. It holds no secret."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from typing import Annotated, Literal

from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from hopseal import eui64, fields
from hopseal.authority import MAX_REVOKED, Authority, Role, compressed_point
from hopseal.errors import HopsealError

FORMAT = 1
MAX_ENTRIES = 200_000

_Point = Annotated[str, Field(pattern="^0[23][0-9a-f]{64}$")]


def timestamp() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Entry(BaseModel):
    """One credential."""

    model_config = ConfigDict(extra="forbid")

    serial: int = Field(gt=0)
    name: Annotated[str, AfterValidator(fields.node_name)]
    eui64: str = Field(pattern="^[0-9a-f]{16}$")
    role: Literal["sink", "router", "leaf"]
    public_key: _Point
    method: Literal["console", "factory"]
    issued: str
    delivered: bool = False
    """False until its node or its file is known to have it. It is valid either way."""
    revoked_in: int | None = None
    """The first version of the revocation list that names it."""

    @property
    def state(self) -> str:
        if self.revoked_in:
            return "revoked"
        return "issued" if self.delivered else "unconfirmed"


class Inventory(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = FORMAT
    authority: _Point
    channel: int = Field(ge=11, le=26)
    pan_id: int = Field(ge=0, le=0xFFFE)
    next_serial: int = 1
    revocation_version: int = Field(default=0, ge=0)
    revocation_list: str = Field(default="", pattern="^([0-9a-f]{2})*$")
    entries: list[Entry] = []

    @model_validator(mode="after")
    def _serials_are_unique(self) -> "Inventory":
        serials = {entry.serial for entry in self.entries}
        if len(serials) != len(self.entries) or max(serials, default=0) >= self.next_serial:
            raise ValueError("a serial number is used twice, or is not below next_serial")
        return self

    @property
    def authority_key(self) -> ec.EllipticCurvePublicKey:
        point = bytes.fromhex(self.authority)
        return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)

    def add(
        self,
        name: str,
        address: bytes,
        role: Role,
        key: ec.EllipticCurvePublicKey,
        method: Literal["console", "factory"],
    ) -> Entry:
        """Take the next serial number. Save the inventory before the credential goes anywhere."""
        if len(self.entries) >= MAX_ENTRIES:
            raise HopsealError(f"an inventory holds at most {MAX_ENTRIES:,} credentials")
        entry = Entry.model_validate(
            {
                "serial": self.next_serial,
                "name": name,
                "eui64": address.hex(),
                "role": role.name.lower(),
                "public_key": compressed_point(key).hex(),
                "method": method,
                "issued": timestamp(),
            }
        )
        self.entries.append(entry)
        self.next_serial += 1
        return entry

    def with_serial(self, serial: object) -> Entry | None:
        return next((entry for entry in self.entries if entry.serial == serial), None)

    def find(self, word: str) -> list[Entry]:
        """Give every credential with this name or EUI-64, or the one that is `serial:N`."""
        wanted = fields.folded(word)
        try:
            address = eui64.parse(word).hex()
        except ValueError:
            address = ""
        found = [
            entry
            for entry in self.entries
            if entry.eui64 == address
            or wanted in (fields.folded(entry.name), f"serial:{entry.serial}")
        ]
        if not found:
            hint = fields.suggest(word, (entry.name for entry in self.entries[:2000]), listed=0)
            raise HopsealError(
                f"no node has the name, EUI-64 or serial:N {word!r}{hint if self.entries else ''}"
            )
        return found

    def revoke(self, authority: Authority, entries: Sequence[Entry]) -> None:
        """Sign the next list, which adds these to all that were revoked before."""
        before = {entry.serial for entry in self.entries if entry.revoked_in}
        serials = before | {entry.serial for entry in entries}
        if len(serials) > MAX_REVOKED:
            raise HopsealError(
                f"a node stores at most {MAX_REVOKED} revoked credentials, and {len(before)} are "
                f"revoked already, so nothing was changed. To remove {len(serials - before)} more, "
                "make a new authority and provision the nodes that stay again"
            )
        self.revocation_version += 1
        self.revocation_list = authority.revocation_list(self.revocation_version, serials).hex()
        for entry in entries:
            entry.revoked_in = entry.revoked_in or self.revocation_version


class Holders:
    """The names and addresses that delivered, unrevoked credentials have."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        live = [entry for entry in entries if entry.state == "issued"]
        self._names = {fields.folded(entry.name): entry for entry in live}
        self._addresses = {entry.eui64: entry for entry in live}

    def objection(self, name: str, address: bytes | None) -> str | None:
        advice = "revoke it first, or keep it valid as well with --reissue"
        if address and (entry := self._addresses.get(address.hex())):
            return f"{entry.eui64} already belongs to {entry.name!r}; {advice}"
        if entry := self._names.get(fields.folded(name)):
            return f"the name {name!r} already belongs to {entry.eui64}; {advice}"
        return None
