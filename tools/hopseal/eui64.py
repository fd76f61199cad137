# SPDX-License-Identifier: Apache-2.0
"""Node addresses as people write them."""

import re

_RESERVED = {bytes.fromhex("020000fffe000001"): "the sink's anycast", b"\xff" * 8: "the broadcast"}
_DASHES = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-")
_ADDRESS = re.compile(r"(?:0x)?((?:[0-9a-f]{2}[:\- ]?){7}[0-9a-f]{2})")
_NUMBER = re.compile(r"[0-9][0-9.,' \xa0\u202f]*(e[+-][0-9]+|(?<=[.,][0-9])[0-9]*e[0-9]+)?")

AS_TEXT = "write it with colons, or format the column as text and enter it again"


def parse(text: str) -> bytes:
    """Read 16 hexadecimal digits, with colons, dashes or neither. Raises ValueError."""
    text = text.strip()[:64]
    folded = text.lower().translate(_DASHES)
    if match := _ADDRESS.fullmatch(folded):
        address = bytes.fromhex(re.sub(r"[:\- ]", "", match[1]))
        if address in _RESERVED:
            raise ValueError(f"{text!r} is {_RESERVED[address]} address, which no node may have")
        return address
    if _NUMBER.fullmatch(folded):
        raise ValueError(f"{text!r} is a number: a spreadsheet has lost digits of it; {AS_TEXT}")
    raise ValueError(f"{text!r} is not an EUI-64, which has 16 hexadecimal digits")


def colons(address: str) -> str:
    """Spell 16 digits in a way that no spreadsheet takes for a number."""
    return bytes.fromhex(address).hex(":")
