"""Writing favourites with their real links, as a page or as a file to import."""

from collections.abc import Sequence
from pathlib import Path

from linktrail.analysis.bookmarks import gather_bookmarks
from linktrail.api.notices import notices
from linktrail.atomic import atomic_write
from linktrail.html.bookmarks import bookmark_page, import_entries
from linktrail.html.page import render
from linktrail.model import Summary
from linktrail.settings import BookmarkSettings, ShareSettings, WriteSettings
from linktrail.tables.relation import Relation
from linktrail.tables.types import text_columns
from linktrail.tables.writing import Output

_INSTAPAPER = text_columns(["URL", "Title", "Selection", "Folder", "Timestamp"])


def write_bookmarks(
    table: Relation, settings: BookmarkSettings, flags: Sequence[str], steps: Sequence[Summary]
) -> Summary:
    path = Path(settings.output)
    kind = settings.format or ("instapaper" if path.suffix.lower() == ".csv" else "page")
    bookmarks, unfinished, summary = gather_bookmarks(table, settings.narrowed(ShareSettings))
    summary.earlier = list(steps)
    if kind == "instapaper":
        with Output(WriteSettings(path, format="csv")).open(_INSTAPAPER) as sheet:
            sheet.write_rows(
                (each.url, each.title, each.text, "Unread", each.seconds) for each in import_entries(bookmarks)
            )
    else:
        is_page = kind == "page"
        page = (
            bookmark_page(bookmarks, notices(flags, unfinished))
            if is_page
            else render("netscape.html", entries=import_entries(bookmarks))
        )
        with atomic_write(path) as file:
            file.write(page)
    summary.notes.append(f"Wrote {path}.")
    return summary
