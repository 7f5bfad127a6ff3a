"""What people searched for: as counts, a table, a report for the terminal, or a page."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from linktrail.atomic import file_or_stdout
from linktrail.errors import InputError, warn
from linktrail.findings import Ranked
from linktrail.model import Summary, ranked
from linktrail.options import StrPath, keywords
from linktrail.searches.logs import SearchCounts, read_logs, spooled_rows, summarize
from linktrail.searches.text_report import report_lines
from linktrail.settings import SearchOutputSettings, SearchSettings, WriteSettings
from linktrail.tables.types import ColumnType, text_columns
from linktrail.tables.workspace import Workspace
from linktrail.tables.writing import Output

_PAGE_ROWS = 1000
_ROW_COLUMNS = text_columns(["time", "page", "engine", "search", "charset"])
_ENGINE_COLUMNS = {
    "engine": ColumnType.TEXT,
    "count": ColumnType.INTEGER,
    "hidden": ColumnType.INTEGER,
    "hidden_share": ColumnType.FLOAT,
    "kind": ColumnType.TEXT,
}


@keywords(SearchSettings)
def count_searches(logs: StrPath | Iterable[StrPath], settings: SearchSettings) -> SearchCounts:
    """Count the searches in one log or several. Options are the flags of `linktrail searches`, as keywords.

    The result is a Counter, so `.most_common(20)` gives the top. Lines that cannot be read raise a warning.
    """
    names = [os.fspath(log) for log in ([logs] if isinstance(logs, str | os.PathLike) else logs)]
    counts = read_logs(names, settings.narrowed(SearchSettings, progress=None), Workspace()).counts()
    for note in counts.notes:
        warn(note)
    return counts


@keywords(SearchOutputSettings)
def write_searches(logs: Sequence[str], settings: SearchOutputSettings) -> Summary:
    output, workspace = Output(settings.narrowed(WriteSettings), logs, page=True), Workspace()
    searching = settings.narrowed(SearchSettings, progress=None)
    if settings.rows:
        if output.format == "html":
            raise InputError("--rows gives a table, not a page. Write it as .csv or .xlsx.")
        with output.open(_ROW_COLUMNS) as sheet, workspace.scratch().open("w+b") as spool:
            reading = read_logs(logs, searching, workspace, settings.workers, spool)
            sheet.write_rows(spooled_rows(spool, reading))
        return summarize(reading.counts())
    counts = read_logs(logs, searching, workspace, settings.workers).counts()
    if output.format == "html":
        with file_or_stdout(output.path) as file:
            file.write(_page(counts, searching))
    elif output.format == "table" and settings.by == "search":
        with file_or_stdout(output.path) as file:
            file.writelines(f"{line}\n".encode() for line in report_lines(counts, settings.top))
    elif settings.by == "engine":
        with output.open(_ENGINE_COLUMNS) as sheet:
            sheet.write_rows(_engine_rows(counts, settings.top))
    else:
        with output.open({settings.by: ColumnType.TEXT, "count": ColumnType.INTEGER}) as sheet:
            sheet.write_rows((name, str(count)) for name, count in ranked(counts, settings.top))
    return summarize(counts)


def _engine_rows(counts: SearchCounts, top: int) -> Iterator[tuple[str, ...]]:
    for name, count in ranked(counts, top):
        if name in counts.assistants:
            yield name, str(count), "", "", "assistant"
        else:
            yield name, str(count), str(counts.hidden[name]), f"{counts.hidden[name] / count:.4f}", "engine"


def _page(counts: SearchCounts, settings: SearchSettings) -> bytes:
    from linktrail.html.page import render

    def rows(counter: Counter[str]) -> list[Ranked]:
        return [Ranked(*pair) for pair in ranked(counter, _PAGE_ROWS)]

    visits = counts.engines.total()
    engines = [
        row._replace(name=f"{row.name} ({counts.hidden[row.name] / row.shares:.0%} hidden)")
        for row in rows(counts.engines)
    ]
    figures = {"views from engines": visits, "had their search hidden": f"{counts.hidden.total() / max(1, visits):.1%}"}
    figures |= {"different searches": len(counts.searches), "views from AI assistants": counts.assistants.total()}
    sections = [
        ("searches", "Top searches", "Search", rows(counts.searches)),
        ("pages", "Pages arrived at", "Page", rows(counts) if settings.by == "page" else []),
        ("engines", "Engines", "Engine", engines),
        ("assistants", "AI assistants", "Assistant", rows(counts.assistants)),
        ("charsets", "Charsets", "Charset", rows(counts.charsets)),
    ]
    return render(
        "searches.html",
        figures=figures,
        sections=sections,
        summary=summarize(counts),
        options=" ".join(settings.as_flags()),
    )
