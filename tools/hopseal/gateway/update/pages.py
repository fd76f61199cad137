# SPDX-License-Identifier: Apache-2.0
"""An image in pages behind a table of their hashes, and the gateway as their last source."""

import hashlib
import math
import struct

PORT = 61621
PAGE_SIZE = 1024
LATER = 0x90
NONE = 0x91

_HASH_SIZE = 16
_GET = 0x81
_REQUEST = struct.Struct(">BH4sHBI")
_PARTS_MAX, _PARTS_AT_ONCE = 32, 8


def _hash(page: bytes) -> bytes:
    return hashlib.sha256(page).digest()[:_HASH_SIZE]


class Pages:
    """The table has the hash of each page but the first, so it is filled from its end."""

    def __init__(self, image: bytes) -> None:
        body = [image[at : at + PAGE_SIZE] for at in range(0, len(image), PAGE_SIZE)]
        per_page = PAGE_SIZE // _HASH_SIZE
        count = max(1, math.ceil((len(body) - 1) / (per_page - 1)))
        self.pages = [b""] * count + body
        for index in reversed(range(count)):
            named = self.pages[1 + index * per_page :][:per_page]
            self.pages[index] = b"".join(map(_hash, named)).ljust(PAGE_SIZE, b"\xff")
        self.root = _hash(self.pages[0])


def answer(pages: Pages | None, request: bytes, *, busy: bool) -> list[bytes] | None:
    """Give the datagrams that answer a request, or None if it is malformed."""
    if len(request) < _REQUEST.size:
        return None
    kind, token, name, index, size, wanted = _REQUEST.unpack_from(request)
    if kind != _GET or size * _PARTS_MAX < PAGE_SIZE:
        return None
    if pages is None or not pages.root.startswith(name) or index >= len(pages.pages):
        return [struct.pack(">BH", NONE, token)]
    if busy:
        return [struct.pack(">BH", LATER, token)]
    page = pages.pages[index]
    parts = [part for part in range(math.ceil(len(page) / size)) if wanted >> part & 1]
    return [
        struct.pack(">BH", part, token) + page[part * size :][:size]
        for part in parts[:_PARTS_AT_ONCE]
    ]
