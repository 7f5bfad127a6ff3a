"""The `cache` commands."""

from collections.abc import Sequence

import click

from linktrail.cli.messages import finish
from linktrail.cli.options import Keywords, command, inputs
from linktrail.settings import CacheSettings, ExportSettings, ImportSettings, PruneSettings, WriteSettings


@command("stats", options=CacheSettings, write=WriteSettings)
def stats(options: Keywords, write: Keywords) -> None:
    """Show where the cache is and what it holds."""
    from linktrail.api.cache import cache_stats

    cache_stats(**options).write(**write)


@command("export", "LINKS...", options=ExportSettings, write=WriteSettings)
def export(arguments: Sequence[str], options: Keywords, write: Keywords) -> None:
    """Write what is known of these links or posts, to share or cite.

    Gives every dated observation along their chains, and nothing of your other projects.

    \b
    linktrail cache export links.csv -o observations.csv
    """
    from linktrail.api.cache import export_cache
    from linktrail.api.table import read

    read(arguments).check_write(with_rows=False, **write)
    observations = export_cache(arguments, **options)
    observations.write(**write)
    finish(observations.summary)


@command("import", "FILES...", options=ImportSettings)
def import_(arguments: Sequence[str], options: Keywords) -> None:
    """Add an export, URLTeam's dumps, or a table of short and long links.

    No observation that you have is changed.

    \b
    linktrail cache import urlteam.zip --only tweets.csv
    linktrail cache import expanded.csv --short url --long expanded_url
    """
    from linktrail.api.cache import import_cache

    finish(import_cache(inputs(arguments), **options))


@command("prune", options=PruneSettings)
def prune(options: Keywords) -> None:
    """Remove old observations. Redirects to other sites always stay."""
    from linktrail.api.cache import prune_cache

    finish(prune_cache(**options))


group = click.Group(
    "cache", [stats, export, import_, prune], help="Look into, share or thin the record of where links led."
)
