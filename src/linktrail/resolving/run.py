"""Following links to their end, through the cache and the network."""

from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from linktrail.fetch.loop import HopLoop, Task
from linktrail.fetch.session import Session
from linktrail.model import Resolution, Watcher
from linktrail.redirects.resolve import Followed, resolve
from linktrail.redirects.shapes import looks_short
from linktrail.resolving.cache import HopCache
from linktrail.resolving.database import CacheFile, cache_path
from linktrail.resolving.handler import handle_response
from linktrail.resolving.recovery import Recovery
from linktrail.resolving.wayback import Archive
from linktrail.settings import ResolveSettings
from linktrail.text import counted
from linktrail.urls.parse import Url
from linktrail.urls.site_filter import SiteFilter


@dataclass(frozen=True)
class Wanted:
    """What will be counted. The rest is followed only as far as the cache goes."""

    links: Collection[str] | None = None
    sites: SiteFilter | None = None
    first_shared: Mapping[str, datetime] = field(default_factory=dict)


class ResolveRun:
    """Iterating gives the result for each different link, as it comes. `links` has how often each was shared."""

    def __init__(
        self, links: Mapping[str, int], settings: ResolveSettings, watcher: Watcher | None, wanted: Wanted | None = None
    ) -> None:
        self._links, self._settings, self._watcher = links, settings, watcher
        self._session = Session(settings, links)
        self._wanted = wanted or Wanted()
        self._policy = replace(
            self._session.redirect_policy,
            head=settings.head,
            only_shortened=settings.only_shortened,
            skips_unchecked=True,
            worth_asking=self._may_lead_to_wanted_site if self._wanted.sites else None,
        )
        self._unwanted_policy = replace(self._policy, worth_asking=lambda *_: False)
        self.progress, self.rules = self._session.progress, self._session.rules
        self.progress.shares = sum(links.values())
        self._archive = Archive(settings.wayback, self.rules)
        if settings.recover:
            self._session.request_policy.pace_archive(self._archive.base)

    def _may_lead_to_wanted_site(self, url: Url, short: bool) -> bool:
        sites = self._wanted.sites
        return short or looks_short(url) or not sites or sites.takes(url.host, self.rules.host(url.host).domain)

    def _is_wanted(self, link: str) -> bool:
        return self._wanted.links is None or link in self._wanted.links

    def _resolve(self, link: str) -> Task[Followed]:
        return resolve(link, self._policy if self._is_wanted(link) else self._unwanted_policy)

    def __iter__(self) -> Generator[Resolution, None, None]:
        settings = self._settings
        path = None if settings.no_cache else cache_path(settings.cache)
        with self._session as session, closing(CacheFile(path, writing=not settings.offline)) as file:
            cache = HopCache(file, settings, self._archive.base)
            fetcher = (
                None if settings.offline else session.local_fetcher(partial(handle_response, self.rules), cache.answers)
            )
            try:
                yield from self._results(session.loop(fetcher, cache, self._watcher), cache)
            finally:
                if lost := cache.close():
                    self.progress.troubles.append(f"The cache stayed locked, so it lacks {counted(lost, 'URL')}.")

    def _results(self, loop: HopLoop[Followed | None], cache: HopCache) -> Iterator[Resolution]:
        """A rotted link waits for the others, since the most shared are looked up first."""
        recovery = Recovery(self._archive, cache, self.progress, self._links, self._wanted.first_shared)
        recovers, running = self._settings.recover and not self._settings.offline, len(self._links)

        def add(task: Task[Followed | None]) -> None:
            nonlocal running
            running += 1
            loop.add(task)

        most_shared = sorted(self._links, key=self._links.__getitem__, reverse=True)
        for followed in loop.run(partial(self._resolve, link) for link in most_shared):
            running -= 1
            if followed:
                resolution, missing = followed
                link = resolution.row.url
                worth_it = missing and recovers and self._is_wanted(link) and self._may_lead_to_wanted_site(*missing)
                if not (missing and worth_it and recovery.takes(link, missing)):
                    self.progress.outcomes[resolution.row.outcome] += 1
                    self.progress.shares_done += self._links[link]
                    yield resolution
            for task in () if running else recovery.next_round(lambda link: add(self._resolve(link))):
                add(task)
        recovery.report()
