"""A sign that a page is gone or walled, as the data files give it, and how titles are compared with its phrases."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from linktrail.model import Outcome

_OUTCOMES = (Outcome.SOFT_404, Outcome.PARKED, Outcome.WALLED, Outcome.RATE_LIMITED, Outcome.DEAD_SHORT_LINK)
_NOT_WORD = re.compile(r"[\s!-/:-@\[-`{-¿\u2010-\u206f\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f،؟]+")
_GLUED_STATUS = re.compile(r"(?<!\d)404(?!\d)")
SITE = "thesite"  # stands for the site's own domain in a phrase


@dataclass(frozen=True, eq=False)
class Sign:
    name: str
    outcome: str
    pattern: str = ""  # matched at the start of the path and query
    host: str = ""  # and at the start of the host
    after: Sequence[str] = ()  # the shorteners whose links it is for
    redirected: bool = False  # a redirect from another host led here
    titles: Sequence[str] = ()  # one of these is the whole title, less the site's name
    title: str = ""  # this is, to the letter
    untitled: bool = False  # there is no title but the site's name
    headers: Sequence[str] = ()  # a header starts with one of these
    markers: Sequence[str] = ()  # one stands in the markup of a page with little text
    in_text: bool = False  # or in that text

    def __post_init__(self) -> None:
        if self.outcome not in _OUTCOMES:
            raise ValueError(f"a sign's outcome must be one of {', '.join(_OUTCOMES)}")
        if not re.fullmatch(r"[\w-]+", self.name):
            raise ValueError("a sign's name must be one word")
        re.compile(self.host)

    @cached_property
    def matches_host(self) -> Callable[[str], object]:
        return re.compile(self.host).match

    @cached_property
    def is_seen_on_arrival(self) -> bool:
        """Whether it must be looked for while the response is at hand. The cache then keeps its name."""
        return bool(self.headers or self.markers)

    @cached_property
    def needs_page(self) -> bool:
        return self.is_seen_on_arrival or bool(self.titles or self.title or self.untitled)


class HostSigns:
    """The signs that apply to a host, sorted so that a sound page costs few tests."""

    def __init__(self, *signs: Sign) -> None:
        self.of_url = [(sign, re.compile(sign.pattern).match) for sign in signs if not sign.needs_page]
        self.of_page = [sign for sign in signs if sign.needs_page]
        self.of_any_page = [sign for sign in self.of_page if not (sign.is_seen_on_arrival or sign.titles)]
        self.headers = [(b"\n" + header.lower().encode(), sign) for sign in signs for header in sign.headers]
        self.markers = [(marker.encode(), sign) for sign in signs for marker in sign.markers]

    def at(self, target: str) -> list[Sign]:
        """The signs of a URL alone whose pattern fits this path and query."""
        for _, match in self.of_url:
            if match(target):
                return [sign for sign, match in self.of_url if match(target)]
        return []


def words_of(text: str) -> list[str]:
    return _NOT_WORD.sub(" ", text.casefold().replace("ı", "i")).split()


def phrase_of(text: str, fillers: Collection[str]) -> str:
    """Text without letter case, punctuation or filler words. "Error 404" is "404", and "Oops!" nothing."""
    words = words_of(_GLUED_STATUS.sub(" 404 ", text) if "404" in text else text)
    phrase = " ".join([word for word in words if word not in fillers])
    return "404" if "404" in words and phrase in ("", "page") else phrase
