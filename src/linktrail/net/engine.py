"""The queues between callers and the client: every request, first try or retry, waits for its own site.

The rules that this module keeps:
- A request that waits (for its site, its name, a retry or a host that is down) holds no global slot.
- Sites take turns, one request a turn. A site whose request has just ended goes first, so that when
  slots are scarce each site gets by with the one connection that it already has.
- A try that fails in an outage, on a full line or against a site's quota does not count.
- Each request that is submitted comes back from `poll` exactly once.
"""

import itertools
import math
from collections import deque
from functools import partial
from heapq import heappop, heappush

from linktrail.model import (
    BUSY_STATUSES,
    GAVE_UP,
    NETWORK_AUTHENTICATION,
    NOT_ASKED,
    UNREACHABLE,
    Outcome,
    is_transient,
)
from linktrail.net.circuit_breaker import UNPROVEN_CONNECTIONS
from linktrail.net.client import Client, Reading, Transfer
from linktrail.net.congestion import LineWatch
from linktrail.net.cookies import updated
from linktrail.net.dns import Found, Resolver
from linktrail.net.guard import Guard
from linktrail.net.hosts import HostRegistry, Origin, Site
from linktrail.net.messages import Request, Response
from linktrail.net.names import Names
from linktrail.net.policy import RequestPolicy
from linktrail.net.rate_limiter import LONGEST_WAIT, next_turn
from linktrail.net.timers import Timers
from linktrail.net.whole import WholeTransfer
from linktrail.settings import NetSettings
from linktrail.system import System
from linktrail.urls.parse import Url
from linktrail.urls.rules import Rules

_FIRST_RETRY = 0.5
_RESERVE = 4  # requests for each slot
_TIDY_EVERY = 120.0
_ARCHIVE_PAUSE = 60.0  # to ignore its 429 for a minute blocks the address for an hour


