"""Favourites with their real links, as a page or as a file to import."""

import re
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path

from linktrail.api.resolved_posts import ResolvedPosts
from linktrail.api.top import AT_SHORTENER, Shares
from linktrail.errors import InputError
from linktrail.files import atomic_write
from linktrail.html.page import render, wayback, web_link
from linktrail.html.values import Bookmark
from linktrail.model import Summary, counted
from linktrail.settings import BookmarkSettings, TopSettings, WriteSettings
from linktrail.tables import names
from linktrail.tables.dates import timestamp_if_known
from linktrail.tables.writing import Output
from linktrail.urls.clean import clean_link
from linktrail.urls.find import find_links
from linktrail.urls.rules import Rules, load_rules

_PAGE_BYTES = 4_500_000


def _without_links(text: str, rules: Rules) -> str:
    """A post's words. Its short links must not show, and the others stand beside it."""
    for link in sorted(find_links(text), key=len, reverse=True):
        if "://" in link or clean_link(link, rules).shortened:
            text = text.replace(link, " ")
    return " ".join(re.sub(r"https?://\S*", " ", text).split())


def _gather(posts: ResolvedPosts, settings: BookmarkSettings) -> tuple[list[Bookmark], Summary]:
    table, rules = posts.table, load_rules(settings.rules)
    moment, why_undated = timestamp_if_known(table, settings)
    shares = Shares(table, None, TopSettings(rules=settings.rules, since=settings.since, until=settings.until), moment)
    text, user = (f"coalesce({table.usual(ranks) or 'NULL'}, '')" for ranks in (names.TEXT, names.AUTHOR[1:]))
    rows = (
        f"(SELECT *, {posts.state} AS state FROM {shares.relation} WHERE coalesce(fate, '') IN ('', '{AT_SHORTENER}'))"
    )
    query = f"""
        SELECT url, coalesce(max({posts.cell("title")}) OVER page, ''), domain, moment, {user}, {text},
            bool_and(state = 'rotted') OVER page, fate IS NOT NULL, count(*) OVER page
        FROM {rows} WINDOW page AS (PARTITION BY url_key)
        QUALIFY row_number() OVER (PARTITION BY url_key ORDER BY moment DESC NULLS LAST, url, {text}) = 1
        ORDER BY moment DESC NULLS LAST, url"""
    bookmarks, taken = [], 0
    for batch in table.workspace.batches(query):
        for *facts, count in batch:
            bookmark = Bookmark(*facts)
            bookmarks.append(bookmark._replace(text=_without_links(bookmark.text[:2000], rules)))
            taken += count
    dead, unresolved = (
        sum(each.dead for each in bookmarks),
        sum(each.unresolved and not each.dead for each in bookmarks),
    )
    counts = {"bookmarks": len(bookmarks) - dead - unresolved, "dead": dead, "not resolved": unresolved}
    counts |= {
        "repeats": taken - len(bookmarks),
        "not whole web URLs, to the post itself, or outside the period": table.rows - taken,
    }
    notes = [f"They are not in order of time. {why_undated}"] if moment == "NULL::TIMESTAMP" else []
    return bookmarks, Summary(
        f"Made {counted(len(bookmarks), 'bookmark')} from {counted(table.rows, 'link')}.", counts, notes
    )


def _pages(bookmarks: list[Bookmark], path: Path) -> Iterator[tuple[Path, bytes]]:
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
            page = render(
                "bookmarks.html",
                bookmarks=bookmarks[start : start + count],
                total=len(bookmarks),
                newer=newer,
                older=older,
            )
        yield named(number), page
        start, number = start + count, number + 1


def _to_import(bookmarks: list[Bookmark]) -> Iterator[tuple[str, str, str, str, bool]]:
    """A dead link is imported as its Wayback Machine copy, which can still be read."""
    for each in bookmarks:
        seconds = str(int(each.moment.replace(tzinfo=UTC).timestamp())) if each.moment else ""
        url = (each.dead and wayback(each.url, each.moment)) or web_link(each.url) or each.url
        yield url, each.title or each.url, each.text, seconds, each.dead


def bookmark_format(settings: BookmarkSettings) -> str:
    if not settings.output:
        raise InputError("Name the file to write with -o, such as -o bookmarks.html.")
    if not settings.format and not settings.output.lower().endswith((".html", ".htm", ".csv")):
        raise InputError(
            "Bookmarks are written as .html (a page) or .csv (for Instapaper). Rename the file, or give --format."
        )
    return settings.format or ("instapaper" if settings.output.lower().endswith(".csv") else "page")


def write_bookmarks(posts: ResolvedPosts, settings: BookmarkSettings) -> Summary:
    kind, path = bookmark_format(settings), Path(settings.output or "")
    bookmarks, summary = _gather(posts, settings)
    summary.interrupted = any(account.interrupted for account in posts.accounts)
    written = 1
    if kind == "instapaper":
        output = Output(WriteSettings(output=str(path), format="csv"), posts.table.workspace)
        with output.open(["URL", "Title", "Selection", "Folder", "Timestamp"]) as sheet:
            sheet.write_rows((url, title, text, "Unread", when) for url, title, text, when, _ in _to_import(bookmarks))
    else:
        files = (
            [(path, render("netscape.html", entries=_to_import(bookmarks)))]
            if kind == "netscape"
            else _pages(bookmarks, path)
        )
        for written, (name, content) in enumerate(files, 1):  # noqa: B007
            with atomic_write(name) as file:
                file.write(content)
    summary.notes.append(
        f"Wrote {path}" + (f", and {counted(written - 1, 'older page')} beside it." if written > 1 else ".")
    )
    return summary
