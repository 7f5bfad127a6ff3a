"""Opening whatever a command was given as one table."""

import os
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from linktrail.errors import InputError
from linktrail.files import BLOCK, Source, ZipMember, expand, no_such_file, plain_suffix
from linktrail.settings import SourceSettings
from linktrail.tables import names
from linktrail.tables.cells import literal
from linktrail.tables.delimited import header_of, read_alike, read_delimited
from linktrail.tables.documents import is_html, read_html, read_markdown
from linktrail.tables.exports.feeds import feed_posts, is_feed
from linktrail.tables.exports.fields import first
from linktrail.tables.exports.reading import frame_export, json_parts, posts_part, table_export
from linktrail.tables.exports.x_archive import XArchive
from linktrail.tables.folders import (
    DOCUMENTS,
    FEEDS,
    TABLES,
    X_EXTRAS,
    X_POSTS,
    slack_root,
    without_slacks_private,
    worth_reading,
)
from linktrail.tables.frames import Frame
from linktrail.tables.json_stream import is_json, read_document
from linktrail.tables.layout import is_link
from linktrail.tables.parquet import read_parquet
from linktrail.tables.posts import note_rounded_ids
from linktrail.tables.relation import SEVERAL_FILES, Part, Relation, Remarks, merged, staged
from linktrail.tables.workspace import Workspace
from linktrail.text import counted

_WORKBOOK, _PARQUET, _ZIP, _WARC = (b"PK\3\4", b"\xd0\xcf\x11\xe0"), b"PAR1", b"PK\3\4", b"WARC/"


def is_link_argument(argument: str) -> bool:
    """Whether an argument is a link, and not a file, present or mistyped."""
    if "://" in argument:
        return True
    is_file = plain_suffix(argument) in (*TABLES, *FEEDS, ".zip", ".tgz") or argument.endswith((".gz", ".zst"))
    return not is_file and is_link(argument) and not Path(argument[:200]).exists()


class _Reader:
    def __init__(
        self, settings: SourceSettings, workspace: Workspace, piped: dict[str, Path], outputs: Collection[Path]
    ) -> None:
        self._settings, self._workspace, self._piped, self._outputs = settings, workspace, piped, outputs
        self.remarks = Remarks()
        self._archive = XArchive()

    def sources(self, name: str) -> Iterator[Source]:
        encoding, path = self._settings.encoding, Path(name)
        if path.is_dir():
            ours = {
                path / each.relative_to(root) for each in self._outputs if each.is_relative_to(root := path.resolve())
            } - {path}
            files = (each for each in path.rglob("*") if each.is_file() and not any(map(each.is_relative_to, ours)))
            within = [each.relative_to(path).as_posix() for each in files]
            for each in self._choose(within, name, lambda each: Source(path / each, each)):
                yield from self.sources(str(path / each))
            return
        source = Source.named(name, self._workspace.scratch, encoding, self._piped.get(name))
        if source.path != path:
            self._piped[name] = source.path
        if source.suffix in (".tar", ".tgz"):
            yield from self._unpacked(source)
            return
        members = _members(source) if source.magic == _ZIP else []
        if not members or {"[Content_Types].xml", "mimetype"} & set(members):  # a workbook is a zip too
            yield source
        else:
            yield from (
                ZipMember(source, member, encoding)
                for member in self._choose(members, name, lambda each: ZipMember(source, each, None))
            )

    def _unpacked(self, source: Source) -> list[Source]:
        """A tar can be read only in order, and so twice: for its names, and for the files that are wanted."""
        files = {}
        try:
            with source.open() as file, tarfile.open(fileobj=file, mode="r|") as archive:
                chosen = self._choose([each.name.removeprefix("./") for each in archive if each.isfile()], source.name)
            with source.open() as file, tarfile.open(fileobj=file, mode="r|") as archive:
                for each in archive:
                    if (
                        (name := each.name.removeprefix("./")) in chosen
                        and each.isfile()
                        and (content := archive.extractfile(each))
                    ):
                        with (path := self._workspace.scratch()).open("wb") as copy:
                            shutil.copyfileobj(content, copy, BLOCK)
                        files[name] = Source(path, f"{source.name}/{name}", self._settings.encoding)
        except tarfile.TarError:
            raise InputError(f"{source.name} is cut short or damaged. Get a whole copy.") from None
        return [files[name] for name in chosen]

    def _choose(self, files: Sequence[str], holder: str, source_of: Callable[[str], Source] | None = None) -> list[str]:
        allowed = files
        if (root := slack_root(files)) is not None:
            channels = read_document(source_of(f"{root}channels.json"), self._workspace) if source_of else ()
            allowed = without_slacks_private(files, root, {first(each, "name") for each in channels})
        if not (chosen := worth_reading(allowed, self._settings.likes)):
            raise InputError(f"{holder} holds no table, export or text file.")
        unread = set(filter(X_POSTS.search, files)) - set(chosen)
        rest = f" Passed over {counted(len(files) - len(chosen), 'other file')}." * (len(files) > len(chosen))
        hint = " For your likes, use --likes." if unread and not self._settings.likes else ""
        self.remarks.notes.append(f"{holder}: read {', '.join(chosen[:5])}{', …' * (len(chosen) > 5)}.{rest}{hint}")
        return chosen

    def parts(self, sources: Sequence[Source], named: Collection[str]) -> Iterator[list[Part]]:
        """Those of each file, or of several that were scanned as one."""

        def kind(source: Source) -> tuple[object, bool]:
            header = header_of(source) if len(sources) > 1 else None
            return (header, source.suffix) if header else source, source.name in named

        for (_, is_named), group in groupby(sources, kind):
            alike: Iterable[Part | Source] = (files := list(group))
            if len(files) > 1:
                alike = read_alike(files, self._workspace, self.remarks, copy=self._settings.copy)
            for each in alike:
                parts = (
                    [each]
                    if isinstance(each, Part)
                    else [replace(part, source=each.name) for part in self._parts(each, is_named)]
                )
                yield [replace(part, from_folder=not is_named) for part in parts]

    def _parts(self, source: Source, named: bool) -> list[Part]:
        """With `column`, an export is a table like any other."""
        workspace, is_binary = self._workspace, source.magic.startswith((*_WORKBOOK, _PARQUET))
        with source.open() as file:
            if file.read(len(_WARC)) == _WARC:
                raise InputError(
                    f"{source.name} is a WARC, which holds pages and not posts. Read it with `linktrail captures`."
                )
        if not named and X_EXTRAS.search(source.name):
            self._archive.learn(read_document(source, workspace))
            return []
        if not is_binary and is_feed(source):
            return [posts_part(workspace, feed_posts(source))]
        if not named and source.suffix in FEEDS:
            self.remarks.notes.append(f"Passed over {source.name}, which is no feed or sitemap.")
            return []
        if not is_binary and is_json(source):
            complete = self._archive.completed if X_POSTS.search(source.name) else None
            return json_parts(source, workspace, self.remarks, self._settings, complete)
        part = self._table(source)
        return [part if self._settings.column else table_export(part, workspace)]

    def last_parts(self) -> list[Part]:
        notes = list(self._archive.lone_notes())
        return [replace(posts_part(self._workspace, notes), source="note-tweet.js")] if notes else []

    def _table(self, source: Source) -> Part:
        workspace, settings = self._workspace, self._settings
        if source.magic == _PARQUET:
            return read_parquet(source.unpacked(workspace.scratch), workspace, copy=settings.copy)
        if source.magic.startswith(_WORKBOOK):
            from linktrail.tables.spreadsheets import read_workbook

            return read_workbook(source.unpacked(workspace.scratch), workspace, self.remarks, settings.sheet)
        if is_html(source):
            return read_html(source, workspace, settings.base)
        if source.suffix in DOCUMENTS:
            return read_markdown(source, workspace)
        return read_delimited(source, workspace, self.remarks, copy=settings.copy)


