"""Reading a response for the facts that are worth keeping."""

import re
from typing import Protocol

from linktrail.model import CHALLENGE, REDIRECT_STATUSES, HopResult, Outcome
from linktrail.pages.head import SMALL_PAGE, read_head
from linktrail.pages.in_page import Page
from linktrail.pages.markers import signs_shown
from linktrail.urls.parse import MAX_URL, Url, absolute, from_bytes
from linktrail.urls.signs import HostSigns

_NO_SIGNS = HostSigns()
_HTML_TYPE = re.compile(rb"\ncontent-type:[^\n]*html", re.IGNORECASE)


class Headed(Protocol):
    status: int
    folded: bytes

    def header(self, name: bytes) -> bytes | None: ...


def is_html(content_type: bytes, body: bytes) -> bool:
    return content_type.lower().find(b"html") >= 0 if content_type else body.lstrip()[:1] == b"<"


def read_facts(
    url: Url, method: str, response: Headed, body: bytes, now: float, shortener: bool, signs: HostSigns = _NO_SIGNS
) -> HopResult:
    status = response.status
    if status in REDIRECT_STATUSES or (status == 300 and response.header(b"location")):
        location = response.header(b"location")
        return HopResult(now, method, status, "", "", from_bytes((location or b"")[: MAX_URL + 1]), "location")
    content_type, refresh = response.header(b"content-type") or b"", response.header(b"refresh")
    is_page = is_html(content_type, body)
    shown = signs_shown(signs, response.folded, body if is_page or content_type.startswith(b"text/plain") else b"")
    names = " ".join([sign.name for sign in shown]) if shown else ""
    if not (refresh or is_page or shown):
        return HopResult(now, method, status)
    head = read_head(body if is_page or refresh else b"", content_type)
    if shown and any(sign.outcome == Outcome.WALLED and not (sign.untitled and head.title) for sign in shown):
        return HopResult(now, method, status, detail=CHALLENGE, title=head.title, signs=names)
    if status >= 400:
        return HopResult(now, method, status, title=head.title, signs=names)
    base = (head.base and absolute(head.base, url.href)) or url.href
    canonical = (head.canonical and absolute(head.canonical, base)) or ""
    redirect_target = via = ""
    if refresh or head.refresh or shortener or len(body) < SMALL_PAGE:
        redirect_target, via = Page(url, base, body, head).redirect_target(from_bytes(refresh or b""), shortener)
    return HopResult(now, method, status, "", "", redirect_target, via, head.title, canonical, "", names)


def needs_more(response_head: bytes, start: bytes) -> bool:
    """Whether a page's head goes on past its start."""
    return _HTML_TYPE.search(response_head) is not None and not read_head(start, b"").is_whole
