"""Many transfers at once through libcurl, one request each. No redirect is followed here."""

import errno
import os
import socket
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pycurl

from linktrail.errors import InputError
from linktrail.model import REDIRECT_STATUSES, REFUSED, Outcome
from linktrail.net.guard import Guard
from linktrail.net.messages import Request, Response

PAGE_BYTES = 128 * 1024
HEAD_BYTES = 1024 * 1024  # of a page whose head goes on past that
_POOL = 2500  # connections kept open: each saves a handshake, and costs about 100 kB
_SPARE_DESCRIPTORS = 96
_BRISK = 0.01  # seconds after an answer, in which others are likely
_SWEEP_EVERY = 1000
NAME_LIFE = 600  # seconds that libcurl keeps the addresses that it is given
_TLS_ERRORS = {35, 51, 53, 54, 58, 59, 60, 66, 77, 80, 82, 83, 90, 91, 98}
_FAILURES = {
    pycurl.E_URL_MALFORMAT: Outcome.INVALID_URL,
    pycurl.E_COULDNT_RESOLVE_PROXY: Outcome.CONNECT_ERROR,
    pycurl.E_COULDNT_RESOLVE_HOST: Outcome.DNS_ERROR,
    pycurl.E_COULDNT_CONNECT: Outcome.CONNECT_ERROR,
    pycurl.E_OPERATION_TIMEDOUT: Outcome.TIMEOUT,
    97: Outcome.CONNECT_ERROR,  # a SOCKS proxy said no
    **dict.fromkeys(_TLS_ERRORS, Outcome.TLS_ERROR),
}
_BLANK_LINES = (b"\r\n", b"\n")


@dataclass(frozen=True)
class Reading:
    """How answers are read: the start of a page into memory, or with `spool`, whole bodies."""

    timeout: float
    max_bytes: int = PAGE_BYTES
    needs_more: Callable[[bytes, bytes], bool] | None = None  # given the headers and the start of the body
    spool: Path | None = None  # the folder for bodies too big for memory
    max_time: float = 0.0  # for whole bodies, where `timeout` bounds only the headers and each silence
    verbatim: bool = False  # for a WARC: HTTP/1.1, bodies still compressed, and the request as sent
    checks_certificates: bool = True


@dataclass(slots=True, eq=False)
class Route:
    """How to reach one origin."""

    headers: list[bytes]
    proxy: str
    addresses: list[str] | None = None  # an entry for CURLOPT_RESOLVE, until libcurl has taken it

    def with_referer(self, referer: str) -> list[bytes]:
        """The user's own wins."""
        if not referer or any(line.lower().startswith(b"referer:") for line in self.headers):
            return self.headers
        return [*self.headers, f"Referer: {referer}".encode()]


def connection_budget() -> int:
    """How many connections the descriptor limit leaves room for, once it is raised as far as is useful."""
    if sys.platform == "win32":
        return _POOL
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)  # macOS allows no more
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return max(8, max(soft, wanted) - _SPARE_DESCRIPTORS)


