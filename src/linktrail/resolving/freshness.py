"""Which of a URL's observations stands. Pure.

A context is `VARIANT/COOKIES`, or empty: the variant stands for the user's own headers, and the rest
for the hops that set the request's cookies.
"""

from collections.abc import Callable, Sequence

from linktrail.model import IMPORTED, TURNED_AWAY, HopResult
from linktrail.redirects.interception import looks_intercepted, off_site_target
from linktrail.resolving.database import Observation
from linktrail.urls.parse import Url

RECOVERED = "/archive"  # the context of what an archive told
History = Sequence[Observation]  # newest first


def leaves_site(url: Url, result: HopResult) -> bool:
    return result.detail != TURNED_AWAY and off_site_target(url, result) is not None


def screened(url: Url, history: History, history_of: Callable[[str], History]) -> History:
    """A URL's observations, less the redirects that were never confirmed and look like a portal's or a refusal."""

    def is_doubted(result: HopResult) -> bool:
        if not (target := off_site_target(url, result)):
            return False
        landings = history_of(target.requested) if url.scheme == "http" else ()
        return looks_intercepted(url, target, landings[0].result if landings else None)

    return [each for each in history if each.result.confirmed or not each.result.via or not is_doubted(each.result)]


def last_redirect(url: Url, history: History, method: str) -> HopResult | None:
    """The newest redirect to another site, whatever headers it was asked with."""
    for _, context, result in history:
        if not context.partition("/")[2] and result.method in ("GET", method) and leaves_site(url, result):
            return result
    return None


def in_place_of(result: HopResult, url: Url, short: bool, history: History) -> HopResult:
    """What to go by, given the newest answer.

    No failure erases a known target. Nor does anything else that a shortener says, but a new target.
    """
    if (short or any(each.result.detail == IMPORTED for each in history)) and not leaves_site(url, result):
        return last_redirect(url, history, result.method) or result
    last_word = (
        [each for each in history if not each.result.transient and each.context != RECOVERED][:1]
        if result.transient
        else []
    )
    return last_redirect(url, last_word, result.method) or result


def newest(history: History, context: str, method: str) -> HopResult | None:
    """A HEAD answer never stands in for a GET."""
    for _, its_context, result in history:
        if its_context == context and (result.method == "GET" or method == "HEAD"):
            return result
    return None
