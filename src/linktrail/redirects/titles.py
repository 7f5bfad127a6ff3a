"""What a title says, less the site's name. An error page's says one thing; an article may merely hold the words."""

import re
import string
from collections.abc import Sequence

from linktrail.redirects.chain import Hop
from linktrail.urls.parse import unescape
from linktrail.urls.rules import Rules
from linktrail.urls.signs import SITE, phrase_of, words_of

_SEPARATOR = re.compile(r"\s[-–—:/]+\s|\s?(?:[|｜·•»«›_]|::)\s?|(?<=[^\x00-\u2e7f])[-–—]|[-–—](?=[^\x00-\u2e7f])")
_TO_WORDS = str.maketrans(string.ascii_uppercase + string.punctuation, string.ascii_lowercase + " " * 32)
_LONGEST = 160
_NAME_WORDS, _SHORT_WORDS = 6, 4
_EXPLAINS = re.compile(r"\b(?:how|what|why|fix\w*|solved|guide|tips|explained|review|lyrics|by)\b")


def _is_name_of(part: str, sites: Sequence[str]) -> bool:
    """Such as "The New York Times" for nytimes.com."""
    words = part.split()
    if not words:
        return False
    if SITE in words or len(words) > _NAME_WORDS:
        return len(words) <= _NAME_WORDS
    squashed = "".join(words)
    for site in sites:
        label = site.partition(".")[0].replace("-", "")
        letters = iter(squashed)
        abbreviates = label[0] in [word[0] for word in words[:2]] and all(letter in letters for letter in label)
        if label in squashed or (len(squashed) > 2 and squashed.removeprefix("the") in label) or abbreviates:
            return True
    return False


def _parts(title: str, sites: Sequence[str], rules: Rules) -> list[str]:
    title = title.casefold()
    for site in sites:
        if site in title:
            title = title.replace(f"www.{site}", site).replace(site, SITE)
    name, colon, rest = title.partition(": ")
    title = f"{name} | {rest}" if colon and _is_name_of(phrase_of(name, ()), sites) else title
    return [phrase for part in _SEPARATOR.split(title) if (phrase := phrase_of(part, rules.filler_words))]


def is_untitled(title: str, hops: Sequence[Hop], rules: Rules) -> bool:
    return all(
        part.rpartition(" ")[2] in (SITE, "loading") for part in _parts(title, [hop.host.site for hop in hops], rules)
    )


def whole_phrases(title: str, hops: Sequence[Hop], rules: Rules) -> list[str]:
    """Those of the signs' phrases that are all that the last page's title says."""
    if not title or len(title) > _LONGEST:
        return []
    # Most titles are ruled out by their words, at a quarter of the cost.
    if title.isascii() and "404" not in title and not rules.has_words_of_phrase({*title.translate(_TO_WORDS).split()}):
        return []
    sites = [hop.host.site for hop in hops if not hop.short or hop is hops[-1]]
    parts = _parts(title, sites, rules)
    if not (known := [part for part in parts if part in rules.phrases]):
        return []
    others = [part for part in parts if part not in known]
    if any(_EXPLAINS.search(part) for part in others):
        return []
    strangers = [part for part in others if not _is_name_of(part, sites)]
    # A site's name need not resemble its domain, but only a telling phrase may stand beside such a one.
    is_telling = len(known) > 1 or any(part.count(" ") > 1 or not part.isascii() or len(part) > 12 for part in known)
    if strangers and not (is_telling and len(strangers) == 1 and len(strangers[0].split()) <= _SHORT_WORDS):
        return []
    return [] if _is_its_subject(known, next(hop for hop in hops if not hop.short or hop is hops[-1])) else known


def _is_its_subject(phrases: Sequence[str], shared: Hop) -> bool:
    """Whether the link itself speaks of the phrase, as that of a book or an encyclopedia's entry would."""
    address = f" {' '.join(words_of(unescape(shared.url.target)))} "
    return any(
        f" {phrase} " in address or (phrase[:3].isdecimal() and f" {phrase[:3]} " in address) for phrase in phrases
    )
