"""Following one link to its end.

`follow` is a generator: it yields each hop that it needs and is sent the result, from the network or
the cache alike. So a warm run takes the same decisions as a cold one.
"""

import re
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from linktrail.model import BUSY_STATUSES, TURNED_AWAY, HopResult, Outcome
from linktrail.redirects.cookies import Jar
from linktrail.redirects.walls import known_wall, named_behind
from linktrail.urls.clean import is_short
from linktrail.urls.parse import Url, absolute, is_cut, is_off_web, parse, parse_link, unescape
from linktrail.urls.rules import Host, Rules
from linktrail.urls.unwrap import MAX_LAYERS, unwrap_once


class HopKey(NamedTuple):
    url: str  # as it is requested
    context: str  # stands for the hops that set its cookies
    method: str


class HopRequest(NamedTuple):
    """A hop that a chain needs. Chains that need the same `key` share one request."""

    key: HopKey
    url: Url
    short: bool = False
    cookies: tuple[bytes, ...] | None = ()  # None: the hop needs cookies, and the cache does not keep them
    private: bool = False  # credentials led here, so the answer is not to be kept
    afresh: bool = False
    stored_only: bool = False  # it is not worth a request
    for_robots: bool = False
    for_session: bool = False  # only its cookies are wanted
    for_archive: bool = False
    gap: float = 0.0  # seconds since the site's last request that had one
    max_bytes: int | None = None  # in place of the run's limit
    found_on: Url | None = None  # in a crawl: the page that named it


class Hop(NamedTuple):
    url: Url
    host: Host
    short: bool
    result: HopResult | None  # None for a wrapper, and for a last URL that was not asked


class Chain(NamedTuple):
    """A chain as it was walked. `outcome` is set where the last answer alone does not tell it."""

    hops: list[Hop]
    outcome: Outcome | None = None
    beyond: str = ""  # a last URL that is not on the web


_WEB_FALLBACK = re.compile(
    r"[;?&](?:S\.browser_fallback_url|fallback_?url|\$fallback_url)=([^;&]++)"
)  # in a link to an app
NOT_CHECKED = HopResult(failure=Outcome.NOT_CHECKED)
NEEDS_COOKIES = HopResult(failure="needs cookies")
_NONE: Mapping[str, HopResult] = {}
_new = tuple.__new__


@dataclass(frozen=True)
class RedirectPolicy:
    rules: Rules
    max_redirects: int
    sends_secrets: Callable[[Url], bool]
    head: bool = False
    only_shortened: bool = False
    skips_unchecked: bool = False  # hosts whose answers tell nothing
    worth_asking: Callable[[Url, bool], bool] | None = None  # given a URL, and whether it is a short link


def follow(
    link: str, policy: RedirectPolicy, recovered: Mapping[str, HopResult] = _NONE
) -> Generator[HopRequest, HopResult, Chain]:
    """`recovered` has results that stand in place of some URLs' own."""
    url = parse_link(link)
    if "…" in link and is_cut(link):
        return Chain([], Outcome.TRUNCATED)
    if not url:
        return Chain([], Outcome.OTHER_SCHEME if is_off_web(link) else Outcome.INVALID_URL)
    afresh: set[str] = set()
    while not (chain := (yield from _walk(url, policy, afresh, recovered))):
        pass
    return chain


def _walk(
    url: Url, policy: RedirectPolicy, afresh: set[str], recovered: Mapping[str, HopResult]
) -> Generator[HopRequest, HopResult, Chain | None]:
    """Walk the chain once. Give None if it must be walked again, with more hops in `afresh` for their cookies."""
    hops: list[Hop] = []
    asked: list[HopKey] = []
    jar = Jar()
    private = False
    while True:
        host = policy.rules.host(url.host)
        short = host.shortener is not None and is_short(url, host)
        if host.wrappers and len(hops) - len(asked) < MAX_LAYERS and (inner := unwrap_once(url, host.wrappers)):
            hops.append(Hop(url, host, short, None))
            url = inner
            continue
        if (
            host.walls
            and (wall := known_wall(url, host))
            and not wall.bounces
            and (hops or named_behind(url, wall.parameters))
        ):
            return Chain([*hops, Hop(url, host, False, None)], Outcome.WALLED)
        requested = url.requested
        context, cookies = jar.for_host(url.host) if jar.setters else ("", ())
        key = _new(HopKey, (requested, context, "HEAD" if policy.head else "GET"))
        if outcome := _reason_to_stop(key, asked, short, policy):
            return Chain([*hops, Hop(url, host, short, None)], outcome)
        if host.unchecked and policy.skips_unchecked and not short:
            return Chain([*hops, Hop(url, host, short, None)], Outcome.NOT_CHECKED)
        asked.append(key)
        private = private or policy.sends_secrets(url)
        if cookies is None and afresh >= jar.missing(url.host):
            cookies = ()  # asking again brought none
        stored_only = policy.worth_asking is not None and not policy.worth_asking(url, short)
        request = HopRequest(key, url, short, cookies, private, requested in afresh, stored_only)
        result = recovered.get(requested) or (yield request)
        if result.method == "HEAD" and _refuses_head(result, short):
            result = yield request._replace(key=key._replace(method="GET"))
        if result is NEEDS_COOKIES:
            afresh |= jar.missing(url.host)
            return None
        hops.append(Hop(url, host, short, result))
        if not result.via or result.detail == TURNED_AWAY or (result.title and policy.rules.is_challenge(result.title)):
            return Chain(hops)
        if result.cookie_hosts:
            jar.add(url, context, result)
        if not (target := _redirect_target(url, result)):
            return _broken_off(hops, url, result)
        url = target


def _reason_to_stop(key: HopKey, asked: list[HopKey], short: bool, policy: RedirectPolicy) -> Outcome | None:
    # A URL may come round again with new cookies, as in a bounce, but not for ever.
    if key in asked or (key.context and sum(each.url == key.url for each in asked) > 2):
        return Outcome.LOOP
    if len(asked) > policy.max_redirects:
        return Outcome.TOO_MANY_REDIRECTS
    return Outcome.NOT_CHECKED if policy.only_shortened and not short else None


def _refuses_head(result: HopResult, short: bool) -> bool:
    """Servers that do not know HEAD answer it with any error at all. A shortener's page must be read."""
    if result.failure:
        return result.failure == Outcome.BAD_RESPONSE
    return result.status not in BUSY_STATUSES and (result.status >= 400 or (short and not result.via))


def _redirect_target(url: Url, result: HopResult) -> Url | None:
    target = parse(result.redirect_target, url.href) if result.redirect_target else None
    if not target and (fallback := _WEB_FALLBACK.search(result.redirect_target)):
        return parse(unescape(fallback[1]))
    if target and url.fragment and result.via == "location" and "#" not in target.href:
        return parse(f"{target.href}#{url.fragment}")  # RFC 9110, section 10.2.2
    return target


def _broken_off(hops: list[Hop], url: Url, result: HopResult) -> Chain:
    if is_off_web(result.redirect_target, url.href):
        return Chain(hops, Outcome.OTHER_SCHEME, absolute(result.redirect_target, url.href) or "")
    return Chain(hops, Outcome.BAD_REDIRECT)
