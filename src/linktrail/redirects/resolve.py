"""From a link to its row: its chain, a made-up sibling where a redirect is suspect, and what was recovered."""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

from linktrail.model import HopResult, Resolution, State
from linktrail.redirects.chain import Chain, Hop, HopRequest, RedirectPolicy, follow
from linktrail.redirects.classify import classify, decide, resolution_of
from linktrail.redirects.ending import Ending, Verdict
from linktrail.redirects.identity import made_up_sibling
from linktrail.redirects.recovery import Missing
from linktrail.redirects.rot_rules import suspect_hop
from linktrail.redirects.shapes import looks_short
from linktrail.urls.clean import drop_trackers
from linktrail.urls.parse import parse


class Followed(NamedTuple):
    resolution: Resolution
    missing: Missing | None = None  # what an archive has yet to be asked about


def resolve(link: str, policy: RedirectPolicy) -> Generator[HopRequest, HopResult, Followed]:
    recovered: dict[str, HopResult] = {}
    while (chain := (yield from follow(link, policy, recovered))).hops:
        ending = Ending(chain, policy.rules)
        verdict = yield from _verdict(ending, policy)
        row, destination = resolution_of(link, chain, ending, verdict)
        row = row._replace(recovered_from=next(iter(recovered.values())).detail) if recovered else row
        for hop, missing in _lost(chain, verdict, row.state, policy):
            found = yield missing.request
            if found.failure:
                return Followed(Resolution(row, destination), missing if row.state is State.ROTTED else None)
            if found.via and hop.url.requested not in recovered:
                recovered[hop.url.requested] = found
                break
            if found.status < 300 and not found.via and row.state is State.ROTTED:
                return Followed(Resolution(row._replace(title=found.title, archived_copy=found.detail), destination))
        else:
            return Followed(Resolution(row, destination))
    return Followed(classify(link, chain, policy.rules))


def _verdict(ending: Ending, policy: RedirectPolicy) -> Generator[HopRequest, HopResult, Verdict]:
    verdict = decide(ending)
    if verdict.rule or not (suspect := suspect_hop(ending)):
        return verdict
    worth_asking = policy.worth_asking or (lambda *_: True)
    probing = replace(policy, worth_asking=lambda url, short: not short and worth_asking(url, short))
    ending.sibling = yield from follow(made_up_sibling(drop_trackers(suspect.url, suspect.host)), probing)
    return decide(ending)


def _lost(chain: Chain, verdict: Verdict, state: State, policy: RedirectPolicy) -> list[tuple[Hop, Missing]]:
    """The URLs that an archive may know, best first. A target that was recovered stands whatever its shortener says."""
    last = verdict.destination
    if (state is not State.ROTTED and not last.short) or any(policy.sends_secrets(hop.url) for hop in chain.hops):
        return []
    hops = [last] if last.short else [verdict.shared, last]
    urls = {url: hop for hop in hops if (url := parse(drop_trackers(hop.url, hop.host).requested))}
    return [(hop, Missing(url, hop.short or (hop is last and looks_short(url)))) for url, hop in urls.items()]
