"""Giving each origin its addresses, and riding out a name server's lapses."""

from collections.abc import Callable
from functools import partial

from linktrail.net.dns import Found, Resolver
from linktrail.net.guard import Guard
from linktrail.net.hosts import Origin
from linktrail.net.timers import Timers
from linktrail.urls.sites import is_address

_FIRST_RETRY, _BACK_OFF, _LONGEST_RETRY = 1.0, 4, 30.0
OnFound = Callable[[Found], None]


class Names:
    def __init__(self, resolver: Resolver, guard: Guard, timers: Timers, retries: int) -> None:
        self._resolver, self._guard, self._timers, self._retries = resolver, guard, timers, retries
        self._waiting: dict[str, list[OnFound]] = {}
        self.worked_at = -1.0  # when the latest look-up that gave addresses began
        self.trusted_since = -1.0  # a look-up that began before this and failed is made again

    def look_up(self, host: str, then: OnFound) -> None:
        """One look-up, made now."""
        if is_address(host):
            self._timers.after(0, partial(then, Found(host, [host.strip("[]")])))
            return
        if host not in self._waiting:
            self._resolver.start(host)
        self._waiting.setdefault(host, []).append(then)

    def poll(self) -> None:
        for found in self._resolver.finished() if self._waiting else ():
            if found.addresses:
                self.worked_at = max(self.worked_at, found.began)
            for then in self._waiting.pop(found.host, ()):
                then(found)

    def renew(self, origin: Origin, then: Callable[[Origin], None]) -> None:
        """Find an origin's addresses, unless that is under way. One that has some goes on using them meanwhile."""
        if origin.address:
            origin.keep_addresses(self._timers.clock())
        if not origin.naming:
            origin.naming = True
            self._try(origin, then, 0)

    def _try(self, origin: Origin, then: Callable[[Origin], None], tries: int) -> None:
        def take(found: Found) -> None:
            if found.addresses or not origin.address:
                if found.error and found.began < self.trusted_since:
                    return self._try(origin, then, 0)
                if not found.final and tries < self._retries:
                    wait = min(_FIRST_RETRY * _BACK_OFF**tries, _LONGEST_RETRY)
                    return self._timers.after(wait, partial(self._try, origin, then, tries + 1))
                self.assign(origin, found)
            origin.naming = False
            return then(origin)

        self.look_up(origin.host, take)

    def assign(self, origin: Origin, found: Found) -> None:
        origin.set_addresses(found, self._guard, self._timers.clock())
