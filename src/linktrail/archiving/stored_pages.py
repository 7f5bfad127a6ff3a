"""What a stored response says, by the rules for a live one."""

from linktrail.model import CHALLENGE, HopResult
from linktrail.net.client import HEAD_BYTES, PAGE_BYTES
from linktrail.net.messages import Response
from linktrail.pages.facts import needs_more, read_facts
from linktrail.urls.parse import parse
from linktrail.urls.rules import Rules
from linktrail.warc.reading import Record


def facts_of(record: Record, rules: Rules) -> HopResult:
    capture, content_type = record.capture, record.header("Content-Type").lower()
    if not (url := parse(capture.url)):
        return HopResult(status=capture.status)
    start = (
        record.start(HEAD_BYTES)
        if not content_type or b"html" in content_type or b"text/plain" in content_type
        else b""
    )
    start = start if len(start) > PAGE_BYTES and needs_more(record.head, start[:PAGE_BYTES]) else start[:PAGE_BYTES]
    response = Response(capture.status, record.head, record.head.lower())
    facts = read_facts(url, "GET", response, start, 0, False, rules.host(url.host).signs)
    return facts._replace(detail=CHALLENGE) if rules.is_challenge(facts.title) else facts
