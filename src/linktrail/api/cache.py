"""Looking into the cache, sharing it and thinning it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from linktrail.api.source import Source
from linktrail.api.step import Step
from linktrail.api.table import Table
from linktrail.errors import InputError
from linktrail.model import Summary
from linktrail.options import keywords
from linktrail.resolving import exchange, maintenance
from linktrail.resolving.database import COLUMNS
from linktrail.settings import CacheSettings, ExportSettings, PruneSettings, ReadSettings, SourceSettings
from linktrail.tables.choose import link_column
from linktrail.tables.reading import as_links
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


@keywords(ExportSettings)
def export_cache(links: Any, settings: ExportSettings) -> Table:
    """The observations behind these links, or with `all`, every one."""
    if bool(links) == settings.all:
        raise InputError("Either name the links whose chains you want, or give --all for the whole cache.")
    wanted = None
    if links:
        table = as_links(Source(links, SourceSettings(copy=False)).open(settings))
        wanted = (link for (link,) in table.texts([link_column(table, settings.link_column)]))
    rows = _relation(
        COLUMNS, exchange.exported(wanted, settings), dict.fromkeys(("status", "confirmed"), ColumnType.INTEGER)
    )
    return Table(Step(rows, lambda: Summary(f"Exported {counted(rows.rows, 'observation')}.")))


@keywords(CacheSettings)
def import_cache(exports: Any, settings: CacheSettings) -> Summary:
    return exchange.import_table(Source(exports, SourceSettings(copy=False)).open(ReadSettings()), settings)


def prune_cache(**options: Any) -> Summary:
    return maintenance.prune(PruneSettings(**options))
