"""`searches` as a table, a report for the terminal, or a page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from linktrail.api.searches import SearchCounts, read_logs, spooled_rows, summarize
from linktrail.errors import InputError
from linktrail.model import Summary, ranked
from linktrail.parallel import cores
from linktrail.settings import SearchSettings, as_flags
from linktrail.tables.workspace import Workspace
from linktrail.tables.writing import Output
from linktrail.terminal import strip_controls

_PAGE_ROWS = 1000
_ROW_COLUMNS = ("time", "page", "engine", "search", "charset")


def _ranking(heading: str, counts: Counter[str], top: int = 0) -> Iterator[str]:
    yield from ("", f"{heading} by frequency...")
    for rank, (name, count) in enumerate(ranked(counts, top), 1):
        yield f"{rank:3}. {f'[{count}]':>8} {strip_controls(name)}"


def report_lines(counts: SearchCounts, top: int) -> Iterator[str]:
    engines = ranked(counts.engines)
    totals = [
        ("Records", counts.records),
        *engines,
        ("Unique", len(counts.searches)),
        ("Charsets", len(counts.charsets)),
    ]
    yield from (f"{strip_controls(name) + ':':<9} {count:8}" for name, count in totals)
    yield from _ranking("Charsets", counts.charsets)
    yield from _ranking(f"Top {min(top or len(counts), len(counts))} searches", counts.searches, top)
    if counts.hidden:
        yield from ("", "Visits whose search the engine hid...")
        for rank, (name, count) in enumerate(ranked(counts.hidden), 1):
            yield f"{rank:3}. {f'[{count}]':>8} {strip_controls(name)} ({count / counts.engines[name]:.0%} of its visits)"
    if counts.assistants:
        yield from _ranking("AI assistants", counts.assistants)


def _engine_rows(counts: SearchCounts, top: int) -> Iterator[tuple[str, ...]]:
    for name, count in ranked(counts, top):
        if name in counts.assistants:
            yield name, str(count), "", "", "assistant"
        else:
            yield name, str(count), str(counts.hidden[name]), f"{counts.hidden[name] / count:.4f}", "engine"


def _page(counts: SearchCounts, settings: SearchSettings) -> bytes:
    from linktrail.html.page import render
    from linktrail.html.values import Ranked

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
        "searches.html", figures=figures, sections=sections, summary=summarize(counts), options=as_flags(settings)
    )


def write_searches(
    logs: Sequence[str], settings: SearchSettings, top: int, output: Output, workspace: Workspace
) -> Summary:
    if settings.rows:
        if output.format == "html":
            raise InputError("--rows gives a table, not a page. Write it as .csv or .xlsx.")
        with output.open(_ROW_COLUMNS) as sheet, workspace.scratch().open("w+b") as spool:
            reading = read_logs(logs, settings, workspace, cores(), spool)
            sheet.write_rows(spooled_rows(spool, reading))
        return summarize(reading.counts())
    counts = read_logs(logs, settings, workspace, cores()).counts()
    if output.format == "html":
        with output.stream() as file:
            file.write(_page(counts, settings))
    elif output.format == "table" and settings.by == "search":
        with output.stream() as file:
            file.writelines(f"{line}\n".encode() for line in report_lines(counts, top))
    elif settings.by == "engine":
        types = {"count": int, "hidden": int, "hidden_share": float}
        with output.open(["engine", *types, "kind"], types) as sheet:
            sheet.write_rows(_engine_rows(counts, top))
    else:
        with output.open([settings.by, "count"], {"count": int}) as sheet:
            sheet.write_rows((name, str(count)) for name, count in ranked(counts, top))
    return summarize(counts)
