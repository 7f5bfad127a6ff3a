"""Counting what was shared. Python thinks once about each different link, and DuckDB counts the rows."""

from collections.abc import Iterator

from linktrail.errors import InputError
from linktrail.model import Cleaned, Summary, counted
from linktrail.settings import TopSettings
from linktrail.tables import names
from linktrail.tables.choose import destination_sql
from linktrail.tables.posts import author_sql, repost_sql
from linktrail.tables.table import Table
from linktrail.tables.writing import Output
from linktrail.urls.clean import clean_link, video_url
from linktrail.urls.rules import Rules, load_rules
from linktrail.urls.sites import SiteFilter

BY_LINK = ("url", "domain", "host", "video", "canonical")
COUNTED = "counted"
_AT_SHORTENER = "still at a shortener"
TYPES: dict[str, type] = {"count": int, "users": int, "share": float}


class Tally:
    """The rows of a table, each with its fate and, if it is counted, its group and that group's name."""

    def __init__(self, table: Table, column: str | None, settings: TopSettings) -> None:
        self._table, self._settings = table, settings
        self._rules: Rules = load_rules(settings.rules)
        self._sites = SiteFilter(settings.site, settings.exclude_site)
        self.by = settings.by.lower() if settings.by.lower() in BY_LINK else ""
        own = "NULL" if self.by else table.require(settings.by)
        self.heading = self.by or table.columns[table.cells.index(own)]
        link = destination_sql(table, column) if self.by or self._sites.active else "''"
        canonical = self._canonical_sql()
        repost = repost_sql(table) if settings.no_reposts else "false"
        author = author_sql(table)
        rows = f"(SELECT *, {link} AS link, {canonical} AS canonical FROM {table.relation})"
        judged = table.workspace.stage(self._judge(rows), 5)
        value = "l.key" if self.by else f"nullif(trim({own}), '')"
        self.relation = f"""(
            SELECT CASE WHEN {repost} THEN 'reposts' WHEN l.fate IS NOT NULL THEN l.fate
                        WHEN {value} IS NULL THEN 'with no value' ELSE '{COUNTED}' END AS fate,
                   {value} AS key, coalesce(l.shown, {value}) AS shown, {author} AS author
            FROM {rows} r JOIN (
                SELECT coalesce(c0, '') AS link, coalesce(c1, '') AS canonical, c2 AS fate, c3 AS key, c4 AS shown
                FROM {judged}
            ) l USING (link, canonical))"""

    def _canonical_sql(self) -> str:
        if self.by != "canonical":
            return "''"
        if not (cell := self._table.find("canonical")):
            raise InputError(f"{self._table.name} has no column 'canonical'. Run `linktrail resolve` on it first.")
        return f"coalesce({cell}, '')"

    def _judge(self, rows: str) -> Iterator[tuple[str, ...]]:
        for batch in self._table.workspace.batches(f"SELECT DISTINCT link, canonical FROM {rows}"):
            for link, canonical in batch:
                parts = clean_link(link, self._rules)
                fate = self._fate(parts)
                key, shown = ("", "") if fate or not self.by else self._group(parts, canonical)
                yield link, canonical, fate or ("not videos" if self.by and not key else ""), key, shown

    def _fate(self, parts: Cleaned) -> str:
        if self.by and not parts.clean_url:
            return "not whole web URLs"
        if self.by and parts.shortened:
            return _AT_SHORTENER
        return "" if self._sites.takes(parts.host) else "left out by site"

    def _group(self, parts: Cleaned, canonical: str) -> tuple[str, str]:
        match self.by:
            case "domain" | "host":
                return getattr(parts, self.by), ""
            case "video":
                return video_url(parts.clean_url, self._rules) if parts.platform_id else "", ""
        named = clean_link(canonical, self._rules) if canonical else parts
        named = named if named.clean_url else parts
        return named.url_key, named.clean_url

    def count(self) -> tuple[dict[str, int], Iterator[tuple[str, ...]]]:
        """The number of rows of each fate, and the top groups as cells."""
        workspace = self._table.workspace
        workspace.rows(
            f"""CREATE OR REPLACE TEMP TABLE tally AS
            SELECT fate, key, shown, author, count(*) AS n FROM {self.relation} GROUP BY ALL"""
        )
        fates = dict(workspace.rows("SELECT fate, sum(n) FROM tally GROUP BY 1 ORDER BY fate != 'counted', 2 DESC, 1"))
        query = f"""
            WITH counted AS (SELECT * FROM tally WHERE fate = '{COUNTED}'),
            spellings AS (SELECT key, shown, sum(n) AS n FROM counted GROUP BY ALL),
            groups AS (SELECT key, sum(n) AS n, min((-n, shown))[2] AS shown FROM spellings GROUP BY key),
            authors AS (SELECT key, count(DISTINCT author) AS users FROM counted GROUP BY key)
            SELECT shown, n, users FROM groups JOIN authors USING (key) ORDER BY n DESC, users DESC, shown
            {f"LIMIT {self._settings.top}" if self._settings.top else ""}"""
        rows = (
            (shown, str(count), str(users or ""), share(count, fates[COUNTED]))
            for batch in workspace.batches(query)
            for shown, count, users in batch
        )
        return fates, rows


def share(count: int, total: int) -> str:
    """A fraction to four decimals, or more where those would show a small one as nothing."""
    return f"{count / total:.{max(4, len(str(total // count)) + 1)}f}"


def top_table(table: Table, column: str | None, settings: TopSettings, output: Output) -> Summary:
    tally = Tally(table, column, settings)
    fates, rows = tally.count()
    with output.open([*names.make_way([tally.heading], list(TYPES)), *TYPES], TYPES) as sheet:
        sheet.write_rows(rows)
    summary = table.summary(f"Counted {counted(table.rows, 'row')} by {tally.heading}.", fates)
    if _AT_SHORTENER in fates and not table.find("longurl"):
        summary.notes.append("To count where short links lead, run `linktrail resolve` first.")
    return summary
