# SPDX-License-Identifier: Apache-2.0
"""What an authority has issued and revoked. It holds no secret."""

import re
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import Annotated, Literal

from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from hopseal import eui64, fields, identity
from hopseal.authority import MAX_REVOKED, Authority, Role, compressed_point, public_key
from hopseal.errors import HopsealError
from hopseal.events import Event
from hopseal.signed import RevocationList

FORMATS = (1, 2)
"""An inventory that has neither `trust` nor `move` is written as the first."""
MAX_ENTRIES = 200_000
SERIAL_BLOCK = 1_000_000
"""More serial numbers than any one copy of an inventory can issue."""

WAYS_TO_NAME = ("name", "eui64", "serial")

Method = Literal["console", "factory", "local"]

_Point = Annotated[str, Field(pattern="^0[23][0-9a-f]{64}$")]
_Bytes = Annotated[str, Field(pattern="^([0-9a-f]{2})*$")]
_Signature = Annotated[str, Field(pattern="^[0-9a-f]{128}$")]
_Number = Annotated[int, Field(ge=0, lt=1 << 32)]


def timestamp() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Entry(BaseModel):
    """One credential."""

    model_config = ConfigDict(extra="forbid")

    serial: int = Field(gt=0)
    name: Annotated[str, AfterValidator(fields.node_name)]
    eui64: str = Field(pattern="^[0-9a-f]{16}$")
    role: Literal["sink", "router", "leaf", "gateway"]
    public_key: _Point
    method: Method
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


class Trust(BaseModel):
    """Who may name the authority, and how it has changed."""

    model_config = ConfigDict(extra="forbid")

    recovery: _Point | None = None
    version: _Number = 0
    charter: _Bytes = ""
    former: _Point | None = None
    """The last authority, until it is retired."""
    last_list: _Number = 0
    """Lists up to this version are from before the former authority's retirement."""
    renewals: dict[int, _Signature] = {}
    """By serial number: this authority's signature for a credential that an earlier one issued."""
    lapsing: list[int] = []
    """Revoked serial numbers that need a place on the list only until the retirement."""
    lapsed: list[int] = []

    @property
    def number(self) -> int:
        """The first authority is 1."""
        return 1 + (self.version >> 8 & 0xFFFF)


class Move(BaseModel):
    """The latest channel order."""

    model_config = ConfigDict(extra="forbid")

    version: _Number
    at: _Number
    notice_s: _Number
    order: _Bytes


