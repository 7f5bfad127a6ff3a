"""Taking the obvious column, or saying why there is none."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from linktrail.errors import InputError
from linktrail.model import REPLACED, Outcome
from linktrail.tables import names
from linktrail.tables.evidence import Column, best_named, column_at, columns_of
from linktrail.tables.exports.reading import LINKS
from linktrail.tables.relation import Relation
from linktrail.text import counted


class NoColumnError(InputError):
    """The table is of another shape."""


def _only(table: Relation, candidates: Sequence[Column], what: str) -> Column:
    if len(candidates) > 1:
        choices = table.listing([column.name for column in candidates])
        raise InputError(f"{table.name} has more than one column of {what}: {choices}. Name one with -c.")
    return candidates[0]


def link_column(table: Relation, chosen: str | None) -> str:
    """A column of URLs with a usual name, else a first column of URLs, else the only one."""
    return (
        table.require(chosen) if chosen else table.link or table.for_each_shape(lambda shape: obvious_links(shape).cell)
    )


def obvious_links(table: Relation) -> Column:
    columns = columns_of(table)
    if len(columns) == 1 and (columns[0].holds_urls or not columns[0].links):
        return columns[0]
    for rank in names.LINK:
        if named := [column for column in best_named(table, (rank,)) if column.holds_urls]:
            return _only(table, named, "links")
    if columns[0].holds_urls:
        return columns[0]
    if named := best_named(table, names.LINK):
        return named[0]
    others = [column for column in columns if column.holds_urls and column.may_share]
    if others and not any(column.links >= 1 for column in best_named(table, names.TEXT)):
        return _only(table, others, "links")
    raise NoColumnError(
        f"{table.name} has no obvious column of links among: {table.listing()}."
        " Name one with -c, or if it holds posts, run `linktrail extract` first."
    )


class PostColumns(NamedTuple):
    """Where a table's posts have their links."""

    texts: Sequence[Column] = ()  # of these, each row takes the first that it has
    lists: Sequence[Column] = ()  # their cells are links; a row that has some needs no short link from its text
    extra: Sequence[Column] = ()  # further texts, which -c named

    @property
    def all(self) -> list[Column]:
        return [*self.lists, *self.texts, *self.extra]


def post_columns(table: Relation, chosen: Sequence[str]) -> PostColumns:
    if chosen:
        return PostColumns(extra=[column_at(table, table.require(name)) for name in chosen])
    if LINKS in table.columns or len(table.cells) == 1 or not table.rows:
        return PostColumns(extra=[column_at(table, table.find(LINKS) or table.cells[0])])
    if _was_extracted(table):
        return PostColumns(extra=[column_at(table, table.cells[0])])
    texts = _texts(table)
    expanded = [
        column for column in columns_of(table) if names.fold(column.name) in names.EXPANDED[0] and column.holds_urls
    ]
    if texts and expanded:
        return PostColumns(texts, expanded)
    lists = [column for column in columns_of(table) if column.holds_urls and (column.may_share or not texts)]
    lists = [column for column in lists if column.may_share or names.best([column.name], names.LINK)]
    if texts:
        lists = [column for column in lists if not column.is_own_address]
        is_post = bool(names.best([texts[0].name], names.TEXT[:2]))
        in_text = sum(column.links for column in texts)
        if in_text >= 1 and names.best([texts[0].name], names.TEXT) and (attached := list(filter(_is_list, lists))):
            return PostColumns(texts, attached[:1])  # as on Reddit, a post has a link, or a text that may hold some
        lists = [column for column in lists if column.links > in_text and (not is_post or in_text < 1)]
    if not lists and texts:
        return PostColumns(texts)
    if not lists:
        raise NoColumnError(f"{table.name} has no obvious column of text among: {table.listing()}. Name one with -c.")
    named = [lists[at] for at in names.best([column.name for column in lists], names.LINK)]
    return PostColumns(extra=[_only(table, named or lists, "links")])


def _was_extracted(table: Relation) -> bool:
    return table.columns[0] == "url" and bool(table.usual(names.TEXT)) and holds_links_already(table, ())


def _is_list(column: Column) -> bool:
    """Whether a column beside the posts' text is one of links to many sites, and not of the posts' own pages."""
    sites = {value.split("/")[2] for value in column.values if value.count("/") > 1}
    return bool(names.best([column.name], names.LINK)) and len(sites) > 1


def _texts(table: Relation) -> list[Column]:
    """A column with a usual name for a post's text, else the one whose prose holds links."""
    full, named = best_named(table, names.TEXT[:1]), best_named(table, names.TEXT[:2])
    if full and (short := table.find("text")):
        return [full[0], column_at(table, short)]
    if len(named) == 1:
        return named
    candidates = named or [column for column in columns_of(table) if column.may_share and not column.holds_urls]
    linking = [column for column in candidates if column.links >= 1] or [
        column for column in candidates if column.links
    ]
    found = linking or best_named(table, names.TEXT)
    has_list = any(column.holds_urls and column.may_share and not column.is_own_address for column in columns_of(table))
    if len(found) > 1 and has_list:
        return [max(found, key=lambda column: column.links)]
    return [_only(table, found, "text with links")] if found else []


