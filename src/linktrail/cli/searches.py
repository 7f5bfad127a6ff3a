"""The `searches` command."""

from collections.abc import Sequence
from pathlib import Path

from linktrail.cli.messages import finish
from linktrail.cli.options import Keywords, command, inputs
from linktrail.parallel import cores
from linktrail.settings import SearchOutputSettings


@command("searches", "LOG...", options=SearchOutputSettings)
def searches(arguments: Sequence[str], options: Keywords) -> None:
    """Count what people searched for, from web logs.

    Knows the usual log formats, engines and charsets, and counts every spelling of a search together.

    \b
    linktrail searches access.log access.log.*.gz
    linktrail searches access.log --by engine --since 2024-01-01
    """
    from linktrail.api.searches import write_searches

    if Path(options["site_search"] or "").is_file():  # the option's value was left out
        arguments, options = [options["site_search"], *arguments], options | {"site_search": True}
    finish(write_searches(inputs(arguments), workers=cores(), **options))