class Transfer:
    """A libcurl handle, used for one request after another."""

    request: Request
    route: Route

    def __init__(self, reading: Reading, guard: Guard) -> None:
        self._reading, self._guard = reading, guard
        self._lines: list[bytes] = []
        self._chunks: list[bytes] = []
        self._keep: Callable[[bytes], object] = self._chunks.append
        self._room = 0
        self._refusal = ""
        self._method = "GET"
        self._holds_cookies = False
        self._proxy = ""
        self._headers: list[bytes] = []
        self.curl = pycurl.Curl()
        for option, value in self._options().items():
            self.curl.setopt(option, value)

    def _options(self) -> dict[int, Any]:
        return {
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.NOSIGNAL: 1,
            pycurl.PIPEWAIT: 1,  # for a connection that may turn out to carry many requests at once
            pycurl.PROXY: "",
            pycurl.NOPROXY: "",
            pycurl.ACCEPT_ENCODING: "",
            pycurl.COOKIEFILE: "",
            pycurl.TIMEOUT_MS: max(1, round(self._reading.timeout * 1000)),
            pycurl.DNS_CACHE_TIMEOUT: -1,  # any other value scans the whole cache on each transfer
            pycurl.HEADERFUNCTION: self._lines.append,  # libcurl itself refuses over 300 kB of headers
            pycurl.WRITEFUNCTION: self._write,
            pycurl.OPENSOCKETFUNCTION: self._open_socket,
            **(_trust() if self._reading.checks_certificates else _any_server()),
        }

    def prepare(self, request: Request, route: Route) -> None:
        curl = self.curl
        self.request, self.route = request, route
        self._start_body()
        self._room, self._refusal = request.max_bytes or self._reading.max_bytes, ""
        url = request.url
        curl.setopt(pycurl.URL, url.href)
        if request.method != self._method:
            self._method = request.method
            curl.setopt(pycurl.NOBODY if request.method == "HEAD" else pycurl.HTTPGET, 1)
        headers = route.with_referer(request.referer) if request.found_on else route.headers
        if headers is not self._headers:
            self._headers = headers
            curl.setopt(pycurl.HTTPHEADER, headers)
        if route.proxy != self._proxy:
            self._proxy = route.proxy
            curl.setopt(pycurl.PROXY, route.proxy)
        if route.addresses:
            curl.setopt(pycurl.RESOLVE, route.addresses)
        if self._holds_cookies:
            curl.setopt(pycurl.COOKIELIST, "ALL")  # or they would pass to another chain
        cookies = request.cookies if request.session is None else request.session
        self._holds_cookies = bool(cookies)
        for cookie in cookies:
            curl.setopt(pycurl.COOKIELIST, cookie)

    def _start_body(self) -> None:
        self._chunks = []
        self._keep = self._chunks.append

    def _body(self) -> IO[bytes] | None:
        return None

    def is_overdue(self, now: float) -> bool:
        """Whether to end the transfer for a limit that libcurl does not keep."""
        return False

    @property
    def received(self) -> int:
        """Bytes of the body, as they came over the line."""
        return int(self.curl.getinfo(pycurl.SIZE_DOWNLOAD_T))

    def abandon(self) -> None:
        self._lines.clear()
        self._holds_cookies = True
        if body := self._body():
            body.close()

    def _open_socket(self, _purpose: int, address: Any) -> int:
        """The guard's last word: it sees the very address that is about to be connected to."""
        if not self._proxy and (refusal := self._guard.refusal(address.addr[0])):
            self._refusal = refusal
            return pycurl.SOCKET_BAD
        try:
            return socket.socket(address.family, address.socktype, address.protocol).detach()
        except OSError:
            return pycurl.SOCKET_BAD

    def _write(self, data: bytes) -> int | None:
        self._room -= len(data)
        if self._room < 0 and not self._made_room(data):
            self._keep(data[: self._room])
            return 0  # ends the transfer, and so a gzip bomb too
        self._keep(data)
        return None

    def _made_room(self, data: bytes) -> bool:
        """Twice as much each time, so that a head is not scanned too often."""
        if not self._reading.needs_more:
            return False
        start = b"".join([*self._chunks, data])
        allowed = len(start) + self._room
        if allowed < HEAD_BYTES and self._reading.needs_more(b"".join(self._lines), start):
            self._room += allowed
        return self._room >= 0

    def response(self, error: int, message: str) -> Response:
        """Whatever went wrong after the headers, they are still an answer."""
        tunnel = self.curl.getinfo(pycurl.HTTP_CONNECTCODE) if self._proxy else 0
        status, head, whole = _last_head(self._lines, tunnel) if tunnel < 300 else (0, b"", False)
        self._lines.clear()
        folded = head.lower()
        cookies: tuple[bytes, ...] = ()
        if folded.find(b"\nset-cookie:") >= 0 or not whole:  # `in` first tries bytes as a number, at thrice the cost
            self._holds_cookies = True
            cookies = tuple(self.curl.getinfo_raw(pycurl.INFO_COOKIELIST))
        if not (whole or (status in REDIRECT_STATUSES and b"\nlocation:" in folded)):
            return self._failure(error, message)
        if self._proxy and status == 407:
            return Response(failure=Outcome.CONNECT_ERROR, detail="the proxy wants a password", final=True)
        cut = "length" if self._room < 0 else "time" if error == pycurl.E_OPERATION_TIMEDOUT else "disconnect"
        return Response(status, head, folded, self._body(), cut if error or not whole else "", cookies, self._chunks)

    def _failure(self, error: int, message: str) -> Response:
        if self._refusal and error == pycurl.E_COULDNT_CONNECT:
            return Response(failure=Outcome.BLOCKED, detail=self._refusal, final=True)
        failure = _FAILURES.get(error, Outcome.BAD_RESPONSE)
        if self._proxy and (self.curl.getinfo(pycurl.HTTP_CONNECTCODE) >= 300 or failure is Outcome.CONNECT_ERROR):
            return Response(failure=Outcome.CONNECT_ERROR, detail="through the proxy")
        final = failure is Outcome.INVALID_URL or error == pycurl.E_PEER_FAILED_VERIFICATION
        if failure is Outcome.CONNECT_ERROR and self.curl.getinfo(pycurl.OS_ERRNO) == errno.ECONNREFUSED:
            return Response(failure=failure, detail=REFUSED)
        told = failure in (Outcome.TLS_ERROR, Outcome.BAD_RESPONSE)  # the others' messages hold only timings
        return Response(failure=failure, detail=(message or "the headers end early") if told else "", final=final)


