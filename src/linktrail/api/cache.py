"""Looking into the cache, sharing it and thinning it."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from linktrail.analysis.resolved import is_resolved
from linktrail.api.extract import extract_links
from linktrail.api.source import Source
from linktrail.api.step import Step
from linktrail.api.table import Table
from linktrail.errors import InputError
from linktrail.files import Source as File
from linktrail.files import expand
from linktrail.model import Summary
from linktrail.options import keywords
from linktrail.resolving import exchange, maintenance
from linktrail.resolving.database import COLUMNS
from linktrail.resolving.dumps import Pairs, is_dump, modified_at
from linktrail.settings import (
    CacheSettings,
    ExportSettings,
    ExtractSettings,
    ImportSettings,
    PruneSettings,
    ReadSettings,
    SourceSettings,
)
from linktrail.tables.choose import holds_links_already, link_column, post_columns, without_other_shapes
from linktrail.tables.relation import Relation, staged
from linktrail.tables.types import ColumnType
from linktrail.tables.workspace import Workspace
from linktrail.text import counted


def _relation(columns: Sequence[str], rows: Iterable[Sequence[str]], types: Mapping[str, ColumnType]) -> Relation:
    part = staged(workspace := Workspace(), columns, rows)
    part.types = types
    return Relation(workspace, "The cache", [part])


def cache_stats(**options: Any) -> Table:
    facts = maintenance.stats(CacheSettings(**options))
    rows = _relation(["name", "value"], ((name, str(value)) for name, value in facts.items()), {})
    return Table(Step(rows, lambda: Summary("Looked into the cache.")))


def _links_in(source: Any, settings: ReadSettings) -> Collection[str]:
    """The different links of a table of links, or of posts."""
    table = Source(source, SourceSettings(copy=False)).open(settings)
    table = without_other_shapes(
        table, lambda shape: holds_links_already(shape, settings.column) or post_columns(shape, settings.column)
    )
    links: dict[str, None] = {}
    for shape in table.shapes:
        rows, column = Relation(table.workspace, shape.name, shape.parts), settings.column
        if not (is_resolved(rows) or holds_links_already(rows, column)):
            rows, column = extract_links(rows, settings.narrowed(ExtractSettings)).rows, ()
        links |= dict.fromkeys(link for (link,) in rows.texts([link_column(rows, next(iter(column), None))]))
    return links


@keywords(ExportSettings)
def export_cache(links: Any, settings: ExportSettings) -> Table:
    """The observations behind these links, or with `all`, every one."""
    if bool(links) == settings.all:
        raise InputError("Either name the links whose chains you want, or give --all for the whole cache.")
    wanted = _links_in(links, settings) if links else None
    rows = _relation(
        COLUMNS, exchange.exported(wanted, settings), dict.fromkeys(("status", "confirmed"), ColumnType.INTEGER)
    )
    return Table(Step(rows, lambda: Summary(f"Exported {counted(rows.rows, 'observation')}.")))


@keywords(ImportSettings)
def import_cache(files: Sequence[str], settings: ImportSettings) -> Summary:
    """Add exports of a cache, URLTeam's dumps, or with `short` and `long`, tables."""
    dumps = [File(Path(name), name) for name in expand(files) if Path(name).is_file()]
    dumps = [each for each in dumps if is_dump(each)]
    others = [name for name in expand(files) if name not in {each.name for each in dumps}]
    table = Source(others, SourceSettings(copy=False)).open(
        ReadSettings(column=[settings.short] if settings.short else ())
    )
    if others and not settings.short:
        if dumps or settings.only:
            raise InputError(
                "Import a cache's export by itself, and without --only. For a table, give --short and --long."
            )
        return exchange.import_table(table, settings)
    only = exchange.reached_from(_links_in(settings.only, ReadSettings()), settings) if settings.only else None
    pairs = Pairs(only)
    sources = list(map(pairs.of_dump, dumps))
    if others and settings.short and settings.long:
        seen = min((modified_at(Path(name)) for name in others if Path(name).exists()), default=time.time())
        sources.append(pairs.of_rows(table.texts([table.require(settings.short), table.require(settings.long)]), seen))
    counts = exchange.import_pairs(chain.from_iterable(sources), settings) | pairs.left_out
    return Summary(f"Read {counted(sum(counts.values()), 'short link')}.", counts, table.remarks.notes)


def prune_cache(**options: Any) -> Summary:
    return maintenance.prune(PruneSettings(**options))
