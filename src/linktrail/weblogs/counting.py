"""Counting the arrivals in one block of a log."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, count, repeat
from operator import attrgetter
from zlib import crc32

from linktrail.settings import SearchSettings
from linktrail.weblogs.blocks import Block
from linktrail.weblogs.formats import Columns
from linktrail.weblogs.queries import without_log_escapes
from linktrail.weblogs.referrers import Arrival, Referrer, Referrers
from linktrail.weblogs.times import log_time

_MEMO = 1 << 16
_PART_OF_PAGE = re.compile(rb"\.(?:css|m?js|woff2?|[ot]tf|eot)$", re.IGNORECASE)
_NO_PAGE = re.compile(
    _PART_OF_PAGE.pattern
    + rb"|\.(?:png|jpe?g|gif|svgz?|ico|webp|avif|bmp|tiff?|map|json|wasm|swf|mp[34]|webm|ogg|m4[av]"
    rb"|webmanifest)$|/robots\.txt$",
    re.IGNORECASE,
)
_CRAWLER = re.compile(
    rb"(?<!cu)bot\b|bot[/_-]|crawl|spider|slurp|archiver|headless|scrapy|python|curl/|wget|libwww|java/|go-http|httpclient"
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
    arrivals: Counter[tuple[Arrival, str]] = field(default_factory=Counter)  # with the page, if pages are counted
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
    def __init__(self, settings: SearchSettings) -> None:
        self._settings, self._referrers = settings, Referrers(settings)
        self._page = lru_cache(_MEMO)(self._page_of)
        self._is_crawler = lru_cache(_MEMO)(_CRAWLER.search)

    def _page_of(self, request: bytes) -> tuple[str, bool]:
        """The page asked for, and whether asking for it is viewing it."""
        method, target = _target(request)
        path = target.partition(b"?")[0]
        return without_log_escapes(path).decode(errors="replace"), method in (b"", b"GET") and not _NO_PAGE.search(path)

    def __call__(self, block: Block) -> Tally:
        data = block.read()
        columns, lines, unread = block.format.parse(data)
        tally = Tally(block.name, lines, len(columns.get("referrer", ())), unread)
        if not tally.records:
            return tally
        different = {raw: self._referrers.read(raw) for raw in set(columns["referrer"])}
        requests, referrers = _requests(columns), list(map(different.__getitem__, columns["referrer"]))
        arrivals = list(map(attrgetter("arrival"), referrers))
        if self._settings.site_search is not None or b"utm_source=" in data:
            arrivals = list(map(self._with_request, arrivals, requests))
        self._note_own_sites(tally, columns, requests, referrers)
        tally.unlisted_pages = {
            (site, crc32(target))
            for site, target, arrival in different.values()
            if arrival and arrival.kind == "unlisted"
        }
        views = self._views(tally, columns, requests, arrivals)
        if self._settings.rows:
            tally.rows = [(self._time(columns, at), page, arrival) for at, arrival, page in views]
            tally.arrivals.update((arrival, "") for _, _, arrival in tally.rows)
        else:
            by_page = self._settings.by == "page"
            tally.arrivals.update([(arrival, page if by_page else "") for _, arrival, page in views])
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
        self, tally: Tally, columns: Columns, requests: Sequence[bytes], referrers: list[Referrer]
    ) -> None:
        """A site is the log's own if the log names it, its pages load our styles, or we served its search page."""
        tally.own_sites = {self._referrers.site_of(host) for host in set(columns.get("host", ()))}
        targets = {request: _target(request)[1] for request in set(requests)}
        tally.search_pages = {crc32(without_log_escapes(each)) for each in targets.values() if _SEARCH_PAGE.match(each)}
        if parts := {request for request, target in targets.items() if _PART_OF_PAGE.search(target.partition(b"?")[0])}:
            tally.own_sites |= {
                each.site for each, request in zip(referrers, requests, strict=True) if request in parts
            }

    def _views(
        self, tally: Tally, columns: Columns, requests: Sequence[bytes], arrivals: list[Arrival | None]
    ) -> Iterator[tuple[int, Arrival, str]]:
        settings = self._settings
        statuses, agents, dated = columns.get("status"), columns.get("agent"), bool(settings.since or settings.until)
        for at, arrival in zip(compress(count(), arrivals), filter(None, arrivals), strict=True):
            page, viewed = self._page(requests[at])
            served = not statuses or statuses[at] in (b"200", b"304", b"", b"203")
            if not settings.all_hits and not (viewed and served and not (agents and self._is_crawler(agents[at]))):
                tally.left_out[NO_VIEW] += 1
            elif dated and not (moment := log_time(_raw_time(columns, at))):
                tally.left_out[UNDATED] += 1
            elif dated and moment and not settings.covers(moment):
                tally.left_out[OUT_OF_PERIOD] += 1
            else:
                yield at, arrival, page

    @staticmethod
    def _time(columns: Columns, at: int) -> str:
        moment = log_time(_raw_time(columns, at))
        return moment.isoformat() if moment else ""


def _raw_time(columns: Columns, at: int) -> bytes:
    date, time = (columns[name][at] if name in columns else b"" for name in ("date", "time"))
    return b"%b %b" % (date, time) if date and time[2:3] == b":" else time or date
