"""Following one link to its end.

`follow` is a generator: it yields each hop that it needs and is sent the answer, from the network or
the cache alike. So a warm run takes the same decisions as a cold one.
"""

import re
from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import NamedTuple

from linktrail.model import BUSY_STATUSES, Answer, Outcome
from linktrail.redirects.cookies import Jar
from linktrail.redirects.walls import known_wall, named_behind
from linktrail.urls.clean import is_short
from linktrail.urls.parse import Url, absolute, is_cut, is_off_web, parse, parse_link, unescape
from linktrail.urls.rules import Host, Rules
from linktrail.urls.unwrap import MAX_LAYERS, unwrap_once


class Ask(NamedTuple):
    """A hop that a chain needs. Chains that need the same `key` share one request."""

    key: tuple[str, str, str]  # the URL as requested, its context and the method
    url: Url
    short: bool = False
    cookies: tuple[bytes, ...] | None = ()  # None: the hop needs cookies, and the cache does not keep them
    private: bool = False  # credentials led here, so the answer is not to be kept
    afresh: bool = False
    for_robots: bool = False


class Step(NamedTuple):
    url: Url
    host: Host
    short: bool
    answer: Answer | None  # None for a wrapper, and for a last URL that was not asked


class Trail(NamedTuple):
    """A chain as it was walked. `outcome` is set where the last answer alone does not tell it."""

    steps: list[Step]
    outcome: Outcome | None = None
    beyond: str = ""  # a last URL that is not on the web


_WEB_FALLBACK = re.compile(
    r"[;?&](?:S\.browser_fallback_url|fallback_?url|\$fallback_url)=([^;&]++)"
)  # in a link to an app
NOT_CHECKED = Answer(failure=Outcome.NOT_CHECKED)
NEEDS_COOKIES = Answer(failure="needs cookies")
Walk = Generator[Ask, Answer, Trail]


@dataclass(frozen=True)
class Policy:
    rules: Rules
    max_redirects: int
    sends_secrets: Callable[[Url], bool]
    head: bool = False
    only_shortened: bool = False


def follow(link: str, policy: Policy) -> Walk:
    url = parse_link(link)
    if "…" in link and is_cut(link):
        return Trail([], Outcome.TRUNCATED)
    if not url:
        return Trail([], Outcome.OTHER_SCHEME if is_off_web(link) else Outcome.INVALID_URL)
    afresh: set[str] = set()
    while not (trail := (yield from _walk(url, policy, afresh))):
        pass
    return trail


def _walk(url: Url, policy: Policy, afresh: set[str]) -> Generator[Ask, Answer, Trail | None]:
    """Walk the chain once. Give None if it must be walked again, with more hops in `afresh` for their cookies."""
    steps: list[Step] = []
    asked: list[tuple[str, str]] = []
    jar = Jar()
    private = False
    while True:
        host = policy.rules.host(url.host)
        short = host.shortener is not None and is_short(url, host)
        if host.wrappers and len(steps) - len(asked) < MAX_LAYERS and (inner := unwrap_once(url, host)):
            steps.append(Step(url, host, short, None))
            url = inner
            continue
        if (
            host.walls
            and (wall := known_wall(url, host))
            and not wall.bounces
            and (steps or named_behind(url, wall.parameters))
        ):
            return Trail([*steps, Step(url, host, False, None)], Outcome.WALLED)
        requested = url.requested
        context, cookies = jar.for_host(url.host) if jar.setters else ("", ())
        if outcome := _reason_to_stop(requested, context, asked, short, policy):
            return Trail([*steps, Step(url, host, short, None)], outcome)
        asked.append((requested, context))
        private = private or policy.sends_secrets(url)
        if cookies is None and afresh >= jar.missing(url.host):
            cookies = ()  # asking again brought none
        ask = Ask(
            (requested, context, "HEAD" if policy.head else "GET"), url, short, cookies, private, requested in afresh
        )
        answer = yield ask
        if answer.method == "HEAD" and _refuses_head(answer, short):
            answer = yield ask._replace(key=(requested, context, "GET"))
        if answer is NEEDS_COOKIES:
            afresh |= jar.missing(url.host)
            return None
        steps.append(Step(url, host, short, answer))
        if not answer.via or (answer.title and policy.rules.is_challenge(answer.title)):
            return Trail(steps)
        if answer.cookie_hosts:
            jar.take(url, context, answer)
        if not (onward := _onward(url, answer)):
            return _broken_off(steps, url, answer)
        url = onward


def _reason_to_stop(
    requested: str, context: str, asked: list[tuple[str, str]], short: bool, policy: Policy
) -> Outcome | None:
    # A URL may come round again with new cookies, as in a bounce, but not for ever.
    if (requested, context) in asked or (context and Counter(url for url, _ in asked)[requested] > 2):
        return Outcome.LOOP
    if len(asked) > policy.max_redirects:
        return Outcome.TOO_MANY_REDIRECTS
    return Outcome.NOT_CHECKED if policy.only_shortened and not short else None


def _refuses_head(answer: Answer, short: bool) -> bool:
    """Servers that do not know HEAD answer it with any error at all. A shortener's page must be read."""
    if answer.failure:
        return answer.failure == Outcome.BAD_RESPONSE
    return answer.status not in BUSY_STATUSES and (answer.status >= 400 or (short and not answer.via))


def _onward(url: Url, answer: Answer) -> Url | None:
    onward = parse(answer.onward, url.href) if answer.onward else None
    if not onward and (fallback := _WEB_FALLBACK.search(answer.onward)):
        return parse(unescape(fallback[1]))
    if onward and url.fragment and answer.via == "location" and "#" not in onward.href:
        return parse(f"{onward.href}#{url.fragment}")  # RFC 9110, section 10.2.2
    return onward


def _broken_off(steps: list[Step], url: Url, answer: Answer) -> Trail:
    if is_off_web(answer.onward, url.href):
        return Trail(steps, Outcome.OTHER_SCHEME, absolute(answer.onward, url.href) or "")
    return Trail(steps, Outcome.BAD_REDIRECT)
