"""Bookmarks as pages to read, and as entries to import."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from linktrail.findings import Bookmark
from linktrail.html.page import render, wayback, web_link
from linktrail.timestamps import in_utc

_PAGE_BYTES = 4_500_000


class Entry(NamedTuple):
    url: str
    title: str
    text: str
    seconds: str
    dead: bool


def bookmark_pages(bookmarks: list[Bookmark], path: Path, unfinished: int) -> Iterator[tuple[Path, bytes]]:
    """As few pages as keep each one quick to open."""

    def named(number: int) -> Path:
        return path if number == 1 else path.with_stem(f"{path.stem}-{number}")

    start, number = 0, 1
    while start < len(bookmarks) or number == 1:
        count, page = 8000, b""
        while not page or len(page) > _PAGE_BYTES:
            count = int(0.95 * count * _PAGE_BYTES / len(page)) if page else count
            older = named(number + 1).name if start + count < len(bookmarks) else ""
            newer = named(number - 1).name if number > 1 else ""
            shown = bookmarks[start : start + count]
            page = render(
                "bookmarks.html", bookmarks=shown, total=len(bookmarks), newer=newer, older=older, unfinished=unfinished
            )
        yield named(number), page
        start, number = start + count, number + 1


def import_entries(bookmarks: list[Bookmark]) -> Iterator[Entry]:
    """A dead link is imported as its Wayback Machine copy, which can still be read."""
    for each in bookmarks:
        seconds = str(int(in_utc(each.timestamp).timestamp())) if each.timestamp else ""
        url = (
            (each.dead and (web_link(each.archived_copy) or wayback(each.url, each.timestamp)))
            or web_link(each.url)
            or each.url
        )
        yield Entry(url, each.title or each.url, each.text, seconds, each.dead)
