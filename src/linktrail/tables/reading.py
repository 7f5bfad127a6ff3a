"""Opening whatever a command was given as one table."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from linktrail.errors import InputError
from linktrail.files import Source, ZipMember, expand, plain_suffix
from linktrail.model import counted
from linktrail.settings import PostSettings, ReadSettings
from linktrail.tables.delimited import read_delimited
from linktrail.tables.documents import is_html, read_html, read_markdown
from linktrail.tables.exports.reading import json_export, table_export
from linktrail.tables.layout import is_link
from linktrail.tables.posts import note_rounded_ids
from linktrail.tables.records import is_json, read_records, record_parts
from linktrail.tables.relation import Part, Relation, Remarks, staged
from linktrail.tables.workspace import UnreadableError, Workspace, csv_sql
from linktrail.tables.writing import Output

_TABLES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods")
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
    def __init__(self, settings: ReadSettings, workspace: Workspace, links: bool) -> None:
        self._settings, self._workspace, self._links = settings, workspace, links
        self._posts = settings if isinstance(settings, PostSettings) else PostSettings()
        self.remarks = Remarks()

    def sources(self, name: str) -> Iterator[Source]:
        encoding, path = self._settings.encoding, Path(name)
        if path.is_dir():
            within = [each.relative_to(path).as_posix() for each in path.rglob("*") if each.is_file()]
            for each in self._choose(within, name):
                yield from self.sources(str(path / each))
            return
        source = Source.named(name, self._workspace.scratch, encoding)
        members = _members(source) if source.magic.startswith(b"PK\3\4") else []
        if not members or {"[Content_Types].xml", "mimetype"} & set(members):  # a workbook is a zip too
            yield source
        else:
            yield from (ZipMember(source, member, encoding) for member in self._choose(members, name))

    def _choose(self, names: Sequence[str], holder: str) -> list[str]:
        if not (chosen := _worth_reading(names, self._posts.likes)):
            raise InputError(f"{holder} holds no table, export or text file.")
        unread = set(filter(_X_POSTS.search, names)) - set(chosen)
        rest = f" Passed over {counted(len(names) - len(chosen), 'other file')}." * (len(names) > len(chosen))
        hint = " For your likes, use --likes." if unread and not self._posts.likes else ""
        self.remarks.notes.append(f"{holder}: read {', '.join(chosen[:5])}{', …' * (len(chosen) > 5)}.{rest}{hint}")
        return chosen

    def parts(self, source: Source) -> list[Part]:
        workspace, remarks = self._workspace, self.remarks
        exports = not self._settings.column  # with -c, an export is a table like any other
        if source.magic.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"PAR1")):
            from linktrail.tables.spreadsheets import read_parquet, read_workbook

            source = source.unpacked(workspace.scratch)
            is_parquet = source.magic == b"PAR1"
            part = (
                read_parquet(source, workspace)
                if is_parquet
                else read_workbook(source, workspace, remarks, self._settings.sheet, links=self._links)
            )
        elif is_json(source):
            if exports and (posts := json_export(source, workspace, remarks)):
                return self._exported(posts, source)
            return record_parts(read_records(source, remarks), self._settings.column, workspace, source.name)
        elif is_html(source):
            if self._links:
                raise InputError(f"{source.name} is a web page. Get its links with `linktrail extract` first.")
            part = read_html(source, workspace, self._posts.base)
        elif source.suffix in _DOCUMENTS:
            part = read_markdown(source, workspace)
        else:
            part = read_delimited(source, workspace, remarks)
        posts = table_export(part, workspace) if exports else part
        return [part] if posts is part else self._exported(posts, source)

    def _exported(self, posts: Part, source: Source) -> list[Part]:
        if self._links:  # its `url` is the post's own address, or only some of its links
            raise InputError(
                f"{source.name} is a platform's export. Run `linktrail extract` on it first, or name a column with -c."
            )
        return [posts]


def _members(source: Source) -> list[str]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            return archive.namelist()
    except zipfile.BadZipFile:
        raise InputError(f"{source.name} is cut short or damaged. Get a whole copy.") from None


def open_table(arguments: Sequence[str], settings: ReadSettings, workspace: Workspace, *, links: bool) -> Relation:
    """Files, folders, `-`, or if `links` are what is wanted, URLs."""
    reader = _Reader(settings, workspace, links)
    given = dict.fromkeys(argument for argument in arguments if links and is_link_argument(argument))
    sources = [
        source for name in expand([each for each in arguments if each not in given]) for source in reader.sources(name)
    ]
    parts = [replace(part, source=source.name) for source in sources for part in reader.parts(source)]
    if given:
        parts.append(staged(workspace, ["url"], ([link] for link in arguments if link in given)))
    parts = parts or [staged(workspace, ["url" if links else "text"], [])]
    table = Relation(workspace, sources[0].name if len(sources) == 1 else "The input", parts, reader.remarks)
    if table.remarks.unread and not table.rows:
        raise InputError(f"Nothing could be read. {table.remarks.notes[-1]}")
    note_rounded_ids(table)
    return table


def reopen(path: Path, output: Output, made_from: Relation) -> Relation:
    """A CSV file that we have just written, and so need not doubt."""
    for parallel in (True, False):
        scan = csv_sql(path, len(output.columns), header=True, parallel=parallel)
        with suppress(*[UnreadableError] * parallel):
            [(rows,)] = made_from.workspace.rows(f"SELECT count(*) FROM {scan}")
            break
    return Relation(made_from.workspace, made_from.name, [Part(list(output.columns), scan, rows)], Remarks())
