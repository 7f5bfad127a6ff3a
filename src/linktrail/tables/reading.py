"""Opening whatever a command was given as one table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from linktrail.files import Source, expand
from linktrail.settings import ReadSettings
from linktrail.tables.delimited import read_delimited
from linktrail.tables.layout import is_link
from linktrail.tables.records import is_json, read_records, record_parts
from linktrail.tables.table import Part, Remarks, Table, staged
from linktrail.tables.workspace import Workspace

SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".txt",
    ".json",
    ".jsonl",
    ".ndjson",
    ".js",
    ".parquet",
    ".xlsx",
    ".md",
    ".html",
    ".htm",
)


def is_link_argument(argument: str) -> bool:
    """Whether an argument is a link, and not a file, present or mistyped."""
    if "://" in argument:
        return True
    name = argument.lower().removesuffix(".gz").removesuffix(".zst")
    return (
        not name.endswith((*SUFFIXES[:-3], ".zip", ".xls")) and is_link(argument) and not Path(argument[:200]).exists()
    )


def open_table(arguments: Sequence[str], settings: ReadSettings, workspace: Workspace, *, links: bool) -> Table:
    """Files, `-`, or if `links` are what is wanted, URLs."""
    remarks, parts = Remarks(), []
    given = [argument for argument in arguments if links and is_link_argument(argument)]
    files = expand([argument for argument in arguments if not (links and is_link_argument(argument))])
    sources = [Source.named(name, workspace.scratch, settings.encoding) for name in files]
    for source in sources:
        parts += [replace(part, source=source.name) for part in _read(source, settings, workspace, remarks)]
    if given:
        parts.append(staged(workspace, ["url"], ([link] for link in given)))
    return Table(workspace, sources[0].name if len(sources) == 1 else "The input", parts, remarks)


def _read(source: Source, settings: ReadSettings, workspace: Workspace, remarks: Remarks) -> list[Part]:
    if is_json(source):
        return record_parts(read_records(source, remarks), settings.column, workspace, source.name)
    return [read_delimited(source, workspace, remarks)]
