"""Reading a response for the facts that are worth keeping."""

from typing import Protocol

from linktrail.model import CHALLENGE, REDIRECT_STATUSES, HopResult
from linktrail.pages.head import read_head
from linktrail.pages.in_page import SMALL_PAGE, Page
from linktrail.urls.parse import MAX_URL, Url, absolute, from_bytes


class Headed(Protocol):
    status: int

    def header(self, name: bytes) -> bytes | None: ...


def is_html(content_type: bytes, body: bytes) -> bool:
    return b"html" in content_type.lower() if content_type else body.lstrip()[:1] == b"<"


def read_facts(url: Url, method: str, response: Headed, body: bytes, now: float, shortener: bool) -> HopResult:
    status = response.status
    if status in REDIRECT_STATUSES or (status == 300 and response.header(b"location")):
        location = response.header(b"location")
        return HopResult(now, method, status, "", "", from_bytes((location or b"")[: MAX_URL + 1]), "location")
    content_type = response.header(b"content-type") or b""
    if status == 202 and response.header(b"x-amzn-waf-action"):
        return HopResult(now, method, status, detail=CHALLENGE)
    refresh = response.header(b"refresh")
    if status >= 400 or not (refresh or is_html(content_type, body)):
        return HopResult(now, method, status)
    head = read_head(body, content_type)
    base = (head.base and absolute(head.base, url.href)) or url.href
    canonical = (head.canonical and absolute(head.canonical, base)) or ""
    redirect_target = via = ""
    if refresh or head.refresh or shortener or len(body) < SMALL_PAGE:
        redirect_target, via = Page(url, base, body, head).redirect_target(from_bytes(refresh or b""), shortener)
    return HopResult(now, method, status, "", "", redirect_target, via, head.title, canonical)
