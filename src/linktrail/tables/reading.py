"""Opening whatever a command was given as one table."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from linktrail.errors import InputError
from linktrail.files import Source, ZipMember, expand, no_such_file, plain_suffix
from linktrail.settings import SourceSettings
from linktrail.tables.delimited import read_delimited
from linktrail.tables.documents import is_html, read_html, read_markdown
from linktrail.tables.exports.reading import frame_export, json_export, table_export
from linktrail.tables.frames import Frame
from linktrail.tables.json_stream import is_json, read_records
from linktrail.tables.layout import is_link
from linktrail.tables.parquet import read_parquet
from linktrail.tables.posts import note_rounded_ids
from linktrail.tables.records import record_parts
from linktrail.tables.relation import Part, Relation, Remarks, staged
from linktrail.tables.workspace import Workspace
from linktrail.text import counted

_TABLES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods")
_WORKBOOK, _PARQUET = (b"PK\3\4", b"\xd0\xcf\x11\xe0"), b"PAR1"
_DOCUMENTS = (".md", ".markdown", ".html", ".htm")
# In an account's archive, the files that hold posts. The rest (messages, followers, adverts) are private, or no shares.
_X_POSTS = re.compile(r"(?:^|/)(?:tweets?|like)(?:-part\d+)?\.js$")
_ARCHIVE_POSTS = re.compile(r"(?:^|/)(?:outbox|result)\.json$")


_ARCHIVE_EXTRAS = re.compile(
    r"(?:data|assets|chats|files|photos|stickers|video_files|media_attachments|lists)/"
    r"|(?:actor|likes|bookmarks)\.json$|Your archive\.html$"
)


def is_link_argument(argument: str) -> bool:
    """Whether an argument is a link, and not a file, present or mistyped."""
    if "://" in argument:
        return True
    is_file = plain_suffix(argument) in (*_TABLES, ".zip") or argument.endswith((".gz", ".zst"))
    return not is_file and is_link(argument) and not Path(argument[:200]).exists()


def _worth_reading(names: Sequence[str], likes: bool) -> list[str]:
    """Which of a folder's or a zip's files to read. Of an account's archive, only its posts."""
    visible = [name for name in names if not re.search(r"(?:^|/)(?:\.|~\$|__MACOSX)", name)]
    posts = sorted(
        filter(_X_POSTS.search, visible), key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(5), name[:-3])
    )
    wanted = [name for name in posts if name.rpartition("/")[2].startswith("like") == likes] or posts
    roots = {
        re.sub(r"(?:data/)?[^/]*$", "", name, count=1) for name in (*posts, *filter(_ARCHIVE_POSTS.search, visible))
    }

    def is_own_file(name: str) -> bool:
        within = (name.removeprefix(root) for root in roots if name.startswith(root))
        readable = plain_suffix(name) in (*_TABLES, *_DOCUMENTS, ".zip") or name.endswith(".zst")
        return readable and not any(map(_ARCHIVE_EXTRAS.match, within))

    return wanted + sorted(filter(is_own_file, visible))