class Engine:
    def __init__(
        self, settings: NetSettings, rules: Rules, policy: RequestPolicy, reading: Reading, system: System
    ) -> None:
        self.clock = system.clock
        self.hosts = HostRegistry(rules, policy, self.clock)
        self._policy, self._retries = policy, settings.retries
        self._timers, guard = Timers(self.clock), Guard(settings.allow_network)
        self.keeps_whole_bodies = reading.spool is not None
        kind = WholeTransfer if self.keeps_whole_bodies else Transfer
        self._client = Client(settings.concurrency, partial(kind, reading, guard))
        self._resolver = Resolver(system.lookup, settings.timeout, self.clock)
        self.names = Names(self._resolver, guard, self._timers, settings.retries)
        self._line_watch = LineWatch(self._client, self.clock())
        self._parked: list[tuple[Request, Origin]] | None = None  # what waits out a pause
        self.resumed_at = -math.inf
        self._down: set[Origin] = set()
        self._address_turns: dict[str, float] = {}
        self._line: deque[Site] = deque()
        self._freed: list[Site] = []  # once for each request that has just ended
        self._ended: list[tuple[Request, Response]] = []
        self._tidy_at = self.clock() + _TIDY_EVERY
        self._serial, self._last_rank = itertools.count(), 0.0
        self.is_saturated = False  # sites wait for a slot, with enough requests to fill those that come free
        self.open = 0
        self.requests = 0

    def submit(self, request: Request, *, last: bool = False) -> None:
        """`last` lets the site's other requests go first, so that one page cannot close a site run after run."""
        origin = self.hosts.origin_of(request.url)
        self.open += 1
        origin.open += 1
        if request.rank > self._last_rank:
            self._last_rank = request.rank
        if last:
            self._enqueue_last(request, origin, self.clock() + _FIRST_RETRY)
        else:
            self._enqueue(request, origin)

    def probe(self, request: Request) -> None:
        """One try, with a look-up of its own, that waits for nothing but its site's pace."""
        origin = self.hosts.origin_of(request.url)
        request.is_probe, request.sent_at = True, self.clock()
        self.open += 1
        origin.open += 1

        def start() -> None:
            if (turn := self._next_turn(origin.site)) > (now := self.clock()):
                self._timers.at(turn, start)
            else:
                self._start(request, origin, now)

        def named(found: Found) -> None:
            if found.addresses:
                self.names.assign(origin, found)
            if failure := origin.barred if found.addresses else Response(failure=Outcome.DNS_ERROR, detail=found.error):
                self._end(request, origin, failure)
            else:
                start()

        self.names.look_up(origin.host, named)

    def is_available(self, url: Url) -> bool:
        """Whether the site may be asked within a second."""
        site = self.hosts.origin_of(url).site
        return (
            not (site.limiter.delay and site.active)
            and max(site.limiter.turn, site.limiter.closed_until) < self.clock() + 1
        )

    def _next_turn(self, site: Site) -> float:
        return self.clock() + site.limiter.delay if site.limiter.delay and site.active else site.limiter.turn

    @property
    def silence(self) -> float:
        """For how long transfers have been under way with nothing coming in."""
        return self._line_watch.silence

    def pause(self) -> None:
        """Start nothing but probes."""
        self._parked = self._parked or []

    def resume(self) -> None:
        parked, self._parked = self._parked or [], None
        self.resumed_at = self.names.trusted_since = self.clock()
        for request, origin in parked:
            self._enqueue(request, origin)
        for origin in self.hosts.forget_failures():
            self._release(origin)

    def stay_away(self, url: Url) -> None:
        self.hosts.origin_of(url).site.limiter.stay_away(self.clock())

    def poll(self, patience: float = 0.02) -> list[tuple[Request, Response]]:
        """Do what is due, and give the requests that have ended. Call it often, for as long as any are `open`."""
        now = self.clock()
        self._timers.run_due(now)
        self.names.poll()
        for transfer in self._line_watch.measure(now):
            self._client.abandon(transfer)
            self._enqueue(transfer.request, self._left_the_line(transfer.request))
        if self._down and self._parked is None:
            self._tend_down(now)
        if now >= self._tidy_at:
            self._tidy(now)
        self._fill()
        self.is_saturated = bool(self._line) and self.open > _RESERVE * self._client.slots
        patience = min(patience, max(0, self._timers.next_due - now))
        for request, response in self._client.poll(0 if self._ended else patience):
            self._returned(request, response)
        if self._freed and self._client.has_time:  # so that a site's connections do not idle while the caller works
            self._fill()
            self._client.send()
        ended, self._ended = self._ended, []
        return ended

    def _fill(self) -> None:
        for site in self._freed:
            if site.queue and not site.called:
                site.called = True
                (self._serve if self._line_watch.has_room else self._line.append)(site)
            elif site.queue and not site.address_turn and self._line_watch.has_room:
                self._start_next(site)  # and it keeps its place in the line
        self._freed.clear()
        while self._line and self._line_watch.has_room:
            self._serve(self._line.popleft())

    def keep_distance(self, url: Url, delay: float) -> None:
        """Obey a Crawl-delay, from this moment."""
        limiter = self.hosts.origin_of(url).site.limiter
        if delay > limiter.delay:
            limiter.keep_distance(delay)
            limiter.turn = max(limiter.turn, self.clock() + delay if delay <= LONGEST_WAIT else 0)

    def close(self) -> None:
        self._client.close()
        self._resolver.close()

    def _enqueue_last(self, request: Request, origin: Origin, at: float) -> None:
        """Behind those that wait by then, but not behind all that will ever come."""

        def enqueue() -> None:
            request.rank = self._last_rank
            self._enqueue(request, origin)

        self._timers.at(at, enqueue)

    def _enqueue(self, request: Request, origin: Origin) -> None:
        site = origin.site
        heappush(site.queue, (request.rank, next(self._serial), request, origin))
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
            self._timers.at(wait_until, partial(self._line.appendleft, site))
        elif not site.queue or site.active >= site.limiter.limits.connections:
            site.called = False
        else:
            self._line.append(site)

    def _start_next(self, site: Site) -> float:
        """Start one of a site's requests, if there is room. If only its pace forbids it, say until when."""
        now, limiter, queue = self.clock(), site.limiter, site.queue
        while queue:
            _, _, request, origin = queue[0]
            if self._is_ready(request, origin, now):
                break
            heappop(queue)
        if not queue or site.active >= limiter.limits.connections:
            return 0
        turn = (
            limiter.turn
            if limiter.turn > now or site.address_rate == math.inf
            else self._address_turn(site, origin, now)
        )
        if turn > now:
            return turn
        heappop(queue)
        self._start(request, origin, now)
        return 0

    def _is_ready(self, request: Request, origin: Origin, now: float) -> bool:
        """Whether a request needs only its turn. If not, it is answered or held here."""
        breaker = origin.breaker
        if now >= origin.known_until and self._parked is None:
            self.names.renew(origin, self._release)
        if self._parked is not None:
            self._parked.append((request, origin))
        elif now < origin.site.limiter.closed_until:
            self._give_up(request, origin, Outcome.RATE_LIMITED, "told to stay away")
        elif now >= origin.known_until:
            origin.held.append(request)
        elif origin.barred:
            request.sent_at = origin.named_at
            self._end(request, origin, origin.barred)
        elif request.gap and self._policy.keeps_gaps() and now < origin.site.gap_until:
            self._timers.at(origin.site.gap_until, partial(self._enqueue, request, origin))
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
        if origin.breaker.down and not request.is_probe:
            origin.breaker.probed(now)
        site.limiter.sent(now)
        site.address_turn, site.gap_until = False, now + request.gap if request.gap else site.gap_until
        site.active += 1
        origin.active += 1
        if request.sent_at < self.resumed_at:
            request.tries = 0
        request.sent_at = now
        if site.cookies is not None and (request.found_on or site.is_logged_in):
            request.session = tuple(site.cookies.values())
        self.requests += 1
        self._client.start(request, origin.route)

    def _left_the_line(self, request: Request) -> Origin:
        origin = self.hosts.origin_of(request.url)
        origin.site.active -= 1
        origin.active -= 1
        self._freed.append(origin.site)
        return origin

    def _returned(self, request: Request, response: Response) -> None:
        now, origin = self.clock(), self._left_the_line(request)
        limiter = origin.site.limiter
        self._line_watch.answers += not response.failure
        if origin.site.cookies is not None and b"\nset-cookie:" in response.folded:
            origin.site.cookies = updated(origin.site.cookies, request.session or (), response.cookies)
        if limiter.delay:
            limiter.ended(now)
        waived = (response.failure or response.cut in ("time", "disconnect")) and self._was_our_fault(request, response)
        if response.failure not in UNREACHABLE:
            origin.breaker.reached(request.sent_at)
        elif not waived and not request.is_probe:
            origin.breaker.missed(request.url.href, response.failure, request.sent_at, now)
            if origin.breaker.down:
                self._down.add(origin)
        status = _own_status(request, response)
        if status in BUSY_STATUSES:
            wait = response.retry_after()
            wait = max(wait or 0, _ARCHIVE_PAUSE) if request.for_archive and status == 429 else wait
            waived = limiter.told_to_wait(request.url.href, wait, request.sent_at, now, quota=status == 429)
        elif status:
            limiter.answered(status, request.sent_at, now)
        if 0 < status < 400 and not waived:
            self._end(request, origin, response)
        elif waived and not request.is_probe and now >= limiter.closed_until and request.waive():
            response.discard()
            self._enqueue_last(request, origin, now)
        else:
            self._failed_or_done(request, origin, response, now)
        if origin.held and not origin.breaker.down and (origin.breaker.proven or not origin.active):
            self._release(origin)

    def _was_our_fault(self, request: Request, response: Response) -> bool:
        if self._parked is not None or request.sent_at < self.resumed_at:
            return True
        return request.sent_at < self._line_watch.full_at and (
            response.failure == Outcome.TIMEOUT or response.cut == "time"
        )

    def _failed_or_done(self, request: Request, origin: Origin, response: Response, now: float) -> None:
        request.tries += 1
        transient = (
            not response.final
            if response.failure
            else is_transient(_own_status(request, response)) and response.status != NETWORK_AUTHENTICATION
        )
        if request.is_probe or (request.method == "HEAD" and response.status and response.status not in BUSY_STATUSES):
            transient = False  # after a HEAD, a GET comes in any case
        if transient and request.tries <= self._retries and now >= origin.site.limiter.closed_until:
            request.failed = response if response.failure else None
            self._enqueue_last(request, origin, now + min(30, _FIRST_RETRY * 2 ** (request.tries - 1)))
        else:
            self._end(request, origin, response)

    def _give_up(self, request: Request, origin: Origin, failure: str, reason: str) -> None:
        detail = reason if request.tries or request.waivers else NOT_ASKED + reason
        own = request.failed if request.failed and request.failed.failure == failure else None
        self._end(request, origin, own or Response(failure=failure, detail=detail))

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
                    self._give_up(request, origin, origin.breaker.down, GAVE_UP)
            elif origin.held and now >= origin.breaker.probe_at and not origin.site.queue:
                self._enqueue(origin.held.pop(), origin)

    def _tidy(self, now: float) -> None:
        self._tidy_at = now + _TIDY_EVERY
        self._address_turns = {address: turn for address, turn in self._address_turns.items() if turn > now}
        self.hosts.forget_idle(now)


def _own_status(request: Request, response: Response) -> int:
    """An archive replays errors too, and those say nothing of the archive."""
    return 200 if request.for_archive and response.header(b"memento-datetime") else response.status
