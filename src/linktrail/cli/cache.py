"""The `cache` commands."""

from collections.abc import Sequence

import click

from linktrail.cli.messages import finish
from linktrail.cli.options import command, table_job
from linktrail.settings import CacheSettings, ExportSettings, PruneSettings, ReadSettings, WriteSettings


@command("stats", settings=CacheSettings, write=WriteSettings)
def stats(settings: CacheSettings, write: WriteSettings) -> None:
    """Show where the cache is and what it holds."""
    from linktrail.api import cache
    from linktrail.tables.workspace import Workspace
    from linktrail.tables.writing import Output

    with Workspace() as workspace:
        cache.stats(settings, Output(write, workspace))


@command("export", "LINKS...", settings=ExportSettings, read=ReadSettings, write=WriteSettings)
def export(arguments: Sequence[str], settings: ExportSettings, read: ReadSettings, write: WriteSettings) -> None:
    """Write what is known of these links, to share or cite.

    Gives every dated observation along their chains, and nothing of your other projects.

    \b
    linktrail cache export links.csv -o observations.csv
    """
    from linktrail.api import cache
    from linktrail.tables.reading import open_table
    from linktrail.tables.workspace import Workspace
    from linktrail.tables.writing import Output

    if bool(arguments) == settings.all:
        raise click.UsageError("Either name the links whose chains you want, or give --all for the whole cache.")
    with Workspace() as workspace:
        output = Output(write, workspace, arguments)
        table = open_table(arguments, read, workspace, links=True) if arguments else None
        finish(cache.export(table, read.column, settings, output))


@command("import", "FILES...", settings=CacheSettings)
def import_(arguments: Sequence[str], settings: CacheSettings) -> None:
    """Add the observations of an export. None that you have is changed."""
    from linktrail.api import cache

    with table_job(arguments, ReadSettings(), WriteSettings()) as (table, _):
        finish(cache.import_table(settings, table))


@command("prune", settings=PruneSettings)
def prune(settings: PruneSettings) -> None:
    """Remove old observations. Redirects to other sites always stay."""
    from linktrail.api import cache

    finish(cache.prune(settings))


group = click.Group(
    "cache", [stats, export, import_, prune], help="Look into, share or thin the record of where links led."
)