def _with_source(part: Part, column: str) -> Part:
    def added(sql: str) -> str:
        cells = ", ".join(f"c{at}" for at in range(len(part.columns)))
        name = f"[{', '.join(map(literal, part.sources))}][{'file_index::INT + 1' if part.more_sources else 1}]"
        return sql and f"(SELECT {cells}, nullif({name}, '') AS c{len(part.columns)} FROM {sql})"

    columns = [*names.make_way(part.columns, [column]), column]
    return replace(part, columns=columns, sql=added(part.sql), links_sql=added(part.links_sql))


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
        self.outputs: set[Path] = set()  # what the job will write, which is left out of any folder that it reads
        self.opened: set[str] = set()
        self._piped: dict[str, Path] = {}
        self._frames = [Frame(each, workspace) for each in given if not isinstance(each, str)]
        self._workspace = workspace
        for name in self.files:
            if name != "-" and not os.path.lexists(name):
                raise no_such_file(name)

    def open(self, settings: SourceSettings) -> Relation:
        workspace, reader = self._workspace, _Reader(settings, self._workspace, self._piped, self.outputs)
        named = {*self.files, "stdin"}
        sources = [source for name in self.files for source in reader.sources(name)]
        self.opened.update(str(source.path) for source in sources)
        parts = [*merged(workspace, reader.parts(sources, named)), *reader.last_parts()]
        parts += [frame.part if settings.column else frame_export(frame, workspace) for frame in self._frames]
        for encoding, (name, *others) in reader.remarks.encodings.items():
            more = f" and {counted(len(others), 'other file')}" * bool(others)
            reader.remarks.notes.append(f"{name}{more}: read as {encoding}. If letters look wrong, use --encoding.")
        if self.links or not parts:
            parts.append(staged(workspace, ["url"], ([link] for link in self.links)))
        if settings.source_column:
            parts = [_with_source(part, settings.source_column) for part in parts]
        files = [*(source.name for source in sources), *(frame.part.source for frame in self._frames)]
        relation = Relation(workspace, files[0] if len(files) == 1 else SEVERAL_FILES, parts, reader.remarks)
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
