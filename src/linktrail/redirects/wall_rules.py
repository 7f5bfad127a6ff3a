"""The rules that find something standing in front of a page."""

from linktrail.model import CHALLENGE, UNREACHABLE, Outcome
from linktrail.redirects.chain import Hop
from linktrail.redirects.ending import Ending, Verdict
from linktrail.redirects.identity import keeps_name, loses_identity
from linktrail.redirects.interception import asks_to_sign_in
from linktrail.redirects.walls import known_wall, looks_like_wall, may_be_wall, named_behind, points_back
from linktrail.urls.unwrap import unwrap

_MAY_BE_WALLED = frozenset(
    {Outcome.OK, Outcome.HTTP_ERROR, Outcome.WALLED, Outcome.ROBOTS_DENIED, Outcome.RATE_LIMITED, *UNREACHABLE}
)


def browser_check(ending: Ending) -> Verdict | None:
    result = ending.result
    return page_behind(ending) if result.detail == CHALLENGE or ending.rules.is_challenge(result.title) else None


def page_behind(ending: Ending) -> Verdict:
    """The last page is a wall. It stands at the page's own address, unless a redirect led away from that."""
    last, pages = ending.last, _pages_passed(ending)
    lost = [page for page in pages if loses_identity(page.url, last.url)]
    behind = _named_by_wall(ending, lost) or (lost[-1] if lost and lost[0] is pages[0] else None)
    return _walled(ending, behind) if behind else ending.verdict(Outcome.WALLED)


def captive_portal(ending: Ending) -> Verdict | None:
    """A plain-http request led to a network's sign-in page, in a run too small to show that all do."""
    source = ending.hops[-2] if ending.redirected else None
    is_portal = source and source.url.scheme == "http" and source.host.site != ending.last.host.site
    return (
        ending.stopped_at(Outcome.WALLED, source) if source and is_portal and asks_to_sign_in(ending.result) else None
    )


def unchecked_host(ending: Ending) -> Verdict | None:
    return (
        ending.verdict(Outcome.NOT_CHECKED)
        if ending.last.host.unchecked and ending.outcome is Outcome.NOT_CHECKED
        else None
    )


def listed_wall(ending: Ending) -> Verdict | None:
    """A wall from the data files. What it names wins, unless the chain itself came from there."""
    last = ending.last
    if not (last.host.walls and ending.outcome in _MAY_BE_WALLED and (wall := known_wall(last.url, last.host))):
        return None
    if not ending.redirected and ending.outcome is not Outcome.WALLED:
        return None
    pages, named = _pages_passed(ending), named_behind(last.url, wall.parameters)
    if named and not any(page.url.path == named.path for page in pages):
        named = unwrap(named, ending.rules)
        return _walled(ending, Hop(named, ending.rules.host(named.host), False, None))
    behind = _named_by_wall(ending, pages) or next(reversed(pages or ending.hops[:-1]), None)
    return _walled(ending, behind) if behind else None


def likely_wall(ending: Ending) -> Verdict | None:
    """A page led to one whose address speaks of logging in or consent, or that means to send us back."""
    last = ending.last
    if ending.shared is last or ending.outcome not in _MAY_BE_WALLED or not may_be_wall(last.url):
        return None
    pages = _pages_passed(ending)
    if not pages or any(page.url.path == last.url.path and page.host.site == last.host.site for page in pages):
        return None
    # A page about the GDPR that has moved keeps its name.
    is_wall = looks_like_wall(last.url) and not keeps_name(pages[-1].url, last.url)
    behind = _named_by_wall(ending, pages) or (pages[-1] if is_wall else None)
    return _walled(ending, behind) if behind else None


def _pages_passed(ending: Ending) -> list[Hop]:
    """The earlier hops that may be what a wall hides: those that are no wall or short link themselves."""
    return [
        hop
        for at, hop in enumerate(ending.hops[:-1])
        if hop.result
        and hop.url.requested != ending.last.url.requested
        and not (hop.short or ending.acts_short(at))
        and not (known_wall(hop.url, hop.host) or looks_like_wall(hop.url))
    ]


def _named_by_wall(ending: Ending, pages: list[Hop]) -> Hop | None:
    return next((page for page in reversed(pages) if points_back(ending.last.url, page.url)), None)


def _walled(ending: Ending, behind: Hop) -> Verdict:
    return Verdict(Outcome.WALLED, behind, behind if ending.shared is ending.last else ending.shared, behind)
