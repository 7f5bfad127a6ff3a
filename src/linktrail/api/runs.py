"""What `resolve` and `archive` share: a run's results in order, and its closing account."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from linktrail.errors import warn
from linktrail.model import Archived, Outcome, Progress, Resolved, Summary
from linktrail.tables.relation import Relation
from linktrail.text import counted

R = TypeVar("R", Resolved, Archived)
_HINTS = {
    Outcome.BLOCKED: "Some links lead to non-public addresses. If those are yours, use --allow-network.",
    Outcome.RATE_LIMITED: "Some sites told us to stay away. Run this again later, perhaps with a lower --site-rate.",
    Outcome.TIMEOUT: "Running this again asks only about what failed. A longer --timeout may help.",
    Outcome.ROBOTS_DENIED: "robots.txt forbids some pages, or answered 5xx, which counts as forbidding.",
    Outcome.INVALID_URL: "Some cells are not one URL. If they hold text or several links, run `extract` first.",
    Outcome.TRUNCATED: "Links cut short (…) cannot be followed. A fuller export may have them whole.",
}


def in_given_order(links: list[str], results: Iterable[R]) -> list[R]:
    """A result for each link given, and then any that the run added."""
    by_link, given = {result.url: result for result in results}, set(links)
    return [by_link[link] for link in links] + [result for url, result in by_link.items() if url not in given]


def warn_of_trouble(progress: Progress) -> None:
    for sentence in progress.troubles:
        warn(sentence)


def summarize(verb: str, table: Relation, progress: Progress, outcomes: Counter[Outcome]) -> Summary:
    work = f"{counted(outcomes.total(), 'link')} ({progress.total:,} different)"
    ranked = sorted(outcomes.items(), key=lambda pair: (-pair[1], pair[0]))
    summary = table.summary(f"{verb} {work} with {counted(progress.requests, 'request')}.", dict(ranked))
    summary.notes += [*progress.notes, *filter(None, [progress.outages]), *progress.troubles]
    summary.notes += [hint for outcome, hint in _HINTS.items() if outcomes[outcome]]
    warn_of_trouble(progress)
    if progress.interrupted:
        summary.interrupted = True
        summary.notes.append("Interrupted. Run the same command again to finish: what was answered is kept.")
    return summary
