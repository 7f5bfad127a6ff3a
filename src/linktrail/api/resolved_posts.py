"""From whatever `report` and `bookmarks` are given to a resolved table."""

from pathlib import Path
from typing import NamedTuple

from linktrail.api.extract import extract_table
from linktrail.api.resolve_table import resolve_table
from linktrail.model import Summary, Watcher, counted
from linktrail.net.dns import Lookup
from linktrail.settings import PostSettings, ResolveSettings, WriteSettings
from linktrail.tables import names
from linktrail.tables.choose import holds_links_already
from linktrail.tables.reading import reopen
from linktrail.tables.relation import Relation
from linktrail.tables.writing import Output

STATES = ("alive", "rotted", "unclear", "unchecked")


class ResolvedPosts(NamedTuple):
    table: Relation
    accounts: list[Summary]

    def cell(self, name: str) -> str:
        return self.table.find(name) or "NULL::VARCHAR"

    @property
    def link(self) -> str:
        """The link as it was shared."""
        ours = (self.table.find("longurl"), self.table.find("clean_url"))
        return next((cell for cell in self.table.all_usual(names.LINK) if cell not in ours), self.cell("longurl"))

    @property
    def state(self) -> str:
        """SQL for one of STATES. Only what is plainly gone counts as rotted."""
        outcome = self.cell("outcome")
        gone = (
            "moved_to_home",
            "dead_short_link",
            "dns_error",
            "connect_error",
            "loop",
            "too_many_redirects",
            "bad_redirect",
        )
        unasked = ("not_checked", "truncated", "invalid_url", "blocked", "other_scheme")
        return f"""CASE WHEN {outcome} = 'ok' THEN 'alive'
            WHEN {outcome} IN {gone} THEN 'rotted'
            WHEN ({outcome} = 'http_error' AND {self.cell("status")} IN ('404', '410')) THEN 'rotted'
            WHEN {outcome} IN {unasked} THEN 'unchecked' ELSE 'unclear' END"""


def resolve_posts(
    table: Relation, read: PostSettings, settings: ResolveSettings, watcher: Watcher | None, lookup: Lookup
) -> ResolvedPosts:
    """Extract and resolve, as far as that has not been done already."""
    workspace = table.workspace
    if table.find("longurl") and table.find("outcome"):
        outcome = f"coalesce({table.find('outcome')}, 'no outcome')"
        counts = dict(workspace.rows(f"SELECT {outcome}, count(*) FROM {table.relation} GROUP BY 1 ORDER BY 2 DESC, 1"))
        return ResolvedPosts(table, [table.summary(f"Took {counted(table.rows, 'link')}, already resolved.", counts)])

    def scratch() -> tuple[Path, Output]:
        path = workspace.scratch()
        return path, Output(WriteSettings(output=str(path), format="csv"), workspace, guarded=False)

    accounts, column, (links_path, output) = [], read.column, scratch()
    if not holds_links_already(table, read.column):
        accounts.append(extract_table(table, read, output))
        table, column = reopen(links_path, output, table), "url"
    path, output = scratch()
    accounts.append(resolve_table(table, column, settings, output, watcher, lookup))
    links_path.unlink(missing_ok=True)
    return ResolvedPosts(reopen(path, output, table), accounts)
