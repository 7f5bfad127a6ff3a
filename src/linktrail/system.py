"""What the engine needs from the machine. The demo and the tests hand it their own."""

import time
from collections.abc import Callable
from dataclasses import dataclass

Clock = Callable[[], float]
Lookup = Callable[[str], list[str]]


def system_lookup(host: str) -> list[str]:
    import socket

    try:
        found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        if error.errno == socket.EAI_AGAIN:
            raise
        # A failed A query beside an empty AAAA answer also reads as "no such name". Asked alone, it tells which.
        found = socket.getaddrinfo(host.encode(), None, socket.AF_INET, socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@dataclass(frozen=True)
class System:
    clock: Clock = time.perf_counter  # on Windows, `monotonic` ticks too coarsely for 100 requests a second
    lookup: Lookup = system_lookup


THIS_MACHINE = System()
