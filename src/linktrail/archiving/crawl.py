"""Growing a run from its start links: the pages that they link to, what those need, their sitemaps and their icons.

Links are always read back from the stored record, so a crawl that was stopped goes on by the same road.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from enum import Enum
from functools import partial
from typing import NamedTuple

from linktrail.archiving.capture import ArchivedPage, Capturer
from linktrail.archiving.scope import Scope
from linktrail.archiving.traps import is_trap, steps_alike
from linktrail.fetch.loop import Job, Task
from linktrail.model import Archived, Outcome, Progress
from linktrail.pages.outlinks import MAX_PARSED, Outlinks, read_outlinks
from linktrail.pages.sitemaps import MAX_SITEMAP, read_sitemap
from linktrail.settings import ArchiveSettings
from linktrail.text import counted
from linktrail.urls.parse import Url, parse, parse_link
from linktrail.warc.capture_index import CaptureIndex

_NESTING = 5  # frames within frames, styles that import styles, and sitemaps of sitemaps
_MOST_REQUISITES = 2000  # of one page
_MOST_SITEMAPS = 5000  # of one site
_MAY_LINK = re.compile(r"html|css|^-?$|^warc/revisit$", re.IGNORECASE)
Rows = list[Archived]


class LeftOut(Enum):
    TRAP = "Left out {} that looked endless, such as calendars and repeating paths."
    BOUND = "Left out {} at --max-pages. Raise it and run this again to go on."
    GONE = "Could not read the links of {}, whose WARC files have been moved away."
    REQUISITES = f"Took only the first {_MOST_REQUISITES:,} requisites of {{}}."
    SITEMAPS = "Left out the further sitemaps of {}: too many, too deeply nested, or past --max-pages."


class Position(NamedTuple):
    """How a URL was come by."""

    depth: int  # steps of links left to follow from it
    nesting: int = 0  # steps of requisites since the last page
    steps_alike: int = 0


class _Read(NamedTuple):
    """A page whose links were sorted when the scope had this size."""

    page: ArchivedPage
    position: Position
    scope_size: int


class Crawl:
    def __init__(
        self,
        links: Collection[str],
        capturer: Capturer,
        index: CaptureIndex,
        scope: Scope,
        settings: ArchiveSettings,
        progress: Progress,
        add: Callable[[Task[Rows] | Job[Rows]], None],
    ) -> None:
        self._capturer, self._index, self._scope = capturer, index, scope
        self._settings, self._progress, self._add = settings, progress, add
        starts = [url for url in map(parse_link, links) if url] if settings.crawls else []
        self._depths = dict.fromkeys((url.origin + url.target for url in starts), settings.depth)
        self._pages = self._starting = len(links)
        # Until every start link has ended, any other site may yet turn out to be a start site.
        self._provisional: list[_Read] = []
        self._origins: dict[str, Url] = {}  # of the start pages, with the first of each
        self._left_out = defaultdict[LeftOut, set[int]](set)
        self._led_away: list[str] = []
        self.titles: dict[str, str] = {}

    def start(self, link: str) -> Task[Rows]:
        archived = yield from self._capturer.archive(link)
        if self._settings.crawls:
            self._starting -= 1
            self._begin_at(archived)
            if not self._starting:
                self._settle_scope()
        return [self._row(archived)]

    def _settle_scope(self) -> None:
        for read in self._provisional:
            if read.scope_size < self._scope.size:
                self._add(self._read_again(read))
        for start in self._origins.values() if self._settings.sitemaps else ():
            if self._scope.covers(start):
                self._add(self._sitemaps(start))
        self._provisional = []

    def _begin_at(self, archived: ArchivedPage) -> None:
        row, settings = archived.row, self._settings
        given, shared, end = parse_link(row.url), parse(archived.shared_url), parse(row.longurl)
        if not (given and shared and end):
            return
        if self._scope.add_start(given, shared, end, row.outcome) and (settings.depth or settings.sitemaps):
            self._led_away.append(end.origin + end.path)
        self._grow(archived, Position(settings.depth))
        if archived.capture and end.origin not in self._origins:
            self._origins[end.origin] = end
            if settings.favicons:
                self._add(self._icon(end))

    def _read_again(self, read: _Read) -> Task[Rows]:
        yield from ()
        self._grow(read.page, read.position)
        return []

    def _row(self, archived: ArchivedPage) -> Archived:
        self._progress.outcomes[archived.row.outcome] += 1
        if self._settings.wacz and archived.capture and archived.title:
            self.titles[archived.capture.url] = archived.title
        return archived.row

    def _is_new(self, url: str, depth: int) -> bool:
        """Note a URL, and say whether it has no row yet."""
        new = url not in self._depths
        self._depths[url] = max(depth, self._depths.get(url, depth))
        self._progress.total += new
        return new

    def _visit(self, url: str, found_on: Url, new: bool, position: Position) -> Task[Rows]:
        archived = yield from self._capturer.archive(url, found_on)
        self._grow(archived, position)
        return [self._row(archived)] if new else []

    def _queue(self, url: str, found_on: Url, position: Position) -> None:
        self._add(partial(self._visit, url, found_on, self._is_new(url, position.depth), position))

    def _content(self, archived: ArchivedPage, limit: int) -> tuple[bytes, bytes] | None:
        capture = archived.capture
        if not capture or not 200 <= capture.status < 300:
            return None
        if not (content := self._index.read(capture, limit)):
            self._left_out[LeftOut.GONE].add(hash(capture.url))
        return content

    def _outlinks(self, archived: ArchivedPage) -> Outlinks:
        content = self._content(archived, MAX_PARSED) if _MAY_LINK.search(archived.row.mime) else None
        return read_outlinks(archived.capture.url, *content) if content and archived.capture else Outlinks()

    def _grow(self, archived: ArchivedPage, position: Position) -> None:
        if not (archived.capture and (page := parse(archived.capture.url))):
            return
        is_ours = self._settings.depth > 0 and self._scope.covers(page) and archived.row.outcome is not Outcome.PARKED
        needs = self._settings.page_requisites and position.nesting < _NESTING
        follows, has_frames = is_ours and position.depth > 0, is_ours and position.nesting < _NESTING
        found = self._outlinks(archived) if follows or needs or has_frames else Outlinks()
        if self._starting and position.depth > 0:
            self._provisional.append(_Read(archived, position, self._scope.size))
        for url in found.pages if follows else ():
            self._follow(url, page, position)
        frames = found.frames if needs else [url for url in found.frames if has_frames and self._scope.covers(url)]
        needed = [*frames, *(found.requisites if needs else ())]
        if len(needed) > _MOST_REQUISITES:
            self._left_out[LeftOut.REQUISITES].add(hash(page.href))
        for url in needed[:_MOST_REQUISITES]:
            if self._depths.get(link := url.requested, -1) < 0 and not self._scope.rejects(link):
                # A frame's links are its page's own.
                self._queue(link, page, Position(position.depth, position.nesting + 1))

    def _follow(self, url: Url, page: Url, position: Position) -> None:
        # A page that is met again by a shorter road has more depth left, and so is read again.
        if self._depths.get(url.requested, -1) < position.depth - 1 and self._scope.covers(url):
            steps = steps_alike(page, position.steps_alike, url)
            if url.requested not in self._depths and is_trap(url, steps) and self._scope.accepts(url.requested):
                self._left_out[LeftOut.TRAP].add(hash(url.requested))
            else:
                self._add_page(url, page, Position(position.depth - 1, 0, steps))

    def _add_page(self, url: Url, found_on: Url, position: Position) -> None:
        if not self._scope.accepts(link := url.requested):
            return
        is_new = link not in self._depths
        if is_new and self._pages >= self._settings.max_pages:
            self._left_out[LeftOut.BOUND].add(hash(link))
        else:
            self._pages += is_new
            self._queue(link, found_on, position)

    def _fetch(self, url: str, found_on: Url | None, rows: Rows) -> Task[ArchivedPage]:
        """Store a URL that is no page of the crawl."""
        new = self._is_new(url, -1)
        archived = yield from self._capturer.archive(url, found_on)
        rows += [self._row(archived)] if new else []
        return archived

    def _icon(self, start: Url) -> Task[Rows]:
        rows: Rows = []
        home = f"{start.origin}/"
        declared = self._outlinks((yield from self._fetch(home, None, rows))).icons[:1]
        if not declared or (yield from self._fetch(declared[0].requested, parse(home), rows)).row.status != 200:
            yield from self._fetch(f"{start.origin}/favicon.ico", None, rows)
        return rows

    def _sitemaps(self, start: Url) -> Task[Rows]:
        """Those that robots.txt names, or else /sitemap.xml. Their pages count as start pages."""
        rows: Rows = []
        robots = parse(f"{start.origin}/robots.txt")
        named = [parse(each, start.origin) for each in (yield from self._capturer.sitemaps_of(start))]
        waiting = [(url.requested, robots, 0) for url in named if url] or [(f"{start.origin}/sitemap.xml", None, 0)]
        seen = {link for link, _, _ in waiting}
        for number, (link, found_on, nesting) in enumerate(waiting):
            if number >= _MOST_SITEMAPS or nesting > _NESTING or self._left_out[LeftOut.BOUND]:
                self._left_out[LeftOut.SITEMAPS].add(hash(start.origin))
                break
            content = self._content((yield from self._fetch(link, found_on, rows)), MAX_SITEMAP)
            if not (content and (source := parse(link))):
                continue
            urls, is_index = read_sitemap(link, content[1])
            for url in urls:
                if is_index and url.requested not in seen and len(seen) <= _MOST_SITEMAPS:
                    seen.add(url.requested)
                    waiting.append((url.requested, source, nesting + 1))
                elif (
                    not is_index
                    and self._depths.get(url.requested, -1) < self._settings.depth
                    and self._scope.covers(url)
                ):
                    self._add_page(url, source, Position(self._settings.depth))
        return rows

    def notes(self) -> list[str]:
        notes = [
            reason.value.format(counted(len(urls), "site" if reason is LeftOut.SITEMAPS else "page"))
            for reason in LeftOut
            if (urls := self._left_out[reason])
        ]
        if self._led_away:
            notes.append(
                f"{counted(len(self._led_away), 'start link')} led to a platform, a parked domain or a part of another"
                f" site, such as {self._led_away[0]}. Give such an address as a start link to crawl its whole site."
            )
        return notes
