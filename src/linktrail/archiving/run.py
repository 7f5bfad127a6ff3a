"""Pages into WARC files."""

from collections.abc import Collection, Generator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from linktrail.archiving.capture import Capturer
from linktrail.archiving.cluster import connected
from linktrail.archiving.crawl import Crawl
from linktrail.archiving.handler import ArchiveHandler
from linktrail.archiving.robots_files import RobotsFiles
from linktrail.archiving.scope import Scope
from linktrail.archiving.store import WarcStore
from linktrail.atomic import make_folder
from linktrail.fetch.session import Session
from linktrail.model import Archived, Watcher
from linktrail.settings import ArchiveSettings
from linktrail.text import counted
from linktrail.warc.capture_index import CaptureIndex
from linktrail.warc.collection import WarcCollection
from linktrail.warc.index import read_index
from linktrail.warc.wacz import pack


class ArchiveRun:
    """Iterating gives the result for each of these different links, and for each that a crawl adds."""

    def __init__(self, links: Collection[str], settings: ArchiveSettings, watcher: Watcher | None) -> None:
        self._links, self._watcher = links, watcher
        self._collection = WarcCollection(settings.warc_file)
        make_folder(self._collection.folder, "--warc-file")
        self._session = Session(settings, links, self._collection.folder)
        self._settings = self._session.settings.narrowed(ArchiveSettings, progress=None)
        self.progress = self._session.progress

    def __iter__(self) -> Generator[Archived, None, None]:
        with self._collection.locked():
            yield from self._rows()

    def _rows(self) -> Generator[Archived, None, None]:
        settings, collection, notes = self._settings, self._collection, self.progress.notes
        if repaired := collection.repair(settings.warc_cdx):
            notes.append(f"Repaired {counted(repaired, 'file')} that an earlier run left open.")
        captures = (capture for path in collection.indexes() for capture in read_index(path))
        index = CaptureIndex(collection, settings.max_size, captures)
        with self._session as session, ExitStack() as stack:
            store = stack.enter_context(closing(WarcStore(collection, index, settings)))
            cluster = stack.enter_context(connected(settings, collection, index)) if settings.cluster else None
            fetcher = cluster or session.local_fetcher(ArchiveHandler(session.rules, settings.user_agent))
            loop = session.loop(fetcher, store, self._watcher)
            policy, keep_distance = session.redirect_policy, (cluster or session.engine).keep_distance
            robots = RobotsFiles(policy, keep_distance, obey=not settings.ignore_robots)
            scope = Scope(session.rules, settings)
            capturer = Capturer(self._links, index, robots, policy, scope.rejects, settings)
            crawl = Crawl(self._links, capturer, index, scope, settings, self.progress, loop.add)
            for rows in loop.run(partial(crawl.start, link) for link in self._links):
                yield from rows
        if cluster:
            collection.repair(settings.warc_cdx)  # what a worker that died has left
        notes += crawl.notes() + _written(cluster.files if cluster else store.files)
        if settings.wacz and not self.progress.interrupted and (package := pack(collection, crawl.titles)):
            notes += _written([package])
            if any(path.suffix == ".cdx" and not path.with_suffix(".cdxj").exists() for path in collection.indexes()):
                notes.append("The package lacks what only wget's files hold. Use --refresh to have all pages in it.")


def _written(paths: list[Path]) -> list[str]:
    more = f" and {counted(len(paths) - 1, 'more file')}" if len(paths) > 1 else ""
    return [f"Wrote {paths[0]}{more}."] if paths else []
