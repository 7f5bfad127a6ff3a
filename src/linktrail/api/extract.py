"""One row for each link of each post."""

from linktrail.model import Summary, counted
from linktrail.settings import PostSettings
from linktrail.tables import names
from linktrail.tables.cells import literal
from linktrail.tables.choose import text_column
from linktrail.tables.exports.reading import LINKS, MARK
from linktrail.tables.relation import Relation
from linktrail.tables.writing import Output
from linktrail.urls.find import LINK_STRETCH, MARKUP_SIGNS, find_links

_REMEMBERED = 100_000  # reposts repeat their links
_REMEMBERED_LENGTH = 300


def extract_table(table: Relation, settings: PostSettings, output: Output) -> Summary:
    text = text_column(table, settings.column)
    shown = {cell: name for cell, name in zip(table.cells, table.columns, strict=True) if name != LINKS}
    dialect, posts, links = output.dialect, 0, 0
    markup = " OR ".join(f"contains({text}, {literal(sign)})" for sign in (*MARKUP_SIGNS, MARK))
    stretch = f"CASE WHEN {markup} THEN {text} ELSE regexp_extract({text}, {literal(LINK_STRETCH)}) END"
    known: dict[str, list[bytes]] = {}

    def first_cells(words: str) -> list[bytes]:
        links = filter(None, words.split(MARK)) if words[0] == MARK else find_links(words, base=settings.base)
        cells = [(dialect.cell(link) + dialect.separator).encode() for link in links]
        if len(words) < _REMEMBERED_LENGTH:
            known[words] = cells
        return cells

    with output.open(["url", *names.make_way(list(shown.values()), ["url"])]) as sheet:
        for batch in table.batches(
            [f"{stretch} AS stretch", f"{dialect.sql(list(shown))} || '\\x0A'::BLOB"], "stretch != ''"
        ):
            found = [known.get(row[0]) or first_cells(row[0]) for row in batch]
            lines = [first + row[1] for row, firsts in zip(batch, found, strict=True) for first in firsts]
            posts += len(found) - found.count([])
            links += len(lines)
            output.check_room(links)
            sheet.write(b"".join(lines))
            if len(known) > _REMEMBERED:
                known.clear()
    summary = table.summary(
        f"Found {counted(links, 'link')} in {counted(table.rows, 'post')}.",
        {"with links": posts, "without": table.rows - posts},
    )
    if table.rows and not links and LINKS not in table.columns:
        summary.notes.append(f"The column read was {table.columns[table.place_of(text)]!r}. Name another with -c.")
    return summary
