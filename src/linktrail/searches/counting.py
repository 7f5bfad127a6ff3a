"""Counting the arrivals in one block of a log."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple
from zlib import crc32

from linktrail.searches.blocks import Block
from linktrail.searches.lines import Columns
from linktrail.searches.queries import without_log_escapes
from linktrail.searches.referrers import Arrival, Referrer, Referrers
from linktrail.searches.times import log_time
from linktrail.settings import SearchSettings
from linktrail.timestamps import hour_of

_MEMO = 1 << 16
_PART_OF_PAGE = re.compile(rb"\.(?:css|m?js|woff2?|[ot]tf|eot)$", re.IGNORECASE)
_NO_PAGE = re.compile(
    _PART_OF_PAGE.pattern
    + rb"|\.(?:png|jpe?g|gif|svgz?|ico|webp|avif|bmp|tiff?|map|json|wasm|swf|mp[34]|webm|ogg|m4[av]"
    rb"|webmanifest)$|/robots\.txt$",
    re.IGNORECASE,
)
_CRAWLER = re.compile(
    rb"(?<!cu)bot(?:\b|_)|crawl|spider|slurp|archiver|headless|scrapy|python|curl/|wget|libwww|java/|go-http|httpclient"
    rb"|facebookexternalhit|preview|mediapartners|feedfetcher|lighthouse|monitor|-user/|googleother|linktrail",
    re.IGNORECASE,
)
_SEARCH_PAGE = re.compile(rb"[^?]*\?(?:.*&)?(?:q|s|query|search\w*|keywords?|term)=")
NO_VIEW, OUT_OF_PERIOD, UNDATED = "not page views", "outside the period", "with no readable time"


@dataclass
class Tally:
    """A block's counts. Whether an unlisted engine is the site itself can only be told from the whole log."""

    name: str = ""
    lines: int = 0
    records: int = 0
    unread: list[int] = field(default_factory=list)
    arrivals: Counter[tuple[Arrival, str, int | None]] = field(default_factory=Counter)  # with the page and the hour
    left_out: Counter[str] = field(default_factory=Counter)
    rows: list[tuple[str, str, Arrival]] = field(default_factory=list)
    own_sites: set[str] = field(default_factory=set)
    search_pages: set[int] = field(default_factory=set)  # the site's own, by checksum
    unlisted_pages: set[tuple[str, int]] = field(default_factory=set)


def _target(request: bytes) -> tuple[bytes, bytes]:
    """The method and the target of a request line, or of a bare path."""
    method, _, rest = request.partition(b" ")
    if not (rest and method.isalpha() and method.isupper()):
        return b"", request
    target = rest.rpartition(b" HTTP/")[0] or rest
    return method, b"/" + target.split(b"/", 3)[-1] if target.startswith((b"http://", b"https://")) else target


class Page(NamedTuple):
    path: str
    is_view: bool
    is_part: bool  # a style, script or font, which only the site's own pages load
    search_page: int  # a checksum, if it looks like a page of results


def _page_of(request: bytes) -> Page:
    method, target = _target(request)
    target = without_log_escapes(target)
    path = target.partition(b"?")[0]
    is_view = method in (b"", b"GET") and not _NO_PAGE.search(path)
    checksum = crc32(target) if _SEARCH_PAGE.match(target) else 0
    return Page(path.decode(errors="replace"), is_view, bool(_PART_OF_PAGE.search(path)), checksum)


def _requests(columns: Columns) -> Sequence[bytes]:
    if "path" not in columns:
        return columns["request"]
    absent = repeat(b"")
    parts = zip(
        columns["path"],
        columns.get("query", absent),
        columns.get("method", absent),
        columns.get("request", absent),
        strict=False,
    )
    return [
        request
        or b"%b %b"
        % (method or b"GET", path if query in (b"", b"-") or b"?" in path else b"%b?%b" % (path, query.lstrip(b"?")))
        for path, query, method, request in parts
    ]


