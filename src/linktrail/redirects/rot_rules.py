"""The rules that find a page or a short link gone by how its chain went."""

import re

from linktrail.model import GONE_STATUSES, TURNED_AWAY, Outcome
from linktrail.redirects.chain import Hop
from linktrail.redirects.ending import Ending, Verdict, is_home_page
from linktrail.redirects.identity import keeps_path, loses_identity, same_page
from linktrail.redirects.interception import is_block_page
from linktrail.redirects.wall_rules import page_behind
from linktrail.redirects.walls import may_be_wall
from linktrail.urls.clean import drop_trackers

_WORDS = r"(?:(?:page|file)[-_]?)?not[-_]?found"
_NOT_FOUND = rf"(?:(?:error|page|custom)[-_]?)?404(?:[-_]?(?:error|page|{_WORDS}))?|{_WORDS}"
_ERROR_PAGE = re.compile(
    rf"(?:/(?:[a-z]{{2}}(?:-[a-z]{{2}})?|errors?|pages?|static|system|public|home))*/(?:(?P<gone>{_NOT_FOUND})|errors?(?:[-_]?page)?)"
    r"(?:/index)?(?:\.\w{2,5})?/?",
    re.IGNORECASE,
)


def refusing_shortener(ending: Ending) -> Verdict | None:
    last = ending.last
    refuses = ending.result.detail == TURNED_AWAY or (last.short and ending.result.status == 403)
    return ending.stopped_at(Outcome.RATE_LIMITED, last) if refuses else None


def unknown_short_link(ending: Ending) -> Verdict | None:
    if ending.last.short and ending.result.status in GONE_STATUSES:
        return ending.verdict(Outcome.DEAD_SHORT_LINK)
    return None


def shorteners_own_page(ending: Ending) -> Verdict | None:
    """A shortener sent us to its own home or error page."""
    last = ending.last
    if not (ending.redirected and ending.answered and last.host.shortener) or last.host.shortener.pattern:
        return None
    source = ending.hops[-2]
    if source.short and source.host.site == last.host.site and (not last.short or _ERROR_PAGE.fullmatch(last.url.path)):
        return ending.stopped_at(Outcome.DEAD_SHORT_LINK, source)
    return None


def home_page(ending: Ending) -> Verdict | None:
    """But a section that got a host of its own is still there."""
    shared, last = ending.shared, ending.last
    if shared is last or not ending.answered or not is_home_page(last) or is_home_page(shared):
        return None
    moved = shared.url.host != last.url.host and not keeps_path(shared.url, last.url) and not _lost(shared, last)
    return None if moved else ending.replaced(Outcome.MOVED_TO_HOME)


def error_page(ending: Ending) -> Verdict | None:
    """A page led to one whose address says that it is for errors. Only some say which error."""
    shared, last = ending.shared, ending.last
    if (
        shared is last
        or not ending.answered
        or not (match := _ERROR_PAGE.fullmatch(last.url.path))
        or not _lost(shared, last)
    ):
        return None
    if ending.outcome is Outcome.HTTP_ERROR:
        return ending.replaced(Outcome.HTTP_ERROR)
    return ending.replaced(Outcome.SOFT_404) if match["gone"] else None


def catch_all_page(ending: Ending) -> Verdict | None:
    """A URL that cannot exist led to the same page."""
    last, sibling = ending.last, ending.sibling
    if (
        not sibling
        or len(sibling.hops) < 2
        or not same_page(*(drop_trackers(hop.url, hop.host) for hop in (last, sibling.hops[-1])))
    ):
        return None
    if ending.outcome is Outcome.HTTP_ERROR:
        return ending.replaced(Outcome.HTTP_ERROR)
    return (
        page_behind(ending) if may_be_wall(last.url) or is_block_page(last.url) else ending.replaced(Outcome.SOFT_404)
    )


def suspect_hop(ending: Ending) -> Hop | None:
    """The page whose redirect lost all that told it apart, if the chain has one."""
    last, title = ending.last, ending.result.title
    if ending.shared is last or not ending.answered or not _lost(ending.shared, last, title):
        return None
    pages = [
        hop
        for at, hop in enumerate(ending.hops[:-1])
        if hop.result and not hop.host.shortener and not ending.acts_short(at)
    ]
    return next((hop for hop in reversed(pages) if _lost(hop, last, title)), None)


def _lost(source: Hop, target: Hop, title: str = "") -> bool:
    return loses_identity(drop_trackers(source.url, source.host), drop_trackers(target.url, target.host), title)
