"""`archive` for a table of links."""

from linktrail.api.archive import archive_links
from linktrail.api.link_rows import LinkRows
from linktrail.api.resolve_table import summarize
from linktrail.model import Archived, Summary, Watcher, counted
from linktrail.settings import ArchiveSettings
from linktrail.tables.choose import link_column
from linktrail.tables.relation import Relation
from linktrail.tables.writing import Output


def archive_table(
    table: Relation, column: str | None, settings: ArchiveSettings, output: Output, watcher: Watcher
) -> Summary:
    rows = LinkRows(table, link_column(table, column), Archived._fields[2:], output)
    cut = 0

    def on_result(result: Archived) -> None:
        nonlocal cut
        cut += bool(result.cut)
        rows.on_result(
            result.url, result.outcome, result.longurl, ["" if cell is None else str(cell) for cell in result[2:]]
        )

    with rows.open({"status": int, "bytes": int, "warc_offset": int}) as sheet:
        progress = archive_links(list(rows.links), settings, on_result, watcher)
        outcomes = rows.write(sheet)
    if cut:
        progress.notes.append(
            f"The body is not whole for {counted(cut, 'page')}. See the column `cut`, and --max-size."
        )
    return summarize("Went through", table, progress, outcomes)
