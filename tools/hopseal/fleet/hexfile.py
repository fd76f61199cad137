# SPDX-License-Identifier: Apache-2.0
"""An identity as an Intel HEX file for a programmer."""

import io

from intelhex import IntelHex, IntelHexError

from hopseal import fields
from hopseal.errors import HopsealError
from hopseal.identity import PAGE_SIZE, Identity

BOARDS = {
    "nrf52840dk": 0xF8000,
    "nrf52840dongle": 0xDC000,
    "nrf52833dk": 0x7A000,
    "xiao_ble": 0xEC000,
}
"""Where each overlay in boards/ puts hopseal_partition."""

_ERASED = b"\xff"
_LINE = 16


def partition_address(board: str) -> int:
    """Take a board's name, with or without Zephyr's qualifiers, or the address itself."""
    name = board.strip().lower().partition("/")[0]
    if name in BOARDS:
        return BOARDS[name]
    try:
        address = int(name, 0)
    except ValueError:
        hint = fields.suggest(name, BOARDS)
        raise HopsealError(f"unknown board {board!r}{hint}") from None
    if address % PAGE_SIZE or not 0 < address <= (1 << 32) - 2 * PAGE_SIZE:
        raise HopsealError(f"{board} is not the address of a flash page of {PAGE_SIZE} bytes")
    return address


def encode(identity: Identity, address: int) -> bytes:
    """A programmer erases each page that a file touches, so one blank line clears an empty one."""
    image = IntelHex()
    for index, page in enumerate((identity.page(), identity.second_page())):
        filled = len(page.rstrip(_ERASED))
        # Whole lines, and one more, since the checksum may itself end in 0xff.
        lines = filled // _LINE + 2 if filled else 1
        image.puts(address + index * PAGE_SIZE, page[: lines * _LINE])
    text = io.StringIO()
    image.write_hex_file(text)
    return text.getvalue().encode()


def first_page(content: bytes, address: int) -> bytes:
    """Raises ValueError."""
    try:
        return bytes(IntelHex(io.StringIO(content.decode())).tobinstr(address, size=PAGE_SIZE))
    except IntelHexError as error:
        raise ValueError(str(error)) from None
