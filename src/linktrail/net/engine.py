"""The queues between callers and the client: every request, first try or retry, waits for its own site.

The rules that this module keeps:
- A request that waits (for its site, its name, a retry or a host that is down) holds no global slot.
- Sites take turns, one request a turn. A site whose request has just ended goes first, so that when
  slots are scarce each site gets by with the one connection that it already has.
- Each request that is submitted comes back from `poll` exactly once.
"""

import heapq
import itertools
import math
from collections import deque
from collections.abc import Callable
from functools import partial

from linktrail.model import BUSY_STATUSES, UNREACHABLE, Outcome, is_transient
from linktrail.net.circuit_breaker import UNPROVEN_CONNECTIONS
from linktrail.net.client import Client, Reading, Transfer
from linktrail.net.dns import Found, Resolver
from linktrail.net.guard import Guard
from linktrail.net.hosts import HostRegistry, Origin, Site
from linktrail.net.messages import Request, Response
from linktrail.net.policy import RequestPolicy
from linktrail.net.rate_limiter import LONGEST_WAIT, next_turn
from linktrail.net.whole import WholeTransfer
from linktrail.settings import NetSettings
from linktrail.system import System
from linktrail.urls.parse import Url
from linktrail.urls.rules import Rules
from linktrail.urls.sites import is_address

_FIRST_RETRY = 0.5
_TIDY_EVERY = 120.0


