"""Growing a run from its start links: the pages that they link to, what those need, and their sites' icons.

Links are always read back from the stored record, so a crawl that was stopped goes on by the same road.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from linktrail.archiving.capture import ArchivedPage, Capturer
from linktrail.archiving.traps import is_trap, steps_alike
from linktrail.fetch.loop import Task
from linktrail.model import Archived, Progress
from linktrail.pages.outlinks import MAX_PARSED, Outlinks, read_outlinks
from linktrail.settings import ArchiveSettings
from linktrail.text import counted
from linktrail.urls.parse import Url, parse, parse_link
from linktrail.urls.sites import site_of
from linktrail.warc.capture_index import CaptureIndex

_NESTING = 5  # frames within frames, and styles that import styles
_MOST_REQUISITES = 2000  # of one page
_MAY_LINK = re.compile(r"html|css|^-?$|^warc/revisit$", re.IGNORECASE)
_NO_LINKS = Outlinks([], [], [])


class Position(NamedTuple):
    """How a URL was come by."""

    depth: int  # steps of links left to follow from it
    nesting: int = 0  # steps of requisites since the last page
    steps_alike: int = 0


class Crawl:
    def __init__(
        self,
        links: Collection[str],
        capturer: Capturer,
        index: CaptureIndex,
        settings: ArchiveSettings,
        progress: Progress,
        add: Callable[[Task[list[Archived]]], None],
    ) -> None:
        self._capturer, self._index, self._settings, self._progress = capturer, index, settings, progress
        self._grows = bool(settings.depth or settings.page_requisites or settings.favicons)
        starts = [url for url in map(parse_link, links) if url] if self._grows else []
        self._depths = dict.fromkeys((url.requested for url in starts), settings.depth)
        self._pages = len(links)
        self._sites: set[str] = set()
        # Until every start link has ended, any other site may yet turn out to be a start site.
        self._starting = len(links)
        self._undecided: defaultdict[str, list[tuple[Url, Url, Position]]] = defaultdict(list)
        self._icon_origins: set[str] = set()
        self._left_out: dict[str, set[int]] = {"trap": set(), "bound": set(), "gone": set()}
        self.titles: dict[str, str] = {}
        self._add = add

    def start(self, link: str) -> Task[list[Archived]]:
        archived = yield from self._capturer.archive(link)
        self._starting -= 1
        if self._grows and (end := parse(archived.row.longurl)):
            for site in {site_of(url.host) for url in (end, parse(archived.shared_url)) if url}:
                self._sites.add(site)
                for waiting in self._undecided.pop(site, ()):
                    self._follow(*waiting)
            self._grow(archived, Position(self._settings.depth))
            if self._settings.favicons and archived.capture and end.origin not in self._icon_origins:
                self._icon_origins.add(end.origin)
                self._add(self._icon(end.origin))
        return [self._row(archived)]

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

    def _visit(self, url: str, new: bool, position: Position) -> Task[list[Archived]]:
        archived = yield from self._capturer.archive(url)
        self._grow(archived, position)
        return [self._row(archived)] if new else []

    def _queue(self, url: str, position: Position) -> None:
        self._add(self._visit(url, self._is_new(url, position.depth), position))

    def _outlinks(self, archived: ArchivedPage) -> Outlinks:
        capture = archived.capture
        readable = _MAY_LINK.search(archived.row.mime)
        if not capture or not readable or not 200 <= capture.status < 300:
            return _NO_LINKS
        if not (content := self._index.read(capture, MAX_PARSED)):
            self._left_out["gone"].add(hash(capture.url))
            return _NO_LINKS
        return read_outlinks(capture.url, *content)

    def _grow(self, archived: ArchivedPage, position: Position) -> None:
        if not (page := parse(archived.row.longurl)):
            return
        follows = position.depth > 0 and site_of(page.host) in self._sites
        needs = self._settings.page_requisites and position.nesting < _NESTING
        found = self._outlinks(archived) if follows or needs else _NO_LINKS
        for url in found.pages if follows else ():
            self._follow(url, page, position)
        for url in found.requisites[:_MOST_REQUISITES] if needs else ():
            if self._depths.get(url.requested, -1) < 0:
                # A frame's links are its page's own.
                self._queue(url.requested, Position(position.depth, position.nesting + 1))

    def _follow(self, url: Url, page: Url, position: Position) -> None:
        link = url.requested
        if (site := site_of(url.host)) not in self._sites:
            if self._starting:
                self._undecided[site].append((url, page, position))
            return
        # A page that is met again by a shorter road has more depth left, and so is read again.
        if self._depths.get(link, -1) >= position.depth - 1:
            return
        steps = steps_alike(page, position.steps_alike, url)
        if link not in self._depths:
            if reason := "trap" if is_trap(url, steps) else "bound" if self._pages >= self._settings.max_pages else "":
                self._left_out[reason].add(hash(link))
                return
            self._pages += 1
        self._queue(link, Position(position.depth - 1, 0, steps))

    def _icon(self, origin: str) -> Task[list[Archived]]:
        rows: list[Archived] = []

        def visit(url: str) -> Task[ArchivedPage]:
            new = self._is_new(url, -1)
            archived = yield from self._capturer.archive(url)
            rows.extend([self._row(archived)] if new else [])
            return archived

        declared = self._outlinks((yield from visit(f"{origin}/"))).icons[:1]
        if not declared or (yield from visit(declared[0].requested)).row.status != 200:
            yield from visit(f"{origin}/favicon.ico")
        return rows

    def notes(self) -> list[str]:
        texts = {
            "trap": "Left out {} that looked endless, such as calendars and repeating paths.",
            "bound": "Left out {} at --max-pages. Raise it and run this again to go on.",
            "gone": "Could not read the links of {}, whose WARC files have been moved away.",
        }
        return [texts[reason].format(counted(len(urls), "page")) for reason, urls in self._left_out.items() if urls]