class BlockCounter:
    def __init__(self, settings: SearchSettings, detailed: bool = False) -> None:
        """If `detailed`, views are counted by page and hour too."""
        self._settings, self._referrers, self._detailed = settings, Referrers(settings), detailed
        self._page = lru_cache(_MEMO)(_page_of)
        self._is_crawler = lru_cache(_MEMO)(_CRAWLER.search)

    def __call__(self, block: Block) -> Tally:
        columns, lines, unread = block.format.parse(block.read())
        tally = Tally(block.name, lines, len(columns.get("referrer", ())), unread)
        if not tally.records:
            return tally
        different = self._referrers.read_all(set(columns["referrer"]))
        requests, referrers = _requests(columns), list(map(different.__getitem__, columns["referrer"]))
        arrivals = list(map(attrgetter("arrival"), referrers))
        kinds = {request: self._page(request) for request in set(requests)}
        if self._settings.site_search is not None or b"utm_source=" in b"".join(kinds):
            arrivals = list(map(self._with_request, arrivals, requests))
        self._note_own_sites(tally, columns, kinds, zip(referrers, requests, strict=True))
        tally.unlisted_pages = {(site, crc32(target)) for site, target, _ in filter(itemgetter(1), different.values())}
        views = self._views(tally, columns, requests, arrivals)
        if self._settings.rows or self._settings.by == "page" or self._detailed:
            paged = [(arrival, self._page(requests[at]).path) for at in views if (arrival := arrivals[at])]
            times = [log_time(_raw_time(columns, at)) if self._detailed else None for at in views]
            tally.arrivals.update(
                (*pair, hour_of(time) if time else None) for pair, time in zip(paged, times, strict=True)
            )
            if self._settings.rows:
                tally.rows = [
                    (self._time(columns, at), page, arrival) for at, (arrival, page) in zip(views, paged, strict=True)
                ]
        else:
            found = Counter(map(arrivals.__getitem__, views))
            tally.arrivals.update({(arrival, "", None): count for arrival, count in found.items() if arrival})
        return tally

    def _with_request(self, arrival: Arrival | None, request: bytes) -> Arrival | None:
        if b"?" not in request:
            return arrival
        target = _target(request)[1]
        if arrival and arrival.kind != "unlisted":
            return arrival
        own = self._referrers.own_search_in(target) if self._settings.site_search is not None else None
        return own or arrival or self._referrers.assistant_named_in(target)

    def _note_own_sites(
        self, tally: Tally, columns: Columns, kinds: dict[bytes, Page], hits: Iterable[tuple[Referrer, bytes]]
    ) -> None:
        """A site is the log's own if the log names it, its pages load our styles, or we served its search page."""
        tally.own_sites = {self._referrers.site_of(host) for host in set(columns.get("host", ()))}
        tally.search_pages = {kind.search_page for kind in kinds.values() if kind.search_page}
        if parts := {request for request, kind in kinds.items() if kind.is_part}:
            tally.own_sites |= {each.site for each, request in hits if request in parts}

    def _views(
        self, tally: Tally, columns: Columns, requests: Sequence[bytes], arrivals: list[Arrival | None]
    ) -> list[int]:
        """The lines that count. Each test is made once for each different value, and most blocks fail none."""
        views = list(compress(range(len(arrivals)), arrivals))

        def drop(why: str, values: Sequence[Any], is_bad: Callable[[Any], object]) -> None:
            nonlocal views
            if bad := set(filter(is_bad, set(map(values.__getitem__, views)) if values else ())):
                before, views = len(views), [at for at in views if values[at] not in bad]
                tally.left_out[why] += before - len(views)

        settings = self._settings
        if not settings.all_hits:
            drop(NO_VIEW, requests, lambda request: not self._page(request).is_view)
            drop(NO_VIEW, columns.get("status", ()), lambda status: status not in (b"200", b"203", b"304", b""))
            drop(NO_VIEW, columns.get("agent", ()), self._is_crawler)
        if settings.since or settings.until:
            timestamps = [arrival and log_time(_raw_time(columns, at)) for at, arrival in enumerate(arrivals)]
            drop(UNDATED, timestamps, lambda timestamp: not timestamp)
            drop(OUT_OF_PERIOD, timestamps, lambda timestamp: not settings.covers(timestamp))
        return views

    @staticmethod
    def _time(columns: Columns, at: int) -> str:
        timestamp = log_time(_raw_time(columns, at))
        return timestamp.isoformat() if timestamp else ""


def _raw_time(columns: Columns, at: int) -> bytes:
    date, time = (columns[name][at] if name in columns else b"" for name in ("date", "time"))
    return b"%b %b" % (date, time) if date and time[2:3] == b":" else time or date
