"""A post counts once. Rows alike in id, author and text are repeats, as where two pulls of a collection overlap."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from linktrail.model import SkipReason
from linktrail.settings import RepeatSettings
from linktrail.tables import names
from linktrail.tables.cells import PLAIN, literal
from linktrail.tables.posts import ROUNDED
from linktrail.tables.relation import Part, Relation


def _identity_sql(table: Relation, settings: RepeatSettings, link: str) -> str | None:
    """A digest of each row, or NULL where its id tells nothing. An id alone may be a mere row number."""

    def first(cells: list[str]) -> str:
        return f"coalesce({', '.join(cells)})" if cells else "NULL"

    ids, texts = table.all_usual(names.ID), table.all_usual(names.TEXT)
    authors = (
        [table.require(settings.user_column)]
        if settings.user_column
        else table.all_usual((*names.AUTHOR[1:], names.AUTHOR[0]))
    )
    if not ids or not (texts or (authors and link != "NULL")):
        return None
    # Files differ in their line ends, in the spaces that they keep, and in what an old encoding made of an accent.
    text = f"regexp_replace(trim(replace({first(texts)}, chr(13), '')), '[\\x{{80}}-\\x{{2ff}}]', '?', 'g')"
    digest = f"hash({first(ids)}, {first(authors)}, {text}, {link})"
    telling = f"{first(ids)} NOT IN {names.MISSING} AND NOT regexp_matches({first(ids)}, {literal(ROUNDED)})"
    return f"CASE WHEN {telling} THEN {digest} END"


def without_repeats(table: Relation, settings: RepeatSettings, link: str = "NULL") -> Relation:
    """In a table of links, `link` is SQL for what tells a post's rows apart."""
    if settings.keep_repeats or table.has_no_repeats or not (identity := _identity_sql(table, settings, link)):
        return table
    ids = f"hash(coalesce({', '.join(table.all_usual(names.ID))}), {link})"
    if table.workspace.value(f"SELECT count(DISTINCT {ids}) = count(*) FROM {table.sql}"):  # several times as quick
        return table
    query = f"SELECT {identity} AS digest FROM {table.sql} GROUP BY 1 HAVING count(*) > 1 AND digest IS NOT NULL"
    if not (repeated := {digest: False for (digest,) in table.workspace.each_row(query)}):
        return table
    parts = [
        _first_rows(table, list(run), identity, repeated) for _, run in groupby(table.scans, lambda part: part.columns)
    ]
    kept = Relation(table.workspace, table.name, parts)
    kept.remarks = table.remarks.with_left_out(SkipReason.REPEAT, table.rows - kept.rows)
    kept.link = kept.find(table.name_of(table.link)) if table.link else None
    return kept


def _first_rows(table: Relation, parts: list[Part], identity: str, seen: dict[int, bool]) -> Part:
    """Parts of one shape as one, less the rows that were seen before. SQL's ways of doing so would reorder them."""
    part = replace(parts[0], links_sql="", rows=0, has_unique_ids=False, more_sources=(), staged_in=None)
    with_line = table.line_maker(PLAIN, [table.require(column) for column in part.columns])

    def lines() -> Iterator[bytes]:
        for each in parts:
            query = f"SELECT {identity}, encode(line) FROM {with_line(table.scans[each])}"
            for digest, line in table.workspace.each_row(query):
                if not seen.get(digest):
                    part.rows += 1
                    yield line + b"\n"
                if digest in seen:
                    seen[digest] = True

    part.sql = table.workspace.spool(table.workspace.scratch(), lines(), len(part.columns))
    return part
