"""Keeping whole pages: in WARC files, or as text in one file."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing

from linktrail.api.arguments import as_text, as_urls
from linktrail.api.progress import watching
from linktrail.api.runs import in_given_order, summarize, warn_of_trouble
from linktrail.api.step import Step
from linktrail.archiving.page_trail import PageTrail
from linktrail.archiving.run import ArchiveRun
from linktrail.atomic import file_or_stdout, output_path
from linktrail.errors import warn
from linktrail.model import Archived, Outcome, Summary
from linktrail.options import keywords
from linktrail.settings import ArchiveSettings, PagesSettings
from linktrail.tables.choose import link_column, link_notes
from linktrail.tables.link_results import LinkResults, WithResults
from linktrail.tables.relation import Relation, staged
from linktrail.tables.types import ColumnType, cell_of, text_columns
from linktrail.text import counted, strip_controls

_COLUMNS = text_columns(name for name in Archived._fields if name != "url")
_COLUMNS |= dict.fromkeys(("status", "bytes", "warc_offset"), ColumnType.INTEGER)


def archive_links(table: Relation, column: str | None, settings: ArchiveSettings) -> Step:
    link = link_column(table, column)
    results, outcomes, cut = LinkResults(table, link), Counter[Outcome](), 0
    with watching(settings.progress) as watcher:
        run = ArchiveRun(results.rows_of, settings, watcher)
        with closing(iter(run)) as rows:
            for row in rows:
                results[row.url] = [cell_of(getattr(row, name)) for name in _COLUMNS]
                outcomes[row.outcome] += results.rows_of[row.url] or 1
                cut += bool(row.cut)
    if cut:
        run.progress.notes.append(
            f"The body is not whole for {counted(cut, 'page')}. See the column `cut`, and --max-size."
        )
    if outcomes[Outcome.TLS_ERROR] and not settings.no_check_certificate:
        run.progress.notes.append(
            "Some sites have a bad certificate or old TLS (see `detail`). --no-check-certificate accepts them."
        )
    summary = summarize("Went through", table, run.progress, outcomes)
    summary.notes[:0] = link_notes(table, column)
    found = [url for url in results if url not in results.rows_of]
    rows_to_give = _with_found(table, link, column, found) if found else table
    return Step(WithResults(rows_to_give, link, results, _COLUMNS, None), lambda: summary)


def _with_found(table: Relation, link: str, column: str | None, found: list[str]) -> Relation:
    """Links that a crawl added get rows after the input's, as if they were in its first file."""
    first = table if link in table.cells else table.shapes[0]
    name = first.name_of(link if first is table else link_column(first, column))
    part = staged(table.workspace, [name], ([url] for url in found))
    part.source = next(each.source for each in first.parts if each.rows)
    return Relation(table.workspace, table.name, [*table.parts, part])


@keywords(ArchiveSettings)
def archive(urls: Iterable[str], settings: ArchiveSettings) -> list[Archived]:
    """Store pages in WARC files whose names start with `warc_file`. Options are the flags of `linktrail archive`.

    Gives a result for each URL, in order, and then for each that a crawl added.
    """
    links = as_urls(urls, "archive", "archive")
    with watching(settings.progress) as watcher:
        run = ArchiveRun(dict.fromkeys(links), settings, watcher)
        with closing(iter(run)) as rows:
            results = in_given_order(links, rows)
    warn_of_trouble(run.progress)
    return results


@keywords(PagesSettings)
def write_pages(url: str, settings: PagesSettings) -> Summary:
    """`print_pages`, with a summary in place of warnings."""
    trail = PageTrail(as_text(url, "print_pages", "archive"), settings)
    path = output_path(settings.output)
    with file_or_stdout(path) as file, closing(iter(trail)) as pages:
        for page in pages:
            text = "\n".join(map(strip_controls, page.splitlines())) if file.isatty() else page
            file.write((text if text.endswith("\n") else text + "\n").encode(errors="replace"))
    outcomes = trail.progress.outcomes
    return Summary(
        f"Visited {counted(outcomes.total(), 'page')}.",
        {str(outcome): count for outcome, count in outcomes.items()},
        trail.progress.notes,
    )


@keywords(PagesSettings)
def print_pages(url: str, settings: PagesSettings) -> None:
    """Visit each of `paths`, joined to the URL before it, and write the pages into the file `output`.

    Each page starts on a line of its own. One that cannot be fetched is left out, with a warning.
    """
    for note in write_pages(url, **vars(settings)).notes:
        warn(note)
