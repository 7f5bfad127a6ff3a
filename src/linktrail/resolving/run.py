"""Following links to their end, through the cache and the network."""

from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from linktrail.fetch.loop import Task, interleaved
from linktrail.fetch.session import Session
from linktrail.model import Resolution, Watcher
from linktrail.redirects.classify import resolve
from linktrail.redirects.shapes import looks_short
from linktrail.resolving.cache import HopCache
from linktrail.resolving.database import CacheFile, cache_path
from linktrail.resolving.handler import handle_response
from linktrail.settings import ResolveSettings
from linktrail.text import counted
from linktrail.urls.parse import Url
from linktrail.urls.site_filter import SiteFilter


class Wanted(NamedTuple):
    """What will be counted. The rest is followed only as far as the cache goes."""

    links: Collection[str] | None = None
    sites: SiteFilter | None = None


class ResolveRun:
    """Iterating gives the result for each of these different links, as it comes."""

    def __init__(
        self, links: Collection[str], settings: ResolveSettings, watcher: Watcher | None, wanted: Wanted | None = None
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

    def _may_lead_to_wanted_site(self, url: Url, short: bool) -> bool:
        return (
            short
            or looks_short(url)
            or not self._wanted.sites
            or self._wanted.sites.takes(url.host, self.rules.host(url.host).domain)
        )

    def _resolve(self, link: str) -> Task[Resolution]:
        is_wanted = self._wanted.links is None or link in self._wanted.links
        resolution = yield from resolve(link, self._policy if is_wanted else self._unwanted_policy)
        self.progress.outcomes[resolution.row.outcome] += 1
        return resolution

    def __iter__(self) -> Generator[Resolution, None, None]:
        settings = self._settings
        path = None if settings.no_cache else cache_path(settings.cache)
        with self._session as session, closing(CacheFile(path, writing=not settings.offline)) as file:
            cache = HopCache(file, settings)
            fetcher = (
                None if settings.offline else session.local_fetcher(partial(handle_response, self.rules), cache.answers)
            )
            try:
                yield from session.loop(fetcher, cache, self._watcher).run(map(self._resolve, interleaved(self._links)))
            finally:
                if lost := cache.close():
                    self.progress.troubles.append(f"The cache stayed locked, so it lacks {counted(lost, 'URL')}.")
