"""Judging a walked chain: its outcome, its destination, and the row that tells of it."""

from functools import lru_cache

from linktrail.model import CHALLENGE, UNREACHABLE, HopResult, Outcome, Resolved, timestamp
from linktrail.redirects.chain import Chain, Hop
from linktrail.redirects.shapes import is_home, looks_short
from linktrail.redirects.walls import known_wall, looks_like_wall, may_be_wall, named_behind, points_back
from linktrail.urls.clean import drop_trackers
from linktrail.urls.parse import parse
from linktrail.urls.rules import Rules
from linktrail.urls.unwrap import unwrap

_GONE = (404, 410)
_MAY_BE_WALLED = frozenset(
    {Outcome.OK, Outcome.HTTP_ERROR, Outcome.WALLED, Outcome.ROBOTS_DENIED, Outcome.RATE_LIMITED, *UNREACHABLE}
)


@lru_cache(maxsize=1024)
def _second(seconds: int) -> str:
    return timestamp(seconds) if seconds else ""


def classify(link: str, chain: Chain, rules: Rules) -> Resolved:
    hops = chain.hops
    if not hops:
        return Resolved(link, link.strip(), chain.outcome or Outcome.INVALID_URL)
    last = hops[-1]
    results = [hop.result for hop in hops if hop.result]
    outcome = chain.outcome or outcome_of(last)
    longurl, shared, destination = last.url, _shared(hops), last
    if outcome is Outcome.OK and (rules.is_challenge(results[-1].title) or results[-1].detail == CHALLENGE):
        outcome = Outcome.WALLED
    elif (
        (len(hops) > 1 or outcome is Outcome.WALLED)
        and outcome in _MAY_BE_WALLED
        and (behind := _behind_wall(hops, rules))
    ):
        outcome, destination, longurl = Outcome.WALLED, behind, behind.url
        shared = shared if shared.result and hops.index(shared) < len(hops) - 1 and not shared.short else behind
    elif outcome is Outcome.HTTP_ERROR and last.short and results[-1].status in _GONE:
        outcome = Outcome.DEAD_SHORT_LINK
    elif len(hops) > 1 and outcome in (Outcome.OK, Outcome.HTTP_ERROR):
        if forgotten := _sent_to_own_site(hops, shared):
            outcome, shared, destination, longurl = Outcome.DEAD_SHORT_LINK, forgotten, forgotten, forgotten.url
        elif shared is not last and _is_home(last) and not _is_home(shared):
            outcome, destination = Outcome.MOVED_TO_HOME, shared
    page = results[-1] if outcome is Outcome.OK else HopResult()
    return Resolved(
        link,
        chain.beyond or longurl.href,
        outcome,
        (last.result and last.result.status) or None,
        len(results) - (last.result is not None and not chain.beyond),
        describe(chain),
        chain.beyond if chain.beyond and shared.short else shared.url.href,
        "" if chain.beyond else drop_trackers(destination.url, destination.host).href,
        "" if chain.beyond else destination.host.site,
        page.title,
        page.canonical and _canonical(page.canonical, last, rules),
        _second(int(max([result.checked_at for result in results], default=0))),
    )


def outcome_of(last: Hop) -> Outcome:
    """The outcome that a chain's last answer gives by itself."""
    if last.result is None:
        return Outcome.NOT_CHECKED
    if last.result.failure:
        return Outcome(last.result.failure)
    if last.result.status == 429:
        return Outcome.RATE_LIMITED
    return Outcome.OK if last.result.status < 400 else Outcome.HTTP_ERROR


def _behind_wall(hops: list[Hop], rules: Rules) -> Hop | None:
    """What is behind the wall that a chain ends at. A wall that sent us back is no longer in the way."""
    last = hops[-1]
    known = known_wall(last.url, last.host) if last.host.walls else None
    pages = [hop for hop in hops[:-1] if hop.result and not hop.short]
    if not known and not (pages and may_be_wall(last.url)):
        return None
    pages = [hop for hop in pages if hop.url.requested != last.url.requested and not known_wall(hop.url, hop.host)]
    pages = [hop for hop in pages if not looks_like_wall(hop.url) and not _acts_short(hop, hops[hops.index(hop) + 1 :])]
    if any(hop.url.path == last.url.path and hop.host.site == last.host.site for hop in pages) and not known:
        return None
    named = known and named_behind(last.url, known.parameters)
    if named and not any(hop.url.path == named.path for hop in pages):
        named = unwrap(named, rules)
        return Hop(named, rules.host(named.host), False, None)
    back = points_back(last.url, [hop.url for hop in pages])
    if back or known or looks_like_wall(last.url):
        return next(
            (hop for hop in reversed(pages) if back in (None, hop.url)),
            hops[-2] if known and len(hops) > 1 else None,
        )
    return None


def _shared(hops: list[Hop]) -> Hop:
    """The first step past the wrappers and shorteners, listed or not."""
    for at, hop in enumerate(hops[:-1]):
        if hop.result and not hop.short and not _acts_short(hop, hops[at + 1 :]):
            return hop
    return hops[-1]


def _acts_short(hop: Hop, later: list[Hop]) -> bool:
    if not looks_short(hop.url):
        return False
    redirect_target = next((each for each in later if each.url.path != hop.url.path), None)  # past http to https
    return (
        redirect_target is not None
        and redirect_target.host.site != hop.host.site
        and later[-1].host.site != hop.host.site
    )


def _sent_to_own_site(hops: list[Hop], shared: Hop) -> Hop | None:
    """The short link that its shortener answered with its own home or error page."""
    last = hops[-1]
    if last.host.shortener is None or last.host.shortener.pattern or (last.short and last.url.path != "/404"):
        return None
    before = [hop for hop in hops[: hops.index(shared) + (shared is not last)] if hop.short]
    same_firm = before and before[-1].host.site.replace(".", "")[:4] == last.host.site.replace(".", "")[:4]
    return before[-1] if same_firm else None


def _is_home(hop: Hop) -> bool:
    return len(hop.url.path) < 32 and is_home(drop_trackers(hop.url, hop.host))


def _canonical(named: str, page: Hop, rules: Rules) -> str:
    """Many sites call their home page the canonical of every page, which would merge them all."""
    url = parse(named)
    if not url or (is_home(drop_trackers(url, rules.host(url.host))) and not _is_home(page)):
        return ""
    return url.href


def describe(chain: Chain) -> str:
    """Each URL, with its status and how it was left."""
    parts = []
    for hop in chain.hops:
        result = hop.result
        if result is None:
            note = "not asked" if hop is chain.hops[-1] else "wrapper"
        elif result.failure:
            note = f"{result.failure}: {result.detail}" if result.detail else result.failure
        else:
            note = str(result.status) if result.via in ("", "location") else f"{result.status} {result.via}"
        parts.append(f"{hop.url.href} [{note}]")
    return " -> ".join([*parts, chain.beyond] if chain.beyond else parts)
