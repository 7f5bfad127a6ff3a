"""Counting what was shared. Python thinks once about each different link, and DuckDB counts the rows."""

from collections.abc import Iterator

from linktrail.api.outlets import Outlets
from linktrail.errors import InputError
from linktrail.model import Cleaned, Summary, counted
from linktrail.settings import TopSettings
from linktrail.tables import names
from linktrail.tables.choose import destination_sql
from linktrail.tables.dates import outside_sql, timestamp_sql
from linktrail.tables.posts import author_sql, repost_sql
from linktrail.tables.relation import Relation
from linktrail.tables.writing import Output
from linktrail.urls.clean import clean_link, video_url
from linktrail.urls.rules import load_rules
from linktrail.urls.sites import SiteFilter

COUNTED, AT_SHORTENER, NO_URL = "counted", "still at a shortener", "not whole web URLs"
TYPES: dict[str, type] = {"count": int, "users": int, "share": float}
# What Python works out for each different link, in the order that `_judge` gives it.
_FACTS = (
    "link",
    "named",
    "fate",
    "url_key",
    "url",
    "canonical_key",
    "canonical",
    "domain",
    "host",
    "video",
    "platform",
)
_BY_LINK = ("url", "canonical", "domain", "host", "video")
_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


class Shares:
    """A table's rows, each joined to what is known of its link, to be counted in any number of ways."""

    def __init__(self, table: Relation, column: str | None, settings: TopSettings, moment: str = "") -> None:
        self._table = table
        self._rules, self._sites = load_rules(settings.rules), SiteFilter(settings.site, settings.exclude_site)
        self.outlets = Outlets(settings.match, self._rules, table.workspace)
        self._asked = {settings.by.lower(), (settings.per or "").lower()}
        self._of_links = bool(self._asked & {*_BY_LINK, *map(str.lower, self.outlets.columns)})
        link = destination_sql(table, column) if self._of_links or self._sites.active else "''"
        dated = settings.since or settings.until or (self._asked & _PERIODS.keys())
        moment = moment or (timestamp_sql(table, settings) if dated else "NULL::TIMESTAMP")
        rows = f"""(SELECT *, {link} AS link, {self._named_sql()} AS named, {author_sql(table)} AS author,
            {repost_sql(table) if settings.no_reposts else "false"} AS repost,
            {moment} AS moment FROM {table.relation})"""
        facts = [*_FACTS, *(f"label{at}" for at in range(len(self.outlets.columns)))]
        staged = table.workspace.stage(
            self._judge(f"(SELECT {link} AS link, {self._named_sql()} AS named FROM {table.relation})"), len(facts)
        )
        renamed = ", ".join(
            f"coalesce(c{at}, '') AS {name}" if at < 2 else f"c{at} AS {name}" for at, name in enumerate(facts)
        )
        undated = "WHEN moment IS NULL THEN 'with no readable date'" if dated else ""
        # A tweet's t.co link may lead to its own photo, which only resolving shows.
        own = f"url_key = 'x.com/i/status/' || {table.find('id') or 'NULL'}" if self._of_links else "false"
        self.relation = f"""(
            SELECT * REPLACE (CASE WHEN repost THEN 'reposts' WHEN {own} THEN 'to the post itself' {undated}
                WHEN {outside_sql("moment", settings)} THEN 'outside the period' ELSE fate END AS fate)
            FROM {rows} JOIN (SELECT {renamed} FROM {staged}) USING (link, named))"""

    def keep(self, more: str) -> None:
        """Work the rows out once, for many counts. Of the table's own columns, only what `more` selects is kept."""
        unused = ", ".join([*self._table.cells, "link", "named", "host", "canonical", "canonical_key"])
        self._table.workspace.rows(
            f"CREATE OR REPLACE TEMP TABLE shares AS SELECT * EXCLUDE ({unused}), {more} FROM {self.relation}"
        )
        self.relation = "shares"

    def key_of(self, link: str) -> str:
        return clean_link(link, self._rules).url_key

    def _named_sql(self) -> str:
        if "canonical" not in self._asked:
            return "''"
        if not (cell := self._table.find("canonical")):
            raise InputError(f"{self._table.name} has no column 'canonical'. Run `linktrail resolve` on it first.")
        return f"coalesce({cell}, '')"

    def _judge(self, rows: str) -> Iterator[tuple[str, ...]]:
        for batch in self._table.workspace.batches(f"SELECT DISTINCT link, named FROM {rows}"):
            for link, named in batch:
                parts = clean_link(link, self._rules)
                page = clean_link(named, self._rules) if named else parts
                page = page if page.clean_url else parts
                canonical = (page.url_key, page.clean_url) if "canonical" in self._asked else ("", "")
                video = video_url(parts.clean_url, self._rules) if parts.platform_id else ""
                facts = (parts.url_key, parts.clean_url, *canonical, parts.domain, parts.host, video, parts.platform)
                yield link, named, self._fate(parts), *facts, *self.outlets.labels(parts)

    def _fate(self, parts: Cleaned) -> str:
        if self._of_links and (not parts.clean_url or parts.shortened):
            return AT_SHORTENER if parts.shortened else NO_URL
        return "" if not self._sites.active or self._sites.takes(parts.host) else "left out by site"

    def grouping(self, name: str) -> tuple[str, str, str, str]:
        """A heading, SQL for the key and for how it is shown, and the fate of rows with no key."""
        lowered, labels = name.lower(), [each.lower() for each in self.outlets.columns]
        if lowered in _BY_LINK:
            return lowered, f"{lowered}_key" if lowered in _BY_LINK[:2] else lowered, lowered, "not videos"
        if lowered in _PERIODS:
            period = f"strftime(moment, '{_PERIODS[lowered]}')"
            return lowered, period, period, ""
        if lowered in labels:
            at = labels.index(lowered)
            return self.outlets.columns[at], f"label{at}", f"label{at}", "not in the --match list"
        if lowered == "outlet" and not self._table.find(name):
            raise InputError("Counting by outlet needs a list of outlets. Name one with --match.")
        cell = self._table.require(name)
        value = f"nullif(trim({cell}), '')"
        return self._table.columns[self._table.place_of(cell)], value, value, "with no value"

    def count(
        self, by: str, per: str | None, top: int, where: str = "true"
    ) -> tuple[list[str], dict[str, int], Iterator[tuple[str, ...]]]:
        """The columns, the number of rows of each fate, and the top rows."""
        workspace = self._table.workspace
        heading, key, shown, lacking = self.grouping(by)
        per_heading, _, group, _ = self.grouping(per) if per else ("", "", "''", "")
        labelled = self.outlets.columns if by.lower() in _BY_LINK else []
        labels = f"[{', '.join(f'label{at}' for at in range(len(labelled)))}]::VARCHAR[]"
        workspace.rows(
            f"""CREATE OR REPLACE TEMP TABLE tally AS
            SELECT coalesce(fate, CASE WHEN {key} IS NULL THEN '{lacking}' ELSE '{COUNTED}' END) AS fate,
                coalesce({group}, '') AS per, {key} AS key, {shown} AS shown, author, {labels} AS labels, count(*) AS n
            FROM {self.relation} WHERE {where} GROUP BY ALL"""
        )
        fates = dict(
            workspace.rows(f"SELECT fate, sum(n) FROM tally GROUP BY 1 ORDER BY fate != '{COUNTED}', 2 DESC, 1")
        )
        # A group is shown by its commonest spelling, and has labels only where all its links agree on them.
        agreed = "CASE WHEN count(DISTINCT labels) = 1 THEN any_value(labels) END" if labelled else "NULL"
        query = f"""
            WITH counted AS NOT MATERIALIZED (SELECT * FROM tally WHERE fate = '{COUNTED}'),
            groups AS (
                SELECT per, key, sum(n) AS n, count(DISTINCT author) AS users, min(shown) AS first,
                    {agreed} AS labels
                FROM counted GROUP BY per, key),
            best AS (
                SELECT *, row_number() OVER (PARTITION BY per ORDER BY n DESC, users DESC, first) AS place,
                    sum(n) OVER (PARTITION BY per) AS total
                FROM groups QUALIFY {f"place <= {top}" if top else "true"}),
            spellings AS (
                SELECT per, key, shown, sum(n) AS n FROM counted SEMI JOIN best USING (per, key)
                GROUP BY per, key, shown
                QUALIFY row_number() OVER (PARTITION BY per, key ORDER BY sum(n) DESC, shown) = 1)
            SELECT per, shown, best.n, users, total, labels
            FROM best JOIN spellings USING (per, key) ORDER BY per, place"""
        rows = (
            (
                *[group] * bool(per),
                name,
                str(count),
                str(users or ""),
                share(count, total),
                *(each or "" for each in found or [""] * len(labelled)),
            )
            for batch in workspace.batches(query)
            for group, name, count, users, total, found in batch
        )
        first = names.distinct(names.make_way([*[per_heading] * bool(per), heading], list(TYPES)))
        return [*first, *TYPES, *names.make_way(labelled, [*first, *TYPES])], fates, rows


def share(count: int, total: int) -> str:
    """A fraction to four decimals, or more where those would show a small one as nothing."""
    return f"{count / total:.{max(4, len(str(total // count)) + 1)}f}"


def top_table(table: Relation, column: str | None, settings: TopSettings, output: Output) -> Summary:
    columns, fates, rows = Shares(table, column, settings).count(settings.by, settings.per, settings.top)
    with output.open(columns, TYPES) as sheet:
        sheet.write_rows(rows)
    summary = table.summary(f"Counted {counted(table.rows, 'row')} by {settings.by}.", fates)
    if AT_SHORTENER in fates and not table.find("longurl"):
        summary.notes.append("To count where short links lead, run `linktrail resolve` first.")
    return summary
