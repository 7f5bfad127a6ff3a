"""Platform exports as tables of posts, whether they came as JSON or as CSV."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from linktrail.tables.exports import Post, Reader, Record, content_library, objects, reader_for, tweet_links
from linktrail.tables.records import opened
from linktrail.tables.table import Part, Remarks, Table, staged
from linktrail.tables.workspace import Workspace
from linktrail.urls.find import find_links, unescape_references

# A column that is read and never written: the post's links, each after this mark, to be taken as they are.
MARK = "\x1f"
LINKS = "\x1flinks\x1f."
_LOOKED_AT = 200
_EXPANSION = re.compile(r"\S+:=:(?=https?://)")
_FACEBOOK_MEDIA = re.compile(r"https?://(?:www\.)?facebook\.com/(?:photo|[^/]+/(?:photos|videos)/|reel/|watch)")


def links_cell(links: Iterable[str]) -> str:
    return MARK + MARK.join(dict.fromkeys(links))


def _part(posts: Iterable[Post], workspace: Workspace) -> Part:
    rows = ((links_cell(links), *facts, "true" if repost else "false", text) for links, *facts, repost, text in posts)
    return staged(workspace, [LINKS, *Post._fields[1:]], rows)


def json_export(records: Iterator[Any], workspace: Workspace, name: str, remarks: Remarks) -> Part | Iterator[Any]:
    """The posts, if these records are a platform's. Otherwise the same records."""
    stream = opened(records, keep=reader_for)
    start = list(islice(stream, _LOOKED_AT))
    reader = next(filter(None, map(reader_for, start)), None)
    if not reader:
        return chain(start, stream)

    def posts() -> Iterator[Post]:
        others = 0
        for record in chain(start, stream):
            found = [post for post in reader(record) if post.id or post.text] if isinstance(record, dict) else []
            if not found and (other := reader_for(record)):  # a file may mix two kinds
                found = list(other(record))
            others += not found
            yield from found
        if others:
            remarks.notes.append(f"{name}: passed over {others:,} of its records, which are not posts.")

    return _part(posts(), workspace)


def _twarc_csv(row: Record) -> Iterator[Post]:
    try:
        listed = json.loads(row["entities.urls"] or "[]")
    except (ValueError, RecursionError):
        listed = []
    entities = objects({"urls": listed}, "urls")
    text = row["text"].replace("\\n", "\n")
    links = tweet_links(text, entities, [], row.get("id", ""))
    if not entities and (plain := find_links(row["entities.urls"])):  # some versions list only the expanded URLs
        links = tweet_links("", [{"url": link} for link in plain], [], row.get("id", ""))
    repost = (
        bool(row.get("referenced_tweets.retweeted.id")) or row.get("type") == "retweeted" or text.startswith("RT @")
    )
    user = row.get("author.username") or row.get("author_id", "")
    yield Post(links, row.get("id", ""), user, row.get("created_at", ""), repost, unescape_references(text))


def _crowdtangle(row: Record) -> Iterator[Post]:
    text, attached = row.get("message", ""), row["final link"] or row["link"]
    own = attached == row.get("url") or (_FACEBOOK_MEDIA.match(attached) and row.get("type", "").lower() != "link")
    written = [link for link in find_links(_EXPANSION.sub("", text)) if link != row["link"]]
    user = next(filter(None, (row.get(name) for name in ("user name", "page name", "group name", "account"))), "")
    when = row.get("post created") or row.get("created", "")
    yield Post(([] if own or not attached else [attached]) + written, row.get("url", ""), user, when, False, text)


_BY_COLUMNS: tuple[tuple[set[str], Reader], ...] = (
    ({"entities.urls", "text"}, _twarc_csv),
    ({"final link", "link", "message"}, _crowdtangle),
    ({"link_attachment.link", "text"}, content_library),
)


def table_export(part: Part, workspace: Workspace) -> Part:
    """The posts, if these columns are a platform's. Otherwise the same part."""
    columns = [column.casefold() for column in part.columns]
    reader = next((reader for needed, reader in _BY_COLUMNS if needed <= set(columns)), None)
    if not reader:
        return part
    table = Table(workspace, "", [part], Remarks())
    rows = (row for batch in table.batches([f"coalesce({cell}, '')" for cell in table.cells]) for row in batch)
    return _part((post for row in rows for post in reader(dict(zip(columns, row, strict=True)))), workspace)
