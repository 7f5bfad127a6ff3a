"""Finding one page in WARC files, by the way that its stored redirects lead."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from linktrail.archiving.listing import list_archives
from linktrail.archiving.stored_pages import facts_of
from linktrail.errors import LinktrailError
from linktrail.model import CHALLENGE, REDIRECT_STATUSES, HopResult, Outcome
from linktrail.redirects.chain import NOT_CHECKED, Chain, RedirectPolicy, follow
from linktrail.redirects.classify import classify
from linktrail.settings import NetSettings
from linktrail.urls.parse import Url
from linktrail.urls.rules import load_rules
from linktrail.warc.archives import Archive, Originals, Stored
from linktrail.warc.capture_index import url_key
from linktrail.warc.index import index_path, read_index

_MOST_WALKS = 50


class Found(NamedTuple):
    visit: Stored
    body: Stored  # another, if the visit is a revisit
    outcome: Outcome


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

    def _captures(self, url: Url) -> list[Stored]:
        """The whole answers first, and of those the newest."""

        def merit(stored: Stored) -> tuple[object, ...]:
            capture = stored.capture
            return capture.is_answer, not capture.truncated, capture.timestamp, capture.filename, capture.offset

        found = self._by_url.get(url_key(url.requested)) or self._by_url.get(url_key(url.under_other_scheme), [])
        return sorted(found, key=merit, reverse=True)

    def _result(self, url: Url, passed_over: Collection[Stored]) -> HopResult:
        if not (stored := next((each for each in self._captures(url) if each not in passed_over), None)):
            return NOT_CHECKED
        body = self._originals.of(stored) or stored
        with body.archive.record(body.capture.offset) as record:
            facts = facts_of(record, self._rules)
        target = stored.capture.redirect_target or facts.redirect_target
        detail = CHALLENGE if stored.capture.challenge else facts.detail
        return facts._replace(detail=detail, redirect_target=target, via="location" * bool(target), attachment=stored)

    def _walk(self, link: str, passed_over: Collection[Stored]) -> Chain:
        walk = follow(link, RedirectPolicy(self._rules, NetSettings.max_redirects, lambda _: False))
        try:
            request = next(walk)
            while True:
                request = walk.send(self._result(request.url, passed_over))
        except StopIteration as done:
            chain: Chain = done.value
            return chain

    def _chains(self, link: str) -> Iterator[Chain]:
        """The newest way, and then each with an older capture at the last hop that has one."""
        passed_over: set[Stored] = set()
        for _ in range(_MOST_WALKS):
            yield (chain := self._walk(link, passed_over))
            has_older = (
                hop for hop in reversed(chain.hops) if hop.result and len({*self._captures(hop.url)} - passed_over) > 1
            )
            if not (hop := next(has_older, None)):
                return
            passed_over.add(_visits(Chain([hop]))[0])

    def find(self, link: str) -> Found:
        """A later error or wall does not take the place of the page."""
        judged = ((chain, classify(link, chain, self._rules).row.outcome) for chain in self._chains(link))
        newest = next(judged)
        chain, outcome = next((each for each in itertools.chain([newest], judged) if each[1] is Outcome.OK), newest)
        if not (visits := _visits(chain)):
            raise LinktrailError(f"{link} is not stored in these files. Without --print, this lists what is.")
        if (visit := visits[-1]).capture.status in REDIRECT_STATUSES:
            raise LinktrailError(f"{link} redirects to {chain.hops[-1].url.href}, and no page is stored for that.")
        if not (body := self._originals.of(visit)):
            raise LinktrailError(f"{link} is stored as a revisit, and the file with its body is not among these.")
        return Found(visit, body, outcome)


def _visits(chain: Chain) -> list[Stored]:
    return [hop.result.attachment for hop in chain.hops if hop.result and isinstance(hop.result.attachment, Stored)]
