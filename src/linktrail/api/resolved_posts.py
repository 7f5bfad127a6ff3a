"""From whatever `report` and `bookmarks` are given to a resolved table. Each file may be at another stage."""

from collections.abc import Sequence

from linktrail.analysis.resolved import is_resolved
from linktrail.analysis.shares import links_to_count
from linktrail.api.extract import extract_links
from linktrail.api.resolve import COLUMNS, resolve_links
from linktrail.model import Summary
from linktrail.resolving.run import Wanted
from linktrail.settings import BookmarkSettings, PostSettings, ReportSettings, ShareSettings
from linktrail.tables.choose import holds_links_already
from linktrail.tables.link_results import WithResults
from linktrail.tables.relation import Relation
from linktrail.text import counted
from linktrail.urls.rules import load_rules
from linktrail.urls.site_filter import SiteFilter


def resolve_posts(table: Relation, settings: ReportSettings | BookmarkSettings) -> tuple[Relation, list[Summary]]:
    """Extract and resolve, as far as that has not been done. Rows that came resolved stand first."""
    if isinstance(table, WithResults) and is_resolved(table):
        return table, []
    resolved: list[Relation] = []
    links: list[Relation] = []
    posts: list[Relation] = []
    for file in table.files():
        if is_resolved(file):
            done, waiting = _split(file)
            resolved += [done] if done.rows or not waiting else []
            links += [waiting] if waiting else []
        else:
            (links if holds_links_already(file, settings.column) else posts).append(file)
    summaries, results = [], []
    if resolved:
        summaries.append(_taken(_joined(resolved)))
        results += resolved
    if posts:
        extracted, summary = extract_links(_joined(posts), settings.only(PostSettings))
        summaries.append(summary())
    # --column names the text in posts, and so the two kinds cannot always be resolved as one table.
    waiting_tables = [(links, settings.column), ([extracted] if posts else [], None)]
    for tables, column in waiting_tables:
        if tables:
            rows, summary = resolve_links(
                joined := _joined(tables), column, settings, _wanted(joined, column, settings.only(ShareSettings))
            )
            summaries.append(summary())
            results.append(rows)
    if len(table.files()) > 1 or is_resolved(table):
        summaries[0].notes += table.remarks.notes
        summaries[0].counts |= {"unreadable": table.remarks.unread} if table.remarks.unread else {}
    return _joined(results), summaries


def _wanted(links: Relation, column: str | None, settings: ShareSettings) -> Wanted:
    sites = SiteFilter(settings.site, settings.exclude_site, load_rules(settings.rules))
    return Wanted(links_to_count(links, column, settings), sites if sites.active else None)


def _joined(tables: Sequence[Relation]) -> Relation:
    if len(tables) == 1:
        return tables[0]
    return Relation(tables[0].workspace, "The input", [part for table in tables for part in table.parts])


def _split(file: Relation) -> tuple[Relation, Relation | None]:
    """The rows that have an outcome, and any that were added since, without the empty columns of results."""
    outcome = file.require("outcome")
    waiting = file.selected(
        [name for name in file.columns if name.casefold() not in COLUMNS] or ["longurl"], f"{outcome} IS NULL"
    )
    parts = [file.selected(file.columns, f"{outcome} IS NOT NULL")] if waiting.rows else file.parts
    return Relation(file.workspace, file.name, parts), Relation(
        file.workspace, file.name, [waiting]
    ) if waiting.rows else None


def _taken(table: Relation) -> Summary:
    query = f"SELECT {table.require('outcome')}, count(*) FROM {table.sql} GROUP BY 1 ORDER BY 2 DESC, 1"
    return Summary(f"Took {counted(table.rows, 'link')}, already resolved.", dict(table.workspace.rows(query)))
