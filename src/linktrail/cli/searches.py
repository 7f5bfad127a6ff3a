"""The `searches` command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from linktrail.cli.messages import finish
from linktrail.cli.options import command, inputs
from linktrail.settings import RankSettings, SearchSettings, WriteSettings


@command("searches", "LOG...", settings=SearchSettings, rank=RankSettings, write=WriteSettings)
def searches(arguments: Sequence[str], settings: SearchSettings, rank: RankSettings, write: WriteSettings) -> None:
    """Count what people searched for, from web logs.

    Knows the usual log formats, engines and charsets, and counts every spelling of a search together.

    \b
    linktrail searches access.log access.log.*.gz
    linktrail searches access.log --by engine --since 2024-01-01
    """
    from linktrail.api.searches_output import write_searches
    from linktrail.tables.workspace import Workspace
    from linktrail.tables.writing import Output

    if Path(settings.search_box).is_file():  # the option's value was left out
        arguments, settings = [settings.search_box, *arguments], replace(settings, site_search="auto")
    with Workspace() as workspace:
        finish(
            write_searches(
                inputs(arguments), settings, rank.top, Output(write, workspace, arguments, page=True), workspace
            )
        )
