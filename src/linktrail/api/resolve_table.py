"""The step `resolve`."""

from collections import Counter
from contextlib import closing

from linktrail.analysis.resolved import is_resolved, result_sql, shared_link_sql, state_sql
from linktrail.analysis.shares import first_shares
from linktrail.api.progress import watching
from linktrail.api.runs import summarize
from linktrail.api.step import Step
from linktrail.model import Outcome, Resolved, State
from linktrail.resolving.run import ResolveRun, Wanted
from linktrail.settings import ResolveSettings, ShareSettings
from linktrail.tables.choose import link_column, link_notes
from linktrail.tables.link_results import LinkResults, WithResults
from linktrail.tables.relation import Relation
from linktrail.tables.types import ColumnType, text_columns
from linktrail.text import counted
from linktrail.urls.rules import load_rules
from linktrail.urls.site_filter import SiteFilter

COLUMNS = text_columns(name for name in Resolved._fields if name != "url")
COLUMNS |= {"status": ColumnType.INTEGER, "hops": ColumnType.INTEGER}
_OUTCOMES = frozenset(Outcome)


def resolve_links(
    table: Relation, column: str | None, settings: ResolveSettings, counting: ShareSettings | None = None
) -> Step:
    """`counting` says what a report will count. With `recover`, of a resolved table only what has rotted is redone."""
    is_redone = settings.recover and is_resolved(table) and not column
    link = shared_link_sql(table) if is_redone else link_column(table, column)
    results, outcomes = LinkResults(table, link), Counter[Outcome]()
    earlier = _take_earlier(table, link, results) if is_redone else {}
    links = Counter({each: rows for each, rows in results.rows_of.items() if each not in earlier or earlier[each][1]})
    unanswered = dead_shares = 0
    with watching(settings.progress) as watcher:
        run = ResolveRun(links, settings, watcher, _wanted(table, link, settings, counting))
        with closing(iter(run)) as resolutions:
            for row, destination in resolutions:
                if row.url in earlier and row.state is not State.ROTTED and not row.recovered_from and not row.status:
                    continue  # nothing was learnt that outweighs the earlier row
                earlier.pop(row.url, None)
                results[row.url] = row.cells() + (() if is_redone else destination.cells())
                outcomes[row.outcome] += links[row.url]
                unanswered += row.chain.endswith(f"[{Outcome.NOT_CHECKED}]")
                dead_shares += links[row.url] if destination.shortened and row.state is State.ROTTED else 0
    for each, (outcome, _) in earlier.items():
        outcomes[outcome] += results.rows_of[each]
    summary = summarize("Resolved", table, run.progress, outcomes)
    summary.notes[:0] = link_notes(table, column)
    if settings.offline and unanswered:
        summary.notes.append("The cache has no answer for some links. Run without --offline to ask about them.")
    if dead_shares and not settings.recover:
        summary.notes.append(
            f"Dead short links hold {counted(dead_shares, 'share')}. --recover asks an archive where they led."
        )
    replaced = [name for name in table.columns if name.casefold() in COLUMNS] if is_redone else []
    return Step(WithResults(table, link, results, COLUMNS, None if is_redone else run.rules, replaced), lambda: summary)


def _take_earlier(table: Relation, link: str, results: LinkResults) -> dict[str, tuple[Outcome, bool]]:
    """Put a resolved table's own results into `results`. Give each link's outcome, and whether it may be recovered."""
    earlier = {}
    cells = {name: result_sql(table, name) for name in COLUMNS} | {"state": state_sql(table)}
    cells |= {name: f"try_cast({cells[name]} AS DOUBLE)::BIGINT::VARCHAR" for name in ("status", "hops")}
    for each, *texts in table.texts([link, *cells.values()]):
        row = dict(zip(COLUMNS, texts, strict=True))
        if each not in earlier and (outcome := row["outcome"].lower()) in _OUTCOMES:
            results[each] = texts
            may_be_rot = row["state"] == State.ROTTED or outcome in (Outcome.DNS_ERROR, Outcome.CONNECT_ERROR)
            earlier[each] = Outcome(outcome), may_be_rot and not row["archived_copy"]
    return earlier


def _wanted(table: Relation, link: str, settings: ResolveSettings, counting: ShareSettings | None) -> Wanted:
    counting = counting or ShareSettings()
    sites = SiteFilter(counting.site, counting.exclude_site, load_rules(settings.rules))
    leaves_out = bool(counting.since or counting.until or counting.no_reposts)
    dates = first_shares(table, link, counting) if leaves_out or settings.recover else {}
    return Wanted(
        dates if leaves_out else None, sites if sites.active else None, {each: at for each, at in dates.items() if at}
    )
