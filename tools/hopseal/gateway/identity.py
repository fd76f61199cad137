# SPDX-License-Identifier: Apache-2.0
"""The gateway's own key and credential, with which nodes know it from a sink or a router."""

import contextlib
import json
import os
from dataclasses import dataclass

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from hopseal import signed
from hopseal.authority import GATEWAY_ROLE, Authority, compressed_point
from hopseal.errors import HopsealError
from hopseal.fleet import files, keyfile
from hopseal.fleet.enrol import address_of_key
from hopseal.fleet.folder import Folder
from hopseal.fleet.inventory import Holders, Inventory

FILE = "gateway.key"
FORMAT = 1


@dataclass(frozen=True)
class Identity:
    key: ec.EllipticCurvePrivateKey
    credential: bytes
    eui64: str
    serial: int


def enter(inventory: Inventory, authority: Authority, key: ec.EllipticCurvePrivateKey) -> Identity:
    """Give the key an entry and a credential. Save the inventory before the key goes anywhere."""
    public = key.public_key()
    address, name = address_of_key(public), f"gateway-{inventory.next_serial}"
    if Holders(inventory.entries).objection(name, None):
        name = f"gateway-{address.hex()}"
    entry = inventory.add(name, address, None, public, "local")
    credential = authority.gateway_credential(address, entry.serial, public)
    return Identity(key, credential, entry.eui64, entry.serial)


def save(folder: Folder, identity: Identity) -> None:
    pem = keyfile.encode(identity.key, None).decode()
    content = {"format": FORMAT, "key": pem, "credential": identity.credential.hex()}
    files.replace(folder.path / FILE, json.dumps(content, indent=1).encode() + b"\n")


def load(folder: Folder) -> Identity | None:
    """Give None if the folder has none. One that has been revoked is given too."""
    path = folder.path / FILE
    inventory = folder.read()
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            raise HopsealError(
                f"{path} has format {content['format']!r}, and this release reads {FORMAT}"
            )
        key = serialization.load_pem_private_key(str(content["key"]).encode(), None)
        credential = bytes.fromhex(content["credential"])
        for entry in inventory.entries:
            if entry.role == "gateway" and entry.eui64.upper().encode() in credential:
                credential = inventory.renewed(credential, entry.serial)
        holder = signed.holder_of(credential, inventory.authority_key)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError, UnsupportedAlgorithm):
        cause = "is damaged"
    except signed.RefusedError:
        cause = "is not from this network's authority"
    else:
        if (
            isinstance(key, ec.EllipticCurvePrivateKey)
            and compressed_point(key.public_key()) == compressed_point(holder.key)
            and holder.role == GATEWAY_ROLE
        ):
            return Identity(key, credential, holder.subject.lower(), holder.serial)
        cause = "does not hold a gateway's credential for its key"
    raise HopsealError(f"{path} {cause}; restore it, or delete it and run `hopseal gateway-key`")


def issue(folder: Folder) -> tuple[Identity, bool]:
    """Give the folder an identity unless it has a valid one. Also give whether it is new."""
    if kept := _valid(folder):
        return kept, False
    authority = folder.authority()
    with folder.changing() as inventory:
        if kept := _valid(folder):
            return kept, False
        identity = enter(inventory, authority, ec.generate_private_key(ec.SECP256R1()))
        folder.save(inventory)
        with (folder.path / ".gitignore").open("a") as ignored:
            ignored.write(f"\n{FILE}*\n")
        save(folder, identity)
        inventory.entries[-1].delivered = True
        folder.save(inventory)
    return identity, True


def _valid(folder: Folder) -> Identity | None:
    kept = load(folder)
    return kept if kept and kept.serial not in folder.read().revoked_serials() else None


def issue_apart(folder: Folder) -> str:
    """Run `issue` in another process, so this one never holds the authority's key.

    Gives why it failed, or nothing.
    """
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            issue(folder)
        except (HopsealError, OSError) as error:
            os.write(writing, str(error).encode(errors="replace"))
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, errors="replace") as pipe:
        cause = pipe.read()
    with contextlib.suppress(ChildProcessError):
        os.waitpid(child, 0)
    return cause
