"""Fetching hops on a Dask cluster.

Chains, robots.txt and the crawl are still decided here, in one process. Only the hops go out, in
batches, as ordinary tasks that Dask places and runs again if a worker dies. A site is in one batch at
a time, and its pace goes out and comes back with the batch, so it is asked as one machine would ask it.
"""

import time
import uuid
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from linktrail.archiving.handler import ArchiveHandler
from linktrail.archiving.store import WarcStore
from linktrail.errors import InputError, LinktrailError
from linktrail.fetch.loop import Task
from linktrail.fetch.session import Session
from linktrail.model import HopResult, Progress
from linktrail.net.hosts import SiteState
from linktrail.redirects.chain import HopRequest
from linktrail.settings import ArchiveSettings
from linktrail.urls.parse import Url
from linktrail.urls.sites import site_of
from linktrail.version import VERSION
from linktrail.warc.capture_index import CaptureIndex
from linktrail.warc.collection import WarcCollection
from linktrail.warc.index import Capture

_HOPS_OF_SITE = 200  # in one batch, so that one big site does not hold a worker's others up for long
_HOPS = 20_000
_NO_WORKER = 60.0


@dataclass
class Batch:
    settings: ArchiveSettings
    token: Path  # a file in the prefix's folder; when it goes, the run has been stopped
    workers: int
    requests: list[HopRequest] = field(default_factory=list)
    captures: list[Capture] = field(default_factory=list)  # earlier ones of these URLs
    states: list[SiteState] = field(default_factory=list)
    delays: list[tuple[Url, float]] = field(default_factory=list)
    version: str = VERSION


@dataclass
class Fetched:
    results: list[tuple[HopRequest, HopResult]]
    states: list[SiteState]
    requests: int
    files: list[Path]


def fetch(batch: Batch) -> Fetched:
    """The task: one run of the usual engine, guard and all, into a WARC file of its own."""
    if batch.version != VERSION:
        raise InputError(
            f"A worker has linktrail {VERSION}, and this machine {batch.version}. Install the same on all."
        )
    if not batch.token.exists():
        raise InputError(f"A worker cannot see {batch.token.parent}. Give a --warc-file that all machines share.")
    settings, collection = batch.settings, WarcCollection(batch.settings.warc_file)
    index = CaptureIndex(collection, settings.max_size, batch.captures)

    def one(request: HopRequest) -> Task[tuple[HopRequest, HopResult]]:
        return request, (yield request)

    def heed_stop(progress: Progress) -> None:
        progress.interrupted = not batch.token.exists()

    with Session(settings, (), collection.folder) as session, closing(WarcStore(collection, index, settings)) as store:
        session.request_policy.share_addresses(batch.workers)
        engine = session.engine
        engine.hosts.adopt(batch.states)
        for url, delay in batch.delays:
            engine.keep_distance(url, delay)
        fetcher = session.local_fetcher(ArchiveHandler(session.rules, settings.user_agent), strict=False)
        results = list(session.loop(fetcher, store, heed_stop).run(map(one, batch.requests)))
        return Fetched(results, engine.hosts.states(), engine.requests, store.files)


class Cluster:
    def __init__(self, client: Any, settings: ArchiveSettings, token: Path, index: CaptureIndex) -> None:
        self._client, self._settings, self._token, self._index = client, settings, token, index
        self._queues: defaultdict[str, deque[HopRequest]] = defaultdict(deque)
        self._states: dict[str, tuple[float, list[SiteState]]] = {}
        self._delays: dict[str, tuple[Url, float]] = {}
        self._running: dict[Any, set[str]] = {}  # the sites of each batch
        self._workers, self._counted_at, self._staffed_at = 0, 0.0, time.monotonic()
        self.requests, self.is_saturated = 0, False
        self.files: list[Path] = []

    def submit(self, request: HopRequest, last_result: HopResult | None, rank: int) -> None:
        self._queues[site_of(request.url.host)].append(request)

    def keep_distance(self, url: Url, delay: float) -> None:
        self._delays[site_of(url.host)] = url, delay

    def poll(self, patience: float) -> list[tuple[HopRequest, HopResult]]:
        if done := [future for future in self._running if future.done()]:
            return [pair for future in done for pair in self._collect(future)]
        if patience:  # until then chains are still being started, and batches would be small
            self._count_workers()
            self._send()
            time.sleep(patience)
        return []

    def undoubted(self) -> list[tuple[HopRequest, HopResult]]:
        return []

    def _count_workers(self) -> None:
        if (now := time.monotonic()) > self._counted_at + 1:
            self._workers, self._counted_at = len(self._client.nthreads()), now
            self._staffed_at = now if self._workers else self._staffed_at
            if now > self._staffed_at + _NO_WORKER:
                raise LinktrailError(
                    "The cluster has had no worker for a minute. Start some with `dask worker`, and run this again."
                )

    def _send(self) -> None:
        if (idle := self._workers - len(self._running)) <= 0:
            return
        busy = set().union(*self._running.values())
        free = list(islice((site for site in self._queues if site not in busy), idle * _HOPS))
        for share in filter(None, (free[at::idle] for at in range(idle))):
            batch, sites = Batch(self._settings, self._token, self._workers), set()
            for site in share:
                if len(batch.requests) < _HOPS:
                    sites.add(site)
                    self._add(batch, site)
            future = self._client.submit(fetch, batch, key=f"linktrail-{uuid.uuid4().hex}")
            self._running[future] = sites

    def _add(self, batch: Batch, site: str) -> None:
        queue = self._queues.pop(site)
        requests = [queue.popleft() for _ in range(min(len(queue), _HOPS_OF_SITE))]
        if queue:
            self._queues[site] = queue
        batch.requests += requests
        batch.captures += [capture for request in requests for capture in self._index.of(request.key.url)]
        since, states = self._states.pop(site, (0.0, []))
        batch.states += [state.shifted(since - time.monotonic()) for state in states]
        batch.delays += [self._delays[site]] if site in self._delays else []

    def _collect(self, future: Any) -> list[tuple[HopRequest, HopResult]]:
        from distributed import KilledWorker

        del self._running[future]
        try:
            fetched: Fetched = future.result()
        except KilledWorker:
            raise LinktrailError(
                "Workers keep dying. See their logs, and run this again: what is stored is kept."
            ) from None
        for state in fetched.states:
            self._states.setdefault(state.key[0], (time.monotonic(), []))[1].append(state)
        self.files += fetched.files
        self.requests += fetched.requests
        return fetched.results


@contextmanager
def connected(settings: ArchiveSettings, collection: WarcCollection, index: CaptureIndex) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask. In linktrail's folder, run: pip install '.[cluster]'") from None
    from concurrent.futures import CancelledError

    try:
        client = Client(settings.cluster, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError):
        raise LinktrailError(
            f"No Dask scheduler answers at {settings.cluster}. Start one with `dask scheduler`."
        ) from None
    token = collection.folder.resolve() / f".{collection.name}-{uuid.uuid4().hex}.running"
    shared = replace(
        settings,
        progress=None,
        warc_file=token.with_name(collection.name),
        rules=[Path(each).resolve() for each in settings.rules],
        load_cookies=settings.load_cookies and Path(settings.load_cookies).expanduser().resolve(),
    )
    with closing(client):
        try:
            token.touch()
            yield Cluster(client, shared, token, index)
        except CancelledError:
            raise LinktrailError("The cluster's scheduler has gone. Run this again: what is stored is kept.") from None
        finally:
            token.unlink(missing_ok=True)