class Engine:
    def __init__(
        self, settings: NetSettings, rules: Rules, policy: RequestPolicy, reading: Reading, system: System
    ) -> None:
        self.clock = system.clock
        self.hosts = HostRegistry(rules, policy, self.clock)
        self._retries = settings.retries
        self._guard = Guard(settings.allow_network)
        kind = WholeTransfer if reading.spool else Transfer
        self._client = Client(settings.concurrency, partial(kind, reading, self._guard))
        self._resolver = Resolver(system.lookup, settings.timeout, self.clock)
        self._unnamed: dict[str, list[Origin]] = {}
        self._down: set[Origin] = set()
        self._address_turns: dict[str, float] = {}
        self._line: deque[Site] = deque()
        self._freed: list[Site] = []  # once for each request that has just ended
        self._timers: list[tuple[float, int, Callable[[], None]]] = []
        self._serial = itertools.count()
        self._ended: list[tuple[Request, Response]] = []
        self._tidy_at = self.clock() + _TIDY_EVERY
        self.open = 0
        self.requests = 0

    def submit(self, request: Request, *, last: bool = False) -> None:
        """`last` lets the site's other requests go first, so that one page cannot close a site run after run."""
        origin = self.hosts.origin_of(request.url)
        self.open += 1
        origin.open += 1
        if last:
            self._at(self.clock() + _FIRST_RETRY, partial(self._enqueue, request, origin))
        else:
            self._enqueue(request, origin)

    def poll(self, patience: float = 0.02) -> list[tuple[Request, Response]]:
        """Do what is due, and give the requests that have ended. Call it often, for as long as any are `open`."""
        now = self.clock()
        while self._timers and self._timers[0][0] <= now:
            heapq.heappop(self._timers)[2]()
        if self._resolver.pending:
            for found in self._resolver.finished():
                self._named(found, now)
        if self._down:
            self._tend_down(now)
        if now >= self._tidy_at:
            self._tidy(now)
        for site in self._freed:
            if site.queue and not site.called:
                site.called = True
                self._serve(site)
            elif site.queue and not site.address_turn:
                self._start_next(site)  # and it keeps its place in the line
        self._freed.clear()
        while self._line and self._client.free_slots:
            self._serve(self._line.popleft())
        if self._timers:
            patience = min(patience, max(0, self._timers[0][0] - now))
        for request, response in self._client.poll(0 if self._ended else patience):
            self._returned(request, response)
        ended, self._ended = self._ended, []
        return ended

    def keep_distance(self, url: Url, delay: float) -> None:
        """Obey a Crawl-delay, from this moment."""
        limiter = self.hosts.origin_of(url).site.limiter
        if delay > limiter.delay:
            limiter.keep_distance(delay)
            limiter.turn = max(limiter.turn, self.clock() + delay if delay <= LONGEST_WAIT else 0)

    def close(self) -> None:
        self._client.close()
        self._resolver.close()

    def _at(self, moment: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._timers, (moment, next(self._serial), action))

    def _enqueue(self, request: Request, origin: Origin) -> None:
        site = origin.site
        site.queue.append((request, origin))
        if not site.called:
            site.called = True
            self._line.append(site)

    def _release(self, origin: Origin) -> None:
        held, origin.held = origin.held, []
        for request in held:
            self._enqueue(request, origin)

    def _serve(self, site: Site) -> None:
        """Give a site its turn in the line, and say when it gets the next."""
        wait_until = self._start_next(site)
        if wait_until:
            self._at(wait_until, partial(self._line.appendleft, site))
        elif not site.queue or site.active >= site.limiter.limits.connections:
            site.called = False
        else:
            self._line.append(site)

    def _start_next(self, site: Site) -> float:
        """Start one of a site's requests, if there is room. If only its pace forbids it, say until when."""
        now, limiter, queue = self.clock(), site.limiter, site.queue
        while queue and not self._is_ready(*queue[0], now):
            queue.popleft()
        if not queue or site.active >= limiter.limits.connections:
            return 0
        request, origin = queue[0]
        turn = (
            limiter.turn
            if limiter.turn > now or site.address_rate == math.inf
            else self._address_turn(site, origin, now)
        )
        if turn > now:
            return turn
        queue.popleft()
        self._start(request, origin, now)
        return 0

    def _is_ready(self, request: Request, origin: Origin, now: float) -> bool:
        """Whether a request needs only its turn. If not, it is answered or held here."""
        breaker = origin.breaker
        if now < origin.site.limiter.closed_until:
            self._end(
                request, origin, Response(failure=Outcome.RATE_LIMITED, detail=_unasked(request, "told to stay away"))
            )
        elif now >= origin.known_until:
            origin.held.append(request)
            self._look_up(origin, now)
        elif origin.barred:
            self._failed_or_done(request, origin, origin.barred, now)
        elif (breaker.down and now < breaker.probe_at) or (
            origin.active >= UNPROVEN_CONNECTIONS and not breaker.proven
        ):
            origin.held.append(request)
            if breaker.down:
                self._down.add(origin)
        else:
            return True
        return False

    def _address_turn(self, site: Site, origin: Origin, now: float) -> float:
        """Book the site a turn at an address that others may share, so that they do not all wake for each."""
        if site.address_turn:
            return now
        site.address_turn = True
        turn = self._address_turns.get(origin.address, 0.0)
        self._address_turns[origin.address] = next_turn(turn, now, site.address_rate)
        return turn

    def _start(self, request: Request, origin: Origin, now: float) -> None:
        site = origin.site
        if origin.breaker.down:
            origin.breaker.probed(now)
        site.limiter.sent(now)
        site.address_turn = False
        site.active += 1
        origin.active += 1
        request.sent_at = now
        self.requests += 1
        self._client.start(request, origin.route)

    def _look_up(self, origin: Origin, now: float) -> None:
        waiting = self._unnamed.setdefault(origin.host, [])
        if origin not in waiting:
            waiting.append(origin)
        if is_address(origin.host):
            self._at(now, partial(self._named, Found(origin.host, [origin.host.strip("[]")]), now))
        elif origin.host not in self._resolver.pending:
            self._resolver.start(origin.host)

    def _named(self, found: Found, now: float) -> None:
        for origin in self._unnamed.pop(found.host, ()):
            origin.set_addresses(found, self._guard, now)
            if origin.barred:  # at once, since a failure may be forgotten before the site's turn comes
                held, origin.held = origin.held, []
                for request in held:
                    self._failed_or_done(request, origin, origin.barred, now)
            self._release(origin)

    def _returned(self, request: Request, response: Response) -> None:
        now, origin = self.clock(), self.hosts.origin_of(request.url)
        site = origin.site
        site.active -= 1
        origin.active -= 1
        if site.limiter.delay:
            site.limiter.ended(now)
        if response.failure in UNREACHABLE:
            origin.breaker.missed(request.url.href, response.failure, request.sent_at, now)
            if origin.breaker.down:
                self._down.add(origin)
        else:
            origin.breaker.reached(request.sent_at)
        if response.status in BUSY_STATUSES:
            site.limiter.told_to_wait(request.url.href, response.retry_after(), request.sent_at, now)
        elif response.status:
            site.limiter.answered(response.status, request.sent_at, now)
        self._failed_or_done(request, origin, response, now)
        self._freed.append(site)
        if origin.held and not origin.breaker.down and (origin.breaker.proven or not origin.active):
            self._release(origin)

    def _failed_or_done(self, request: Request, origin: Origin, response: Response, now: float) -> None:
        request.tries += 1
        transient = not response.final if response.failure else is_transient(response.status)
        if request.method == "HEAD" and response.status and response.status not in BUSY_STATUSES:
            transient = False  # a GET comes next in any case
        if transient and request.tries <= self._retries and now >= origin.site.limiter.closed_until:
            self._at(now + min(30, _FIRST_RETRY * 2 ** (request.tries - 1)), partial(self._enqueue, request, origin))
        else:
            self._end(request, origin, response)

    def _end(self, request: Request, origin: Origin, response: Response) -> None:
        self.open -= 1
        origin.open -= 1
        self._ended.append((request, response))

    def _tend_down(self, now: float) -> None:
        """Hold the requests of hosts that are down while there is other work, in case a probe finds them up."""
        self._down = {origin for origin in self._down if origin.breaker.down and origin.open}
        nothing_else = self.open == sum(origin.open for origin in self._down) and not self._ended
        for origin in self._down:
            if nothing_else:
                held, origin.held = origin.held, []
                for request in held:
                    detail = _unasked(request, "gave up on the host")
                    self._end(request, origin, Response(failure=origin.breaker.down, detail=detail))
            elif origin.held and now >= origin.breaker.probe_at and not origin.site.queue:
                self._enqueue(origin.held.pop(), origin)

    def _tidy(self, now: float) -> None:
        self._tidy_at = now + _TIDY_EVERY
        self._address_turns = {address: turn for address, turn in self._address_turns.items() if turn > now}
        self.hosts.forget_idle(now)


def _unasked(request: Request, reason: str) -> str:
    return reason if request.tries else f"not asked: {reason}"
