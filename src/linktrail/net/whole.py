"""Transfers that keep a whole body, however long it takes to come."""

import tempfile
import time
from pathlib import Path
from typing import IO, Any

import pycurl

from linktrail.net.client import Reading, Route, Transfer
from linktrail.net.messages import Request, Response
from linktrail.settings import FetchSettings

_IN_MEMORY = 256 * 1024


def whole_reading(settings: FetchSettings, warc_folder: Path | None) -> Reading:
    """Bodies for a WARC are read verbatim, and wait in its folder."""
    spool, max_time = warc_folder or Path(tempfile.gettempdir()), settings.max_time or 10 * settings.timeout
    return Reading(
        settings.timeout,
        settings.max_size,
        spool=spool,
        max_time=max_time,
        verbatim=warc_folder is not None,
        checks_certificates=not settings.no_check_certificate,
    )


class WholeTransfer(Transfer):
    def _options(self) -> dict[int, Any]:
        options = {**super()._options(), pycurl.TIMEOUT_MS: max(1, round(self._reading.max_time * 1000))}
        if self._reading.verbatim:
            options |= {
                pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,  # a WARC record has no form for HTTP/2
                pycurl.ACCEPT_ENCODING: "gzip",  # which every replay tool reads
                pycurl.HTTP_CONTENT_DECODING: 0,
                pycurl.DEBUGFUNCTION: self._debug,
            }
        return options

    def prepare(self, request: Request, route: Route) -> None:
        self.curl.setopt(pycurl.VERBOSE, 0)  # libcurl tells of each cookie that it is given, and pycurl then warns
        super().prepare(request, route)
        self.curl.setopt(pycurl.VERBOSE, self._reading.verbatim)

    def _start_body(self) -> None:
        self._sent, self._began = b"", time.perf_counter()
        self._disk_error: OSError | None = None
        self._heard: tuple[int, float] | None = None
        self._spool = tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(self._reading.spool))  # noqa: SIM115
        self._keep = self._spool.write

    def _body(self) -> IO[bytes]:
        return self._spool

    def _debug(self, kind: int, data: bytes) -> None:
        if kind == pycurl.INFOTYPE_HEADER_OUT:  # the last request counts: a CONNECT or a lost try may come before
            self._sent = data if self._sent.endswith(b"\r\n\r\n") else self._sent + data

    def _write(self, data: bytes) -> int | None:
        try:
            return super()._write(data)
        except OSError as error:
            self._disk_error = error
            return 0

    def is_overdue(self, now: float) -> bool:
        if not self._spool.tell():
            return now - self._began > self._reading.timeout
        if not self._heard or self._heard[0] != self._room:
            self._heard = self._room, now
        return now - self._heard[1] > self._reading.timeout

    def response(self, error: int, message: str) -> Response:
        if self._disk_error:
            raise self._disk_error
        response = super().response(error, message)
        unframed = not (response.header(b"content-length") or response.header(b"transfer-encoding"))
        if unframed and response.cut == "disconnect" and "close_notify" in message:
            response.cut = ""  # such a body ends with the connection, and many servers close TLS without a word
        response.sent, response.seconds = self._sent, time.perf_counter() - self._began
        response.address = "" if self._proxy else self.curl.getinfo(pycurl.PRIMARY_IP)
        return response
