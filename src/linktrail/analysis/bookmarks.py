"""One bookmark for each page that a resolved table leads to."""

import re
from typing import NamedTuple

from linktrail.analysis.outlets import Outlets
from linktrail.analysis.resolved import result_sql, state_sql, unfinished_sql
from linktrail.analysis.shares import Needs, Shares
from linktrail.findings import Bookmark
from linktrail.model import SkipReason, State, Summary
from linktrail.settings import ShareSettings
from linktrail.tables import names
from linktrail.tables.relation import Relation
from linktrail.text import counted
from linktrail.urls.clean import clean_link
from linktrail.urls.find import find_links
from linktrail.urls.rules import Rules, load_rules


def _without_links(text: str, rules: Rules) -> str:
    """A post's words. Its short links must not show, and the others stand beside it."""
    for link in sorted(find_links(text), key=len, reverse=True):
        if "://" in link or clean_link(link, rules).shortened:
            text = text.replace(link, " ")
    return " ".join(re.sub(r"https?://\S*", " ", text).split())


class Gathered(NamedTuple):
    bookmarks: list[Bookmark]  # newest first
    unfinished: int
    summary: Summary


def gather_bookmarks(table: Relation, settings: ShareSettings) -> Gathered:
    rules = load_rules(settings.rules)
    columns = {
        "state": state_sql(table),
        "unfinished": unfinished_sql(table),
        "archived_copy": result_sql(table, "archived_copy"),
        "title": result_sql(table, "title"),
        "text": f"coalesce({table.usual(names.TEXT) or 'NULL'}, '')",
        "name": f"coalesce({table.find(settings.user_column or '') or table.usual(names.AUTHOR[1:]) or 'NULL'}, '')",
    }
    shares = Shares(
        table, None, settings, Outlets((), rules, table.workspace), Needs(date_if_known=True, columns=columns)
    )
    query = f"""
        SELECT url, coalesce(max(title) OVER page, ''), domain, posted, name, text,
            bool_and(state = '{State.ROTTED}') OVER page, skip_reason IS NOT NULL,
            coalesce(max(archived_copy) OVER page, ''), count(*) OVER page
        FROM {shares.sql} WHERE skip_reason IS NULL OR skip_reason = '{SkipReason.AT_SHORTENER.name}'
        WINDOW page AS (PARTITION BY url_key)
        QUALIFY row_number() OVER (PARTITION BY url_key ORDER BY posted DESC NULLS LAST, url, text) = 1
        ORDER BY posted DESC NULLS LAST, url"""
    bookmarks, taken = [], 0
    for *fields, count in table.workspace.each_row(query):
        bookmark = Bookmark(*fields)
        bookmarks.append(bookmark._replace(text=_without_links(bookmark.text[:2000], rules)))
        taken += count
    dead = sum(each.dead for each in bookmarks)
    unresolved = sum(each.unresolved and not each.dead for each in bookmarks)
    counts = {
        "bookmarks": len(bookmarks) - dead - unresolved,
        "dead": dead,
        "not resolved": unresolved,
        "repeats": taken - len(bookmarks),
        "not whole web URLs, to the post itself, or outside the period": table.rows - taken,
    }
    notes = [f"They are not in order of time. {shares.why_undated}"] if shares.why_undated else []
    headline = f"Made {counted(len(bookmarks), 'bookmark')} from {counted(table.rows, 'link')}."
    return Gathered(bookmarks, shares.unfinished(), Summary(headline, counts, notes))
