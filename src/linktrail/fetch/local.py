"""Fetching hops with this process's own engine. A result is passed on only once it is known to be the web's."""

import time
from collections import Counter

from linktrail.fetch.outages import OutageWatch
from linktrail.fetch.refusals import RefusalWatch
from linktrail.fetch.replies import Controls, EarlierAnswers, Reply, Requester
from linktrail.model import (
    BUSY_STATUSES,
    GAVE_UP,
    NETWORK_AUTHENTICATION,
    REFUSED,
    TURNED_AWAY,
    UNREACHABLE,
    HopResult,
    Outcome,
    Progress,
)
from linktrail.redirects.chain import HopKey, HopRequest

_NO_ANSWER = UNREACHABLE | {Outcome.BAD_RESPONSE}
_RESENDS = 3
_TEND_EVERY = 0.1


class LocalFetcher:
    def __init__(
        self, requester: Requester, progress: Progress, earlier: EarlierAnswers, *, strict: bool, may_look: bool
    ) -> None:
        self._engine, self._requester = requester.engine, requester
        controls = Controls(earlier, time.time())
        self._outages = OutageWatch(self._requester, controls, progress, self._deliver, self._resend, strict=strict)
        self._refusals = RefusalWatch(
            self._requester, controls, self._outages, progress, self._deliver_answer, may_look
        )
        self._ready: list[tuple[HopRequest, HopResult]] = []
        self._failed_before: dict[HopKey, HopResult] = {}
        self._resent = Counter[HopKey]()
        self._open = 0
        self._last_plain = ""
        self._next_tend = 0.0

    @property
    def requests(self) -> int:
        return self._engine.requests

    @property
    def is_saturated(self) -> bool:
        return self._engine.is_saturated

    def submit(self, request: HopRequest, last_result: HopResult | None, rank: int) -> None:
        if last_result and last_result.failure in _NO_ANSWER and last_result.confirmed:
            self._failed_before[request.key] = last_result
        elif not self._outages.anything_answered:
            self._outages.note_asked(request.url.host)
        self._open += 1
        self._refusals.count_open(request, 1)
        self._requester.send(request, rank, last=last_result is not None and last_result.status in BUSY_STATUSES)

    def poll(self, patience: float) -> list[tuple[HopRequest, HopResult]]:
        """`patience` is 0 while the caller has more requests to submit."""
        for reply in self._requester.poll(0 if self._ready else patience):
            self._open -= 1
            self._refusals.count_open(reply.request, -1)
            self._sort(reply)
        idle = bool(patience) and not self._open and not self._ready
        if (now := self._engine.clock()) >= self._next_tend or idle:
            self._next_tend = now + _TEND_EVERY
            self._refusals.tend(now, idle)
            idle = idle and not self._ready and not self._refusals.is_holding
            self._outages.tend(now, idle=idle, expecting=self._open > len(self._failed_before))
        ready, self._ready = self._ready, []
        return ready

    def undoubted(self) -> list[tuple[HopRequest, HopResult]]:
        self._refusals.release_undoubted()
        return self._ready

    def _sort(self, reply: Reply) -> None:
        result, outages = reply.result, self._outages
        before = self._failed_before.pop(reply.request.key, None) if self._failed_before else None
        if reply.request.for_archive:  # the archive's failure is no finding in any case
            self._deliver(reply)
        elif result.failure in _NO_ANSWER:
            if before and _is_alike(before, result):
                self._ready.append((reply.request, result._replace(confirmed=True)))
            else:
                outages.add(reply)
        elif result.failure:
            self._deliver(reply)
        elif outages.is_portals(reply):
            self._resend(reply)
        else:
            self._take_as_evidence(reply)
            may_be_refusal = result.status == NETWORK_AUTHENTICATION or result.detail == TURNED_AWAY
            if reply.request.for_robots or (result.transient and not may_be_refusal):
                self._deliver(reply)
            else:
                self._refusals.add(reply)

    def _take_as_evidence(self, reply: Reply) -> None:
        """A portal has no valid certificate, and gives one answer to all."""
        self._outages.anything_answered = True
        if reply.request.url.scheme == "http":
            previous, self._last_plain = self._last_plain, reply.signature
            if previous in ("", reply.signature):
                return
        self._outages.answered_send = max(self._outages.answered_send, reply.sent_at)

    def _deliver(self, reply: Reply) -> None:
        self._ready.append((reply.request, reply.result))

    def _deliver_answer(self, reply: Reply) -> None:
        """An answer is not confirmed while all that has come is alike, and over plain http."""
        confirmed = self._outages.answered_send >= 0 and not reply.result.failure
        self._ready.append((reply.request, reply.result._replace(confirmed=confirmed)))

    def _resend(self, reply: Reply) -> None:
        """But not for ever: this very request may be what brings the trouble on."""
        self._resent[reply.request.key] += 1
        if self._resent[reply.request.key] <= _RESENDS:
            self.submit(reply.request, None, 0)
        else:
            self._deliver(reply if reply.result.failure else reply.as_refusal())


def _is_alike(before: HopResult, now: HopResult) -> bool:
    """Which of a dead host's links are asked before it is given up differs from run to run."""
    gave_up = before.detail.endswith(GAVE_UP) or now.detail.endswith(GAVE_UP)
    return before.failure == now.failure and (before.detail == now.detail or (gave_up and now.detail != REFUSED))
