"""Reading WARC files back: as a table, or one page's body."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from linktrail.api.arguments import as_paths, as_text
from linktrail.api.step import Step
from linktrail.api.table import Table
from linktrail.archiving.listing import articles_of, list_archives
from linktrail.archiving.replay import Found, Replay
from linktrail.atomic import check_writable, file_or_stdout, output_path
from linktrail.content_encoding import DamagedBodyError
from linktrail.errors import LinktrailError, warn
from linktrail.model import Outcome, Summary
from linktrail.options import StrPath, keywords
from linktrail.pages.article import Article, require_extractor
from linktrail.pages.head import page_codec, page_text
from linktrail.settings import CapturesSettings, WriteSettings
from linktrail.tables.relation import Relation, staged
from linktrail.tables.types import ColumnType, cell_of
from linktrail.tables.workspace import Workspace
from linktrail.tables.writing import Output
from linktrail.text import counted, strip_controls
from linktrail.warc.archives import Originals, Stored, find_archives

Prefixes = StrPath | Iterable[StrPath]
_COLUMNS = ("url", "captured_at", "status", "mime", "bytes", "title", "warc_file", "warc_offset")


def _cells(visit: Stored, body: Stored | None) -> list[str]:
    capture, payload = visit.capture, (body or visit).capture
    facts = (capture.status or payload.status or None, payload.mime, payload.size, (body or visit).title)
    return list(map(cell_of, (capture.url, capture.date, *facts, visit.archive.name, capture.offset)))


def _kind(visit: Stored, body: Stored | None) -> str:
    status = visit.capture.status or (body.capture.status if body else 0)
    if visit.capture.challenge:
        return "refusals and tests for browsers"
    return "revisits whose original is in no file here" if not body else f"status {status or 'unknown'}"


@keywords(CapturesSettings)
def captures(prefix: Prefixes, settings: CapturesSettings) -> Table:
    """A row for each response in the WARC files of a prefix, or in a file, a folder or a WACZ.

    With `text`, each page's article too. A file that is cut short raises a warning.
    """
    if settings.text:
        require_extractor()
    workspace, names = Workspace(), as_paths(prefix)
    archives = find_archives(names, workspace.scratch)
    stored, notes = list_archives(archives, settings.workers)
    bodies = list(map(Originals(stored).of, stored))
    articles: Iterable[Sequence[str]] = articles_of(bodies, settings.workers) if settings.text else repeat(())
    rows = ([*_cells(visit, body), *article] for visit, body, article in zip(stored, bodies, articles, strict=False))
    part = staged(workspace, [*_COLUMNS, *Article._fields * settings.text], rows)
    part.types = dict.fromkeys(("status", "bytes", "warc_offset"), ColumnType.INTEGER)
    for note in notes:
        warn(note)
    if cut := sum(bool(each.capture.truncated) for each in stored):
        notes.append(f"The body was cut when it was stored for {counted(cut, 'response')}.")
    headline = f"Read {counted(len(stored), 'response')} from {counted(len(archives), 'file')}."
    summary = Summary(headline, dict(Counter(map(_kind, stored, bodies)).most_common()), notes)
    return Table(Step(Relation(workspace, names[0] if names else "captures", [part]), lambda: summary))


def check_output(**options: Any) -> None:
    """Raise now what writing the table would raise, before it is worked out."""
    Output(WriteSettings(**options), ())


def _find(prefix: Prefixes, url: str, workspace: Workspace, workers: int) -> tuple[Found, list[str]]:
    replay = Replay(find_archives(as_paths(prefix), workspace.scratch), workers)
    found = replay.find(url)
    capture, doubts = found.visit.capture, replay.notes
    if found.outcome is Outcome.NOT_CHECKED:
        doubts.append(f"{capture.url} sends its visitors on to a page that is not stored.")
    elif found.outcome is not Outcome.OK:
        doubts.append(f"What is stored for {url} is not the page: {found.outcome}, with status {capture.status}.")
    if found.body.capture.truncated:
        doubts.append(f"Only the start of {url} is stored: it was cut by {found.body.capture.truncated}.")
    return found, doubts


def _body(stored: Stored, as_text: bool = False) -> Iterator[bytes]:
    with stored.archive.record(stored.capture.offset) as record:
        try:
            if as_text:
                page = b"".join(record.body())
                lines = page_text(page, page_codec(page, record.header("Content-Type"))).splitlines()
                yield from (f"{strip_controls(line)}\n".encode(errors="replace") for line in lines)
            else:
                yield from record.body()
        except DamagedBodyError:
            raise LinktrailError(f"The compressed body of {stored.capture.url} is damaged.") from None
        if not record.is_whole():
            raise LinktrailError(f"{stored.archive.name} is cut or damaged within the record of {stored.capture.url}.")


def read_capture(prefix: Prefixes, url: str) -> bytes:
    """A stored page's body, unpacked, past any stored redirects. One that is cut or an error raises a warning."""
    workspace = Workspace()
    found, doubts = _find(prefix, as_text(url, "read_capture", "archive"), workspace, 1)
    for doubt in doubts:
        warn(doubt)
    return b"".join(_body(found.body))


def write_capture(prefix: Prefixes, url: str, output: StrPath | None, workers: int) -> Summary:
    workspace, path = Workspace(), output_path(output)
    if path:
        check_writable(path, as_paths(prefix))
    found, doubts = _find(prefix, url, workspace, workers)
    with file_or_stdout(path) as file:
        file.writelines(_body(found.body, as_text=file.isatty()))
    return Summary(f"Wrote {found.visit.capture.url} as it was at {found.visit.capture.date}.", notes=doubts)
