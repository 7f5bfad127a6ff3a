"""Looking a rotted link up in the Wayback Machine, or in an archive that replays alike. Pure.

Replay is asked first, since CDX has a twentieth of its allowance. The archive ignores letter case, and will gladly
give another short code's capture, so each capture's own URL is checked.
"""

import json
import re
from collections.abc import Generator
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlencode

from linktrail.errors import InputError
from linktrail.model import HopResult, Outcome
from linktrail.redirects.chain import Chain, Hop, HopKey, HopRequest
from linktrail.redirects.classify import decide
from linktrail.redirects.ending import Ending
from linktrail.redirects.interception import off_site_target
from linktrail.redirects.recovery import ARCHIVED, Missing
from linktrail.redirects.rot_rules import suspect_hop
from linktrail.urls.keys import url_key
from linktrail.urls.parse import Url, parse
from linktrail.urls.rules import Rules

CDX_GAP = 2.5  # seconds: 80% of its 30 requests a minute
_EARLIEST = "19960101000000"
_MOST_HOPS, _LISTED = 5, 50
_NOT_RECOVERED = (Outcome.DEAD_SHORT_LINK, Outcome.PARKED, Outcome.RATE_LIMITED)
Lookup = Generator[HopRequest, HopResult, HopResult]


class Reply(NamedTuple):
    """What an archive's response shows beyond the facts of a page."""

    timestamp: str = ""  # of the capture; without it, the response is the archive's own
    original: str = ""
    text: str = ""  # of a response that is no capture


class UnavailableError(Exception):
    """The archive is down or refuses, and so has told nothing of the link."""


class _Capture(NamedTuple):
    timestamp: str
    hop: Hop


