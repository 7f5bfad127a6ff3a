"""The response handler of `resolve`, which has the start of each page in memory."""

import re

from linktrail.fetch.handler import read_response
from linktrail.model import CUT_EARLY, HopResult, Outcome
from linktrail.net.messages import Response
from linktrail.redirects.chain import HopRequest
from linktrail.resolving.wayback import Reply
from linktrail.timestamps import in_utc, parse_timestamp
from linktrail.urls.parse import from_bytes, parse
from linktrail.urls.rules import Rules

_ORIGINAL = re.compile(rb"""<([^>]*+)>\s*+;\s*+rel="?original\b""")


def handle_response(rules: Rules, request: HopRequest, response: Response) -> HopResult:
    body = b"".join(response.chunks)
    if request.for_archive and not response.failure:
        return _from_archive(rules, request, response, body)
    return read_response(request, response, body, rules)


def _from_archive(rules: Rules, request: HopRequest, response: Response, body: bytes) -> HopResult:
    """A capture is read as if its own URL had given it (RFC 7089)."""
    if not (captured := parse_timestamp((response.header(b"memento-datetime") or b"").decode("latin-1"))):
        text = (body + (response.header(b"x-archive-wayback-runtime-error") or b"")).decode(errors="replace")
        return read_response(request._replace(short=False), response, b"", rules)._replace(attachment=Reply(text=text))
    named = _ORIGINAL.search(b", ".join(response.headers(b"link")))
    original = parse(from_bytes(named[1])) if named else None
    result = read_response(request._replace(url=original or request.url), response, body, rules)
    if result.detail == CUT_EARLY:
        return result._replace(failure=Outcome.BAD_RESPONSE)
    return result._replace(attachment=Reply(f"{in_utc(captured):%Y%m%d%H%M%S}", original.href if original else ""))
