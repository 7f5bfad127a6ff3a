"""The rule that tries the signs of the data files on a chain."""

import re
from collections.abc import Sequence

from linktrail.model import CHALLENGE, Outcome
from linktrail.redirects.chain import Hop
from linktrail.redirects.ending import Ending, Verdict
from linktrail.redirects.interception import is_block_page
from linktrail.redirects.titles import is_untitled, whole_phrases
from linktrail.redirects.wall_rules import page_behind
from linktrail.redirects.walls import points_back
from linktrail.urls.clean import find_item
from linktrail.urls.parse import Url, parse
from linktrail.urls.rules import Rules
from linktrail.urls.signs import Sign
from linktrail.urls.sites import is_within


def fits_url(sign: Sign, url: Url, source: Hop | None) -> bool:
    """`source` is the hop that led here."""
    if sign.redirected and not (source and not source.short and source.url.host != url.host):
        return False
    if sign.after and not (source and source.short and _is_listed(source.url.host, sign.after)):
        return False
    return sign.matches_host(url.host) is not None and re.match(sign.pattern, url.target) is not None


def _is_listed(host: str, hosts: Sequence[str]) -> bool:
    return "*" in hosts or is_within(host, [each.removeprefix("*.") for each in hosts])


def page_signs(hops: Sequence[Hop], rules: Rules) -> list[Sign]:
    """The signs that the last hop's page shows."""
    last, source = hops[-1], hops[-2] if len(hops) > 1 else None
    if not (result := last.result) or result.failure:
        return []
    # Anyone may give a post or a video any title.
    is_users = bool(last.host.platforms) and find_item(last.url, last.host) is not None
    phrases, seen = [] if is_users else whole_phrases(result.title, hops, rules), result.signs.split()
    return [
        sign
        for sign in (last.host.signs.of_page if phrases or seen else last.host.signs.of_any_page)
        if (not sign.is_seen_on_arrival or sign.name in seen)
        and (not sign.titles or any(sign in rules.phrases[phrase] for phrase in phrases))
        and (not sign.title or sign.title == result.title)
        and fits_url(sign, last.url, source)
        and (not sign.untitled or is_untitled(result.title, hops, rules))
    ]


def is_refusal(hop: Hop, rules: Rules) -> bool:
    """Whether a shortener's answer turns us away, and so must not be kept as where its link leads."""
    assert hop.result
    result = hop.result
    if not result.via:
        is_forbidden = result.status == 403 and result.detail != CHALLENGE and not rules.is_challenge(result.title)
        return is_forbidden or any(sign.outcome == Outcome.RATE_LIMITED for sign in page_signs([hop], rules))
    if not (target := parse(result.redirect_target, hop.url.href)):
        return False
    if target.query and is_block_page(target) and points_back(target, hop.url):
        return True
    signs = rules.host(target.host).signs.at(target.target)
    return bool(signs) and any(sign.outcome == Outcome.RATE_LIMITED and fits_url(sign, target, hop) for sign in signs)


def listed_sign(ending: Ending) -> Verdict | None:
    hops = ending.hops
    for at in range(1, len(hops)):
        for sign in hops[at].host.signs.at(hops[at].url.target):
            if fits_url(sign, hops[at].url, hops[at - 1]) and (verdict := _verdict(sign, ending, at)):
                return verdict._replace(rule=sign.name)
    for sign in page_signs(hops, ending.rules):
        if verdict := _verdict(sign, ending, len(hops) - 1):
            return verdict._replace(rule=sign.name)
    return None


def _verdict(sign: Sign, ending: Ending, at: int) -> Verdict | None:
    outcome, hop = Outcome(sign.outcome), ending.hops[at]
    source = ending.hops[at - 1] if at else None
    if outcome is Outcome.WALLED:
        return page_behind(ending)
    if outcome in (Outcome.RATE_LIMITED, Outcome.DEAD_SHORT_LINK):
        own = [each for each in ending.hops[:at] if each.short and _is_listed(each.url.host, sign.after)]
        if not own:
            return ending.replaced(outcome)
        return ending.stopped_at(outcome, own[-1] if "*" in sign.after else own[0])  # the first, past a second hop
    if outcome is Outcome.SOFT_404 and ending.outcome is Outcome.HTTP_ERROR:
        return None if sign.needs_page else ending.replaced(Outcome.HTTP_ERROR)
    if sign.needs_page and not (ending.answered and ending.result.status < 500):
        return None
    if hop.short:
        return ending.stopped_at(Outcome.DEAD_SHORT_LINK, hop)
    if hop is ending.shared and source and source.result:
        # A short link led straight here. Either its own domain is the one that is parked, or this page was shared.
        if outcome is Outcome.PARKED and source.host.site in hop.url.href.lower().partition("utm_")[0]:
            return ending.stopped_at(Outcome.DEAD_SHORT_LINK if source.short else outcome, source)
        return ending.replaced(outcome) if sign.needs_page else None
    return ending.replaced(outcome)
