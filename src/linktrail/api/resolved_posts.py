"""From whatever `report` and `bookmarks` are given to a resolved table. Each file may be at another stage."""

from collections import Counter
from collections.abc import Sequence

from linktrail.analysis.resolved import is_resolved, shared_link_sql
from linktrail.api.extract import extract_links
from linktrail.api.resolve_table import COLUMNS, resolve_links
from linktrail.model import Summary
from linktrail.settings import BookmarkSettings, ExtractSettings, ReportSettings, ShareSettings
from linktrail.tables.choose import holds_links_already, link_column, post_columns, without_other_shapes
from linktrail.tables.link_results import WithResults
from linktrail.tables.relation import SEVERAL_FILES, Relation
from linktrail.tables.repeats import without_repeats
from linktrail.text import counted


def resolve_posts(table: Relation, settings: ReportSettings | BookmarkSettings) -> tuple[Relation, list[Summary]]:
    """Extract and resolve, as far as that has not been done. Rows that came resolved stand first."""
    if (
        isinstance(table, WithResults)
        and is_resolved(table)
        and not settings.recover
        and (table.has_no_repeats or settings.keep_repeats)
    ):
        return table, []
    table = without_other_shapes(table, lambda shape: is_resolved(shape) or post_columns(shape, settings.column))
    resolved, links, posts = _by_stage(table, settings.column)
    summaries, results = [], []
    waiting: list[tuple[Relation, str | None]] = []
    if resolved:
        known = _joined(resolved)
        known = without_repeats(known, settings, shared_link_sql(known))
        if settings.recover:
            waiting.append((known, None))
        else:
            results.append(known)
            summaries.append(_taken(known))
    # --column names the text in posts, and so the two kinds cannot always be resolved as one table.
    if links:
        joined, column = _joined(links), settings.link_column
        waiting.append((without_repeats(joined, settings, link_column(joined, column)), column))
    if posts:
        extracted, summary = extract_links(_joined(posts), settings.narrowed(ExtractSettings))
        summaries.append(summary())
        waiting.append((extracted, None))
    for each, column in waiting:
        rows, summary = resolve_links(each, column, settings, settings.narrowed(ShareSettings))
        summaries.append(summary())
        results.append(rows)
    if table not in (*links, *posts):
        remarks = table.summary("", {})
        summaries[0].notes += remarks.notes
        summaries[0].counts = dict(Counter(summaries[0].counts) + Counter(remarks.counts))
    if len(results) > 1:  # a post may stand in an old report's links, and again among the new ones
        whole = _joined(results)
        results = [without_repeats(whole, settings, shared_link_sql(whole))]
        summaries += [results[0].summary("Joined the files.", {"links": results[0].rows})] * (results[0] is not whole)
    return results[0], summaries


def _by_stage(table: Relation, column: Sequence[str]) -> tuple[list[Relation], list[Relation], list[Relation]]:
    resolved: list[Relation] = []
    links: list[Relation] = []
    posts: list[Relation] = []
    for shape in table.shapes:
        files = table if shape is table else Relation(table.workspace, shape.name, shape.parts)
        if is_resolved(files):
            done, waiting = _split(files)
            resolved += [done] if done.rows or not waiting else []
            links += [waiting] if waiting else []
        else:
            (links if holds_links_already(files, column) else posts).append(files)
    return resolved, links, posts


def _joined(tables: Sequence[Relation]) -> Relation:
    if len(tables) == 1:
        return tables[0]
    return Relation(tables[0].workspace, SEVERAL_FILES, [part for table in tables for part in table.parts])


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
    return table.summary(f"Took {counted(table.rows, 'link')}, already resolved.", dict(table.workspace.rows(query)))
