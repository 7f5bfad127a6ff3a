"""The values that pass between the parts."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    """How a chain ended."""

    OK = "ok"
    HTTP_ERROR = "http_error"
    WALLED = "walled"
    MOVED_TO_HOME = "moved_to_home"
    DEAD_SHORT_LINK = "dead_short_link"
    OTHER_SCHEME = "other_scheme"
    LOOP = "loop"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    BAD_REDIRECT = "bad_redirect"
    DNS_ERROR = "dns_error"
    CONNECT_ERROR = "connect_error"
    TLS_ERROR = "tls_error"
    TIMEOUT = "timeout"
    BAD_RESPONSE = "bad_response"
    RATE_LIMITED = "rate_limited"
    BLOCKED = "blocked"
    INVALID_URL = "invalid_url"
    TRUNCATED = "truncated"
    NOT_CHECKED = "not_checked"
    ALREADY_ARCHIVED = "already_archived"
    ROBOTS_DENIED = "robots_denied"


UNREACHABLE = frozenset({Outcome.DNS_ERROR, Outcome.CONNECT_ERROR, Outcome.TLS_ERROR, Outcome.TIMEOUT})
BUSY_STATUSES = frozenset({429, 503})
CHALLENGE = "a test for browsers"
CUT_EARLY = "cut within its head"
REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})


def is_transient(status: int) -> bool:
    return status >= 500 or status in (408, 429)


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class HopResult(NamedTuple):
    """What one request for one URL showed: facts only, so that rules can judge them afresh later."""

    checked_at: float = 0.0
    method: str = "GET"
    status: int = 0
    failure: str = ""  # an Outcome, where there was no usable answer
    detail: str = ""
    redirect_target: str = ""  # where the answer points, as it was written
    via: str = ""  # how it points there: location, refresh, script or link
    title: str = ""
    canonical: str = ""
    cookie_hosts: str = ""  # the hosts that it set cookies for; a leading dot takes in subdomains
    cookies: tuple[bytes, ...] = ()  # the chain's cookies after this answer; never stored

    @property
    def transient(self) -> bool:
        """Whether this tells more about the moment than about the URL, and is worth asking again."""
        return bool(self.failure) or is_transient(self.status) or self.detail == CUT_EARLY


class Resolved(NamedTuple):
    """Where a link leads. The fields after `url` are the columns of `linktrail resolve`."""

    url: str
    longurl: str
    outcome: Outcome
    status: int | None = None
    hops: int = 0
    chain: str = ""
    shared_url: str = ""
    clean_url: str = ""
    domain: str = ""
    title: str = ""
    canonical: str = ""
    checked_at: str = ""


class Archived(NamedTuple):
    """What became of a URL. The fields after `url` are the columns of `linktrail archive`."""

    url: str
    longurl: str
    outcome: Outcome
    status: int | None = None
    mime: str = ""
    bytes: int | None = None
    cut: str = ""
    warc_file: str = ""
    warc_offset: int | None = None


class Cleaned(NamedTuple):
    """A link in parts. The fields are the columns of `linktrail clean`, all empty for a bad URL."""

    clean_url: str = ""
    url_key: str = ""
    domain: str = ""
    host: str = ""
    scheme: str = ""
    path: str = ""
    query: str = ""
    fragment: str = ""
    platform: str = ""
    platform_id: str = ""
    shortened: bool = False


@dataclass
class Progress:
    """How far a run over different links has come."""

    total: int
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    requests: int = 0
    ended: bool = False
    interrupted: bool = False
    trouble: str = ""  # a sentence, if the failures seem to be the network's and not the links'
    notes: list[str] = field(default_factory=list)


Watcher = Callable[[Progress], None]


@dataclass
class Summary:
    """A job's closing account: each row stands in exactly one of the counts."""

    headline: str
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False


def counted(number: int, noun: str) -> str:
    """Give "1 link" or "2,000 links"."""
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def ranked(counts: Counter[str], top: int = 0) -> list[tuple[str, int]]:
    """The commonest first, and ties in the order of their names, so that no run differs from another. 0 is all."""
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[: top or None]
