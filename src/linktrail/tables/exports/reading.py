"""Platform exports as tables of posts, whether they came as JSON or as CSV."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

from linktrail.files import BLOCK, Source
from linktrail.parallel import in_order
from linktrail.tables.exports.platforms import Post, Reader, Record, content_library, objects, reader_for, tweet_links
from linktrail.tables.frames import Frame
from linktrail.tables.json_stream import NOT_JSON, decoded, is_in_lines, read_records
from linktrail.tables.records import opened
from linktrail.tables.relation import Part, Relation, Remarks, staged
from linktrail.tables.types import TIMES, ColumnType, typed
from linktrail.tables.workspace import Workspace
from linktrail.urls.find import find_links, unescape_references

# A column that is read and never written: the post's links, each after this mark, to be taken as they are.
MARK = "\x1f"
LINKS = "\x1flinks\x1f."
_COLUMNS = (LINKS, "id", "user", "created_at", "is_repost", "text")
# Its `url` would be the post's own address, or only some of its links.
_NOT_LINKS = "is a platform's export. Run `linktrail extract` on it first, or name a column with -c."
Lines = list[tuple[int, str]]
_WORTH_WORKERS = 12  # megabytes
_LOOKED_AT = 200
_EXPANSION = re.compile(r"\S+:=:(?=https?://)")
_FACEBOOK_MEDIA = re.compile(r"https?://(?:www\.)?facebook\.com/(?:photo|[^/]+/(?:photos|videos)/|reel/|watch)")


def links_cell(links: Iterable[str]) -> str:
    return MARK + MARK.join(dict.fromkeys(links))


def _row(post: Post) -> tuple[str, ...]:
    links, identity, user, created_at, repost, text = post
    return links_cell(links), identity, user, created_at, "true" if repost else "false", text


def _posts(workspace: Workspace, rows: Iterable[tuple[str, ...]]) -> Part:
    return replace(staged(workspace, _COLUMNS, rows), not_links=_NOT_LINKS)


def _recognised(records: Iterable[Any]) -> Reader | None:
    return next(filter(None, map(reader_for, islice(opened(records, keep=reader_for), _LOOKED_AT))), None)


@dataclass
class _Missed:
    unread: list[int] = field(default_factory=list)  # the numbers of lines that are not JSON
    others: int = 0  # records that hold no post


def _rows(reader: Reader, records: Iterable[Any], missed: _Missed) -> Iterator[tuple[str, ...]]:
    for record in opened(records, keep=reader_for):
        found = [post for post in reader(record) if post.id or post.text] if isinstance(record, dict) else []
        if not found and (other := reader_for(record)):  # a file may mix two kinds
            found = list(other(record))
        missed.others += not found
        yield from map(_row, found)


def _line_reader(reader: Reader) -> Callable[[Lines], tuple[list[tuple[str, ...]], _Missed]]:
    def read(lines: Lines) -> tuple[list[tuple[str, ...]], _Missed]:
        missed = _Missed()
        return list(_rows(reader, decoded(lines, missed.unread), missed)), missed

    return read


def _tasks(source: Source) -> Iterator[Lines]:
    task, size = [], 0
    for numbered in enumerate(source.lines(), 1):
        task.append(numbered)
        if (size := size + len(numbered[1])) > BLOCK:
            yield task
            task, size = [], 0
    yield task


def json_export(source: Source, workspace: Workspace, remarks: Remarks, workers: int) -> Part | None:
    """The posts, if this JSON is a platform's."""
    if not (reader := _recognised(read_records(source, Remarks()))):
        return None
    missed = _Missed()

    def from_lines() -> Iterator[tuple[str, ...]]:
        make = partial(_line_reader, reader)
        for rows, more in in_order(make, _tasks(source), workers, _WORTH_WORKERS):
            missed.unread += more.unread
            missed.others += more.others
            yield from rows

    rows = from_lines() if is_in_lines(source) else _rows(reader, read_records(source, remarks), missed)
    part = _posts(workspace, rows)
    remarks.skipped(source.name, missed.unread, NOT_JSON)
    if missed.others:
        remarks.notes.append(f"{source.name}: passed over {missed.others:,} of its records, which are not posts.")
    return part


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
    records = (dict(zip(columns, row, strict=True)) for row in Relation(workspace, "", [part]).texts())
    return replace(_posts(workspace, (_row(post) for each in records for post in reader(each))), source=part.source)


def frame_export(frame: Frame, workspace: Workspace) -> Part:
    """The posts, if a frame was made from a platform's JSON or CSV. Otherwise its own rows."""
    relation = Relation(workspace, "", [frame.part])
    types = [ColumnType.TEXT if kind in TIMES else kind for kind in relation.types.values()]

    def filled(record: Record) -> Record:
        """A frame gives each record the keys of all."""
        return {key: value for key, value in record.items() if value not in (None, "")}

    def records() -> Iterator[Record]:
        for row in typed(relation.texts(), types):
            record = filled(dict(zip(relation.columns, row, strict=True)))
            for column in record.keys() & frame.nested:
                with suppress(ValueError):  # plain text among nested values
                    record[column] = json.loads(record[column], object_hook=filled)
            yield record

    if frame.nested and (reader := _recognised(records())):
        return replace(_posts(workspace, _rows(reader, records(), _Missed())), source=frame.part.source)
    return table_export(frame.part, workspace)
