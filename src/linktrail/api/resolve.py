"""Following links to their end, through the cache and the network."""

import warnings
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, closing
from typing import TypeVar

from linktrail.fetch.loop import HopLoop, LocalFetcher, Task, interleaved
from linktrail.model import Archived, Progress, Resolved, Watcher
from linktrail.net.dns import Lookup, system_lookup
from linktrail.net.engine import Engine
from linktrail.net.policy import RequestPolicy, with_header_site
from linktrail.redirects.chain import RedirectPolicy, follow
from linktrail.redirects.classify import classify
from linktrail.resolving.cache import HopCache
from linktrail.resolving.database import CacheFile, cache_path
from linktrail.settings import ResolveSettings, keywords
from linktrail.urls.rules import load_rules

R = TypeVar("R", Resolved, Archived)


def resolve_links(
    links: Collection[str],
    settings: ResolveSettings,
    on_result: Callable[[Resolved], None],
    watcher: Watcher | None = None,
    lookup: Lookup = system_lookup,
) -> Progress:
    """Give `take` the result for each of these different links, as it comes."""
    settings = with_header_site(settings, links)
    rules = load_rules(settings.rules)
    policy = RedirectPolicy(
        rules, settings.max_redirects, RequestPolicy(settings).sends_secrets, settings.head, settings.only_shortened
    )
    progress = Progress(len(links))

    def chain(link: str) -> Task:
        result = classify(link, (yield from follow(link, policy)), rules)
        progress.outcomes[result.outcome] += 1
        on_result(result)

    with ExitStack() as stack:
        engine = None if settings.offline else stack.enter_context(closing(Engine(settings, rules, lookup)))
        path = None if settings.no_cache else cache_path(settings.cache)
        memory = HopCache(stack.enter_context(closing(CacheFile(path, writing=not settings.offline))), settings)
        HopLoop(LocalFetcher(engine, memory) if engine else None, memory, progress, watcher).run(
            map(chain, interleaved(links))
        )
        memory.finish()
    progress.trouble = memory.watch.trouble
    return progress


def results_in_order(urls: Iterable[str], job: Callable[[Collection[str], Callable[[R], None]], Progress]) -> list[R]:
    """Run a job for the library: a result for each URL given, and then any that the job added."""
    if isinstance(urls, str):
        raise TypeError("Give a list of URLs, not one string.")
    links = [url if isinstance(url, str) else "" for url in urls]  # a data frame has NaN where a cell is empty
    different = dict.fromkeys(links)
    results: dict[str, R] = {}
    progress = job(different, lambda result: results.__setitem__(result.url, result))
    if progress.interrupted:
        raise KeyboardInterrupt
    if progress.trouble:
        warnings.warn(progress.trouble, RuntimeWarning, stacklevel=4)
    return [results[link] for link in links] + [result for url, result in results.items() if url not in different]


@keywords(ResolveSettings)
def resolve(urls: Iterable[str], settings: ResolveSettings) -> list[Resolved]:
    """Where each link leads, in the order given. Options are the flags of `linktrail resolve`, as keywords.

    A link that fails is a result with an outcome. After a KeyboardInterrupt, the same call goes on
    from what the cache has.
    """
    return results_in_order(urls, lambda links, on_result: resolve_links(links, settings, on_result))


@keywords(ResolveSettings)
def expand(url: str, settings: ResolveSettings) -> str:
    """The furthest URL that one link is known to lead to. `resolve` also tells how the chain ended."""
    results: list[Resolved] = results_in_order(
        [url], lambda links, on_result: resolve_links(links, settings, on_result)
    )
    return results[0].longurl
