"""Judging a walked chain: its outcome, its destination, and the row that tells of it."""

from functools import lru_cache

from linktrail.model import UNREACHABLE, Answer, Outcome, Resolved, timestamp
from linktrail.pages.facts import CHALLENGE
from linktrail.redirects.chain import Step, Trail
from linktrail.redirects.shapes import is_home, looks_short
from linktrail.redirects.walls import known_wall, looks_like_wall, may_be_wall, named_behind, points_back
from linktrail.urls.clean import drop_trackers
from linktrail.urls.parse import parse
from linktrail.urls.rules import Rules
from linktrail.urls.unwrap import unwrap

_GONE = (404, 410)
_MAY_BE_WALLED = frozenset(
    {Outcome.OK, Outcome.HTTP_ERROR, Outcome.WALLED, Outcome.ROBOTS_DENIED, Outcome.RATE_LIMITED, *UNREACHABLE}
)


@lru_cache(maxsize=1024)
def _second(seconds: int) -> str:
    return timestamp(seconds) if seconds else ""


def judge(link: str, trail: Trail, rules: Rules) -> Resolved:
    steps = trail.steps
    if not steps:
        return Resolved(link, link.strip(), trail.outcome or Outcome.INVALID_URL)
    last = steps[-1]
    answers = [step.answer for step in steps if step.answer]
    outcome = trail.outcome or outcome_of(last)
    longurl, shared, destination = last.url, _shared(steps), last
    if outcome is Outcome.OK and (rules.is_challenge(answers[-1].title) or answers[-1].detail == CHALLENGE):
        outcome = Outcome.WALLED
    elif (
        (len(steps) > 1 or outcome is Outcome.WALLED)
        and outcome in _MAY_BE_WALLED
        and (behind := _behind_wall(steps, rules))
    ):
        outcome, destination, longurl = Outcome.WALLED, behind, behind.url
        shared = shared if shared.answer and steps.index(shared) < len(steps) - 1 and not shared.short else behind
    elif outcome is Outcome.HTTP_ERROR and last.short and answers[-1].status in _GONE:
        outcome = Outcome.DEAD_SHORT_LINK
    elif len(steps) > 1 and outcome in (Outcome.OK, Outcome.HTTP_ERROR):
        if forgotten := _sent_to_own_site(steps, shared):
            outcome, shared, destination, longurl = Outcome.DEAD_SHORT_LINK, forgotten, forgotten, forgotten.url
        elif shared is not last and _is_home(last) and not _is_home(shared):
            outcome, destination = Outcome.MOVED_TO_HOME, shared
    page = answers[-1] if outcome is Outcome.OK else Answer()
    return Resolved(
        link,
        trail.beyond or longurl.href,
        outcome,
        (last.answer and last.answer.status) or None,
        len(answers) - (last.answer is not None and not trail.beyond),
        describe(trail),
        trail.beyond if trail.beyond and shared.short else shared.url.href,
        "" if trail.beyond else drop_trackers(destination.url, destination.host).href,
        "" if trail.beyond else destination.host.site,
        page.title,
        page.canonical and _canonical(page.canonical, last, rules),
        _second(int(max([answer.checked_at for answer in answers], default=0))),
    )


def outcome_of(last: Step) -> Outcome:
    """The outcome that a chain's last answer gives by itself."""
    if last.answer is None:
        return Outcome.NOT_CHECKED
    if last.answer.failure:
        return Outcome(last.answer.failure)
    if last.answer.status == 429:
        return Outcome.RATE_LIMITED
    return Outcome.OK if last.answer.status < 400 else Outcome.HTTP_ERROR


def _behind_wall(steps: list[Step], rules: Rules) -> Step | None:
    """What is behind the wall that a chain ends at. A wall that sent us back is no longer in the way."""
    last = steps[-1]
    known = known_wall(last.url, last.host) if last.host.walls else None
    pages = [step for step in steps[:-1] if step.answer and not step.short]
    if not known and not (pages and may_be_wall(last.url)):
        return None
    pages = [step for step in pages if step.url.requested != last.url.requested and not known_wall(step.url, step.host)]
    pages = [
        step
        for step in pages
        if not looks_like_wall(step.url) and not _acts_short(step, steps[steps.index(step) + 1 :])
    ]
    if any(step.url.path == last.url.path and step.host.site == last.host.site for step in pages) and not known:
        return None
    named = known and named_behind(last.url, known.parameters)
    if named and not any(step.url.path == named.path for step in pages):
        named = unwrap(named, rules)
        return Step(named, rules.host(named.host), False, None)
    back = points_back(last.url, [step.url for step in pages])
    if back or known or looks_like_wall(last.url):
        return next(
            (step for step in reversed(pages) if back in (None, step.url)),
            steps[-2] if known and len(steps) > 1 else None,
        )
    return None


def _shared(steps: list[Step]) -> Step:
    """The first step past the wrappers and shorteners, listed or not."""
    for at, step in enumerate(steps[:-1]):
        if step.answer and not step.short and not _acts_short(step, steps[at + 1 :]):
            return step
    return steps[-1]


def _acts_short(step: Step, later: list[Step]) -> bool:
    if not looks_short(step.url):
        return False
    onward = next((each for each in later if each.url.path != step.url.path), None)  # past http to https
    return onward is not None and onward.host.site != step.host.site and later[-1].host.site != step.host.site


def _sent_to_own_site(steps: list[Step], shared: Step) -> Step | None:
    """The short link that its shortener answered with its own home or error page."""
    last = steps[-1]
    if last.host.shortener is None or last.host.shortener.pattern or (last.short and last.url.path != "/404"):
        return None
    before = [step for step in steps[: steps.index(shared) + (shared is not last)] if step.short]
    same_firm = before and before[-1].host.site.replace(".", "")[:4] == last.host.site.replace(".", "")[:4]
    return before[-1] if same_firm else None


def _is_home(step: Step) -> bool:
    return len(step.url.path) < 32 and is_home(drop_trackers(step.url, step.host))


def _canonical(named: str, page: Step, rules: Rules) -> str:
    """Many sites call their home page the canonical of every page, which would merge them all."""
    url = parse(named)
    if not url or (is_home(drop_trackers(url, rules.host(url.host))) and not _is_home(page)):
        return ""
    return url.href


def describe(trail: Trail) -> str:
    """Each URL, with its status and how it was left."""
    parts = []
    for step in trail.steps:
        answer = step.answer
        if answer is None:
            note = "not asked" if step is trail.steps[-1] else "wrapper"
        elif answer.failure:
            note = f"{answer.failure}: {answer.detail}" if answer.detail else answer.failure
        else:
            note = str(answer.status) if answer.via in ("", "location") else f"{answer.status} {answer.via}"
        parts.append(f"{step.url.href} [{note}]")
    return " -> ".join([*parts, trail.beyond] if trail.beyond else parts)
