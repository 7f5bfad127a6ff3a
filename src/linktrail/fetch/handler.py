"""From the engine's response to a chain's answer."""

import time

from linktrail.model import CUT_EARLY, Answer
from linktrail.net.messages import Response
from linktrail.pages.facts import is_html, read_answer
from linktrail.redirects.chain import Ask
from linktrail.redirects.cookies import NO_COOKIES_LEFT, cookie_hosts


def answer_from(ask: Ask, response: Response, body: bytes) -> Answer:
    now, method = time.time_ns() // 1000 / 1e6, ask.key[2]  # whole microseconds, as an export has them
    if response.failure:
        return Answer(now, method, failure=str(response.failure), detail=response.detail)
    answer = read_answer(ask.url, method, response, body, now, ask.short)
    if answer.via and b"\nset-cookie:" in response.folded:
        hosts = cookie_hosts(ask.url.host, response.headers(b"set-cookie"))
        return answer._replace(cookie_hosts=hosts, cookies=response.cookies or NO_COOKIES_LEFT)
    if response.cut in ("time", "disconnect") and answer.status < 300 and not answer.via:
        whole_head = b"</head" in body.lower() or not is_html(response.header(b"content-type") or b"", body)
        return answer if whole_head else answer._replace(detail=CUT_EARLY)  # a redirect may have been still to come
    return answer
