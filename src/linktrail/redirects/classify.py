"""Classifying a chain: the first rule that gives a verdict decides its outcome and its destination."""

from collections.abc import Callable
from functools import lru_cache

from linktrail.model import Destination, Outcome, Resolution, Resolved
from linktrail.redirects import rot_rules, sign_rules, wall_rules
from linktrail.redirects.chain import Chain, Hop
from linktrail.redirects.ending import Ending, Verdict, is_home_page
from linktrail.redirects.shapes import is_home
from linktrail.redirects.state import state_of
from linktrail.timestamps import format_timestamp
from linktrail.urls.clean import destination_at, drop_trackers
from linktrail.urls.parse import parse
from linktrail.urls.rules import Rules

RULES: tuple[Callable[[Ending], Verdict | None], ...] = (
    wall_rules.browser_check,
    wall_rules.captive_portal,
    rot_rules.refusing_shortener,
    sign_rules.listed_sign,
    wall_rules.unchecked_host,
    wall_rules.listed_wall,
    wall_rules.likely_wall,
    rot_rules.shorteners_own_page,
    rot_rules.unknown_short_link,
    rot_rules.home_page,
    rot_rules.error_page,
    rot_rules.catch_all_page,
)
_NOWHERE = Destination()


def decide(ending: Ending) -> Verdict:
    for rule in RULES:
        if verdict := rule(ending):
            return verdict._replace(rule=verdict.rule or rule.__name__)
    return ending.verdict(ending.outcome)


def classify(link: str, chain: Chain, rules: Rules) -> Resolution:
    if not chain.hops:
        return Resolution(Resolved(link, link.strip(), chain.outcome or Outcome.INVALID_URL), _NOWHERE)
    return resolution_of(link, chain, ending := Ending(chain, rules), decide(ending))


def resolution_of(link: str, chain: Chain, ending: Ending, verdict: Verdict) -> Resolution:
    outcome, furthest, shared, counted, rule = verdict
    destination = _NOWHERE if chain.beyond else destination_at(counted.url, counted.host, ending.rules)
    times = [hop.result.checked_at for hop in chain.hops if hop.result]
    page = ending.result if outcome is Outcome.OK else None
    row = Resolved(
        url=link,
        longurl=chain.beyond or furthest.url.href,
        outcome=outcome,
        status=ending.result.status or None,
        hops=len(times) - (ending.last.result is not None and not chain.beyond),
        chain=f"{describe(chain)} (rule: {rule})" if rule else describe(chain),
        shared_url=chain.beyond if chain.beyond and shared.short else shared.url.href,
        clean_url=destination.url,
        domain=destination.domain,
        title=page.title if page else "",
        canonical=_canonical(page.canonical, ending.last, ending.rules) if page and page.canonical else "",
        checked_at=_second(int(max(times, default=0))),
        state=state_of(outcome, ending.result),
        url_key=destination.url_key,
    )
    return Resolution(row, destination)


@lru_cache(maxsize=1024)
def _second(seconds: int) -> str:
    return format_timestamp(seconds) if seconds else ""


def _canonical(named: str, page: Hop, rules: Rules) -> str:
    """Many sites call their home page the canonical of every page, which would merge them all."""
    url = parse(named)
    if not url or (is_home(drop_trackers(url, rules.host(url.host))) and not is_home_page(page)):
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
