"""Finding one page in WARC files, by the way that its stored redirects lead."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from linktrail.archiving.listing import list_archives
from linktrail.archiving.stored_pages import facts_of
from linktrail.errors import LinktrailError
from linktrail.model import HopResult
from linktrail.redirects.chain import NOT_CHECKED, HopRequest, RedirectPolicy, follow
from linktrail.settings import NetSettings
from linktrail.urls.rules import load_rules
from linktrail.warc.archives import Archive, Originals, Stored
from linktrail.warc.capture_index import url_key
from linktrail.warc.index import index_path, read_index


class Found(NamedTuple):
    visit: Stored
    body: Stored  # another, if the visit is a revisit


class Replay:
    def __init__(self, archives: Sequence[Archive], workers: int) -> None:
        """A file that has a CDXJ of its own is not read through."""
        indexed = {each: index for each in archives if (index := index_path(each.path)).is_file()}
        stored, self.notes = list_archives([each for each in archives if each not in indexed], workers)
        stored += [Stored(each, capture) for each, index in indexed.items() for capture in read_index(index)]
        self._originals, self._rules = Originals(stored), load_rules()
        self._by_url = defaultdict[str, list[Stored]](list)
        for each in stored:
            self._by_url[url_key(each.capture.url)].append(each)

    def _best(self, url: str) -> Stored | None:
        """The newest good and whole capture. A later error does not take the place of the page."""

        def merit(stored: Stored) -> tuple[object, ...]:
            capture = stored.capture
            is_good = capture.is_answer and capture.status < 400
            return is_good, not capture.truncated, capture.timestamp, capture.filename, capture.offset

        return max(self._by_url.get(url_key(url), ()), key=merit, default=None)

    def _result(self, request: HopRequest) -> HopResult:
        other_scheme = f"{'http' if request.url.scheme == 'https' else 'https'}:{request.key.url.partition(':')[2]}"
        if not (stored := self._best(request.key.url) or self._best(other_scheme)):
            return NOT_CHECKED
        with stored.archive.record(stored.capture.offset) as record:
            facts = facts_of(record, self._rules)
        target = stored.capture.redirect_target or facts.redirect_target
        return HopResult(status=facts.status, redirect_target=target, via="location" * bool(target), attachment=stored)

    def find(self, link: str) -> Found:
        walk = follow(link, RedirectPolicy(self._rules, NetSettings.max_redirects, lambda _: False))
        try:
            request = next(walk)
            while True:
                request = walk.send(self._result(request))
        except StopIteration as done:
            hops = done.value.hops
        visits = [hop.result.attachment for hop in hops if hop.result and hop.result.attachment]
        if not visits:
            raise LinktrailError(f"{link} is not stored in these files. Without --print, this lists what is.")
        if 300 <= (visit := visits[-1]).capture.status < 400 and visit.capture.status != 304:
            raise LinktrailError(f"{link} redirects to {hops[-1].url.href}, and no page is stored for that.")
        if not (body := self._originals.of(visit)):
            raise LinktrailError(f"{link} is stored as a revisit, and the file with its body is not among these.")
        return Found(visit, body)
