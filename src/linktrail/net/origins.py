"""What the engine keeps for each site, and for each origin (scheme, host and port) within it."""

from collections import deque
from dataclasses import dataclass, field

from linktrail.model import Outcome
from linktrail.net.client import NAME_LIFE, Route
from linktrail.net.dns import Found
from linktrail.net.guard import Guard
from linktrail.net.health import Health
from linktrail.net.messages import Request, Response
from linktrail.net.pace import Pace

_NAME_LIFE = NAME_LIFE / 2  # so that libcurl is told again well before it forgets
_FAILED_NAME_LIFE = 0.2  # shorter than the wait before a retry


@dataclass(slots=True, eq=False)
class Site:
    pace: Pace
    address_rate: float
    queue: "deque[tuple[Request, Origin]]" = field(default_factory=deque)
    active: int = 0
    called: bool = False  # it stands in the engine's line, or has a timer that will put it there
    address_turn: bool = False  # its wait for a shared address is booked


@dataclass(slots=True, eq=False)
class Origin:
    site: Site
    host: str
    port: int
    route: Route
    health: Health = field(default_factory=Health)
    held: list[Request] = field(default_factory=list)  # until the name is known, or the host proves itself
    open: int = 0  # requests taken and not yet answered, wherever they wait
    active: int = 0
    address: str = ""
    barred: Response | None = None  # what every request gets, if the name gave no address to use
    known_until: float = 0.0

    def learn(self, found: Found, guard: Guard, now: float) -> None:
        usable = [address for address in found.addresses if not guard.refusal(address)]
        # A proxy looks the name up for itself, and might pick any of the addresses.
        if found.addresses and (not usable or (self.route.proxy and usable != found.addresses)):
            refusal = next(filter(None, map(guard.refusal, found.addresses)))
            self.barred = Response(failure=Outcome.BLOCKED, detail=refusal, final=True)
        elif not usable:
            self.barred = Response(failure=Outcome.DNS_ERROR, detail=found.error, final=found.final)
        else:
            self.barred, self.address = None, min(usable)
            listed = ",".join(f"[{address}]" if ":" in address else address for address in usable)
            self.route.addresses = None if self.host.strip("[]") in usable else [f"+{self.host}:{self.port}:{listed}"]
        self.known_until = now + (_NAME_LIFE if found.final else _FAILED_NAME_LIFE)
