"""One row for each link of each post."""

from linktrail.model import Summary, counted
from linktrail.tables import names
from linktrail.tables.cells import literal
from linktrail.tables.choose import text_column
from linktrail.tables.table import Table
from linktrail.tables.writing import Output
from linktrail.urls.find import MAY_HOLD_LINK, find_links


def extract_table(table: Table, column: str | None, output: Output) -> Summary:
    text = text_column(table, column)
    dialect = output.dialect
    cell, separator = dialect.cell, dialect.separator.encode()
    posts = links = 0
    with output.open(["url", *names.make_way(table.columns, ["url"])]) as sheet:
        for batch in table.batches(
            [text, dialect.sql(table.cells)], f"regexp_matches({text}, {literal(MAY_HOLD_LINK)})"
        ):
            lines = []
            for post, cells in batch:
                if found := find_links(post):
                    posts += 1
                    for link in found:
                        lines.append(b"%b%b%b\n" % (cell(link).encode(), separator, cells))  # noqa: PERF401
            links += len(lines)
            output.check_room(links)
            sheet.file.write(b"".join(lines))
    summary = table.summary(
        f"Found {counted(links, 'link')} in {counted(table.rows, 'post')}.",
        {"with links": posts, "without": table.rows - posts},
    )
    if table.rows and not links:
        summary.notes.append(f"The column read was {table.columns[table.cells.index(text)]!r}. Name another with -c.")
    return summary