class _Reader:
    def __init__(self, settings: SourceSettings, workspace: Workspace, piped: dict[str, Path]) -> None:
        self._settings, self._workspace, self._piped = settings, workspace, piped
        self.remarks = Remarks()

    def sources(self, name: str) -> Iterator[Source]:
        encoding, path = self._settings.encoding, Path(name)
        if path.is_dir():
            within = [each.relative_to(path).as_posix() for each in path.rglob("*") if each.is_file()]
            for each in self._choose(within, name):
                yield from self.sources(str(path / each))
            return
        source = Source.named(name, self._workspace.scratch, encoding, self._piped.get(name))
        if source.path != path:
            self._piped[name] = source.path
        members = _members(source) if source.magic.startswith(b"PK\3\4") else []
        if not members or {"[Content_Types].xml", "mimetype"} & set(members):  # a workbook is a zip too
            yield source
        else:
            yield from (ZipMember(source, member, encoding) for member in self._choose(members, name))

    def _choose(self, names: Sequence[str], holder: str) -> list[str]:
        if not (chosen := _worth_reading(names, self._settings.likes)):
            raise InputError(f"{holder} holds no table, export or text file.")
        unread = set(filter(_X_POSTS.search, names)) - set(chosen)
        rest = f" Passed over {counted(len(names) - len(chosen), 'other file')}." * (len(names) > len(chosen))
        hint = " For your likes, use --likes." if unread and not self._settings.likes else ""
        self.remarks.notes.append(f"{holder}: read {', '.join(chosen[:5])}{', …' * (len(chosen) > 5)}.{rest}{hint}")
        return chosen

    def parts(self, source: Source) -> list[Part]:
        """With `column`, an export is a table like any other."""
        workspace, column = self._workspace, self._settings.column
        if source.magic.startswith((*_WORKBOOK, _PARQUET)) or not is_json(source):
            part = self._table(source)
            parts = [part if column else table_export(part, workspace)]
        elif not column and (posts := json_export(source, workspace, self.remarks, self._settings.workers)):
            parts = [posts]
        else:
            parts = record_parts(read_records(source, self.remarks), column, workspace, source.name)
        return [replace(part, source=source.name) for part in parts]

    def _table(self, source: Source) -> Part:
        workspace, settings = self._workspace, self._settings
        if source.magic == _PARQUET:
            return read_parquet(source.unpacked(workspace.scratch), workspace, copy=settings.copy)
        if source.magic.startswith(_WORKBOOK):
            from linktrail.tables.spreadsheets import read_workbook

            return read_workbook(source.unpacked(workspace.scratch), workspace, self.remarks, settings.sheet)
        if is_html(source):
            return read_html(source, workspace, settings.base)
        if source.suffix in _DOCUMENTS:
            return read_markdown(source, workspace)
        return read_delimited(source, workspace, self.remarks, copy=settings.copy)


def _members(source: Source) -> list[str]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            return archive.namelist()
    except zipfile.BadZipFile:
        raise InputError(f"{source.name} is cut short or damaged. Get a whole copy.") from None


class Input:
    """Files, folders, `-`, URLs and data frames. A step may ask for another reading, such as of one column."""

    def __init__(self, given: Sequence[object], workspace: Workspace) -> None:
        arguments = [each for each in given if isinstance(each, str)]
        self.links = [argument for argument in arguments if is_link_argument(argument)]
        links = set(self.links)
        self.files = expand([argument for argument in arguments if argument not in links])
        self._piped: dict[str, Path] = {}
        self._frames = [Frame(each, workspace) for each in given if not isinstance(each, str)]
        self._workspace = workspace
        for name in self.files:
            if name != "-" and not os.path.lexists(name):
                raise no_such_file(name)

    def open(self, settings: SourceSettings) -> Relation:
        workspace, reader = self._workspace, _Reader(settings, self._workspace, self._piped)
        sources = [source for name in self.files for source in reader.sources(name)]
        parts = [part for source in sources for part in reader.parts(source)]
        parts += [frame.part if settings.column else frame_export(frame, workspace) for frame in self._frames]
        if self.links or not parts:
            parts.append(staged(workspace, ["url"], ([link] for link in self.links)))
        names = [*(source.name for source in sources), *(frame.part.source for frame in self._frames)]
        relation = Relation(workspace, names[0] if len(names) == 1 else "The input", parts, reader.remarks)
        if relation.remarks.unread and not relation.rows:
            raise InputError(f"Nothing could be read. {relation.remarks.notes[-1]}")
        note_rounded_ids(relation)
        return relation


def as_links(relation: Relation) -> Relation:
    """A table that was read, for a step that wants links and not posts."""
    for part in relation.parts:
        if part.not_links:
            raise InputError(f"{part.source} {part.not_links}")
    if not any(part.links_sql for part in relation.parts):
        return relation
    parts = [replace(part, sql=part.links_sql or part.sql) for part in relation.parts]
    return Relation(relation.workspace, relation.name, parts, relation.remarks)
