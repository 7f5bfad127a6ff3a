"""Pages into WARC files."""

import json
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from pathlib import Path

from linktrail.follow.capture import Capturer
from linktrail.follow.crawl import Crawl
from linktrail.follow.loop import HopLoop
from linktrail.follow.recorder import Recorder
from linktrail.jobs.resolve import results_in_order
from linktrail.model import Archived, Progress, Watcher, counted
from linktrail.net.engine import Engine
from linktrail.net.manners import with_header_site
from linktrail.net.whole import whole_reading
from linktrail.settings import VERSION, ArchiveSettings, keywords, without_secrets
from linktrail.trails.chain import Policy
from linktrail.urls.rules import load_rules
from linktrail.warc.holdings import Holdings
from linktrail.warc.prefix import Prefix
from linktrail.warc.wacz import pack
from linktrail.warc.writer import WarcWriter


def _about(settings: ArchiveSettings) -> dict[str, str]:
    """The fields of the warcinfo record, with the options less their secrets."""
    return {
        "software": f"linktrail/{VERSION}",
        "format": "WARC File Format 1.1",
        "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
        "robots": "ignore" if settings.ignore_robots else "obey",
        "http-header-user-agent": settings.user_agent,
        "linktrail-options": json.dumps(without_secrets(settings), default=os.fspath),
    }


def archive_links(
    links: Collection[str], settings: ArchiveSettings, take: Callable[[Archived], None], watcher: Watcher | None = None
) -> Progress:
    """Give `take` the result for each of these different links, and for each that a crawl adds."""
    settings = with_header_site(settings, links)
    rules, prefix, progress = load_rules(settings.rules), Prefix(settings.warc_file), Progress(len(links))
    if mended := prefix.mend(settings.warc_cdx):
        progress.notes.append(f"Mended {counted(mended, 'file')} that an earlier run left open.")
    holdings = Holdings(prefix, settings.max_size)
    with (
        closing(Engine(settings, rules, reading=whole_reading(settings, prefix.folder, verbatim=True))) as engine,
        closing(WarcWriter(prefix, settings.warc_max_size, settings.warc_cdx, _about(settings))) as writer,
    ):
        recorder = Recorder(holdings, writer, settings)
        policy = Policy(rules, settings.max_redirects, engine.manners.sends_secrets)
        capturer = Capturer(recorder, policy, engine.keep_distance, not settings.ignore_robots)
        loop = HopLoop(engine, recorder, progress, watcher)
        crawl = Crawl(links, capturer, holdings, settings, progress, take, loop.add)
        loop.run(map(crawl.start, links))
    progress.notes += crawl.notes()
    package = pack(prefix, crawl.titles) if settings.wacz and not progress.interrupted else None
    progress.notes += _written(writer.written) + _written([package] if package else [])
    return progress


def _written(paths: list[Path]) -> list[str]:
    more = f" and {counted(len(paths) - 1, 'more file')}" if len(paths) > 1 else ""
    return [f"Wrote {paths[0]}{more}."] if paths else []


@keywords(ArchiveSettings)
def archive(urls: Iterable[str], settings: ArchiveSettings) -> list[Archived]:
    """Store pages in WARC files whose names start with `warc_file`. Options are the flags of `linktrail archive`.

    Gives a result for each URL, in order, and then for each that a crawl added.
    """
    return results_in_order(urls, lambda links, take: archive_links(links, settings, take))
