"""Following links to their end, through the cache and the network."""

from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import replace

from linktrail.fetch.loop import Task, interleaved
from linktrail.fetch.session import Session
from linktrail.model import Resolution, Watcher
from linktrail.redirects.chain import follow
from linktrail.redirects.classify import classify
from linktrail.resolving.cache import HopCache
from linktrail.resolving.database import CacheFile, cache_path
from linktrail.resolving.handler import handle_response
from linktrail.settings import ResolveSettings
from linktrail.text import counted


class ResolveRun:
    """Iterating gives the result for each of these different links, as it comes."""

    def __init__(self, links: Collection[str], settings: ResolveSettings, watcher: Watcher | None) -> None:
        self._links, self._settings, self._watcher = links, settings, watcher
        self._session = Session(settings, links)
        self._policy = replace(
            self._session.redirect_policy, head=settings.head, only_shortened=settings.only_shortened
        )
        self.progress, self.rules = self._session.progress, self._session.rules

    def _resolve(self, link: str) -> Task[Resolution]:
        resolution = classify(link, (yield from follow(link, self._policy)), self.rules)
        self.progress.outcomes[resolution.row.outcome] += 1
        return resolution

    def __iter__(self) -> Generator[Resolution, None, None]:
        settings = self._settings
        path = None if settings.no_cache else cache_path(settings.cache)
        with self._session as session, closing(CacheFile(path, writing=not settings.offline)) as file:
            cache = HopCache(file, settings)
            fetcher = None if settings.offline else session.local_fetcher(handle_response, cache.answers)
            try:
                yield from session.loop(fetcher, cache, self._watcher).run(map(self._resolve, interleaved(self._links)))
            finally:
                if lost := cache.close():
                    self.progress.troubles.append(f"The cache stayed locked, so it lacks {counted(lost, 'URL')}.")
