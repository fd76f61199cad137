# SPDX-License-Identifier: Apache-2.0
"""Linux's TUN device. Nothing here touches forwarding, or any other interface."""

import errno
import fcntl
import logging
import os
import socket
import struct
from ipaddress import IPv6Address

from hopseal.errors import HopsealError
from hopseal.gateway.ipv6 import MTU

_DEVICE = "/dev/net/tun"
_TUNSETIFF, _SIOCGIFFLAGS, _SIOCSIFFLAGS = 0x400454CA, 0x8913, 0x8914
_SIOCSIFADDR, _SIOCSIFMTU = 0x8916, 0x8922
_IFF_UP, _IFF_TUN, _IFF_NO_PI = 0x1, 0x1, 0x1000

log = logging.getLogger(__name__)


def _request(name: str, kind: str, value: int) -> bytes:
    return struct.pack(f"16s{kind}", name.encode(), value).ljust(40, b"\0")


def _configure(name: str, address: IPv6Address) -> None:
    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as control:
        answer = fcntl.ioctl(control, _SIOCGIFFLAGS, _request(name, "H", 0))
        (flags,) = struct.unpack_from("H", answer, 16)
        try:
            fcntl.ioctl(control, _SIOCSIFMTU, _request(name, "i", MTU))
        except PermissionError:
            log.info(
                "%s was made beforehand, so it needs %s/64 and an MTU of %d", name, address, MTU
            )
            return
        fcntl.ioctl(control, _SIOCSIFFLAGS, _request(name, "H", flags | _IFF_UP))
        entry = struct.pack("16sIi", address.packed, 64, socket.if_nametoindex(name))
        try:
            fcntl.ioctl(control, _SIOCSIFADDR, entry)
        except PermissionError:
            raise HopsealError(f"IPv6 is turned off on {name}; see sysctl disable_ipv6") from None
        except FileExistsError:
            return


def create(name: str, address: IPv6Address) -> int:
    """Give the non-blocking descriptor of an interface that is up, with `address` in its /64."""
    descriptor = None
    try:
        descriptor = os.open(_DEVICE, os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(descriptor, _TUNSETIFF, _request(name, "H", _IFF_TUN | _IFF_NO_PI))
        _configure(name, address)
    except OSError as error:
        if descriptor is not None:
            os.close(descriptor)
        advice = {
            errno.EPERM: "--tun needs root or CAP_NET_ADMIN",
            errno.EACCES: f"--tun needs root, or CAP_NET_ADMIN and access to {_DEVICE}",
            errno.EBUSY: "another program has it open",
            errno.EINVAL: "an interface of another kind has that name",
            errno.ENOENT: f"this system has no {_DEVICE}",
        }.get(error.errno or 0, error.strerror)
        raise HopsealError(f"cannot set up the interface {name}: {advice}") from None
    return descriptor