def choice_notes(table: Relation, choose: Callable[[Relation], Sequence[Column]]) -> list[str]:
    """What was read, and any other column that holds more links."""
    notes: dict[str, None] = {}
    for shape in table.shapes if table.rows else ():
        if LINKS in shape.columns or len(shape.cells) == 1:
            continue
        read = choose(shape)
        notes[f"Read the column{'s' * (len(read) > 1)} {' and '.join(repr(column.name) for column in read)}."] = None
        rivals = (each for each in columns_of(shape) if each not in read and each.may_share and not each.is_own_address)
        rival = max(rivals, key=lambda column: column.links, default=None)
        if (
            rival
            and rival.links >= 1
            and rival.links > sum(column.links for column in read)
            and not (shape.find("outcome") or _was_extracted(shape))
        ):
            notes[f"The column {rival.name!r} holds more links. Name it with -c."] = None
    return list(notes)


def link_notes(table: Relation, chosen: str | None) -> list[str]:
    if table.link or table.find("longurl"):
        return []
    return choice_notes(
        table, lambda shape: [column_at(shape, shape.require(chosen)) if chosen else obvious_links(shape)]
    )


def without_other_shapes(table: Relation, choose: Callable[[Relation], object]) -> Relation:
    """The table, less those files from folders in which `choose` finds no column."""
    passed_over: list[str] = []
    for shape in table.shapes if len(table.shapes) > 1 else ():
        try:
            choose(shape)
        except NoColumnError:
            if not all(part.from_folder for part in shape.parts):
                raise
            passed_over += [name for part in shape.parts for name in part.sources]
    unwanted = set(passed_over)
    kept = [part for part in table.parts if part.source not in unwanted]
    if not passed_over or not kept:
        return table
    files = list(dict.fromkeys(passed_over))
    note = f"Passed over {counted(len(files), 'file')} of another shape: {table.listing(files)}."
    return Relation(table.workspace, table.name, kept, table.remarks.with_note(note))


def destination_sql(table: Relation, chosen: str | None) -> str:
    """The link that each row stands for. A removed article is not the home page that it now leads to."""
    return table.for_each_shape(lambda shape: _destination(shape, chosen))


def _destination(table: Relation, chosen: str | None) -> str:
    link = table.require(chosen) if chosen else table.find("longurl") or table.link or obvious_links(table).cell
    outcome, shared = table.find("outcome"), table.find("shared_url")
    if link == table.find("longurl") and outcome and shared:
        # An error page of the site's own is no destination either, and only `clean_url` shows that it was one.
        failed = f"coalesce({table.find('clean_url') or 'NULL'}, {link})"
        link = f"""CASE WHEN lower({outcome}) IN {tuple(map(str, REPLACED))} THEN {shared}
            WHEN lower({outcome}) = '{Outcome.HTTP_ERROR}' THEN {failed} ELSE {link} END"""
    return f"coalesce({link}, '')"


def holds_links_already(table: Relation, chosen: Sequence[str]) -> bool:
    """Whether this is a table of links, such as `extract` gives, and not one of posts."""
    if chosen or LINKS in table.columns:
        column = column_at(table, table.require(chosen[0])) if len(chosen) == 1 else None
        return column is not None and column.holds_urls and not any(" " in value for value in column.values)
    if table.link:
        return True
    link, text = (best_named(table, names.LINK) or columns_of(table))[0], table.usual(names.TEXT)
    if not link.holds_urls or text == link.cell:
        return False
    if not text or table.columns[:5] == ["url", "id", "user", "created_at", "is_repost"]:
        return bool(text) or not any(column.links > link.links for column in columns_of(table) if not column.holds_urls)
    if table.columns[0] != "url":
        return False
    # A post's own address is not among its other cells, and an extracted link is.
    rows = table.first_rows(table.cells)
    inside = sum(any(row[0].partition("&")[0] in cell for cell in row[1:] if cell) for row in rows if row[0])
    return 5 * inside > 4 * len(rows)


def check_not_posts(table: Relation) -> None:
    """Counting posts' own addresses would give each post once, and look like a result."""
    for shape in table.shapes if not (table.link or table.find("longurl")) else ():
        is_posts = best_named(shape, names.TEXT[:2]) and not holds_links_already(shape, ())
        if is_posts and (column := obvious_links(shape)).is_own_address:
            raise InputError(
                f"{shape.name} holds posts, and {column.name!r} their own addresses."
                f" Run `linktrail extract` on it first, or to count those, give -c {column.name}."
            )
