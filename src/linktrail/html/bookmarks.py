"""Bookmarks as a page to explore, and as entries to import."""

from collections.abc import Iterator
from typing import NamedTuple

from linktrail.findings import Bookmark, Entry, Facts
from linktrail.html.data import page_data
from linktrail.html.page import clip, render, wayback, web_link
from linktrail.model import State
from linktrail.timestamps import hour_of, in_utc

_MOST = 60_000
_LETTERS = 400


class ImportEntry(NamedTuple):
    url: str
    title: str
    text: str
    seconds: str
    dead: bool


def _entry(bookmark: Bookmark) -> Entry:
    mark = "not resolved" if bookmark.unresolved and bookmark.state != State.ROTTED else bookmark.state
    times = [post.timestamp for post in bookmark.posts if post.timestamp]
    posts = [
        (
            f"{post.timestamp:%Y-%m-%d}" if post.timestamp else "",
            clip(post.user, 80),
            clip(post.text, _LETTERS),
            post.link,
        )
        for post in bookmark.posts
    ]
    is_marked = mark not in (State.ALIVE, State.UNCHECKED)
    return Entry(
        clip(bookmark.title, 200),
        mark * is_marked,
        bookmark.archived_copy,
        hour_of(times[-1]) if times else None,
        posts,
    )


def bookmark_page(bookmarks: list[Bookmark], notices: list[str]) -> bytes:
    shown = bookmarks[:_MOST]
    rows = (
        (
            1,
            post.timestamp and hour_of(post.timestamp),
            each.url,
            each.site,
            post.timestamp and str(post.timestamp.year),
            each.state,
        )
        for each in shown
        for post in each.posts
    )
    facts = Facts(("page", "site", "year", "state"), rows, {"page": {each.url: _entry(each) for each in shown}})
    if len(bookmarks) > _MOST:
        notices = [
            *notices,
            f"This page has the newest {_MOST:,} of {len(bookmarks):,} links. Use --until for the others.",
        ]
    return render("bookmarks.html", data=page_data(facts), total=len(shown), notices=notices)


def import_entries(bookmarks: list[Bookmark]) -> Iterator[ImportEntry]:
    """A dead link is imported as its archived copy, which can still be read."""
    for each in bookmarks:
        post, dead = each.posts[0], each.state == State.ROTTED
        seconds = str(int(in_utc(post.timestamp).timestamp())) if post.timestamp else ""
        url = (
            (dead and (web_link(each.archived_copy) or wayback(each.url, post.timestamp)))
            or web_link(each.url)
            or each.url
        )
        yield ImportEntry(url, each.title or each.url, post.text, seconds, dead)
