"""What every response handler shares: from the engine's response to a hop's result."""

import time
from collections.abc import Callable

from linktrail.model import CUT_EARLY, HopResult
from linktrail.net.messages import Response
from linktrail.pages.facts import is_html, read_facts
from linktrail.redirects.chain import HopRequest
from linktrail.redirects.cookies import NO_COOKIES_LEFT, cookie_hosts

ResponseHandler = Callable[[HopRequest, Response], HopResult]


def read_response(request: HopRequest, response: Response, body: bytes) -> HopResult:
    now, method = time.time_ns() // 1000 / 1e6, request.key.method  # whole microseconds, as an export has them
    if response.failure:
        return HopResult(now, method, failure=str(response.failure), detail=response.detail)
    result = read_facts(request.url, method, response, body, now, request.short)
    if result.via and b"\nset-cookie:" in response.folded:
        hosts = cookie_hosts(request.url.host, response.headers(b"set-cookie"))
        return result._replace(cookie_hosts=hosts, cookies=response.cookies or NO_COOKIES_LEFT)
    if response.cut in ("time", "disconnect") and result.status < 300 and not result.via:
        whole_head = b"</head" in body.lower() or not is_html(response.header(b"content-type") or b"", body)
        return result if whole_head else result._replace(detail=CUT_EARLY)  # a redirect may have been still to come
    return result
