"""Which of a URL's observations stands. Pure.

A context is `VARIANT/COOKIES`, or empty: the variant stands for the user's own headers, and the rest
for the hops that set the request's cookies.
"""

from collections.abc import Sequence

from linktrail.model import Answer
from linktrail.urls.parse import Url, parse
from linktrail.urls.sites import site_of

History = Sequence[tuple[str, Answer]]  # newest first


def leaves_site(url: Url, answer: Answer) -> bool:
    onward = parse(answer.onward, url.href) if answer.onward else None
    return onward is not None and site_of(onward.host) != site_of(url.host)


def last_redirect(url: Url, history: History, method: str) -> Answer | None:
    """The newest redirect to another site, whatever headers it was asked with."""
    for context, answer in history:
        if not context.partition("/")[2] and answer.method in ("GET", method) and leaves_site(url, answer):
            return answer
    return None


def in_place_of(answer: Answer, url: Url, short: bool, history: History) -> Answer:
    """What to go by, given the newest answer.

    No failure erases a known target. Nor does anything else that a shortener says, but a new target.
    """
    if short and not leaves_site(url, answer):
        return last_redirect(url, history, answer.method) or answer
    last_word = [each for each in history if not each[1].passing][:1] if answer.passing else []
    return last_redirect(url, last_word, answer.method) or answer


def newest(history: History, context: str, method: str) -> Answer | None:
    """A HEAD answer never stands in for a GET."""
    for its_context, answer in history:
        if its_context == context and (answer.method == "GET" or method == "HEAD"):
            return answer
    return None
