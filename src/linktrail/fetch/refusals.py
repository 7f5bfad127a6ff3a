"""Telling answers from refusals: a site's that turns us away, and a captive portal's.

Each answer passes its origin's streak and then, if it is plain http, the streak of all plain http.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from linktrail.fetch.first_answers import FirstAnswers
from linktrail.fetch.outages import OutageWatch
from linktrail.fetch.replies import (
    Control,
    Controls,
    OnReply,
    OriginKey,
    Reply,
    Requester,
    one_for_each_site,
    origin_key,
)
from linktrail.fetch.streak import MANY, Due, Streak
from linktrail.model import TURNED_AWAY, Progress
from linktrail.redirects.chain import HopRequest
from linktrail.timestamps import DAY
from linktrail.urls.sites import site_of

_MOST_ORIGINS = 20_000
_NAMED_SITES = 5
# How many of the controls were answered like the streak, or None if one was not answered; and when the last went out.
OnChecked = Callable[[int | None, float], None]


class RefusalWatch:
    def __init__(
        self,
        requester: Requester,
        controls: Controls,
        outages: OutageWatch,
        progress: Progress,
        deliver: OnReply,
        may_look: bool,
    ) -> None:
        self._requester, self._controls, self._outages = requester, controls, outages
        self._progress, self._deliver, self._clock = progress, deliver, requester.engine.clock
        self._origins: dict[OriginKey, Streak] = {}
        self._plain = Streak()
        self._first: FirstAnswers | None = FirstAnswers(
            requester, may_look
        )  # until something shows that the web is there
        self._holding: set[Streak] = set()
        self._refusing: dict[str, None] = {}

    @property
    def is_holding(self) -> bool:
        return bool(self._holding)

    def count_open(self, request: HopRequest, change: int) -> None:
        if not (streak := self._origins.get(origin := origin_key(request.url))):
            streak = self._origins[origin] = Streak()
        streak.open += change
        if origin[0] == "http":
            self._plain.open += change

    def add(self, reply: Reply) -> None:
        streak = self._origins[reply.origin]
        if streak.refusal == reply.signature:
            self._refuse([reply])
            return
        if streak.refusal and reply.sent_at > streak.refused_at:
            streak.refusal = ""
        if cleared := streak.add(reply):
            self._pass_origin(cleared)
        if not streak.other and (earlier := self._controls.earlier_of(reply.origin)):
            # After a day, a site that answers otherwise may well have closed.
            streak.other = earlier if earlier.signature != reply.signature and earlier.age < DAY else None
        if streak.other and streak.open and streak.length == 1:  # as most are: only time can make anything due
            self._holding.add(streak)
        elif streak.other:
            self._settle(streak, reply.at, False)
        elif reply.result.detail == TURNED_AWAY and streak.length >= MANY:
            self._turned_away(streak, reply)
        else:
            self._pass_origin(streak.take())

    def tend(self, now: float, run_is_idle: bool) -> None:
        for streak in list(self._holding):
            self._settle(streak, now, run_is_idle)
        if len(self._origins) > _MOST_ORIGINS:
            idle = (key for key, each in self._origins.items() if not (each.open or each.held or each.checking))
            for key in list(islice(idle, len(self._origins) - _MOST_ORIGINS // 2)):
                del self._origins[key]

    def release_undoubted(self) -> None:
        for streak in [*self._holding - {self._plain}, self._plain]:
            alike = streak.last.signature if streak.last and streak.length > 1 else None
            self._passed(streak)([reply for reply in streak.take() if reply.signature != alike])

    def _passed(self, streak: Streak) -> Callable[[Iterable[Reply]], None]:
        return self._pass_plain if streak is self._plain else self._pass_origin

    def _settle(self, streak: Streak, now: float, run_is_idle: bool) -> None:
        due = streak.due(now, run_is_idle)
        if due is Due.RELEASE:
            self._passed(streak)(streak.take())
        elif due is Due.CONTROL:
            streak.checking = True
            (self._check_plain if streak is self._plain else self._check_origin)(streak, streak.held[-1])
        (self._holding.add if streak.held else self._holding.discard)(streak)

    def _pass_origin(self, replies: Iterable[Reply]) -> None:
        for reply in replies:
            if reply.request.url.scheme == "https":
                self._first = None
                self._pass_plain([reply])
            else:
                self._pass_plain(self._plain.add(reply))
                self._settle(self._plain, self._clock(), False)

    def _pass_plain(self, replies: Iterable[Reply]) -> None:
        for reply in replies:
            self._controls.note(reply)
            self._deliver(reply)

    def _plain_controls(self, alike: Sequence[Reply]) -> list[Control]:
        """Up to two sites that answered otherwise, if possible none of those that now answer alike."""
        involved, engine = {site_of(each.request.url.host) for each in alike}, self._requester.engine
        others = (each for each in self._controls.all("http") if each.signature != alike[-1].signature)
        chosen = one_for_each_site(each for each in others if engine.is_available(each.request.url))
        return [chosen[site] for site in sorted(chosen, key=involved.__contains__)[:2]]

    def _check(self, controls: Sequence[Control], signature: str, then: OnChecked, alike: int = 0) -> None:
        """Request the controls in turn, for as long as they are answered with this signature."""
        outages = self._outages.count

        def take(reply: Reply) -> None:
            if outages != self._outages.count:
                self._check(controls, signature, then)
            elif reply.signature != signature or reply.result.failure:
                then(None if reply.result.transient and not alike else alike, reply.sent_at)
            elif alike + 1 < len(controls):
                self._check(controls, signature, then, alike + 1)
            else:
                then(alike + 1, reply.sent_at)

        self._requester.control(controls[alike].request, take)

    def _check_origin(self, streak: Streak, last: Reply) -> None:
        assert streak.other
        site, controls = site_of(last.request.url.host), [streak.other]
        if last.request.url.scheme == "http":
            controls += [each for each in self._plain_controls([last]) if site_of(each.request.url.host) != site]

        def checked(alike: int | None, sent_at: float) -> None:
            streak.checking = False
            if alike == 0:
                self._pass_origin(streak.passed_control(sent_at))
            elif alike is None:
                self._refuse(streak.take(last.signature))
            elif alike == len(controls) > 1:
                self._portal(last)
            else:
                self._turned_away(streak, last)

        self._check(controls, last.signature, checked)

    def _check_plain(self, streak: Streak, last: Reply) -> None:
        alike = [each for each in streak.held if each.signature == last.signature]
        controls = self._plain_controls(alike)

        def clear(before: float = math.inf) -> None:
            streak.checking = False
            self._pass_plain(streak.passed_control(before))

        def checked(found: int | None, sent_at: float) -> None:
            if found != len(controls):
                return clear(sent_at)
            streak.checking = False
            return self._portal(last)

        if controls and len({site_of(each.request.url.host) for each in alike}) > 1:
            self._check(controls, last.signature, checked)
        elif self._first and not streak.other:
            first, self._first = self._first, None
            first.check(alike, clear)
        else:
            clear()

    def _portal(self, last: Reply) -> None:
        taken = [reply for streak in self._holding for reply in streak.take(last.signature)]
        for streak in self._holding:
            streak.length = 0
        self._outages.begin_portal(last, taken)

    def _turned_away(self, streak: Streak, last: Reply) -> None:
        streak.refusal, streak.refused_at = last.signature, self._clock()
        self._requester.engine.stay_away(last.request.url)
        self._refuse(streak.take(last.signature))
        if (site := site_of(last.request.url.host)) not in self._refusing and len(self._refusing) < _NAMED_SITES:
            self._refusing[site] = None
            self._progress.notice = f"{site} is turning us away, so its other links are left for the next run."
            self._progress.troubles.append(
                f"{site} began to give one answer to everything ({last.description}). None of those answers was kept."
            )

    def _refuse(self, replies: Iterable[Reply]) -> None:
        for reply in replies:
            self._deliver(reply.as_refusal())
