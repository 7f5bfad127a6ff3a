"""What a URL looks like: a home page, an article or a short link."""

import re

from linktrail.urls.parse import Url

_LANGUAGE = (
    r"(?:/(?:[a-z]{2}[-_][a-z]{2}|ar|au|br|ca|ch|cn|cs|da|de|el|en|es|fa|fi|fr|gb|he|hi|hu|id|in|it|ja|jp|ko|mx|nl|no"
    r"|pl|pt|ro|ru|sv|th|tr|uk|us|vi|zh))"
)
_COUNTS_CLICKS = re.compile(
    r"(?:dx\.)?doi\.|(?:clicks?|track\w*|links?|go|r|redirect|email)\.[^/]*\."
    r"|.*/(?:track|click|redirect|redir|out|go|away)(?:\.\w{3,4})?(?:/|$)"
)
_HOME = re.compile(
    rf"{_LANGUAGE}{{0,2}}(?:(?:/(?:Site)?Pages)?/(?:index|default|home|homepage|main|start|welcome)(?:\.\w{{3,5}})?)?/?",
    re.IGNORECASE,
)
_CODE = re.compile(r"/[\w-]{1,12}", re.ASCII)
# Parameters that a home page may carry, and still be the home page.
_IDLE_QUERY = re.compile(
    r"(?:(?:lang|hl|locale|ref|from|source|src|domain|d|error|err|redirect\w*|\w*404\w*)(?:=[^&]*)?(?:&|$))*"
)


def is_home(url: Url) -> bool:
    """Whether a URL, already without trackers, is a site's front page."""
    route = url.fragment.lstrip("!").startswith("/") and len(url.fragment) > 2
    return bool(_HOME.fullmatch(url.path) and _IDLE_QUERY.fullmatch(url.query)) and not route


def looks_short(url: Url) -> bool:
    """Whether a URL that is not listed looks as if it only passed visitors on: a code, or a counter of clicks."""
    if not url.query and _CODE.fullmatch(url.path):
        plain_word = url.path[1:].isalpha() and url.path.islower() and len(url.path) > 4
        return not plain_word or len(url.host.rpartition(".")[2]) == 2
    return _COUNTS_CLICKS.match(url.host + url.path) is not None
