"""What the engine keeps for each site, and for each origin (scheme, host and port) within it."""

import math
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

from linktrail.model import Outcome
from linktrail.net.circuit_breaker import CircuitBreaker
from linktrail.net.client import NAME_LIFE, Route
from linktrail.net.cookies import Jar
from linktrail.net.dns import Found
from linktrail.net.guard import Guard
from linktrail.net.messages import Request, Response
from linktrail.net.policy import RequestPolicy
from linktrail.net.rate_limiter import RateLimiter
from linktrail.system import Clock
from linktrail.urls.parse import Url, parse
from linktrail.urls.rules import Rules

_NAME_LIFE = NAME_LIFE / 2  # so that libcurl is told again well before it forgets
_FAILED_NAME_LIFE = 30.0


@dataclass(slots=True, eq=False)
class Site:
    limiter: RateLimiter
    address_rate: float
    queue: "list[tuple[float, int, Request, Origin]]" = field(default_factory=list)  # a heap, by rank and then by age
    active: int = 0
    called: bool = False  # it stands in the engine's line, or has a timer that will put it there
    gap_until: float = 0.0
    address_turn: bool = False  # its wait for a shared address is booked
    cookies: Jar | None = None  # its session, where it has one
    is_logged_in: bool = False  # the user gave cookies for it, and so every request belongs to the session


@dataclass(slots=True, eq=False)
class Origin:
    site: Site
    host: str
    port: int
    route: Route
    breaker: CircuitBreaker = field(default_factory=CircuitBreaker)
    held: list[Request] = field(default_factory=list)  # until the name is known, or the host proves itself
    open: int = 0  # requests taken and not yet answered, wherever they wait
    active: int = 0
    address: str = ""
    barred: Response | None = None  # what every request gets, if the name gave no address to use
    known_until: float = 0.0
    named_at: float = 0.0  # when the look-up began
    naming: bool = False
    _entry: list[str] | None = None

    def set_addresses(self, found: Found, guard: Guard, now: float) -> None:
        usable = [address for address in found.addresses if not guard.refusal(address)]
        # A proxy looks the name up for itself, and might pick any of the addresses.
        if found.addresses and (not usable or (self.route.proxy and usable != found.addresses)):
            refusal = next(filter(None, map(guard.refusal, found.addresses)))
            self.barred = Response(failure=Outcome.BLOCKED, detail=refusal, final=True)
        elif not usable:
            self.barred = Response(failure=Outcome.DNS_ERROR, detail=found.error, final=True)
        else:
            self.barred, self.address = None, min(usable)
            listed = ",".join(f"[{address}]" if ":" in address else address for address in usable)
            self.route.addresses = self._entry = (
                None if self.host.strip("[]") in usable else [f"+{self.host}:{self.port}:{listed}"]
            )
        self.known_until = now + (_NAME_LIFE if found.final else _FAILED_NAME_LIFE)
        self.named_at = found.began

    def keep_addresses(self, now: float) -> None:
        """Addresses that work outlast any look-up that fails."""
        self.route.addresses, self.known_until = self._entry, now + _FAILED_NAME_LIFE


class SiteState(NamedTuple):
    """What one engine has learnt of a site, for another to go on from. Its times count from now."""

    key: tuple[str, bool]
    limiter: RateLimiter
    breakers: dict[tuple[str, str], CircuitBreaker]
    cookies: Jar | None

    def shifted(self, seconds: float) -> "SiteState":
        state = deepcopy(self)
        state.limiter.shift(seconds)
        for breaker in state.breakers.values():
            breaker.shift(seconds)
        return state


class HostRegistry:
    """Every site and origin in use."""

    def __init__(self, rules: Rules, policy: RequestPolicy, clock: Clock) -> None:
        self._rules, self._policy, self._clock = rules, policy, clock
        self._sites: dict[tuple[str, bool], Site] = {}
        self._origins: dict[tuple[str, str], Origin] = {}

    def origin_of(self, url: Url) -> Origin:
        return self._origins.get((url.scheme, url.authority)) or self._new_origin(url)

    def _new_origin(self, url: Url) -> Origin:
        host = self._rules.host(url.host)
        # The shortener of a news site (on.example.org) does not lend its pace to the site's own pages.
        key = (host.site, host.shortener is not None and not host.shortener.pattern)
        if not (site := self._sites.get(key)):
            limits = self._policy.limits(*key)
            site = self._new_site(key, RateLimiter(limits), self._policy.first_cookies(host.site))
            if self._policy.wait:
                site.limiter.keep_distance(self._policy.wait)
        origin = self._origins[url.scheme, url.authority] = Origin(site, url.host, url.port, self._policy.route(url))
        return origin

    def _new_site(self, key: tuple[str, bool], limiter: RateLimiter, cookies: Jar | None) -> Site:
        site = self._sites[key] = Site(limiter, self._policy.address_rate(limiter.limits))
        site.cookies, site.is_logged_in = cookies, self._policy.has_cookies(key[0])
        return site

    def forget_idle(self, now: float) -> None:
        """So that memory does not grow with the length of the run."""
        self._origins = {
            key: origin
            for key, origin in self._origins.items()
            if origin.open or origin.breaker.down or now < max(origin.known_until, origin.site.limiter.closed_until)
        }
        used = {origin.site for origin in self._origins.values()}
        self._sites = {
            key: site for key, site in self._sites.items() if site in used or now < site.limiter.turn or site.cookies
        }

    def forget_failures(self) -> list[Origin]:
        """After an outage, no host has yet been found wanting."""
        for origin in self._origins.values():
            origin.breaker.reached(-math.inf)
            if origin.barred:
                origin.known_until = 0
        return list(self._origins.values())

    def states(self) -> list[SiteState]:
        states = {site: SiteState(key, site.limiter, {}, site.cookies) for key, site in self._sites.items()}
        for key, origin in self._origins.items():
            states[origin.site].breakers[key] = origin.breaker
        return [state.shifted(-self._clock()) for state in states.values()]

    def adopt(self, states: Iterable[SiteState]) -> None:
        for key, limiter, breakers, cookies in (state.shifted(self._clock()) for state in states):
            self._new_site(key, limiter, cookies)
            for (scheme, authority), breaker in breakers.items():
                if url := parse(f"{scheme}://{authority}/"):
                    self.origin_of(url).breaker = breaker
