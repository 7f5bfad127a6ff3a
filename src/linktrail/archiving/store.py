"""The store of `archive`: each new exchange goes into a WARC file before its result is passed on."""

import json

from linktrail.fetch.loop import HopStore
from linktrail.model import HopResult
from linktrail.redirects.chain import HopKey, HopRequest
from linktrail.settings import ArchiveSettings
from linktrail.version import VERSION
from linktrail.warc.capture_index import CaptureIndex
from linktrail.warc.collection import WarcCollection
from linktrail.warc.writer import Exchange, WarcWriter


class WarcStore(HopStore):
    """`get` knows only this run's results. A chain consults the earlier captures itself, before robots.txt."""

    def __init__(self, collection: WarcCollection, index: CaptureIndex, settings: ArchiveSettings) -> None:
        self._index = index
        self._writer = WarcWriter(collection, settings.warc_max_size, settings.warc_cdx, _warcinfo(settings))
        self._results: dict[HopKey, HopResult] = {}
        self.files = self._writer.written

    def get(self, request: HopRequest) -> HopResult | None:
        return self._results.get(request.key)

    def last_result(self, request: HopRequest) -> HopResult | None:
        return next((HopResult(status=capture.status) for capture in self._index.of(request.key.url)), None)

    def put(self, request: HopRequest, result: HopResult) -> HopResult:
        """The result's exchange gives way to the capture that was made of it."""
        if isinstance(exchange := result.attachment, Exchange):
            if result.failure:  # the site was turning us away, so this is kept but counts as no copy
                exchange = exchange._replace(challenge=True, redirect_target="")
            with exchange.body:
                result = result._replace(attachment=self._writer.write(exchange, self._index.originals(exchange.url)))
        self._results[request.key] = result
        return result

    def close(self) -> None:
        self._writer.close()


def _warcinfo(settings: ArchiveSettings) -> dict[str, str]:
    return {
        "software": f"linktrail/{VERSION}",
        "format": "WARC File Format 1.1",
        "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
        "robots": "ignore" if settings.ignore_robots else "obey",
        "tls-certificates": "not checked" if settings.no_check_certificate else "checked",
        "http-header-user-agent": settings.user_agent,
        "linktrail-options": json.dumps(settings.without_secrets()),
    }
