"""The real pipeline, run on the sample."""

from collections.abc import Callable
from pathlib import Path

from linktrail.api.report import Report
from linktrail.api.resolved_posts import resolve_posts
from linktrail.api.top import top_table
from linktrail.demo import sample, web
from linktrail.files import make_folder
from linktrail.model import Summary, Watcher
from linktrail.settings import PostSettings, ReportSettings, ResolveSettings, TopSettings, WriteSettings
from linktrail.tables.relation import Relation, Remarks, staged
from linktrail.tables.workspace import Workspace
from linktrail.tables.writing import Output

RULES = [Path(__file__).with_name("rules.toml")]


def run_demo(folder: Path, tell: Callable[[Summary], None], watcher: Watcher) -> None:
    make_folder(folder, "-o")
    rows, pages = sample.make_sample()
    with Workspace() as workspace, web.serving(pages) as proxy:
        table = Relation(workspace, "The sample", [staged(workspace, sample.COLUMNS, rows)], Remarks())
        settings = ResolveSettings(rules=RULES, no_cache=True, proxy=proxy, allow_network=[web.LOOPBACK], rate=20)
        posts = resolve_posts(table, PostSettings(), settings, watcher, web.lookup)
        for account in posts.accounts:
            tell(account)
        for by, heading in (("url", "URLs"), ("domain", "sites"), ("video", "videos")):
            print(f"\nTop {heading}", flush=True)
            top_table(
                posts.table,
                None,
                TopSettings(by=by, top=5, rules=RULES),
                Output(WriteSettings(format="table"), workspace),
            )
        print(flush=True)
        tell(Report(posts, ReportSettings(rules=RULES), folder).write("made-up posts about a flood", ""))
