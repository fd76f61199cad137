# SPDX-License-Identifier: Apache-2.0
"""Gives up root and every capability, and keeps a way to open the ports and the inventory again.

The gateway becomes the owner of the network folder. If that is root it becomes `nobody`, and a
second process, with root's number and no capability, stays to open those files and no others.
"""

import contextlib
import ctypes
import errno
import os
import pwd
import signal
import socket
import stat
import struct
from collections.abc import Callable, Sequence
from pathlib import Path

from hopseal.errors import HopsealError

Opener = Callable[[], int]
"""Gives a new descriptor, or raises OSError."""

_NOBODY = 65534
_PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 24, 38
_CAPABILITY_VERSION_3 = 0x20080522


def _prctl(option: int, value: int) -> bool:
    arguments = map(ctypes.c_ulong, (value, 0, 0, 0))
    return bool(ctypes.CDLL(None).prctl(option, *arguments) == 0)


def _empty_bounding_set() -> None:
    """Only root can. For anyone else, `no_new_privs` has the same effect."""
    for capability in range(64):
        _prctl(_PR_CAPBSET_DROP, capability)


def _drop_capabilities() -> None:
    _empty_bounding_set()
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))
    if ctypes.CDLL(None).capset(header, bytes(24)) or not _prctl(_PR_SET_NO_NEW_PRIVS, 1):
        raise HopsealError("cannot drop the gateway's privileges")


def _is_mapped(uid: int) -> bool:
    """A user namespace may have no user but its root, who is nobody special outside it."""
    ranges = (
        map(int, line.split()) for line in Path("/proc/self/uid_map").read_text().splitlines()
    )
    return any(first <= uid < first + count for first, _, count in ranges)


def _become(uid: int, gid: int, groups: Sequence[int]) -> None:
    _empty_bounding_set()
    try:
        os.setgroups(groups)
        os.setresgid(gid, gid, gid)
        os.setresuid(uid, uid, uid)
    except OSError as error:
        raise HopsealError(f"cannot become user {uid}: {error.strerror}") from None


def _is_terminal(device: int) -> bool:
    return (
        Path(f"/sys/dev/char/{os.major(device)}:{os.minor(device)}/subsystem").resolve().name
        == "tty"
    )


def become_owner(folder: Path, ports: Sequence[str]) -> None:
    """As root, take on the folder's owner, with that user's groups and those of the ports."""
    status = folder.stat()
    if os.geteuid() or not status.st_uid or not _is_mapped(status.st_uid):
        return
    gid, groups = status.st_gid or _NOBODY, set()
    with contextlib.suppress(KeyError):
        user = pwd.getpwuid(status.st_uid)
        gid, groups = user.pw_gid, set(os.getgrouplist(user.pw_name, user.pw_gid))
    for port in ports:
        with contextlib.suppress(OSError):
            # The name may be a link that this user can point at any file.
            if stat.S_ISCHR((device := Path(port).stat()).st_mode) and _is_terminal(device.st_rdev):
                groups |= {device.st_gid} - {0}
    _become(status.st_uid, gid, sorted(groups))


def _serve(channel: socket.socket, openers: Sequence[Opener]) -> None:
    # It ends when the gateway does, and holds none of its files or locks.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.closerange(0, channel.fileno())
    os.closerange(channel.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
    _drop_capabilities()
    while request := channel.recv(1):
        try:
            descriptor = openers[request[0]]()
        except OSError as error:
            channel.send(bytes([error.errno or errno.EIO]))
        else:
            socket.send_fds(channel, [b"\0"], [descriptor])
            os.close(descriptor)


def _through(channel: socket.socket, index: int) -> Opener:
    def ask() -> int:
        answer, descriptors = b"", list[int]()
        with contextlib.suppress(ConnectionError):
            channel.send(bytes([index]))
            answer, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
        if not answer:
            raise OSError("the process that opens the gateway's files has ended; restart it")
        if not descriptors:
            raise OSError(answer[0], os.strerror(answer[0]))
        return descriptors[0]

    return ask


def drop(openers: Sequence[Opener]) -> list[Opener]:
    """Give openers that do what these did, though this process may no longer be able to."""
    if os.geteuid() == 0 and _is_mapped(_NOBODY):
        ours, theirs = socket.socketpair()
        if os.fork() == 0:
            try:
                _serve(theirs, openers)
            finally:
                os._exit(0)
        theirs.close()
        openers = [_through(ours, index) for index in range(len(openers))]
        _become(_NOBODY, _NOBODY, [])
    _drop_capabilities()
    return list(openers)


def user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return f"user {os.geteuid()}"