class Inventory(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = FORMATS[0]
    authority: _Point
    channel: int = Field(ge=11, le=26)
    pan_id: int = Field(ge=0, le=0xFFFE)
    next_serial: int = 1
    revocation_version: int = Field(default=0, ge=0)
    revocation_list: _Bytes = ""
    trust: Trust = Field(default_factory=Trust)
    move: Move | None = None
    entries: list[Entry] = []

    @model_validator(mode="after")
    def _serials_are_unique(self) -> "Inventory":
        serials = {entry.serial for entry in self.entries}
        if len(serials) != len(self.entries) or max(serials, default=0) >= self.next_serial:
            raise ValueError("a serial number is used twice, or is not below next_serial")
        return self

    @property
    def authority_key(self) -> ec.EllipticCurvePublicKey:
        return public_key(bytes.fromhex(self.authority))

    def issuers(self) -> list[ec.EllipticCurvePublicKey]:
        """The authority, and the former one until it is retired."""
        points = filter(None, (self.authority, self.trust.former))
        return [public_key(bytes.fromhex(point)) for point in points]

    def renewed(self, credential: bytes, serial: int) -> bytes:
        """Put this authority's signature under a credential. It holds only for the true claims."""
        signature = bytes.fromhex(self.trust.renewals.get(serial, ""))
        return credential[: len(credential) - len(signature)] + signature

    def as_json(self) -> str:
        newer = self.trust != Trust() or self.move is not None
        self.format = FORMATS[newer]
        return self.model_dump_json(indent=1, exclude=None if newer else {"trust", "move"})

    def pins(self) -> dict[int, int]:
        recovery = bytes.fromhex(self.trust.recovery or "")
        return identity.pins(recovery, self.trust.version, self.move.version if self.move else 0)

    def list_in(self, encoded: bytes) -> RevocationList:
        """Verify a list, and leave out what has lapsed since. Raises ValueError."""
        found = RevocationList.verified(encoded, self.authority_key)
        if self.trust.former or found.version > self.trust.last_list:
            return found
        return RevocationList(found.version, found.serials.difference(self.trust.lapsed), encoded)

    def add(
        self,
        name: str,
        address: bytes,
        role: Role | None,
        key: ec.EllipticCurvePublicKey,
        method: Method,
        attempt: Entry | None = None,
    ) -> Entry:
        """Take the next serial number. Save the inventory before the credential goes anywhere.

        A gateway has no `role`, since it is not a node.

        With `attempt`, an entry that never arrived, take over that entry and its number. Revoking
        the node then covers both credentials, in one place on the list.
        """
        if attempt is None and len(self.entries) >= MAX_ENTRIES:
            raise HopsealError(f"an inventory holds at most {MAX_ENTRIES:,} credentials")
        entry = Entry.model_validate(
            {
                "serial": attempt.serial if attempt else self.next_serial,
                "name": name,
                "eui64": address.hex(),
                "role": "gateway" if role is None else role.name.lower(),
                "public_key": compressed_point(key).hex(),
                "method": method,
                "issued": timestamp(),
            }
        )
        if attempt:
            for name, value in entry:
                setattr(attempt, name, value)
            return attempt
        self.entries.append(entry)
        self.next_serial += 1
        return entry

    def with_serial(self, serial: object) -> Entry | None:
        return next((entry for entry in self.entries if entry.serial == serial), None)

    def entry_of(self, status: Event) -> Entry | None:
        """Find the credential of the node that printed this status."""
        entry = self.with_serial(status.get("serial"))
        ours = entry and (entry.eui64, self.pan_id) == (status.get("eui64"), status.get("pan_id"))
        return entry if ours else None

    def _matches(self, word: str, way: str) -> list[Entry]:
        if way == "name":
            wanted = fields.folded(word)
            return [entry for entry in self.entries if fields.folded(entry.name) == wanted]
        if way == "serial":
            serial = _serial_in(word)
            return [entry for entry in self.entries if entry.serial == serial]
        try:
            address = eui64.parse(word).hex()
        except ValueError:
            return []
        return [entry for entry in self.entries if entry.eui64 == address]

    def _not_found(self, word: str) -> HopsealError:
        hint = fields.suggest(word, (entry.name for entry in self.entries[:2000]), listed=0)
        return HopsealError(
            f"no node has the name, EUI-64 or serial:N {word!r}{hint if self.entries else ''}"
        )

    def find(self, word: str) -> list[Entry]:
        """Give every credential with this name or EUI-64, or that is `serial:N`."""
        found = {entry.serial: entry for way in WAYS_TO_NAME for entry in self._matches(word, way)}
        if not found:
            raise self._not_found(word)
        return [found[serial] for serial in sorted(found)]

    def serials_meant(self, word: str, way: str | None = None) -> set[int]:
        """As `find`, but refuse a word that is one node's name and stands for another too.

        `serial:N` may also be a number that only a lost copy of the inventory has an entry for.
        """
        meant = {each: {e.serial for e in self._matches(word, each)} for each in WAYS_TO_NAME}
        if 0 < (serial := _serial_in(word)) < self.next_serial:
            meant["serial"] = {serial}
        named, numbered = meant["name"], meant["eui64"] | meant["serial"]
        if way is None and numbered and not named <= numbered:
            other = "serial" if meant["serial"] else "eui64"
            raise HopsealError(
                f"{word!r} is one node's name and another's {other}, so nothing was changed; "
                f"give --by name or --by {other}"
            )
        if found := meant[way] if way else named | numbered:
            return found
        raise self._not_found(word)

    def signed_list(self) -> RevocationList:
        try:
            return self.list_in(bytes.fromhex(self.revocation_list))
        except ValueError:
            raise HopsealError(
                "the inventory's revocation list is damaged; restore the inventory's latest copy"
            ) from None

    def revoked_serials(self) -> frozenset[int]:
        """Those that need a place on the list. It may name some that this copy has no entry for."""
        entered = {entry.serial for entry in self.entries if entry.revoked_in}
        return self.signed_list().serials | entered.difference(self.trust.lapsed)

    def use_list(self, latest: RevocationList) -> None:
        """Keep a verified list, and make the entries and the next serial number agree with it."""
        self.revocation_version = max(self.revocation_version, latest.version)
        self.revocation_list = latest.encoded.hex()
        for entry in self.entries:
            if entry.serial in latest.serials:
                entry.revoked_in = entry.revoked_in or latest.version
        if (highest := max(latest.serials, default=0)) >= self.next_serial:
            self.skip_serials(highest)

    def skip_serials(self, used: int) -> None:
        """Go past every number that a lost, later copy may have issued. `used` is one of them."""
        self.next_serial = (max(used, self.next_serial) // SERIAL_BLOCK + 1) * SERIAL_BLOCK + 1

    def revoke(self, authority: Authority, serials: Iterable[int], above: int = 0) -> None:
        """Sign a list that adds these to all that were revoked, with a version past `above` too."""
        before = self.revoked_serials()
        after = before | set(serials).difference(self.trust.lapsed)
        if len(after) > MAX_REVOKED:
            raise HopsealError(
                f"a node stores at most {MAX_REVOKED} revoked credentials, and {len(before)} are "
                f"revoked already, so nothing was changed. To remove {len(after - before)} more, "
                "run `hopseal authority rotate --without NODE`, which also empties the list"
            )
        version = max(self.revocation_version, above) + 1
        if self.trust.former and version > self.trust.last_list:
            raise HopsealError("finish `hopseal authority rotate` before you revoke any more")
        self.use_list(RevocationList(version, after, authority.revocation_list(version, after)))

    def last_sinks(self, serials: set[int]) -> list[Entry]:
        """Give the sinks among these, if revoking them would leave the network without one."""
        sinks = [e for e in self.entries if e.role == "sink" and not e.revoked_in]
        if any(sink.delivered and sink.serial not in serials for sink in sinks):
            return []
        return [sink for sink in sinks if sink.serial in serials]


def _serial_in(word: str) -> int:
    match = re.fullmatch("serial:([1-9][0-9]{0,9})", fields.folded(word))
    return int(match[1]) if match else 0


class Holders:
    """The names and addresses that unrevoked credentials have. An unconfirmed one may be in use."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        live = sorted((e for e in entries if not e.revoked_in), key=lambda entry: entry.delivered)
        self._names = {fields.folded(entry.name): entry for entry in live}
        self._addresses = {entry.eui64: entry for entry in live}

    def objection(self, name: str, address: bytes | None) -> str | None:
        if address and (entry := self._addresses.get(address.hex())):
            clash = f"{entry.eui64} already belongs to {entry.name!r}"
        elif entry := self._names.get(fields.folded(name)):
            clash = f"the name {name!r} already belongs to {entry.eui64}"
        else:
            return None
        if not entry.delivered:
            clash += ", which is unconfirmed and may be on another board"
        return f"{clash}; revoke it first, or keep it valid as well with --reissue"
