"""The values that pass between the parts."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from linktrail.errors import in_keywords
from linktrail.text import strip_controls


class Outcome(StrEnum):
    """How a chain ended."""

    OK = "ok"
    HTTP_ERROR = "http_error"
    WALLED = "walled"
    MOVED_TO_HOME = "moved_to_home"
    SOFT_404 = "soft_404"
    PARKED = "parked"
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


class State(StrEnum):
    """Whether what was shared is still there."""

    ALIVE = "alive"
    ROTTED = "rotted"
    UNCLEAR = "unclear"
    UNCHECKED = "unchecked"


class SkipReason(StrEnum):
    """Why a row is left out of a count. The values are what a summary shows."""

    REPEAT = "repeats"
    PRIVATE = "private messages"
    REPOST = "reposts"
    SELF_LINK = "to the post itself"
    UNDATED = "with no readable date"
    OUT_OF_PERIOD = "outside the period"
    NO_URL = "not whole web URLs"
    AT_SHORTENER = "still at a shortener"
    OTHER_SITE = "left out by site"
    NOT_VIDEO = "not videos"
    NOT_LISTED = "not in the --match list"
    NO_VALUE = "with no value"


UNREACHABLE = frozenset({Outcome.DNS_ERROR, Outcome.CONNECT_ERROR, Outcome.TLS_ERROR, Outcome.TIMEOUT})
REPLACED = (Outcome.MOVED_TO_HOME, Outcome.SOFT_404, Outcome.PARKED)  # another page stands in its place
BUSY_STATUSES = frozenset({429, 503})
NETWORK_AUTHENTICATION = 511  # a captive portal's status (RFC 6585)
GONE_STATUSES = frozenset({404, 410})
CHALLENGE = "a test for browsers"
NO_SUCH_HOST, REFUSED = "no such host", "connection refused"
NOT_ASKED, GAVE_UP = "not asked: ", "gave up on the host"
TURNED_AWAY = "a shortener's refusal"
IMPORTED = "imported"
CUT_EARLY = "cut within its head"
REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})


def is_transient(status: int) -> bool:
    """Whether a status tells more about the moment than about the URL."""
    return status >= 500 or status in (408, 429)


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
    signs: str = ""  # the names of the markers that its headers or page showed, with spaces between
    confirmed: bool = False  # the rest of the web was answering, and the site was not refusing everything
    cookies: tuple[bytes, ...] = ()  # the chain's cookies after this answer; never stored
    attachment: object = None  # what else the handler made of it, such as a capture or robots.txt; never stored

    @property
    def transient(self) -> bool:
        """Whether this tells more about the moment than about the URL, and is worth asking again."""
        return bool(self.failure) or is_transient(self.status) or self.detail in (CUT_EARLY, TURNED_AWAY)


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
    state: State = State.UNCHECKED
    url_key: str = ""
    recovered_from: str = ""
    archived_copy: str = ""

    def cells(self) -> tuple[str, ...]:
        _, longurl, outcome, status, hops, *texts = self
        return longurl, outcome.value, str(status or ""), str(hops), *map(str, texts)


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
    found_on: str = ""
    detail: str = ""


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

    def cells(self) -> tuple[str, ...]:
        *texts, shortened = self
        return *texts, "true" if shortened else "false" if self.clean_url else ""


class Destination(NamedTuple):
    """What counting needs to know of the page that a link stands for. All is empty for a bad URL."""

    url_key: str = ""
    url: str = ""
    domain: str = ""
    host: str = ""
    video: str = ""
    platform: str = ""
    shortened: bool = False

    def cells(self) -> tuple[str, ...]:
        *texts, shortened = self
        return *texts, "true" if shortened else ""


class Resolution(NamedTuple):
    row: Resolved
    destination: Destination


@dataclass
class Progress:
    """How far a run over different links has come. Setting `interrupted` ends it with what is already known."""

    total: int
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    requests: int = 0
    ended: bool = False
    interrupted: bool = False
    notice: str = ""  # what is going wrong just now
    outages: str = ""  # how long the network was away, if it was
    troubles: list[str] = field(default_factory=list)  # why some results are missing
    notes: list[str] = field(default_factory=list)
    shares: int = 0  # of all the links, where that is known
    shares_done: int = 0
    seconds_left: float | None = None
    slowest_site: str = ""  # the one whose queue takes that long


Watcher = Callable[[Progress], None]


@dataclass(repr=False)
class Summary:
    """A step's closing account: each row stands in exactly one of the counts."""

    headline: str
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False
    earlier: list["Summary"] = field(default_factory=list)  # those of the steps before, in order

    def __post_init__(self) -> None:
        self.counts = {str(name): count for name, count in self.counts.items() if count}

    @property
    def steps(self) -> list["Summary"]:
        return [*self.earlier, self]

    def lines(self) -> Iterator[str]:
        for step in self.steps:
            total = sum(step.counts.values())
            yield step.headline
            for name, count in step.counts.items():
                yield f"  {count:>{len(f'{total:,}')},}  {count / total:6.1%}  {name}"
            yield from step.notes

    def __repr__(self) -> str:
        return "\n".join(strip_controls(in_keywords(line)) for line in self.lines())


def ranked(counts: Counter[str], top: int = 0) -> list[tuple[str, int]]:
    """The commonest first, and ties in the order of their names, so that no run differs from another. 0 is all."""
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[: top or None]
