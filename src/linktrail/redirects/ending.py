"""The end of a chain as the rules see it, and the verdict that one of them gives."""

from typing import NamedTuple

from linktrail.model import HopResult, Outcome
from linktrail.redirects.chain import Chain, Hop
from linktrail.redirects.shapes import is_home, looks_short
from linktrail.urls.clean import drop_trackers
from linktrail.urls.rules import Rules

_NO_RESULT = HopResult(failure=Outcome.NOT_CHECKED)


class Verdict(NamedTuple):
    outcome: Outcome
    furthest: Hop  # `longurl`
    shared: Hop
    destination: Hop
    rule: str = ""  # the one that decided


class Ending:
    """`outcome` is what the last hop gives by itself, and `shared` the first hop past wrappers and shorteners."""

    __slots__ = ("hops", "last", "outcome", "result", "rules", "shared", "sibling")

    def __init__(self, chain: Chain, rules: Rules) -> None:
        self.hops, self.rules = chain.hops, rules
        self.last = chain.hops[-1]
        self.result = self.last.result or _NO_RESULT
        self.outcome = chain.outcome or _outcome_of(self.result)
        self.shared = self._first_page()
        self.sibling: Chain | None = None  # where a URL that cannot exist led

    def _first_page(self) -> Hop:
        for at, hop in enumerate(self.hops[:-1]):
            if hop.result and not hop.short and not self.acts_short(at):
                return hop
        return self.last

    def acts_short(self, at: int) -> bool:
        """Whether the hop at this place looks like a short link, and only passed us on to another site."""
        hop = self.hops[at]
        if not looks_short(hop.url):
            return False
        target = next((each for each in self.hops[at + 1 :] if each.url.path != hop.url.path), None)  # past https
        return target is not None and hop.host.site not in (target.host.site, self.last.host.site)

    @property
    def redirected(self) -> bool:
        return len(self.hops) > 1

    @property
    def answered(self) -> bool:
        return self.outcome in (Outcome.OK, Outcome.HTTP_ERROR)

    def verdict(self, outcome: Outcome) -> Verdict:
        """The last hop is the destination."""
        return Verdict(outcome, self.last, self.shared, self.last)

    def replaced(self, outcome: Outcome) -> Verdict:
        """The last hop only stands in the place of what was shared."""
        return Verdict(outcome, self.last, self.shared, self.shared)

    def stopped_at(self, outcome: Outcome, hop: Hop) -> Verdict:
        """Nothing past this hop tells of the link."""
        return Verdict(outcome, hop, self.shared if self.hops.index(self.shared) < self.hops.index(hop) else hop, hop)


def _outcome_of(result: HopResult) -> Outcome:
    if result.failure:
        return Outcome(result.failure)
    if result.status == 429:
        return Outcome.RATE_LIMITED
    return Outcome.OK if result.status < 400 else Outcome.HTTP_ERROR


def is_home_page(hop: Hop) -> bool:
    return len(hop.url.path) < 32 and is_home(drop_trackers(hop.url, hop.host))
