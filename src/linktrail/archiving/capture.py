"""Archiving one link: its chain, with robots.txt and the earlier captures consulted at each hop."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from linktrail.archiving.robots_files import RobotsFiles
from linktrail.archiving.stored_pages import facts_of
from linktrail.archiving.traps import ends_session
from linktrail.fetch.loop import Task, through
from linktrail.model import Archived, HopResult, Outcome
from linktrail.redirects.chain import HopKey, HopRequest, RedirectPolicy, follow
from linktrail.redirects.classify import classify
from linktrail.settings import ArchiveSettings
from linktrail.urls.parse import Url, parse, parse_link
from linktrail.urls.sites import site_of
from linktrail.warc.capture_index import CaptureIndex
from linktrail.warc.index import Capture

_MOST_OPENERS = 3
_REJECTED = HopResult(failure=Outcome.NOT_CHECKED, detail="--reject-regex is found in it")
_LOGS_OUT = HopResult(failure=Outcome.NOT_CHECKED, detail="it would have logged you out")


class ArchivedPage(NamedTuple):
    row: Archived
    capture: Capture | None
    shared_url: str
    title: str


class Capturer:
    def __init__(
        self,
        links: Iterable[str],
        index: CaptureIndex,
        robots: RobotsFiles,
        policy: RedirectPolicy,
        rejects: Callable[[str], bool],
        settings: ArchiveSettings,
    ) -> None:
        self._index, self._robots, self._policy, self._settings = index, robots, policy, settings
        self._rejects = rejects
        with_password = (url for link in links if settings.crawls and "@" in link and (url := parse_link(link)))
        self._authorities = {url.origin: url.authority for url in with_password if "@" in url.authority}
        self._private_sites: set[str] = set()
        # For each site, the stored pages that set its cookies, by the cookie's name.
        self._openers = defaultdict[str, dict[bytes, HopRequest]](dict)

    def sitemaps_of(self, url: Url) -> Task[tuple[str, ...]]:
        return self._robots.sitemaps(url)

    def archive(self, link: str, found_on: Url | None = None, *, refresh: bool = False) -> Task[ArchivedPage]:
        visited: set[HopKey] = set()
        last, is_stored, any_stored = HopResult(), False, False

        def hop(request: HopRequest) -> Task[HopResult]:
            nonlocal last, is_stored, any_stored
            stored = None if refresh else self._stored(request, visited)
            visited.add(request.key)
            is_stored, any_stored = stored is not None, any_stored or stored is not None
            last = self._replayed(request, stored) if stored else (yield from self._fetch(request, found_on))
            return last

        chain = yield from through(follow(link, self._policy), hop)
        resolved = classify(link, chain, self._policy.rules).row
        if any_stored and resolved.outcome is Outcome.WALLED:  # the stored way to a wall is no copy either
            return (yield from self.archive(link, found_on, refresh=True))
        row = Archived(link, resolved.longurl, resolved.outcome, resolved.status)
        row = row._replace(found_on=found_on.requested if found_on else "", detail=last.detail)
        if not isinstance(capture := last.attachment, Capture):
            return ArchivedPage(row, None, resolved.shared_url, resolved.title)
        row = row._replace(
            outcome=Outcome.ALREADY_ARCHIVED if is_stored and row.outcome is Outcome.OK else row.outcome,
            status=capture.status,
            mime=self._index.payload_of(capture).mime,
            bytes=capture.size,
            cut=capture.truncated,
            warc_file=capture.filename,
            warc_offset=capture.offset,
        )
        return ArchivedPage(row, capture, resolved.shared_url, resolved.title)

    def _stored(self, request: HopRequest, visited: set[HopKey]) -> Capture | None:
        """A capture from an earlier run that stands for this hop."""
        key = request.key
        capture = None if request.afresh or self._settings.refresh else self._index.find_complete(key.url)
        # In a cookie bounce a URL comes round again, and its first redirect is not the answer that it has then.
        again = any(each.url == key.url and each.context != key.context for each in visited)
        return None if capture and capture.redirect_target and again else capture

    def _replayed(self, request: HopRequest, capture: Capture) -> HopResult:
        """A stored page is judged as it would be live, so that a second run says what the first did."""
        target, facts = capture.redirect_target, HopResult()
        with self._index.record(self._index.payload_of(capture)) as record:
            if record:
                facts = facts if target else facts_of(record, self._policy.rules)
                capture = capture._replace(size=record.capture.size)
                self._note_cookies(request, record.head)
        return facts._replace(
            status=capture.status,
            redirect_target=target,
            via="location" if target else "",
            cookie_hosts=capture.cookie_hosts,
            attachment=capture,
        )

    def _note_cookies(self, request: HopRequest, head: bytes) -> None:
        for line in head.lower().split(b"\nset-cookie:")[1:] if self._settings.crawls else ():
            if len(openers := self._openers[site_of(request.url.host)]) < _MOST_OPENERS:
                key = request.key._replace(context="session")
                openers.setdefault(line.partition(b"=")[0], request._replace(key=key, cookies=(), for_session=True))

    def _fetch(self, request: HopRequest, found_on: Url | None) -> Task[HopResult]:
        """A session does not outlast its run. So a crawl that goes on first asks again for the pages that opened it."""
        request = self._with_credentials(request)
        if found_on and request.private and ends_session(request.url):
            return _LOGS_OUT
        if found_on and self._rejects(request.key.url):
            return _REJECTED
        if refusal := (yield from self._robots.refusal(request)):
            return refusal
        has_own_session = self._settings.load_cookies and request.private
        openers = self._openers.get(site_of(request.url.host)) if found_on and not has_own_session else None
        for opener in list((openers or {}).values()):
            if not (
                ends_session(opener.url) or self._rejects(opener.key.url) or (yield from self._robots.refusal(opener))
            ):
                yield self._with_credentials(opener)
        return (yield request._replace(found_on=found_on) if found_on else request)

    def _with_credentials(self, request: HopRequest) -> HopRequest:
        """A start link's password serves its own origin. A session that credentials led to is as secret as they."""
        url = request.url
        if request.private:
            self._private_sites.add(site_of(url.host))
        if (authority := self._authorities.get(url.origin)) and "@" not in url.authority:
            return request._replace(url=parse(f"{url.scheme}://{authority}{url.target}") or url, private=True)
        return request._replace(private=True) if site_of(url.host) in self._private_sites else request
