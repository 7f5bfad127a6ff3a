"""Running the whole test suite in a network namespace that has only loopback.

The tests use real host names, such as t.co, so they must never run where a packet could leave.
"""

import os
import shutil
import socket
import struct
import subprocess
import sys

_MARK = "LINKTRAIL_TESTS_CLOSED"


def is_closed():
    return _MARK in os.environ


def enter():
    """Run this program again inside the namespace, where the system allows one."""
    if is_closed():
        _raise_loopback()
        return
    unshare = ["unshare", "--net", "--mount"]
    if sys.platform != "linux" or not shutil.which("unshare"):
        return
    unshare += [] if os.geteuid() == 0 else ["--map-root-user"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
        os.environ[_MARK] = "1"
        os.execvp("unshare", [*unshare, *sys.orig_argv])


def _raise_loopback():
    import fcntl

    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def with_hosts(folder, command):
    """The command, run so that the names in `folder`/hosts are the only ones that exist."""
    (folder / "nsswitch.conf").write_text("hosts: files\n")
    mounts = 'mount --bind "$0/hosts" /etc/hosts && mount --bind "$0/nsswitch.conf" /etc/nsswitch.conf && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", mounts, str(folder), *command]
