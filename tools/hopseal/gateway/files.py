# SPDX-License-Identifier: Apache-2.0
"""What a gateway keeps in the network folder."""

import contextlib
import json
import secrets
from collections.abc import Iterator
from ipaddress import IPv6Network
from pathlib import Path

import filelock

from hopseal.errors import HopsealError
from hopseal.fleet import files

SETTINGS = "gateway.json"
STORE = "gateway.sqlite"
SOCKET = "gateway.sock"
FORMAT = 1

_LOCK = "gateway.lock"
_USABLE = (IPv6Network("2000::/3"), IPv6Network("fc00::/7"))


class BusyError(HopsealError):
    """A gateway is running on the folder."""


def parse_prefix(text: str) -> IPv6Network:
    """Raises ValueError."""
    try:
        prefix = IPv6Network(text.strip())
    except ValueError as error:
        cause = "has bits set after the prefix" if "host bits" in str(error) else "is not a prefix"
        raise ValueError(f"{text[:60]!r} {cause}; write one like fd12:3456:789a:1::/64") from None
    if prefix.prefixlen != 64:
        raise ValueError(f"{text[:60]!r} must end in /64")
    if "%" in text or not any(prefix.subnet_of(usable) for usable in _USABLE):
        raise ValueError(f"{text[:60]!r} must be global (2000::/3) or unique-local (fc00::/7)")
    return prefix


def unique_local(global_id: bytes) -> IPv6Network:
    """RFC 4193, from five random bytes."""
    return IPv6Network((b"\xfd" + global_id + bytes(10), 64))


def random_prefix() -> IPv6Network:
    return unique_local(secrets.token_bytes(5))


def kept_prefix(folder: Path) -> IPv6Network | None:
    path = folder / SETTINGS
    try:
        settings = json.loads(path.read_bytes())
        if settings["format"] != FORMAT:
            raise HopsealError(
                f"{path} has format {settings['format']!r}, and this release reads {FORMAT}"
            )
        return parse_prefix(str(settings["prefix"]))
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise HopsealError(
            f"{path} is damaged ({error}); restore it, or delete it to get a new prefix"
        ) from None


def keep_prefix(folder: Path, prefix: IPv6Network) -> None:
    """It writes only a change, so a gateway starts again on a full disk."""
    path = folder / SETTINGS
    text = json.dumps({"format": FORMAT, "prefix": str(prefix)}, indent=1) + "\n"
    try:
        if kept_prefix(folder) != prefix:
            files.replace(path, text.encode())
    except OSError as error:
        raise HopsealError(f"cannot write {path}: {error.strerror}") from None


def clear_store(folder: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        (folder / (STORE + suffix)).unlink(missing_ok=True)


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Be the folder's only gateway. The claim ends with the process, however that ends."""
    lock = filelock.FileLock(folder / _LOCK, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise BusyError(f"a gateway is running on {folder} already") from None
    try:
        yield
    finally:
        lock.release()
