"""Writing favourites with their real links, as a page or as a file to import."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from linktrail.analysis.bookmarks import gather_bookmarks
from linktrail.atomic import atomic_write
from linktrail.html.bookmarks import bookmark_pages, import_entries
from linktrail.html.page import render
from linktrail.model import Summary
from linktrail.settings import BookmarkSettings, ShareSettings, WriteSettings
from linktrail.tables.relation import Relation
from linktrail.tables.types import text_columns
from linktrail.tables.writing import Output
from linktrail.text import counted

_INSTAPAPER = text_columns(["URL", "Title", "Selection", "Folder", "Timestamp"])


def write_bookmarks(table: Relation, settings: BookmarkSettings, steps: Sequence[Summary]) -> Summary:
    path = Path(settings.output)
    kind = settings.format or ("instapaper" if path.suffix.lower() == ".csv" else "page")
    bookmarks, unfinished, summary = gather_bookmarks(table, settings.narrowed(ShareSettings))
    summary.earlier = list(steps)
    files = 1
    if kind == "instapaper":
        with Output(WriteSettings(path, format="csv")).open(_INSTAPAPER) as sheet:
            sheet.write_rows(
                (each.url, each.title, each.text, "Unread", each.seconds) for each in import_entries(bookmarks)
            )
    elif kind == "netscape":
        _write([(path, render("netscape.html", entries=import_entries(bookmarks)))])
    else:
        files = _write(bookmark_pages(bookmarks, path, unfinished))
    summary.notes.append(
        f"Wrote {path}" + (f", and {counted(files - 1, 'older page')} beside it." if files > 1 else ".")
    )
    return summary


def _write(files: Iterable[tuple[Path, bytes]]) -> int:
    written = 0
    for path, content in files:
        with atomic_write(path) as file:
            file.write(content)
        written += 1
    return written
