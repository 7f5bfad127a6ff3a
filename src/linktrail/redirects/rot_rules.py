"""The rules that find a page or a short link gone."""

from linktrail.model import GONE_STATUSES, Outcome
from linktrail.redirects.ending import Ending, Verdict, is_home_page


def unknown_short_link(ending: Ending) -> Verdict | None:
    if ending.last.short and ending.result.status in GONE_STATUSES:
        return ending.verdict(Outcome.DEAD_SHORT_LINK)
    return None


def shorteners_own_page(ending: Ending) -> Verdict | None:
    """A shortener answered with its own home or error page."""
    last = ending.last
    if last.host.shortener is None or last.host.shortener.pattern or (last.short and last.url.path != "/404"):
        return None
    short = [hop for hop in ending.hops[: ending.hops.index(ending.shared) + (ending.shared is not last)] if hop.short]
    if ending.answered and short and short[-1].host.site.replace(".", "")[:4] == last.host.site.replace(".", "")[:4]:
        return Verdict(Outcome.DEAD_SHORT_LINK, short[-1], short[-1], short[-1])
    return None


def home_page(ending: Ending) -> Verdict | None:
    if ending.shared is not ending.last and ending.answered and is_home_page(ending.last):
        return None if is_home_page(ending.shared) else ending.replaced(Outcome.MOVED_TO_HOME)
    return None
