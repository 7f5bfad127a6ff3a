"""Following links to their end: one, or a list."""

import queue
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import repeat

from linktrail.api.arguments import as_text, as_urls
from linktrail.api.progress import watching
from linktrail.api.runs import in_given_order, warn_of_trouble
from linktrail.model import Progress, Resolved
from linktrail.options import keywords
from linktrail.resolving.run import ResolveRun
from linktrail.settings import ResolveSettings


def _resolved(links: list[str], settings: ResolveSettings) -> list[Resolved]:
    with watching(settings.progress) as watcher:
        run = ResolveRun(Counter(links), settings, watcher)
        with closing(iter(run)) as resolutions:
            results = in_given_order(links, (each.row for each in resolutions))
    warn_of_trouble(run.progress)
    return results


@keywords(ResolveSettings)
def resolve(urls: Iterable[str], settings: ResolveSettings) -> list[Resolved]:
    """Where each link leads, in the order given. Options are the flags of `linktrail resolve`, as keywords.

    A link that fails is a result with an outcome. After a KeyboardInterrupt, the same call goes on
    from what the cache has.
    """
    return _resolved(as_urls(urls, "resolve", "resolve"), settings)


@keywords(ResolveSettings)
def expand(url: str, settings: ResolveSettings) -> str:
    """The furthest URL that one link is known to lead to. `resolve` also tells how the chain ended."""
    return _resolved([as_text(url, "expand", "resolve")], settings)[0].longurl


@keywords(ResolveSettings)
def iter_resolve(urls: Iterable[str], settings: ResolveSettings) -> Iterator[Resolved]:
    """A result for each link, as soon as it is known. Options are those of `resolve`.

    Requests go on while the caller works, and stop when the iterator is closed or dropped.
    """
    return _as_they_come(Counter(as_urls(urls, "iter_resolve", "resolve")), settings)


class _StoppedError(Exception):
    pass


def _as_they_come(links: Counter[str], settings: ResolveSettings) -> Iterator[Resolved]:
    """The run has a thread, or a slow caller would make its requests time out."""
    results = queue.SimpleQueue[Resolved | BaseException | None]()
    stopping = threading.Event()

    def watch(progress: Progress) -> None:
        if stopping.is_set():
            raise _StoppedError
        if watcher:
            watcher(progress)

    def work() -> None:
        try:
            with suppress(_StoppedError):
                for resolution in run:
                    results.put(resolution.row)
        except BaseException as error:
            results.put(error)
        results.put(None)

    with watching(settings.progress) as watcher:
        run = ResolveRun(links, settings, watch)
        (thread := threading.Thread(target=work, name="linktrail", daemon=True)).start()
        try:
            while (result := results.get()) is not None:
                if isinstance(result, BaseException):
                    raise result
                yield from repeat(result, links[result.url])
        finally:
            stopping.set()
            thread.join(10)  # at exit, the thread may never run again
    warn_of_trouble(run.progress)
