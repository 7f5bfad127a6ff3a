"""Telling a host's failure from our own network's.

The rules that this module keeps:
- A failure is passed on only once a later request has been answered. If none comes by itself, controls are probed.
- If the probes fail too, that is an outage: the engine pauses, and what failed is requested again afterwards.
- A name that is not found, or a connection that is refused, is probed once more after that evidence, and needs it
  again. Only then is it `confirmed`.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from linktrail.errors import LinktrailError
from linktrail.fetch.replies import Control, Controls, OnReply, OriginKey, Reply, Requester, one_for_each_site
from linktrail.model import GAVE_UP, NETWORK_AUTHENTICATION, REFUSED, Outcome, Progress
from linktrail.text import counted
from linktrail.urls.sites import is_address, site_of

LONGEST_OUTAGE, _LONGEST_FOR_ONE_SITE = 600.0, 120.0
_PATIENCE = 5.0  # seconds of silence, or without evidence, before a probe
_LONGEST_PATIENCE = 60.0
_PROBE_GAP, _GAP_AFTER_FAILURE = 3.0, 1.0
_PROBES = 3
_MANY_FAILURES = 20
_SEVERAL_SITES, _SEVERAL_URLS, _MANY_SITES = 3, 10, 25
_VERDICT_LIFE = 60.0
_NOTHING_ANSWERS = "Nothing could be reached, so nothing was written. Check the network or proxy, and run this again."


class _Verdict(NamedTuple):
    until: float
    detail: str | None  # of the failure that the second probe met, if it met one


class OutageWatch:
    def __init__(
        self,
        requester: Requester,
        controls: Controls,
        progress: Progress,
        deliver: OnReply,
        resend: OnReply,
        *,
        strict: bool,
    ) -> None:
        """Unless `strict`, a run in which nothing answers is no error."""
        self._requester, self._engine, self._controls = requester, requester.engine, controls
        self._progress, self._deliver, self._resend, self._strict = progress, deliver, resend, strict
        self._began = self._engine.clock()
        self.answered_send = -1.0  # when the latest request that showed the web to be there went out
        self.anything_answered = False
        self._failures: deque[Reply] = deque()
        self._name_failures: deque[Reply] = deque()
        self._suspects: dict[OriginKey, list[Reply]] = {}  # these wait for a second probe of their origin
        self._second_probes: set[Reply] = set()
        self._verdicts: dict[OriginKey, _Verdict] = {}
        self._sites_asked: set[str] = set()
        self._probes = self._turn = 0  # those sent since there was last evidence; and ever
        self._next_probe, self._patience = 0.0, _PATIENCE
        self._since: float | None = None  # the start of the outage
        self._portal = self._last_portal = ""  # the signature of its answers
        self._cause, self._waited = "", 0.0
        self._is_one_site = False  # the outage may be only its own
        self._waited_in_vain = False
        self.count = 0

    def note_asked(self, host: str) -> None:
        if len(self._sites_asked) < _MANY_SITES:
            self._sites_asked.add(site_of(host))

    def is_portals(self, reply: Reply) -> bool:
        return reply.signature == self._portal or (
            reply.signature == self._last_portal and reply.sent_at < self._engine.resumed_at
        )

    def add(self, reply: Reply) -> None:
        verdict = self._verdicts.get(reply.origin)
        if verdict and reply.at < verdict.until and verdict.detail == reply.result.detail:
            self._pass(reply, confirmed=True)
        else:
            self._hold(reply)

    def _hold(self, reply: Reply) -> None:
        (self._name_failures if reply.result.failure == Outcome.DNS_ERROR else self._failures).append(reply)

    def tend(self, now: float, *, idle: bool, expecting: bool) -> None:
        """`idle`: nothing is out but probes. `expecting`: something is out that has not failed in an earlier run."""
        if self._since is not None:
            self._wait_out(now, self._since)
            return
        self._vouch(self._failures, self.answered_send, now)
        self._vouch(self._name_failures, min(self.answered_send, self._engine.names.worked_at), now)
        waiting = len(self._failures) + len(self._name_failures)
        oldest = min((each[0].at for each in (self._failures, self._name_failures) if each), default=now)
        silent = expecting and self._engine.silence > self._patience
        if silent or (waiting and (idle or waiting >= _MANY_FAILURES or now - oldest > _PATIENCE)):
            self._seek_evidence(now, waiting, idle)
        else:
            self._probes = 0

    def _vouch(self, failures: deque[Reply], until: float, now: float) -> None:
        while failures and failures[0].at <= until:
            reply = failures.popleft()
            verdict = self._verdicts.get(reply.origin)
            if reply in self._second_probes:
                self._conclude(reply, now)
            elif verdict and now < verdict.until:
                self._pass(reply, confirmed=verdict.detail == reply.result.detail)
            elif not self._needs_second_probe(reply):
                self._pass(reply, confirmed=True)
            elif reply.origin in self._suspects:
                self._suspects[reply.origin].append(reply)
            else:
                self._suspects[reply.origin] = [reply]
                self._requester.probe(reply.request, self._probed_again)

    def _needs_second_probe(self, reply: Reply) -> bool:
        """Those that are quick to make, and those for a host that may only have stumbled."""
        quick = reply.result.failure in (Outcome.DNS_ERROR, Outcome.CONNECT_ERROR)
        return quick or (reply.result.detail.endswith(GAVE_UP) and self._controls.has_answered(reply.origin))

    def _probed_again(self, probe: Reply) -> None:
        if probe.result.failure and probe.sent_at >= self._engine.resumed_at:
            self._second_probes.add(probe)
            self._hold(probe)
            return
        self._verdicts[probe.origin] = _Verdict(0 if probe.result.failure else probe.at + _VERDICT_LIFE, None)
        for reply in self._suspects.pop(probe.origin):
            self._resend(reply)

    def _conclude(self, probe: Reply, now: float) -> None:
        self._second_probes.remove(probe)
        if len(self._verdicts) > 10_000:
            self._verdicts = {origin: each for origin, each in self._verdicts.items() if each.until > now}
        self._verdicts[probe.origin] = _Verdict(now + _VERDICT_LIFE, probe.result.detail)
        for reply in self._suspects.pop(probe.origin):
            self._pass(
                reply, confirmed=reply.result.detail == probe.result.detail or reply.result.detail.endswith(GAVE_UP)
            )

    def _pass(self, reply: Reply, *, confirmed: bool) -> None:
        # A host that answered and now refuses connections may be refusing only us.
        if confirmed and not (reply.result.detail == REFUSED and self._controls.has_answered(reply.origin)):
            reply = replace(reply, result=reply.result._replace(confirmed=True))
        self._deliver(reply)

    def _take_failures(self) -> list[Reply]:
        taken = []
        for reply in (*self._failures, *self._name_failures):
            taken += self._suspects.pop(reply.origin) if reply in self._second_probes else [reply]
        for held in (self._failures, self._name_failures, self._second_probes):
            held.clear()
        return taken

    def _usable_controls(self) -> list[Control]:
        def is_usable(control: Control) -> bool:
            url = control.request.url
            tells_of_names = not (self._name_failures and is_address(url.host))
            return tells_of_names and control.signature != self._portal and self._engine.is_available(url)

        controls = self._controls.all(*(["http"] if self._portal else ["https", "http"]))
        return list(one_for_each_site(filter(is_usable, controls)).values())

    def _probe(self, controls: list[Control], now: float, gap: float) -> None:
        control = controls[self._turn % len(controls)]
        self._probes, self._turn, self._next_probe = self._probes + 1, self._turn + 1, now + gap
        self._requester.probe(control.request, partial(self._probed, control))

    def _seek_evidence(self, now: float, waiting: int, idle: bool) -> None:
        if now < self._next_probe and (self._probes or not idle):
            return
        controls = self._usable_controls()
        if controls and self._probes < _PROBES:
            self._probe(controls, now, _PROBE_GAP)
        elif not self.anything_answered:
            self._nothing_answers(now, idle, {site_of(each.request.url.host) for each in controls})
        elif len(controls) > 1 or (
            controls and waiting + self._engine.open >= _SEVERAL_URLS and not self._waited_in_vain
        ):
            self._begin(now, "The network seems to be down.")
            self._is_one_site = len(controls) == 1
        else:
            self._give_up(now)

    def _nothing_answers(self, now: float, idle: bool, probed: set[str]) -> None:
        """One site that answered before may only be turning us away."""
        failures = len(self._failures) + len(self._name_failures)
        several = len(self._sites_asked | probed) >= _SEVERAL_SITES or (
            failures >= _SEVERAL_URLS and probed != self._sites_asked
        )
        hopeless = len(self._sites_asked) >= _MANY_SITES and now - self._began > _LONGEST_PATIENCE
        if self._strict and ((idle and several) or hopeless):
            raise LinktrailError(_NOTHING_ANSWERS)
        if idle:
            self._give_up(now)

    def _give_up(self, now: float) -> None:
        """There is no telling whose failures these are."""
        self._probes, self._next_probe = 0, now + _PATIENCE
        self._patience = min(2 * self._patience, _LONGEST_PATIENCE)
        for reply in self._take_failures():
            self._deliver(reply)

    def _probed(self, control: Control, reply: Reply) -> None:
        result = reply.result
        diverted = result.status == NETWORK_AUTHENTICATION or (result.via and reply.signature != control.signature)
        if self._portal:
            diverted = reply.signature == self._portal
        if result.failure or (reply.request.url.scheme == "http" and diverted):
            if self._since is None:
                self._next_probe = min(self._next_probe, reply.at + _GAP_AFTER_FAILURE)
            return
        self.anything_answered, self.answered_send = True, max(self.answered_send, reply.sent_at)
        self._probes, self._next_probe = 0, reply.at + _GAP_AFTER_FAILURE
        self._patience = min(2 * self._patience, _LONGEST_PATIENCE) if self._engine.silence else self._patience
        if self._since is not None:
            self._end(reply.at - self._since)

    def begin_portal(self, example: Reply, taken: Iterable[Reply]) -> None:
        self._portal = example.signature
        if self._since is None:
            self._begin(example.at, f"Every plain-http request gets {example.description}. Sign in with a browser.")
        for reply in taken:
            self._resend(reply)

    def _begin(self, now: float, cause: str) -> None:
        self._since, self._cause, self._patience, self._is_one_site = now, cause, _PATIENCE, False
        self.count += 1
        self._progress.notice = f"{cause} Waiting for up to {LONGEST_OUTAGE // 60:.0f} minutes."
        self._engine.pause()

    def _wait_out(self, now: float, since: float) -> None:
        if self._is_one_site and now - since > _LONGEST_FOR_ONE_SITE:
            self._since, self._progress.notice, self._waited_in_vain = None, "", True
            self._progress.troubles.append(
                "The one site stopped answering, or the network went away. Run this again later."
            )
            self._engine.resume()
            self._give_up(now)
            return
        if now - since > LONGEST_OUTAGE:
            raise LinktrailError(
                f"{self._cause} It has been so for {LONGEST_OUTAGE // 60:.0f} minutes, and nothing was written."
                " Run this again when the network is back: what was answered is kept."
            )
        if now >= self._next_probe and (controls := self._usable_controls()):
            self._probe(controls, now, max(_PATIENCE, (now - since) / 10))

    def _end(self, seconds: float) -> None:
        self._since, self._progress.notice, self._patience = None, "", _PATIENCE
        self._portal, self._last_portal, self._waited = "", self._portal, self._waited + seconds
        self._verdicts.clear()
        self._engine.resume()
        for reply in self._take_failures():
            self._resend(reply)
        self._progress.outages = (
            f"The network was away {counted(self.count, 'time')}, for {timedelta(seconds=round(self._waited))} in all."
            " What failed then was requested again."
        )
