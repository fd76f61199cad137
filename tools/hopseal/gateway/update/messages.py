# SPDX-License-Identifier: Apache-2.0
"""The sealed requests about an update, and a node's answer. Each is a CBOR sequence."""

import io
import re
from dataclasses import dataclass
from enum import IntEnum

import cbor2

from hopseal.firmware.image import Image, Label, Version

PATH = "u"
FORMAT = 1
GATEWAY = "020000fffe000001"
"""As a source of pages."""

_DESCRIBE, _OFFER, _PROGRESS, _RESTART, _PAUSE = range(5)
_MAX_ITEMS = 14


class Task(IntEnum):
    INSTALL = 1
    CARRY = 2


@dataclass(frozen=True)
class Answer:
    state: str
    rollout: int
    pages: int
    parent: str | None
    running: Label | None = None
    """With `capacity`, only in answer to `describe`."""
    capacity: int = 0


def _sequence(*items: int | bytes) -> bytes:
    return b"".join(map(cbor2.dumps, (FORMAT, *items)))


def describe() -> bytes:
    return _sequence(_DESCRIBE)


def offer(task: Task, rollout: int, image: Image, root: bytes, above: str) -> bytes:
    size, digest = len(image.data), image.label.digest
    return _sequence(_OFFER, int(task), rollout, size, root, digest, bytes.fromhex(above))


def progress(above: str) -> bytes:
    return _sequence(_PROGRESS, bytes.fromhex(above))


def restart(rollout: int, tick: int) -> bytes:
    return _sequence(_RESTART, rollout, tick)


def pause() -> bytes:
    return _sequence(_PAUSE)


def _items(payload: bytes) -> list[object]:
    stream = io.BytesIO(payload)
    items: list[object] = []
    while stream.tell() < len(payload) and len(items) < _MAX_ITEMS:
        # Only numbers and strings, so that no tag has the library build anything.
        if payload[stream.tell()] >> 5 not in (0, 2, 3):
            break
        items.append(cbor2.load(stream))
    return items


def answer_in(payload: bytes) -> Answer | None:
    try:
        items = _items(payload)
    except (cbor2.CBORError, MemoryError, OverflowError):
        return None
    match items:
        case [1, str(state), int(rollout), int(pages), bytes(parent), *rest] if re.fullmatch(
            "[a-z_]{1,24}", state
        ):
            progress = state, rollout, pages, parent.hex() if len(parent) == 8 else None
        case _:
            return None
    match rest:
        case [
            int(major),
            int(minor),
            int(revision),
            int(build),
            bytes(digest),
            bytes(application),
            bytes(board),
            bytes(key_id),
            int(capacity),
        ]:
            names = application.decode(errors="replace"), board.decode(errors="replace")
            label = Label(Version(major, minor, revision, build), digest, *names, key_id)
            return Answer(*progress, label, capacity)
    return Answer(*progress)
