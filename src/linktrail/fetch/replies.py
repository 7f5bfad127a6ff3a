"""Results with their timing, and the requests that the run makes for its own sake."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from linktrail.fetch.handler import ResponseHandler, page_start, read_response
from linktrail.model import HopResult, Outcome
from linktrail.net.client import HEAD_BYTES
from linktrail.net.engine import Engine
from linktrail.net.messages import Request, Response
from linktrail.redirects.chain import HopRequest
from linktrail.timestamps import DAY
from linktrail.urls.parse import Url
from linktrail.urls.rules import Rules
from linktrail.urls.sites import site_of

OriginKey = tuple[str, str]
origin_key: Callable[[Url], OriginKey] = attrgetter("scheme", "authority")
_DIGITS = re.compile(r"\d{5,}")  # a block page may show an id of its own each time
_HEX_ID = re.compile(r"[\da-f-]++")
_MOST_ORIGINS = 100_000
_RECENT_HOSTS = 8


def signature_of(result: HopResult) -> str:
    """What is alike in all of a site's refusals. A block page's query often names the URL that was refused."""
    if result.via:
        target = result.redirect_target.partition("?")[0]
        folder, slash, last = target.rpartition("/")
        return f"to {folder}/" if slash and len(last) > 15 and _HEX_ID.fullmatch(last) else f"to {target}"
    return "error" if result.status >= 400 else f"{result.status} {_DIGITS.sub('', result.title)}"


@dataclass(slots=True, eq=False)
class Reply:
    request: HopRequest
    result: HopResult
    signature: str
    sent_at: float = 0.0
    at: float = 0.0

    @property
    def origin(self) -> OriginKey:
        return origin_key(self.request.url)

    def as_refusal(self) -> "Reply":
        result, detail = self.result, f"turned away with {self.description}"
        refusal = HopResult(
            result.checked_at, result.method, 0, Outcome.RATE_LIMITED, detail, attachment=result.attachment
        )
        return replace(self, result=refusal)

    @property
    def description(self) -> str:
        result = self.result
        if result.via:
            return f"a redirect {self.signature[:100]}"
        return f"the page “{result.title[:60]}”" if result.title and result.status < 400 else f"status {result.status}"


class Control(NamedTuple):
    """A request that was answered before, to be made again in order to see whether answers can still be trusted."""

    request: HopRequest
    signature: str
    age: float = 0.0  # in seconds, at the start of the run


OnReply = Callable[[Reply], None]
EarlierAnswers = dict[OriginKey, tuple[HopRequest, HopResult]]


class Controls:
    """Where control requests come from: this run's latest answers, and those that the store had."""

    def __init__(self, earlier: EarlierAnswers, began: float) -> None:
        self._earlier, self._began = earlier, began
        self._recent: dict[str, dict[str, Reply]] = {"http": {}, "https": {}}
        self._answered: set[int] = set()

    def note(self, reply: Reply) -> None:
        url = reply.request.url
        recent = self._recent[url.scheme]
        if recent.pop(url.host, None) is None and len(recent) >= _RECENT_HOSTS:
            del recent[next(iter(recent))]
        recent[url.host] = reply
        if len(self._answered) < _MOST_ORIGINS:
            self._answered.add(hash(origin_key(url)))

    def has_answered(self, origin: OriginKey) -> bool:
        """In this run, or within the last day."""
        return hash(origin) in self._answered or bool((earlier := self.earlier_of(origin)) and earlier.age < DAY)

    def earlier_of(self, origin: OriginKey) -> Control | None:
        if not (found := self._earlier.get(origin)):
            return None
        request, result = found
        return Control(request, signature_of(result), self._began - result.checked_at)

    def all(self, *schemes: str) -> Iterator[Control]:
        """The newest first."""
        for scheme in schemes:
            yield from (Control(each.request, each.signature) for each in reversed(self._recent[scheme].values()))
        yield from filter(None, (self.earlier_of(key) for key in reversed(self._earlier) if key[0] in schemes))


def one_for_each_site(controls: Iterable[Control]) -> dict[str, Control]:
    """Those that carry credentials come last."""
    chosen: dict[str, Control] = {}
    for control in sorted(islice(controls, 50), key=lambda each: each.request.private):
        chosen.setdefault(site_of(control.request.url.host), control)
    return chosen


class _Own(NamedTuple):
    request: HopRequest
    then: OnReply


class Requester:
    def __init__(self, engine: Engine, handler: ResponseHandler, rules: Rules) -> None:
        self.engine, self._handler, self._rules = engine, handler, rules

    def send(self, request: HopRequest, rank: int, *, last: bool = False) -> None:
        self.engine.submit(
            Request(
                request.url,
                request.key.method,
                request.cookies or (),
                request,
                request.max_bytes,
                request.for_archive,
                request.gap,
                request.found_on,
                rank,
            ),
            last=last,
        )

    def _own(self, request: HopRequest, then: OnReply) -> Request:
        return Request(
            request.url,
            request.key.method,
            request.cookies or (),
            _Own(request, then),
            HEAD_BYTES if self.engine.keeps_whole_bodies else None,
            found_on=request.found_on,
        )

    def control(self, request: HopRequest, then: OnReply) -> None:
        """At the site's pace, but before its other requests."""
        self.engine.submit(self._own(request, then))

    def probe(self, request: HopRequest, then: OnReply) -> None:
        self.engine.probe(self._own(request, then))

    def poll(self, patience: float) -> list[Reply]:
        """The replies to what was sent. The others go to their callbacks."""
        ended, replies = self.engine.poll(patience), []
        now = self.engine.clock()
        for transfer, response in ended:
            if isinstance(tag := transfer.tag, _Own):
                result = read_response(tag.request, response, page_start(response), self._rules)
                response.discard()
                tag.then(Reply(tag.request, result, _signature(tag.request, result, response), transfer.sent_at, now))
            else:
                result = self._handler(tag, response)
                replies.append(Reply(tag, result, _signature(tag, result, response), transfer.sent_at, now))
        return replies


def _signature(request: HopRequest, result: HopResult, response: Response) -> str:
    """No refusal comes as a picture or a PDF, and so those are never alike."""
    if result.status < 300 and not (result.title or result.via):
        kind = response.header(b"content-type") or b"text/"
        if not kind.startswith(b"text/") and b"json" not in kind:
            return request.key.url
    return signature_of(result)
