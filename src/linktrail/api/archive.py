"""Pages into WARC files."""

from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from pathlib import Path

from linktrail.api.resolve import results_in_order
from linktrail.archiving.capture import Capturer
from linktrail.archiving.cluster import connected
from linktrail.archiving.crawl import Crawl
from linktrail.archiving.recorder import recording
from linktrail.fetch.loop import HopLoop, LocalFetcher, interleaved
from linktrail.model import Archived, Progress, Watcher, counted
from linktrail.net.policy import with_header_site
from linktrail.redirects.chain import RedirectPolicy
from linktrail.settings import ArchiveSettings, keywords
from linktrail.urls.rules import load_rules
from linktrail.warc.capture_index import CaptureIndex
from linktrail.warc.collection import WarcCollection
from linktrail.warc.index import read_index
from linktrail.warc.wacz import pack


def archive_links(
    links: Collection[str],
    settings: ArchiveSettings,
    on_result: Callable[[Archived], None],
    watcher: Watcher | None = None,
) -> Progress:
    """Give `take` the result for each of these different links, and for each that a crawl adds."""
    settings = with_header_site(settings, links)
    rules, collection, progress = load_rules(settings.rules), WarcCollection(settings.warc_file), Progress(len(links))
    if repaired := collection.repair(settings.warc_cdx):
        progress.notes.append(f"Mended {counted(repaired, 'file')} that an earlier run left open.")
    index = CaptureIndex(
        collection, settings.max_size, (capture for path in collection.indexes() for capture in read_index(path))
    )
    with ExitStack() as stack:
        engine, recorder = stack.enter_context(recording(settings, rules, collection, index))
        cluster = stack.enter_context(connected(settings, collection, recorder)) if settings.cluster else None
        policy = RedirectPolicy(rules, settings.max_redirects, engine.policy.sends_secrets)
        capturer = Capturer(recorder, policy, (cluster or engine).keep_distance, not settings.ignore_robots)
        loop = HopLoop(cluster or LocalFetcher(engine, recorder), recorder, progress, watcher)
        crawl = Crawl(links, capturer, index, settings, progress, on_result, loop.add)
        loop.run(map(crawl.start, interleaved(links)))
    if cluster:
        collection.repair(settings.warc_cdx)  # what a worker that died has left
    progress.trouble = recorder.watch.trouble
    progress.notes += crawl.notes()
    package = pack(collection, crawl.titles) if settings.wacz and not progress.interrupted else None
    if package and any(
        path.suffix == ".cdx" and not path.with_suffix(".cdxj").exists() for path in collection.indexes()
    ):
        progress.notes.append("The package lacks what only wget's files hold. Use --refresh to have all pages in it.")
    progress.notes += _written(recorder.files) + _written([package] if package else [])
    return progress


def _written(paths: list[Path]) -> list[str]:
    more = f" and {counted(len(paths) - 1, 'more file')}" if len(paths) > 1 else ""
    return [f"Wrote {paths[0]}{more}."] if paths else []


@keywords(ArchiveSettings)
def archive(urls: Iterable[str], settings: ArchiveSettings) -> list[Archived]:
    """Store pages in WARC files whose names start with `warc_file`. Options are the flags of `linktrail archive`.

    Gives a result for each URL, in order, and then for each that a crawl added.
    """
    return results_in_order(urls, lambda links, on_result: archive_links(links, settings, on_result))
