"""`resolve` for a table of links."""

from collections import Counter

from linktrail.api.link_rows import LinkRows
from linktrail.api.resolve import resolve_links
from linktrail.model import Outcome, Progress, Resolved, Summary, Watcher, counted
from linktrail.net.dns import Lookup, system_lookup
from linktrail.settings import ResolveSettings
from linktrail.tables.choose import link_column
from linktrail.tables.relation import Relation
from linktrail.tables.writing import Output

_DETAILS = Resolved._fields[2:]
_HINTS = {
    Outcome.BLOCKED: "Some links lead to non-public addresses. If those are yours, use --allow-network.",
    Outcome.RATE_LIMITED: "Some sites told us to stay away. Run this again later, perhaps with a lower --site-rate.",
    Outcome.TIMEOUT: "Running this again asks only about what failed. A longer --timeout may help.",
    Outcome.ROBOTS_DENIED: "robots.txt forbids some pages, or answered 5xx, which counts as forbidding.",
    Outcome.INVALID_URL: "Some cells are not one URL. If they hold text or several links, run `extract` first.",
    Outcome.TRUNCATED: "Links cut short (…) cannot be followed. A fuller export may have them whole.",
}


def resolve_table(
    table: Relation,
    column: str | None,
    settings: ResolveSettings,
    output: Output,
    watcher: Watcher | None = None,
    lookup: Lookup = system_lookup,
) -> Summary:
    rows = LinkRows(table, link_column(table, column), _DETAILS, output)

    def on_result(result: Resolved) -> None:
        link, longurl, outcome, status, hops, *rest = result
        rows.on_result(link, outcome, longurl, [outcome, str(status or ""), str(hops), *rest])

    with rows.open({"status": int, "hops": int}) as sheet:
        progress = resolve_links(rows.links, settings, on_result, watcher, lookup)
        outcomes = rows.write(sheet)
    summary = summarize("Resolved", table, progress, outcomes)
    if settings.offline and outcomes[Outcome.NOT_CHECKED]:
        summary.notes.append("The cache has no answer for some links. Run without --offline to ask about them.")
    return summary


def summarize(verb: str, table: Relation, progress: Progress, outcomes: Counter[Outcome]) -> Summary:
    """The closing account of a run over a table's links."""
    work = f"{counted(outcomes.total(), 'link')} ({progress.total:,} different)"
    work += f" with {counted(progress.requests, 'request')}"
    summary = table.summary(f"{verb} {work}.", {str(outcome): count for outcome, count in outcomes.most_common()})
    summary.notes += progress.notes
    summary.notes += (
        [progress.trouble] if progress.trouble else [hint for outcome, hint in _HINTS.items() if outcomes[outcome]]
    )
    if progress.interrupted:
        summary.interrupted = True
        summary.notes.append("Interrupted. Run the same command again to finish: what was answered is kept.")
    return summary
