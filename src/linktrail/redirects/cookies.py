"""One chain's cookies.

The cache keeps which hosts an answer set cookies for, but never the cookies. A hop that would be sent
with cookies is kept under a context made from the hops that set them, and so is found again only by
a chain that came the same way.
"""

import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from linktrail.model import HopResult
from linktrail.urls.parse import Url

NO_COOKIES_LEFT = (b"",)  # for an answer that only ended cookies, since an empty list means "from the cache"
_DOMAIN = re.compile(rb";\s*+domain\s*+=\s*+\.?([^;\s]++)", re.IGNORECASE)


def digest(*parts: str) -> str:
    return blake2b("\n".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


def cookie_hosts(host: str, set_cookies: Iterable[bytes]) -> str:
    """The hosts that these Set-Cookie values are for, as `HopResult.cookie_hosts` has them."""
    domains = (match[1].decode("latin-1").lower() if (match := _DOMAIN.search(value)) else "" for value in set_cookies)
    return " ".join(sorted({f".{name}" if name else host for name in domains if not name or _covers(f".{name}", host)}))


def _covers(scope: str, host: str) -> bool:
    return f".{host}".endswith(scope) if scope.startswith(".") else host == scope


def _scope(cookie: bytes) -> str:
    return cookie.removeprefix(b"#HttpOnly_").partition(b"\t")[0].decode("latin-1").lower()


class Setter(NamedTuple):
    url: str
    context: str
    result: HopResult


class Jar:
    __slots__ = ("_cookies", "setters")

    def __init__(self) -> None:
        self.setters: tuple[Setter, ...] = ()
        self._cookies: tuple[bytes, ...] = ()

    def add(self, url: Url, context: str, result: HopResult) -> None:
        """An answer's list replaces the cookies that were sent for it, since it may have changed or ended them."""
        self.setters += (Setter(url.requested, context, result),)
        self._cookies = (*(each for each in self._cookies if not _covers(_scope(each), url.host)), *result.cookies)

    def _for(self, host: str) -> list[Setter]:
        return [
            each for each in self.setters if any(_covers(scope, host) for scope in each.result.cookie_hosts.split())
        ]

    def missing(self, host: str) -> set[str]:
        """The URLs that set cookies for this host, but were answered from the cache."""
        return {setter.url for setter in self._for(host) if not setter.result.cookies}

    def for_host(self, host: str) -> tuple[str, tuple[bytes, ...] | None]:
        """The context of a hop to this host, and its cookies: None if some are missing."""
        if not (setters := self._for(host)):
            return "", ()
        context = digest(*(part for setter in setters for part in (setter.url, setter.context)))
        cookies = tuple(cookie for cookie in self._cookies if _covers(_scope(cookie), host))
        return context, None if self.missing(host) else cookies
