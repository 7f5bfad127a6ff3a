"""The real pipeline, run on the sample."""

from collections.abc import Callable
from pathlib import Path

from linktrail.demo import sample, web
from linktrail.jobs.extract import extract_table
from linktrail.jobs.resolve_table import resolve_table
from linktrail.jobs.top import top_table
from linktrail.model import Summary, Watcher
from linktrail.settings import PostSettings, ReadSettings, ResolveSettings, TopSettings, WriteSettings
from linktrail.tables.reading import open_table
from linktrail.tables.table import Remarks, Table, staged
from linktrail.tables.workspace import Workspace
from linktrail.tables.writing import Output

RULES = [Path(__file__).with_name("rules.toml")]


def run_demo(tell: Callable[[Summary], None], watcher: Watcher) -> None:
    posts, pages = sample.make_sample()
    with Workspace() as workspace, web.serving(pages) as proxy:
        links, resolved = (WriteSettings(output=str(workspace.scratch()), format="csv") for _ in range(2))
        table = Table(workspace, "The sample", [staged(workspace, sample.COLUMNS, posts)], Remarks())
        tell(extract_table(table, PostSettings(), Output(links, workspace)))
        table = open_table([str(links.output)], ReadSettings(), workspace, links=True)
        settings = ResolveSettings(rules=RULES, no_cache=True, proxy=proxy, allow_network=[web.LOOPBACK], rate=20)
        tell(resolve_table(table, None, settings, Output(resolved, workspace), watcher, web.lookup))
        table = open_table([str(resolved.output)], ReadSettings(), workspace, links=True)
        for by, heading in (("url", "URLs"), ("domain", "sites"), ("video", "videos")):
            print(f"\nTop {heading}", flush=True)
            top_table(
                table, None, TopSettings(by=by, top=5, rules=RULES), Output(WriteSettings(format="table"), workspace)
            )
