"""Platform exports as tables of posts, whether they came as JSON or as CSV."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from linktrail.files import Source, Stretch
from linktrail.model import SkipReason
from linktrail.parallel import in_order
from linktrail.settings import SourceSettings
from linktrail.tables.envelopes import Missed, opened
from linktrail.tables.exports.fields import Post, Reader, Record, objects
from linktrail.tables.exports.platforms import content_library, reader_for
from linktrail.tables.exports.twitter import TWEET_PATHS, has_tweets, tweet_links, twitter
from linktrail.tables.frames import Frame
from linktrail.tables.json_stream import NOT_JSON, decoded, is_in_lines, lines_decoder, read_document
from linktrail.tables.records import record_parts
from linktrail.tables.relation import Part, Relation, Remarks, staged
from linktrail.tables.types import TIMES, ColumnType, typed
from linktrail.tables.workspace import Workspace, staged_lines
from linktrail.timestamps import iso_timestamp
from linktrail.urls.find import find_links, unescape_references

# A column that is read and never written: the post's links, each after this mark, to be taken as they are.
MARK = "\x1f"
LINKS = "\x1flinks\x1f."
_COLUMNS = (LINKS, "id", "user", "created_at", "is_repost", "text")
# Its `url` would be the post's own address, or only some of its links.
_NOT_LINKS = "is a platform's export. Run `linktrail extract` on it first, or name a column with -c."
_WORTH_WORKERS = 4  # stretches
_LOOKED_AT = 200
_FACEBOOK_MEDIA = re.compile(r"https?://(?:www\.)?facebook\.com/(?:photo|[^/]+/(?:photos|videos)/|reel/|watch)")


def links_cell(links: Iterable[str]) -> str:
    return MARK + MARK.join(dict.fromkeys(links))


def _row(post: Post) -> tuple[str, ...]:
    links, identity, user, created_at, repost, text = post
    return links_cell(links), identity, user, iso_timestamp(created_at), "true" if repost else "false", text


def _posts(workspace: Workspace, rows: Iterable[tuple[str, ...]]) -> Part:
    return replace(staged(workspace, _COLUMNS, rows), not_links=_NOT_LINKS)


def posts_part(workspace: Workspace, posts: Iterable[Post]) -> Part:
    return _posts(workspace, map(_row, posts))


def _recognised(records: Iterable[Any]) -> Reader | None:
    return next(filter(None, map(reader_for, islice(opened(records, Missed(), reader_for), _LOOKED_AT))), None)


def _posts_in(reader: Reader, records: Iterable[Any], missed: Missed) -> Iterator[Post]:
    for record in opened(records, missed, reader_for):
        has_posts = False
        for post in reader(record) if isinstance(record, dict) else ():
            if post.id or post.text:
                has_posts = True
                yield post
        if not has_posts:
            found = list(other(record)) if (other := reader_for(record)) else []  # a file may mix two kinds
            missed.others += not found
            yield from found


class _Read(NamedTuple):
    """What a stretch of lines gave. They are numbered from its first."""

    staged: bytes
    rows: int
    lines: int
    missed: Missed


class _LineReader:
    """It may run in another process."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._paths = reader, TWEET_PATHS if reader is twitter else []
        self._decode_wanted, self._decode = lines_decoder(self._paths), lines_decoder(())

    def _records(self, lines: bytes, unread: list[int], first: int = 1) -> list[Any]:
        """Lines that are not all sound objects are taken one by one."""
        with suppress(ValueError, RecursionError):
            records = self._decode_wanted(lines)
            if self._paths and not all(map(has_tweets, records)):  # some are of another kind, or envelopes
                records = self._decode(lines)
            if set(map(type, records)) <= {dict}:
                return records
        if len(each := lines.splitlines()) == 1:
            return list(decoded([(first, lines.decode(errors="replace"))], unread))
        return [record for number, line in enumerate(each, first) for record in self._records(line, unread, number)]

    def __call__(self, stretch: Stretch) -> _Read:
        lines, missed = stretch.read(), Missed()
        rows = list(map(_row, _posts_in(self._reader, self._records(lines, missed.unread), missed)))
        return _Read(staged_lines(rows), len(rows), lines.count(b"\n"), missed)