class Archive:
    def __init__(self, url: str, rules: Rules) -> None:
        base = parse(url)
        if not base:
            raise InputError(f"--wayback takes a full URL, not {url!r}.")
        self.base, self._rules = base.origin + (base.path.rstrip("/") or "/web"), rules
        self._is_wayback = self.base.endswith("/web")
        self._replayed = re.compile(
            rf"(?:(?:https?:)?//[^/]+)?{re.escape(self.base.removeprefix(base.origin))}/\d{{4,14}}[a-z_]*/(.+)"
        )

    def look_up(self, missing: Missing, first_shared: datetime | None) -> Lookup:
        """An observation: the target or the good copy nearest the first share, or a 404 if the archive has none."""
        near = f"{first_shared:%Y%m%d%H%M%S}" if first_shared else _EARLIEST
        # ArchiveTeam saved many of goo.gl's links with this query.
        other = parse(f"{missing.url.requested}?si=1") if missing.url.host == "goo.gl" else None
        for url in filter(None, [missing.url, other]):
            if found := (yield from self._nearest_good(url, missing.short, near)):
                return found
        return HopResult(status=404, detail=self.base, confirmed=True)

    def _nearest_good(self, url: Url, short: bool, near: str) -> Generator[HopRequest, HopResult, HopResult | None]:
        if not (nearest := (yield from self._replay(url, short, near))):
            return None
        if found := (yield from self._judged(url, nearest)):
            return found
        others = [each for each in (yield from self._listed(url, short, near)) if each[0] != nearest.timestamp]
        # A page that died stays dead, so if the next two are no good either, the earliest may be.
        for timestamp, original in dict.fromkeys([*others[:2], *sorted(others)[:1]]):
            capture = yield from self._replay(original, short, timestamp)
            if capture and (found := (yield from self._judged(url, capture))):
                return found
        return None

    def _is_same(self, one: Url, other: Url) -> bool:
        return url_key(one, self._rules.host(one.host)) == url_key(other, self._rules.host(other.host))

    def _judged(self, url: Url, capture: _Capture) -> Generator[HopRequest, HopResult, HopResult | None]:
        """A capture is judged by the same rules as a live page."""
        hop = capture.hop
        assert hop.result
        if not self._is_same(url, hop.url):
            return None
        if hop.short and (target := off_site_target(hop.url, hop.result)):
            verdict = decide(Ending(Chain([hop, Hop(target, self._rules.host(target.host), False, None)]), self._rules))
            found = HopResult(status=hop.result.status, redirect_target=target.href, via=ARCHIVED)
            return (
                None
                if verdict.outcome in _NOT_RECOVERED
                else found._replace(detail=self._address(capture), confirmed=True)
            )
        # What only looks like a short link may be a page. A shortener has none.
        return None if hop.host.shortener else (yield from self._copy(capture._replace(hop=hop._replace(short=False))))

    def _copy(self, capture: _Capture) -> Generator[HopRequest, HopResult, HopResult | None]:
        """The page that a capture shows, or that its redirects lead to within the archive."""
        hops = [capture.hop]
        while (result := capture.hop.result) and result.via:
            target = parse(result.redirect_target, capture.hop.url.href)
            onward = target and len(hops) < _MOST_HOPS and (yield from self._replay(target, False, capture.timestamp))
            if not (target and onward and self._is_same(target, onward.hop.url)) or onward.hop.url in (
                hop.url for hop in hops
            ):
                return None
            hops.append((capture := onward).hop)
        ending = Ending(Chain(hops), self._rules)
        if decide(ending).outcome is not Outcome.OK or suspect_hop(ending):
            return None
        return HopResult(
            status=ending.result.status, detail=self._address(capture), title=ending.result.title, confirmed=True
        )

    def _address(self, capture: _Capture) -> str:
        return f"{self.base}/{capture.timestamp}/{capture.hop.url.requested}"

    def _get(
        self, url: Url | None, short: bool, gap: float = 0
    ) -> Generator[HopRequest, HopResult, tuple[HopResult, Reply]]:
        if not url:
            return HopResult(status=404), Reply()  # too long to ask about
        result = yield HopRequest(
            HopKey(url.requested, f"archive {short}", "GET"), url, short, for_archive=True, gap=gap
        )
        if not isinstance(reply := result.attachment, Reply):
            raise UnavailableError(result.failure)
        return result, reply

    def _replay(self, url: Url, short: bool, timestamp: str) -> Generator[HopRequest, HopResult, _Capture | None]:
        """The capture nearest a time, or None if there is none to be had."""
        address = parse(f"{self.base}/{timestamp}id_/{url.requested}")
        for _ in range(_MOST_HOPS):
            result, reply = yield from self._get(address, short)
            if reply.timestamp:
                named = self._replayed.fullmatch(address.href) if address else None
                original = parse(reply.original) or (named and parse(named[1])) or url
                wrapped = self._replayed.fullmatch(result.redirect_target)
                result = result._replace(redirect_target=wrapped[1]) if wrapped else result
                return _Capture(reply.timestamp, Hop(original, self._rules.host(original.host), short, result))
            if result.status in (404, 451) or "has been excluded" in reply.text:
                return None
            address = parse(result.redirect_target, address.href) if address and result.via == "location" else None
            if not address or not address.href.partition("://")[2].startswith(self.base.partition("://")[2]):
                raise UnavailableError(f"status {result.status}")
        return None

    def _listed(self, url: Url, short: bool, near: str) -> Generator[HopRequest, HopResult, list[tuple[str, Url]]]:
        """The times and URLs of the captures that may be good, nearest first."""
        statuses = "30[12378]|200|-" if short else "200|-"
        query = {"url": url.requested, "output": "json", "sort": "closest", "closest": near, "limit": str(_LISTED)}
        filters = [f"statuscode:{statuses}", *([f"original:.*{re.escape(url.path.rstrip('/'))}.*"] if short else [])]
        address = f"{self.base}/cdx?{urlencode(query)}"
        if self._is_wayback:
            more = {"fl": "timestamp,original,statuscode", "filter": filters}
            address = f"{self.base.removesuffix('/web')}/cdx/search/cdx?{urlencode(query | more, doseq=True)}"
        result, reply = yield from self._get(parse(address), False, CDX_GAP)
        if result.status == 404 or (result.status == 403 and "AccessControl" in reply.text):
            return []
        try:
            rows = _cdx_rows(reply.text) if result.status == 200 else None
        except (ValueError, LookupError, TypeError):
            rows = None
        if rows is None:
            raise UnavailableError(f"status {result.status} from its index")
        return [
            (timestamp, original)
            for timestamp, link, status in rows
            if re.fullmatch(statuses, status)
            and timestamp.isdecimal()
            and (original := parse(link))
            and self._is_same(url, original)
        ]


def _cdx_rows(text: str) -> list[tuple[str, str, str]]:
    """The Wayback Machine gives one list with a header, and pywb an object on each line."""
    if text.lstrip().startswith("["):
        return [(str(timestamp), str(original), str(status)) for timestamp, original, status in json.loads(text)[1:]]
    lines = map(json.loads, text.splitlines())
    return [(str(each["timestamp"]), str(each["url"]), str(each.get("status", "-"))) for each in lines]
