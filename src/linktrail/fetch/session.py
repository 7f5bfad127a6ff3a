"""The one place that puts the engine, its policy, its limits and the hop loop together."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from linktrail.fetch.handler import ResponseHandler
from linktrail.fetch.local import LocalFetcher
from linktrail.fetch.loop import Fetcher, HopLoop, HopStore
from linktrail.fetch.replies import EarlierAnswers, Requester
from linktrail.model import Progress, Watcher
from linktrail.net.client import Reading
from linktrail.net.engine import Engine
from linktrail.net.policy import RequestPolicy, with_header_site
from linktrail.net.rate_limiter import ARCHIVED_SITE, SITE
from linktrail.net.whole import whole_reading
from linktrail.pages.facts import needs_more
from linktrail.redirects.chain import RedirectPolicy
from linktrail.settings import FetchSettings, NetSettings, ResolveSettings
from linktrail.system import THIS_MACHINE
from linktrail.urls.rules import load_rules

_ROOM_OF_SITE = 500  # hops


class Session:
    """One run over some links. Its engine starts when it is first needed."""

    def __init__(self, settings: NetSettings, links: Collection[str], spool: Path | None = None) -> None:
        """With `FetchSettings`, whole bodies are read and sites are asked more gently. With `spool`, verbatim."""
        self.settings = with_header_site(settings, links)
        self.rules = load_rules(settings.rules)
        self.progress = Progress(len(links))
        if isinstance(settings, FetchSettings):
            self._reading = whole_reading(settings, spool)
            self.request_policy = RequestPolicy(self.settings, ARCHIVED_SITE, settings.wait)
        else:
            self._reading = Reading(settings.timeout, needs_more=needs_more)
            self.request_policy = RequestPolicy(self.settings, SITE)
        self.redirect_policy = RedirectPolicy(self.rules, settings.max_redirects, self.request_policy.sends_secrets)
        self._engine: Engine | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._engine:
            self._engine.close()

    @property
    def engine(self) -> Engine:
        if not self._engine:
            system = self.settings.system or THIS_MACHINE
            self._engine = Engine(self.settings, self.rules, self.request_policy, self._reading, system)
        return self._engine

    def local_fetcher(
        self, handler: ResponseHandler, earlier: EarlierAnswers | None = None, *, strict: bool = True
    ) -> LocalFetcher:
        """If `strict`, it is an error that nothing answers."""
        # Only then may a page be requested that no chain has asked for yet.
        may_look = isinstance(self.settings, ResolveSettings) and not self.settings.only_shortened
        return LocalFetcher(
            Requester(self.engine, handler, self.rules),
            self.progress,
            {} if earlier is None else earlier,
            strict=strict,
            may_look=may_look,
        )

    def loop(self, fetcher: Fetcher | None, store: HopStore, watcher: Watcher | None) -> HopLoop[Any]:
        return HopLoop(fetcher, store, self.progress, watcher, max(_ROOM_OF_SITE, self.settings.concurrency))