def _last_head(lines: list[bytes], tunnel: int) -> tuple[int, bytes, bool]:
    """The final status, its block of headers, and whether the block's closing blank line came.

    Before that block may stand a proxy's answer to CONNECT, whose status is `tunnel`, and 1xx blocks.
    """
    start = 0
    while start < len(lines):
        digits = lines[start].partition(b" ")[2].lstrip()[:3]
        status = int(digits) if digits.isdigit() else 0
        if not tunnel and start == 0 and status >= 200 and lines[-1] in _BLANK_LINES:
            return status, b"".join(lines), True
        end = next((at for at in range(start, len(lines)) if lines[at] in _BLANK_LINES), None)
        if tunnel:
            tunnel = 0 if status == tunnel else tunnel
        elif status >= 200:
            block = lines[start:] if end is None else lines[start : end + 1]
            return status, b"".join(line for line in block if line.endswith(b"\n")), end is not None
        start = len(lines) if end is None else end + 1
    return 0, b"", False


def _trust() -> dict[int, Any]:
    """The wheel's libcurl does not read SSL_CERT_FILE for itself."""
    bundle = os.environ.get("SSL_CERT_FILE")
    if bundle and not Path(bundle).is_file():
        raise InputError(f"SSL_CERT_FILE names {bundle}, which is not a file. Mend the variable or unset it.")
    return {pycurl.CAINFO: os.fsencode(bundle)} if bundle else {}


def _any_server() -> dict[int, Any]:
    """Any certificate, and the TLS versions and ciphers of servers that nobody has touched for years."""
    options = {pycurl.SSL_VERIFYPEER: 0, pycurl.SSL_VERIFYHOST: 0, pycurl.SSLVERSION: pycurl.SSLVERSION_TLSv1_0}
    return {**options, pycurl.SSL_CIPHER_LIST: "ALL:!aNULL:@SECLEVEL=0"} if " OpenSSL/" in pycurl.version else options


class Client:
    def __init__(self, concurrency: int, new_transfer: Callable[[], Transfer]) -> None:
        budget = connection_budget()
        # A transfer may hold two sockets, while IPv4 races IPv6.
        self.slots = min(concurrency, budget // 3)
        pool = min(budget - self.slots, max(_POOL, self.slots))
        self.received = 0  # by transfers that have ended
        self._new_transfer = new_transfer
        self._idle = [new_transfer()]
        self._started = 0
        self._next_check = self._ended_at = self._rested_at = 0.0
        self.busy: dict[pycurl.Curl, Transfer] = {}
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, pool)
        self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, pool)

    def start(self, request: Request, route: Route) -> None:
        transfer = self._idle.pop() if self._idle else self._new_transfer()
        transfer.prepare(request, route)
        self._started += 1
        if self._started % _SWEEP_EVERY == 0:
            transfer.curl.setopt(pycurl.DNS_CACHE_TIMEOUT, NAME_LIFE)
        self.busy[transfer.curl] = transfer
        self._multi.add_handle(transfer.curl)

    @property
    def has_time(self) -> bool:
        """Whether it is the network that we wait for, and not the processor."""
        return self._ended_at < self._rested_at + _BRISK

    def send(self) -> None:
        """Get what was started under way."""
        self._multi.perform()

    def poll(self, patience: float) -> list[tuple[Request, Response]]:
        """Move every transfer on, and give those that ended. If none did, rest for up to `patience` seconds.

        Resting in proportion to the work is faster than waiting on the sockets, and `CurlMulti.select`
        spins once descriptors pass 1024.
        """
        began = time.perf_counter()
        self._multi.perform()
        _, done, failed = self._multi.info_read()
        if began >= self._next_check:
            self._next_check, now, ended = began + 0.25, time.perf_counter(), {*done, *(each[0] for each in failed)}
            overdue = (curl for curl, transfer in self.busy.items() if curl not in ended and transfer.is_overdue(now))
            failed += [(curl, pycurl.E_OPERATION_TIMEDOUT, "") for curl in overdue]
        if not done and not failed:
            is_brisk, work = began < self._ended_at + _BRISK, time.perf_counter() - began
            time.sleep(min(patience, 0.02, max(0.0003, work) if is_brisk else max(0.001, 4 * work)))
            self._rested_at = began if patience else self._rested_at
            return []
        self._ended_at = began
        return [self._end(curl, 0, "") for curl in done] + [self._end(*failure) for failure in failed]

    def _end(self, curl: pycurl.Curl, error: int, message: str) -> tuple[Request, Response]:
        transfer = self._release(curl)
        response = transfer.response(error, message)
        if response.status:
            transfer.route.addresses = None
        return transfer.request, response

    def abandon(self, transfer: Transfer) -> None:
        self._release(transfer.curl).abandon()

    def _release(self, curl: pycurl.Curl) -> Transfer:
        self._multi.remove_handle(curl)
        curl.setopt(pycurl.DNS_CACHE_TIMEOUT, -1)
        transfer = self.busy.pop(curl)
        self._idle.append(transfer)
        self.received += transfer.received
        return transfer

    def close(self) -> None:
        for curl in list(self.busy):
            self._release(curl)
        self._multi.close()
        for transfer in self._idle:
            transfer.curl.close()
