"""Each link's `Destination`, without having Python look at each link.

On most hosts, cleaning leaves a plain path as it is, and what it does to the rest does not depend on the path. So SQL
puts a placeholder in its place, Python cleans each different template, and SQL puts the path back.
"""

import secrets

from linktrail.model import Destination
from linktrail.tables.cells import literal
from linktrail.tables.workspace import Workspace
from linktrail.urls.clean import PLAIN_START, destination_of, has_rules_for_paths
from linktrail.urls.parse import MAX_URL
from linktrail.urls.rules import Rules

_WITH_PATH = ("url", "url_key")


def split_links_sql(rows: str) -> str:
    """The rows with their `link` as `origin`, `path` and `rest`. One that is not plain is all `rest`."""
    is_plain = f"""strlen(link) < {MAX_URL // 2} AND regexp_full_match(start, {literal(PLAIN_START)})
        AND NOT contains(start, '/index.')"""
    return f"""(
        SELECT * EXCLUDE (link, start), coalesce(link[strlen(origin) + strlen(path) + 1:], link) AS rest FROM (
            SELECT *, start[strlen(origin) + 1 : strlen(start) - ends_with(start, '/')::INT] AS path FROM (
                SELECT *, CASE WHEN {is_plain} THEN concat(split_part(start, '/', 1), '//', split_part(start, '/', 3))
                    END AS origin
                FROM (SELECT *, split_part(split_part(link, '?', 1), '#', 1) AS start FROM {rows}))))"""


class Destinations:
    """`sql` has the split rows with their `link` and its `Destination`. `table` has every `host` and `domain`.

    Without `with_pages`, queries are left out of the templates where they can be, and so `url` and `url_key` are wrong.
    """

    def __init__(self, workspace: Workspace, rows: str, rules: Rules, *, with_pages: bool) -> None:
        placeholder = f"/{secrets.token_hex(6)}"
        origins = workspace.each_row(f"SELECT DISTINCT origin FROM {rows} WHERE origin IS NOT NULL")
        ruled = ([each] for (each,) in origins if has_rules_for_paths(rules.host(each.partition("://")[2])))
        is_whole = f"origin IS NULL OR origin IN (SELECT c0 FROM {workspace.stage(ruled, 1)})"
        # What follows the path may yet show that the link is cut short, or is several.
        rest = "rest" if with_pages else "if(contains(rest, '…') OR contains(rest, '://'), rest, '')"
        templated = f"""(SELECT *, concat(origin, path, rest) AS link,
            if({is_whole}, link, concat(origin, '{placeholder}', {rest})) AS template FROM {rows})"""

        def cells(template: str) -> tuple[str, ...]:
            return (template, *destination_of(template, rules).cells())

        query = f"SELECT DISTINCT template FROM {templated}"
        self.table = workspace.lookup(query, cells, ["template", *Destination._fields], self)
        filled = (f"replace({name}, '{placeholder}', coalesce(path, '')) AS {name}" for name in _WITH_PATH)
        self.sql = f"""(SELECT * EXCLUDE (origin, path, rest, template) REPLACE ({", ".join(filled)}) FROM {templated}
            JOIN (SELECT * REPLACE (coalesce(template, '') AS template) FROM {self.table}) USING (template))"""
