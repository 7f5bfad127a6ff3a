"""What people searched for: as counts, a table, a report for the terminal, or a page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from linktrail.api.arguments import as_paths
from linktrail.api.notices import notices
from linktrail.atomic import file_or_stdout
from linktrail.errors import InputError, warn
from linktrail.findings import MOST_ENTRIES, MOST_FACTS, Entry, Facts
from linktrail.model import Summary, ranked
from linktrail.options import StrPath, keywords
from linktrail.searches.logs import Reading, SearchCounts, read_logs, spooled_rows, summarize
from linktrail.searches.text_report import report_lines
from linktrail.settings import SearchOutputSettings, SearchSettings, WriteSettings
from linktrail.tables.names import distinct
from linktrail.tables.types import ColumnType, text_columns
from linktrail.tables.workspace import Workspace
from linktrail.tables.writing import Output
from linktrail.text import percent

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
    names = as_paths(logs)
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
    reading = read_logs(
        logs, searching, workspace, settings.workers, detailed=output.format == "html" or bool(settings.per)
    )
    counts = reading.counts()
    if output.format == "html":
        with file_or_stdout(output.path) as file:
            file.write(_page(reading, counts, searching))
    elif settings.per:
        with output.open(text_columns(distinct([*settings.per, settings.by])) | {"count": ColumnType.INTEGER}) as sheet:
            sheet.write_rows(_top_of_each(reading, settings))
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


def _top_of_each(reading: Reading, settings: SearchOutputSettings) -> Iterator[tuple[str, ...]]:
    groups = defaultdict[tuple[str, ...], Counter[str]](Counter)
    for view in reading.views():
        if name := view.value(settings.by):
            groups[tuple(map(view.value, settings.per))][name] += view.times
    for group in sorted(groups):
        yield from ((*group, name, str(count)) for name, count in ranked(groups[group], settings.top))


def _facts(reading: Reading, counts: SearchCounts) -> Facts:
    """Where there are too many, those of the rarest searches go."""
    views = sorted(reading.views(), key=lambda view: -counts.searches.get(view.arrival.search, 1 << 62))
    kept = {name for name, _ in ranked(counts.searches, MOST_ENTRIES)} | {""}
    views = [view for view in views[:MOST_FACTS] if view.arrival.search in kept]
    rows = []
    for (engine, kind, search, charset), page, hour, times in views:
        source = (None, engine) if kind == "assistant" else (engine, None)
        rows.append((times, hour, search or None, page, *source, charset if search else None))
    marks = {
        name: Entry(mark=f"{percent(counts.hidden[name], visits)} hidden") for name, visits in counts.engines.items()
    }
    missing = counts.engines.total() + counts.assistants.total() - sum(view.times for view in views)
    left_out = [f"The lists and the chart leave out the {missing:,} views of the rarest searches."] if missing else []
    return Facts(("search", "landing", "engine", "assistant", "charset"), rows, {"engine": marks}, left_out)


def _page(reading: Reading, counts: SearchCounts, settings: SearchSettings) -> bytes:
    from linktrail.html.data import page_data
    from linktrail.html.page import render

    facts, flags = _facts(reading, counts), settings.as_flags()
    own = sum(view.times for view in reading.views() if view.arrival.kind == "site")
    visits = counts.engines.total() - own
    figures = {
        "views from engines": visits,
        "of those had their search hidden": percent(counts.hidden.total(), visits),
        "different searches": len(counts.searches),
        **({"searches on the site itself": own} if own else {}),
        "views from AI assistants": counts.assistants.total(),
    }
    return render(
        "searches.html",
        notices=notices([flag for flag in flags if not flag.startswith("--site")]) + facts.left_out,
        figures=figures,
        data=page_data(facts),
        summary=summarize(counts),
        options=" ".join(flags),
    )
