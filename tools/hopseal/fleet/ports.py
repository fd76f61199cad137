# SPDX-License-Identifier: Apache-2.0
"""Opens a serial port, and helps whoever named the wrong one."""

import contextlib
import errno
import os
import shlex
from pathlib import Path

import serial
from serial.tools import list_ports

BAUD = 115_200
BY_ID = Path("/dev/serial/by-id")

_TWO_PORTS = "A version 3 nRF52840 DK shows two ports, and only one is its console."


class Port(serial.Serial):
    """Keeps what a board sends while its port is being opened."""

    def _reset_input_buffer(self) -> None:
        """On POSIX, pyserial's open() ends with this, and has no option to leave it out."""


def cause(port: str, error: OSError) -> str:
    """Say why a port cannot be used, and what to do if the user can do something."""
    if error.errno in (errno.EAGAIN, errno.EBUSY):
        return "another program, such as `hopseal monitor` or a gateway, has it open"
    if error.errno == errno.ENOTTY:
        return "it is not a serial port"
    text = os.strerror(error.errno) if error.errno else str(error)
    if error.errno not in (errno.EACCES, errno.EPERM):
        return text
    group = "root"
    with contextlib.suppress(OSError, KeyError):
        group = Path(port).group()
    if group == "root":
        return f"{text}; give your user access to it, for example with a udev rule"
    return (
        f"{text}; join its group with `sudo usermod -aG {shlex.quote(group)} $USER`, "
        "and log in again"
    )


def listing() -> str:
    """Describe this machine's ports, in lines to put under an error."""
    try:
        found = sorted(list_ports.comports())
        lasting = {link.resolve(): link for link in BY_ID.glob("*")}
    except (OSError, TypeError, ValueError):
        # pyserial raises these for a device that is unplugged during its search.
        return "This machine's serial ports could not be listed."
    if not found:
        return "This machine has no serial ports; check the cable and the board's power switch."
    lines = ["This machine's serial ports:"]
    for port in found:
        lines.append(f"  {port.device}: {port.description}")
        if link := lasting.get(Path(port.device).resolve()):
            lines.append(f"    {link}")
    lines.append(_TWO_PORTS)
    if lasting:
        lines.append(f"A name in {BY_ID} stays the same when boards are plugged in again.")
    # A USB device chooses its own description.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)
