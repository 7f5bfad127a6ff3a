"""Growing a run from its start links: the pages that they link to, what those need, and their sites' icons.

Links are always read back from the stored record, so a crawl that was stopped goes on by the same road.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Generator
from typing import NamedTuple

from linktrail.archiving.capture import Capturer, Taken
from linktrail.archiving.traps import is_trap, steps_alike
from linktrail.fetch.loop import Task
from linktrail.model import Archived, HopResult, Progress, counted
from linktrail.pages.outlinks import MAX_PARSED, Outlinks, read_outlinks
from linktrail.redirects.chain import HopRequest
from linktrail.settings import ArchiveSettings
from linktrail.urls.parse import Url, parse, parse_link
from linktrail.urls.sites import site_of
from linktrail.warc.capture_index import CaptureIndex

_NESTING = 5  # frames within frames, and styles that import styles
_MOST_REQUISITES = 2000  # of one page
_MAY_LINK = re.compile(r"html|css|^-?$|^warc/revisit$", re.IGNORECASE)
_NO_LINKS = Outlinks([], [], [])


class Place(NamedTuple):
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
        on_result: Callable[[Archived], None],
        add: Callable[[Task], None],
    ) -> None:
        self._capturer, self._index, self._settings, self._progress, self._on_result = (
            capturer,
            index,
            settings,
            progress,
            on_result,
        )
        self._grows = bool(settings.depth or settings.page_requisites or settings.favicons)
        starts = [url for url in map(parse_link, links) if url] if self._grows else []
        self._depths = dict.fromkeys((url.requested for url in starts), settings.depth)
        self._pages = len(links)
        self._sites: set[str] = set()
        # Until every start link has ended, any other site may yet turn out to be a start site.
        self._starting = len(links)
        self._undecided: defaultdict[str, list[tuple[Url, Url, Place]]] = defaultdict(list)
        self._icon_origins: set[str] = set()
        self._left_out: dict[str, set[int]] = {"trap": set(), "bound": set(), "gone": set()}
        self.titles: dict[str, str] = {}
        self._add = add

    def start(self, link: str) -> Task:
        taken = yield from self._capturer.archive(link)
        self._report(taken)
        self._starting -= 1
        if self._grows and (end := parse(taken.row.longurl)):
            for site in {site_of(url.host) for url in (end, parse(taken.shared_url)) if url}:
                self._sites.add(site)
                for waiting in self._undecided.pop(site, ()):
                    self._follow(*waiting)
            self._grow(taken, Place(self._settings.depth))
            if self._settings.favicons and taken.capture and end.origin not in self._icon_origins:
                self._icon_origins.add(end.origin)
                yield from self._icon(end.origin)

    def _report(self, taken: Taken) -> None:
        self._progress.outcomes[taken.row.outcome] += 1
        self._on_result(taken.row)
        if self._settings.wacz and taken.capture and taken.title:
            self.titles[taken.capture.url] = taken.title

    def _is_new(self, url: str, depth: int) -> bool:
        """Note a URL, and say whether it has no row yet."""
        new = url not in self._depths
        self._depths[url] = max(depth, self._depths.get(url, depth))
        self._progress.total += new
        return new

    def _visit(self, url: str, new: bool, place: Place | None) -> Generator[HopRequest, HopResult, Taken]:
        taken = yield from self._capturer.archive(url)
        if new:
            self._report(taken)
        if place:
            self._grow(taken, place)
        return taken

    def _queue(self, url: str, place: Place) -> None:
        def chain(new: bool) -> Task:
            yield from self._visit(url, new, place)

        self._add(chain(self._is_new(url, place.depth)))

    def _outlinks(self, taken: Taken) -> Outlinks:
        capture = taken.capture
        readable = _MAY_LINK.search(taken.row.mime)
        if not capture or not readable or not 200 <= capture.status < 300:
            return _NO_LINKS
        if not (content := self._index.read(capture, MAX_PARSED)):
            self._left_out["gone"].add(hash(capture.url))
            return _NO_LINKS
        return read_outlinks(capture.url, *content)

    def _grow(self, taken: Taken, place: Place) -> None:
        if not (page := parse(taken.row.longurl)):
            return
        follows = place.depth > 0 and site_of(page.host) in self._sites
        needs = self._settings.page_requisites and place.nesting < _NESTING
        found = self._outlinks(taken) if follows or needs else _NO_LINKS
        for url in found.pages if follows else ():
            self._follow(url, page, place)
        for url in found.requisites[:_MOST_REQUISITES] if needs else ():
            if self._depths.get(url.requested, -1) < 0:
                # A frame's links are its page's own.
                self._queue(url.requested, Place(place.depth, place.nesting + 1))

    def _follow(self, url: Url, page: Url, place: Place) -> None:
        link = url.requested
        if (site := site_of(url.host)) not in self._sites:
            if self._starting:
                self._undecided[site].append((url, page, place))
            return
        # A page that is met again by a shorter road has more depth left, and so is read again.
        if self._depths.get(link, -1) >= place.depth - 1:
            return
        steps = steps_alike(page, place.steps_alike, url)
        if link not in self._depths:
            if reason := "trap" if is_trap(url, steps) else "bound" if self._pages >= self._settings.max_pages else "":
                self._left_out[reason].add(hash(link))
                return
            self._pages += 1
        self._queue(link, Place(place.depth - 1, 0, steps))

    def _icon(self, origin: str) -> Task:
        home = f"{origin}/"
        taken = yield from self._visit(home, self._is_new(home, -1), None)
        for url in [*(icon.requested for icon in self._outlinks(taken).icons[:1]), f"{origin}/favicon.ico"]:
            taken = yield from self._visit(url, self._is_new(url, -1), None)
            if taken.row.status == 200:
                break

    def notes(self) -> list[str]:
        texts = {
            "trap": "Left out {} that looked endless, such as calendars and repeating paths.",
            "bound": "Left out {} at --max-pages. Raise it and run this again to go on.",
            "gone": "Could not read the links of {}, whose WARC files have been moved away.",
        }
        return [texts[reason].format(counted(len(urls), "page")) for reason, urls in self._left_out.items() if urls]