def _posts_of_lines(reader: Reader, source: Source, workspace: Workspace, workers: int, missed: Missed) -> Part:
    part = Part(list(_COLUMNS), "", 0, not_links=_NOT_LINKS, staged_in=(path := workspace.scratch()))

    def blocks() -> Iterator[bytes]:
        lines = 0
        for read in in_order(partial(_LineReader, reader), source.utf8_stretches(), workers, _WORTH_WORKERS):
            missed.unread += [lines + number for number in read.missed.unread]
            missed.others += read.missed.others
            missed.private += read.missed.private
            part.rows, lines = part.rows + read.rows, lines + read.lines
            yield read.staged

    part.sql = workspace.spool(path, blocks(), len(_COLUMNS))
    return part


def json_parts(
    source: Source,
    workspace: Workspace,
    remarks: Remarks,
    settings: SourceSettings,
    complete: Callable[[Post], Post] | None,
) -> list[Part]:
    """The posts, if this JSON is a platform's and no column was named. Otherwise its records as rows."""
    missed, in_lines = Missed(), is_in_lines(source)
    records = decoded(enumerate(source.lines(), 1), missed.unread) if in_lines else read_document(source, workspace)
    start = list(islice(records, _LOOKED_AT))

    if settings.column or not (reader := _recognised(start)):
        roots = {path.partition(".")[0] for path in settings.column if "." in path}
        records = opened(chain(start, records), missed, lambda record: not roots.isdisjoint(record))
        parts = record_parts(records, settings.column, workspace, source.name)
    elif in_lines:
        missed.unread = []
        parts = [_posts_of_lines(reader, source, workspace, settings.workers, missed)]
    else:
        posts = _posts_in(reader, chain(start, records), missed)
        parts = [posts_part(workspace, map(complete, posts) if complete else posts)]
    remarks.skipped(source.name, missed.unread, NOT_JSON)
    remarks.left_out[SkipReason.PRIVATE] += missed.private
    if missed.others:
        remarks.notes.append(f"{source.name}: passed over {missed.others:,} of its records, which are not posts.")
    return parts


def _twarc_csv(row: Record) -> Iterator[Post]:
    try:
        cell = row["entities.urls"] or "[]"
        listed = ast.literal_eval(cell) if cell.startswith("[{'") else json.loads(cell)  # pandas writes Python's form
    except (ValueError, SyntaxError, RecursionError, MemoryError):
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
    text, attached = row.get("message", ""), row.get("final link") or row.get("link", "")
    own = attached == row.get("url") or (_FACEBOOK_MEDIA.match(attached) and row.get("type", "").lower() != "link")
    written = [link for link in find_links(text) if link != row.get("link")]
    user = next(filter(None, (row.get(name) for name in ("user name", "page name", "group name", "account"))), "")
    when = row.get("post created") or row.get("created", "")
    yield Post(([] if own or not attached else [attached]) + written, row.get("url", ""), user, when, False, text)


_BY_COLUMNS: tuple[tuple[set[str], Reader], ...] = (
    ({"entities.urls", "text"}, _twarc_csv),
    ({"final link", "message"}, _crowdtangle),
    *(({"link", "message", mark}, _crowdtangle) for mark in ("page name", "group name", "post created", "link text")),
    ({"link_attachment.link", "text"}, content_library),
)


def reader_of_table(columns: Iterable[str]) -> Reader | None:
    folded = set(map(str.casefold, columns))
    return next((reader for needed, reader in _BY_COLUMNS if needed <= folded), None)


def table_export(part: Part, workspace: Workspace) -> Part:
    """The posts, if these columns are a platform's. Otherwise the same part."""
    columns = [column.casefold() for column in part.columns]
    if not (reader := reader_of_table(columns)):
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

    if (posts := table_export(frame.part, workspace)) is not frame.part:
        return posts
    if frame.nested and (reader := _recognised(records())):
        return replace(posts_part(workspace, _posts_in(reader, records(), Missed())), source=frame.part.source)
    return frame.part
