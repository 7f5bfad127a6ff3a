"""Telling the endless parts of a site from its pages."""

import re
from collections import Counter

from linktrail.urls.parse import Url

LONGEST_URL = 2048
DEEPEST_PATH = 20
CALENDAR_STEPS = 24  # two years of months
COUNTER_STEPS = 1000
_DIGITS = re.compile(r"\d+")
_DATED = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?:[-/_.]?[01]?\d(?!\d)|[01]\d[0-3]\d(?!\d))|\bcal(?:endar)?\b|[?&](?:month|year|week|day|date)=",
    re.I,
)
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b", re.IGNORECASE)


_LOGOUT = re.compile(
    r"[/=?](?:(?:log|sign)[-_]?(?:out|off)|abmelden|ausloggen|deconnexion|uitloggen|cerrar[-_]?sesion"
    r"|Special(?::|%3A)UserLogout)(?:\.\w{2,4})?/?(?:[?&;=]|$)",
    re.IGNORECASE,
)


def ends_session(url: Url) -> bool:
    return _LOGOUT.search(url.target) is not None


def _pattern(url: Url) -> str:
    return _DIGITS.sub("0", _MONTH.sub("0", url.requested))


def steps_alike(parent: Url, parents_steps: int, url: Url) -> int:
    """How many links in a row have led to a URL that differs only in its numbers, as "next month" does."""
    return parents_steps + 1 if _pattern(parent) == _pattern(url) else 0


def is_trap(url: Url, steps: int) -> bool:
    segments = [segment for segment in url.path.split("/") if segment]
    parts = Counter([*(segment for segment in segments if not segment.isdigit()), *filter(None, url.query.split("&"))])
    if len(url.href) > LONGEST_URL or len(segments) > DEEPEST_PATH or max(parts.values(), default=0) > 2:
        return True
    return steps > (CALENDAR_STEPS if _DATED.search(url.target) else COUNTER_STEPS)
