"""One row for each link of each post."""

from functools import partial

from linktrail.api.step import Step
from linktrail.model import Summary
from linktrail.settings import ExtractSettings
from linktrail.tables.cells import literal
from linktrail.tables.choose import PostColumns, choice_notes, post_columns, without_other_shapes
from linktrail.tables.exports.reading import LINKS, MARK
from linktrail.tables.extended import Added, Extended, Extension
from linktrail.tables.names import ID, MISSING
from linktrail.tables.relation import Relation
from linktrail.tables.repeats import without_repeats
from linktrail.tables.types import text_columns
from linktrail.text import counted
from linktrail.urls.find import LINK_STRETCH, MARKUP_SIGNS, PLAIN_TEXT, find_links, links_in_cell
from linktrail.urls.parse import MAX_URL
from linktrail.urls.words import PLAIN_LINK

# A row's key is its cells, with _NEXT between. A first letter marks those that are not plain text.
_NEXT, _LIST, _BESIDE_LIST = "\x1d", "\x1e", "\x1c"
_PLAIN_LIST = f'(?:{MARK}[a-z][^{MARK}\\s,"]*)+'  # links that need no quotes


def _links_of(cell: str, base: str | None) -> list[str]:
    mark = cell[:1]
    if mark == MARK:
        return [link for link in cell.split(MARK) if link]
    if mark == _LIST:
        return links_in_cell(cell[1:], base=base)
    links = find_links(cell, base=base)
    # The list has the platform's own short links expanded, and whole those that the text shows cut.
    return (
        [link for link in links if "://" in link and "://t.co/" not in link and link[-1] != "…"]
        if mark == _BESIDE_LIST
        else links
    )


def _links_in(base: str | None, key: str) -> Added:
    links = dict.fromkeys(link for cell in key.split(_NEXT) for link in _links_of(cell, base))
    return [(link,) for link in links], bool(links)


def _stretch_sql(text: str) -> str:
    markup = " OR ".join(f"contains({text}, {literal(sign)})" for sign in (*MARKUP_SIGNS, MARK))
    return f"CASE WHEN {markup} THEN {text} ELSE regexp_extract({text}, {literal(LINK_STRETCH)}) END"


def _key_sql(columns: PostColumns, post_id: str) -> str:
    if columns.extra:
        cells = [
            f"'{_LIST}' || {each.cell}" if each.holds_urls and each.name != LINKS else _stretch_sql(each.cell)
            for each in columns.extra
        ]
        return f"concat_ws('{_NEXT}', {', '.join(cells)})" if len(cells) > 1 else cells[0]
    text = _stretch_sql(f"coalesce({', '.join(each.cell for each in columns.texts)})")
    if not columns.lists:
        return text
    own_page = f"concat('/comments/', {post_id}, '/')"  # what Reddit gives as the link of a post that has none
    is_link = f"{{0}} NOT IN {MISSING} AND NOT contains({{0}}, {own_page})"
    lists = (f"CASE WHEN {is_link.format(each.cell)} THEN '{_LIST}' || {each.cell} END" for each in columns.lists)
    listed = f"concat_ws('{_NEXT}', {', '.join(lists)})"
    return f"CASE WHEN {listed} = '' THEN {text} ELSE concat({listed}, '{_NEXT}{_BESIDE_LIST} ', {text}) END"


def _plain_links_sql(columns: PostColumns) -> str:
    """The links of the rows that SQL can decide, and NULL for the others."""
    if [each.name for each in columns.extra] == [LINKS]:
        cell = columns.extra[0].cell
        return f"""CASE WHEN {cell} = '{MARK}' THEN []
            WHEN regexp_full_match({cell}, {literal(_PLAIN_LIST)}) THEN string_split({cell}, '{MARK}')[2:] END"""
    if len(columns.extra) > 1 or any(each.holds_urls for each in columns.extra):
        return "NULL::VARCHAR[]"
    text = f"coalesce({', '.join(each.cell for each in (*columns.texts, *columns.extra))})"
    is_plain = [
        *(f"{each.cell} IS NULL" for each in columns.lists),
        f"strlen({text}) <= {MAX_URL}",
        f"regexp_full_match({text}, {literal(PLAIN_TEXT)})",
    ]
    return f"CASE WHEN {' AND '.join(is_plain)} THEN regexp_extract_all({text}, {literal(PLAIN_LINK)}) END"


def _own_link_sql(columns: PostColumns) -> str:
    """Where a table has a row for each link, the link is what tells a post's rows apart."""
    cells = [each.cell for each in columns.extra if each.holds_urls and each.name != LINKS]
    return f"concat({', '.join(cells)})" if cells else "NULL"


def extract_links(table: Relation, settings: ExtractSettings) -> Step:
    choose = partial(post_columns, chosen=settings.column)
    table = without_other_shapes(table, choose)
    posts = without_repeats(table, settings, table.for_each_shape(lambda shape: _own_link_sql(choose(shape))))
    finder = partial(map, partial(_links_in, settings.base))
    extension = Extension(
        posts.for_each_shape(lambda shape: _key_sql(choose(shape), shape.usual(ID) or "NULL")),
        lambda: finder,
        before=text_columns(["url"]),
        without=[LINKS],
        shortcut=posts.for_each_shape(lambda shape: _plain_links_sql(choose(shape))),
        drops_repeats=not settings.keep_repeats,
    )
    links = Extended(posts, extension)
    links.link = links.cells[0]

    def summary() -> Summary:
        with_links = links.labels[True]
        account = posts.summary(
            f"Found {counted(links.rows, 'link')} in {counted(posts.rows, 'post')}.",
            {"with links": with_links, "without": posts.rows - with_links},
        )
        account.notes += choice_notes(posts, lambda shape: choose(shape).all)
        return account

    return Step(links, summary)
