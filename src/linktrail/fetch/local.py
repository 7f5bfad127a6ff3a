"""Fetching hops with this process's own engine."""

from linktrail.fetch.handler import ResponseHandler
from linktrail.fetch.portal import NetworkWatch
from linktrail.model import BUSY_STATUSES, HopResult
from linktrail.net.engine import Engine
from linktrail.net.messages import Request
from linktrail.redirects.chain import HopRequest


class LocalFetcher:
    def __init__(self, engine: Engine, handler: ResponseHandler) -> None:
        self._engine, self._handler = engine, handler
        self.watch = NetworkWatch()
        self._failed_before: set[str] = set()

    @property
    def requests(self) -> int:
        return self._engine.requests

    def submit(self, request: HopRequest, last_result: HopResult | None) -> None:
        if last_result and last_result.transient:
            self._failed_before.add(request.key.url)
        transfer = Request(request.url, request.key.method, request.cookies or (), request, request.max_bytes)
        self._engine.submit(transfer, last=last_result is not None and last_result.status in BUSY_STATUSES)

    def poll(self, patience: float) -> list[tuple[HopRequest, HopResult]]:
        ended = [(each.tag, self._handler(each.tag, response)) for each, response in self._engine.poll(patience)]
        for request, result in ended:
            self.watch.see(request, result, request.key.url in self._failed_before)
        if self.watch.captive and (self.watch.surely_captive or self.watch.signs_in):
            raise self.watch.portal_error()
        return ended
