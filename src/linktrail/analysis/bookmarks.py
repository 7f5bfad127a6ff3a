"""One bookmark for each page that a resolved table leads to."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from linktrail.analysis.outlets import Outlets
from linktrail.analysis.ranking import PAGE_STATE
from linktrail.analysis.resolved import result_sql, state_sql, unfinished_sql
from linktrail.analysis.shares import Needs, Shares
from linktrail.findings import Bookmark, BookmarkedPost
from linktrail.model import SkipReason, State, Summary
from linktrail.settings import ShareSettings
from linktrail.tables import names
from linktrail.tables.evidence import Column, columns_of
from linktrail.tables.exports.twitter import time_in_id
from linktrail.tables.relation import Relation
from linktrail.text import counted
from linktrail.timestamps import in_utc, parse_timestamp
from linktrail.urls.clean import clean_link
from linktrail.urls.find import find_links
from linktrail.urls.rules import Rules, load_rules


def _without_links(text: str, rules: Rules) -> str:
    """A post's words. Its short links must not show, and the others stand beside it."""
    for link in sorted(find_links(text), key=len, reverse=True):
        if "://" in link or clean_link(link, rules).shortened:
            text = text.replace(link, " ")
    return " ".join(re.sub(r"https?://\S*", " ", text).split())


def post_link(post: str, posted: datetime | None) -> str:
    """A post's address, from that or from its id. A number is a tweet's only if it holds the post's time."""
    if post.startswith(("https://", "http://")):
        return post
    if skeet := re.fullmatch(r"at://([\w:.-]+)/app\.bsky\.feed\.post/(\w+)", post):
        return f"https://bsky.app/profile/{skeet[1]}/post/{skeet[2]}"
    made = parse_timestamp(time_in_id(post))
    return (
        f"https://x.com/i/status/{post}" if made and posted and abs(made - in_utc(posted)) < timedelta(days=2) else ""
    )


def _is_input(table: Relation, column: Column) -> bool:
    """Whether a column came with the posts, and is not one of links that happen to be to posts."""
    return names.fold(column.name) in names.OWN_ADDRESS[0] and column.cell != table.link


class Gathered(NamedTuple):
    bookmarks: list[Bookmark]  # newest first
    unfinished: int
    summary: Summary


def gather_bookmarks(table: Relation, settings: ShareSettings) -> Gathered:
    rules = load_rules(settings.rules)
    address = next(
        (column.cell for column in columns_of(table) if column.is_own_address and _is_input(table, column)), "NULL"
    )
    columns = {name: result_sql(table, name) for name in ("title", "archived_copy")} | {
        "state": state_sql(table),
        "unfinished": unfinished_sql(table),
        "text": f"coalesce({table.usual(names.TEXT) or 'NULL'}, '')",
        "name": f"coalesce({table.find(settings.user_column or '') or table.usual(names.AUTHOR[1:]) or 'NULL'}, '')",
        "post": f"coalesce({address}, {table.usual(names.ID) or 'NULL'}, '')",
    }
    shares = Shares(
        table, None, settings, Outlets((), rules, table.workspace), Needs(date_if_known=True, columns=columns)
    )
    query = f"""
        SELECT arg_max(url, (coalesce(posted, '0001-01-01'), url)), coalesce(max(title), ''), min(domain), {PAGE_STATE},
            bool_and(skip_reason IS NOT NULL), coalesce(max(archived_copy), ''),
            list((posted, name, text[:2000], post) ORDER BY posted DESC NULLS LAST, text)
        FROM {shares.sql} WHERE skip_reason IS NULL OR skip_reason = '{SkipReason.AT_SHORTENER.name}'
        GROUP BY url_key ORDER BY max(posted) DESC NULLS LAST, 1"""
    bookmarks = []
    for url, title, site, state, is_short, copy, posts in table.workspace.each_row(query):
        shown = [
            BookmarkedPost(at, user, _without_links(text, rules), post_link(post, at)) for at, user, text, post in posts
        ]
        bookmarks.append(Bookmark(url, title, site, state, is_short, copy, shown))
    taken, dead = sum(len(each.posts) for each in bookmarks), sum(each.state == State.ROTTED for each in bookmarks)
    unresolved = sum(each.unresolved and each.state != State.ROTTED for each in bookmarks)
    counts = {
        "bookmarks": len(bookmarks) - dead - unresolved,
        "dead": dead,
        "not resolved": unresolved,
        "further posts of those links": taken - len(bookmarks),
        "not whole web URLs, to the post itself, or outside the period": table.rows - taken,
    }
    notes = [f"They are not in order of time. {shares.why_undated}"] if shares.why_undated else []
    headline = f"Made {counted(len(bookmarks), 'bookmark')} from {counted(table.rows, 'link')}."
    return Gathered(bookmarks, shares.unfinished(), Summary(headline, counts, notes))
