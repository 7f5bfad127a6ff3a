"""Taking the obvious column, or saying why there is none."""

from collections.abc import Sequence

from linktrail.errors import InputError
from linktrail.model import REPLACED, Outcome
from linktrail.tables import names
from linktrail.tables.exports.reading import LINKS
from linktrail.tables.layout import is_link
from linktrail.tables.relation import Relation
from linktrail.urls.find import find_links

_NO_SHARES = ("avatar", "image", "profile", "permalink", "source", "thumb", "client", "photo", "media")


def _holds_urls(table: Relation, cell: str) -> bool:
    values = table.sample(cell)
    return bool(values) and 2 * sum(map(is_link, values)) >= len(values)


def _holds_posts(table: Relation, cell: str) -> bool:
    return not _holds_urls(table, cell) and any(
        find_links(value) and not is_link(value) for value in table.sample(cell)
    )


def _only(table: Relation, candidates: Sequence[int], what: str) -> str:
    if len(candidates) > 1:
        choices = table.listing([table.columns[at] for at in candidates])
        raise InputError(f"{table.name} has more than one column of {what}: {choices}. Name one with -c.")
    return table.cells[candidates[0]]


def link_column(table: Relation, chosen: str | None) -> str:
    """A column of URLs with a usual name, else a first column of URLs."""
    return table.require(chosen) if chosen else table.link or table.for_each_file(_obvious_links)


def _obvious_links(table: Relation) -> str:
    if len(table.cells) == 1 and not _holds_posts(table, table.cells[0]):
        return table.cells[0]
    for rank in names.LINK:
        if named := [at for at in names.best(table.columns, [rank]) if _holds_urls(table, table.cells[at])]:
            return _only(table, named, "links")
    if _holds_urls(table, table.cells[0]):
        return table.cells[0]
    if cell := table.usual(names.LINK):
        return cell
    others = [
        at for at, cell in enumerate(table.cells[:100]) if _may_share(table.columns[at]) and _holds_urls(table, cell)
    ]
    if others and not table.usual(names.TEXT):
        return _only(table, others, "links")
    raise InputError(
        f"{table.name} has no obvious column of links among: {table.listing()}."
        " Name one with -c, or if it holds posts, run `linktrail extract` first."
    )


def _may_share(column: str) -> bool:
    return not any(word in names.fold(column) for word in _NO_SHARES)


def text_column(table: Relation, chosen: str | None) -> str:
    """A column with a usual name for a post's text, else the one column that holds links."""
    return table.require(chosen) if chosen else table.for_each_file(_obvious_text)


def _obvious_text(table: Relation) -> str:
    if LINKS in table.columns:
        return table.cells[table.columns.index(LINKS)]
    if (full := table.usual(names.TEXT[:1])) and (short := table.find("text")):
        return f"coalesce({full}, {short})"
    if len(table.cells) == 1 or not table.rows:
        return table.cells[0]
    named = names.best(table.columns, names.TEXT[:2])
    if len(named) == 1:
        return table.cells[named[0]]
    candidates = named or [at for at, column in enumerate(table.columns[:100]) if _may_share(column)]
    samples = {at: table.sample(table.cells[at]) for at in candidates}
    linking = [at for at in candidates if any(map(find_links, samples[at]))]
    prose = [at for at in linking if not all(map(is_link, samples[at]))]
    if found := prose or names.best(table.columns, names.TEXT) or linking:
        return _only(table, found, "text with links")
    raise InputError(f"{table.name} has no obvious column of text among: {table.listing()}. Name one with -c.")


def destination_sql(table: Relation, chosen: str | None) -> str:
    """The link that each row stands for. A removed article is not the home page that it now leads to."""
    return table.for_each_file(lambda file: _destination(file, chosen))


def _destination(table: Relation, chosen: str | None) -> str:
    link = table.require(chosen) if chosen else table.find("longurl") or table.link or _obvious_links(table)
    outcome, shared = table.find("outcome"), table.find("shared_url")
    if link == table.find("longurl") and outcome and shared:
        # An error page of the site's own is no destination either, and only `clean_url` shows that it was one.
        failed = f"coalesce({table.find('clean_url') or 'NULL'}, {link})"
        link = f"""CASE WHEN lower({outcome}) IN {tuple(map(str, REPLACED))} THEN {shared}
            WHEN lower({outcome}) = '{Outcome.HTTP_ERROR}' THEN {failed} ELSE {link} END"""
    return f"coalesce({link}, '')"


def holds_links_already(table: Relation, chosen: str | None) -> bool:
    """Whether this is a table of links, such as `extract` gives, and not one of posts."""
    if table.link and not chosen:
        return True
    if chosen or LINKS in table.columns:
        return (
            bool(chosen) and _holds_urls(table, table.require(chosen or "")) and not _holds_prose(table, chosen or "")
        )
    link, text = table.usual(names.LINK) or table.cells[0], table.usual(names.TEXT)
    if not _holds_urls(table, link) or text == link:
        return False
    if not text or table.columns[:5] == ["url", "id", "user", "created_at", "is_repost"]:
        return True
    if table.columns[0] != "url":
        return False
    # A post's own address is not in its text, and an extracted link is.
    rows = f"(SELECT * FROM {table.sql} WHERE {text} IS NOT NULL LIMIT 500)"
    return bool(
        table.workspace.rows(f"SELECT avg(contains({text}, split_part({link}, '&', 1))::INT) > 0.8 FROM {rows}")[0][0]
    )


def _holds_prose(table: Relation, name: str) -> bool:
    return any(" " in value.strip() for value in table.sample(table.require(name)))
