"""What every response handler shares: from the engine's response to a hop's result."""

import time
from collections.abc import Callable

from linktrail.model import CUT_EARLY, TURNED_AWAY, HopResult
from linktrail.net.client import HEAD_BYTES, PAGE_BYTES
from linktrail.net.messages import Response
from linktrail.pages.facts import is_html, needs_more, read_facts
from linktrail.redirects.chain import Hop, HopRequest
from linktrail.redirects.cookies import NO_COOKIES_LEFT, cookie_hosts
from linktrail.redirects.sign_rules import is_refusal
from linktrail.urls.rules import Rules

ResponseHandler = Callable[[HopRequest, Response], HopResult]


def page_start(response: Response) -> bytes:
    """As much of a body as the facts are read from."""
    start = response.decoded_start(PAGE_BYTES)
    return (
        response.decoded_start(HEAD_BYTES) if len(start) == PAGE_BYTES and needs_more(response.head, start) else start
    )


def read_response(request: HopRequest, response: Response, body: bytes, rules: Rules) -> HopResult:
    now, method = time.time_ns() // 1000 / 1e6, request.key.method  # whole microseconds, as an export has them
    if response.failure:
        return HopResult(now, method, failure=str(response.failure), detail=response.detail)
    host = rules.host(request.url.host)
    result = read_facts(request.url, method, response, body, now, request.short, host.signs)
    if request.short and is_refusal(Hop(request.url, host, True, result), rules):
        return result._replace(detail=TURNED_AWAY)
    if result.via and response.folded.find(b"\nset-cookie:") >= 0:
        hosts = cookie_hosts(request.url.host, response.headers(b"set-cookie"))
        return result._replace(cookie_hosts=hosts, cookies=response.cookies or NO_COOKIES_LEFT)
    if response.cut in ("time", "disconnect") and result.status < 300 and not result.via:
        whole_head = b"</head" in body.lower() or not is_html(response.header(b"content-type") or b"", body)
        return result if whole_head else result._replace(detail=CUT_EARLY)  # a redirect may have been still to come
    return result
