"""A table's rows as shares. Python thinks once about each different link, and SQL joins that to the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from linktrail.analysis.destinations import Destinations, split_links_sql
from linktrail.analysis.outlets import Outlets
from linktrail.analysis.resolved import shared_url_sql
from linktrail.errors import InputError
from linktrail.model import SkipReason
from linktrail.settings import ShareSettings
from linktrail.tables.choose import destination_sql
from linktrail.tables.dates import date_column, outside_sql, timestamp_sql
from linktrail.tables.link_results import WithResults
from linktrail.tables.posts import author_sql, own_links_sql, repost_sql
from linktrail.tables.relation import Relation
from linktrail.urls.clean import clean_link, destination_of
from linktrail.urls.rules import load_rules
from linktrail.urls.site_filter import SiteFilter


@dataclass(frozen=True)
class Needs:
    """What a count needs to know of each row. A row that lacks it is left out."""

    destination: bool = True
    page: bool = True  # of the destination, and not just its site
    canonical: bool = False
    date: bool = False
    date_if_known: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)  # more columns, by name, as SQL on the table's cells


def reasons_sql(*reasons: SkipReason) -> str:
    return f"({', '.join(f'{reason.name!r}' for reason in reasons)})"


class Shares:
    """`sql` has a row for each of the table's: `author`, `posted`, the fields of its `Destination`, its labels
    (`label0`, …), the columns that were asked for, and `skip_reason`, which is the name of a `SkipReason` or NULL.
    """

    def __init__(
        self, table: Relation, column: str | None, settings: ShareSettings, outlets: Outlets, needs: Needs
    ) -> None:
        self.table, self.workspace, self.outlets, self._settings = table, table.workspace, outlets, settings
        self.rules = load_rules(settings.rules)
        self._sites = SiteFilter(settings.site, settings.exclude_site, self.rules)
        self.why_undated = ""
        self._needs = needs
        self._dated = needs.date or bool(settings.since or settings.until)
        # Results that are still typed know their destinations.
        self._results = table if isinstance(table, WithResults) and table.rules is self.rules and not column else None
        self._own_links = own_links_sql(table) if needs.destination else ""
        self._rows = self._narrow_rows(column)
        rows, self._destinations = self._with_destinations()
        self.sql = f"""(
            SELECT *, {self._skip_reason()} AS skip_reason
            FROM (SELECT *, {self._posted()} AS posted FROM {rows}) {self._joins(rows)})"""

    def _narrow_rows(self, column: str | None) -> str:
        table, needs = self.table, self._needs
        link = "''"
        if needs.destination or self._sites.active:
            link = "shared_link" if self._results else destination_sql(table, column)
        if needs.canonical and not table.find("canonical"):
            raise InputError(f"{table.name} has no column 'canonical'. Run `linktrail resolve` on it first.")
        columns = {
            "link": link,
            "named": table.require("canonical") if needs.canonical else "NULL",
            "author": f"{author_sql(table, self._settings.user_column)}::VARCHAR",
            "repost": repost_sql(table) if self._settings.no_reposts else "false",
            "own_links": self._own_links or "NULL",
            "meant": f"coalesce({(self.labels and shared_url_sql(table, column)) or 'NULL'}, '')",
            "written": self._date_column(),
            **needs.columns,
        }
        select = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        rows = f"(SELECT {select} FROM {table.sql})"
        return self.workspace.table(f"FROM {rows if self._results else split_links_sql(rows)}", self)

    def _date_column(self) -> str:
        try:
            if self._dated or self._needs.date_if_known:
                return date_column(self.table, self._settings)
        except InputError as error:
            self._go_undated(error)
        return "NULL::VARCHAR"

    def _posted(self) -> str:
        try:
            if self._dated or self._needs.date_if_known:
                return timestamp_sql(self.table, self._rows, "written", self._settings, self)
        except InputError as error:
            self._go_undated(error)
        return "NULL::TIMESTAMP"

    def _go_undated(self, error: InputError) -> None:
        if self._dated or self._settings.date_column:
            raise error
        self.why_undated = error.in_flags

    def _with_destinations(self) -> tuple[str, str]:
        """The rows with their destinations, and a table that has every host and domain."""
        if self._results:
            known = self.workspace.table(
                f"SELECT * REPLACE (coalesce(link, '') AS link) FROM {self._results.destinations_sql}", self
            )
            return f"(FROM {self._rows} JOIN {known} USING (link))", known
        with_pages = self._needs.page or bool(self.labels or self._own_links)
        self._found = Destinations(self.workspace, self._rows, self.rules, with_pages=with_pages)
        return self._found.sql, self._found.table

    def _joins(self, rows: str) -> str:
        workspace, joins = self.workspace, ""
        if self._sites.active:
            hosts = f"SELECT DISTINCT host, domain FROM {self._destinations}"
            joins += f" LEFT JOIN {workspace.lookup(hosts, self._taken, ['site_host', 'site', 'taken'], self)}"
            joins += " ON host IS NOT DISTINCT FROM site_host AND domain IS NOT DISTINCT FROM site"
        if labels := self.labels:
            pairs = f"SELECT DISTINCT url, meant FROM {rows} WHERE url IS NOT NULL"
            labelled = workspace.lookup(pairs, self._labelled, ["url", "meant", *labels], self)
            joins += f" LEFT JOIN (SELECT * REPLACE (coalesce(meant, '') AS meant) FROM {labelled}) USING (url, meant)"
        if self._needs.canonical:
            named = f"SELECT DISTINCT named FROM {self._rows} WHERE named IS NOT NULL"
            joins += f" LEFT JOIN {workspace.lookup(named, self._page, ['named', 'named_key', 'named_url'], self)}"
            joins += " USING (named)"
        return joins

    @property
    def labels(self) -> list[str]:
        return [f"label{at}" for at in range(len(self.outlets.columns))]

    def _taken(self, host: str | None, domain: str | None) -> tuple[str, str, str]:
        return host or "", domain or "", "yes" if self._sites.takes(host or "", domain or "") else ""

    def _labelled(self, url: str, meant: str) -> tuple[str, ...]:
        """The link as it was shared comes first, since doubtful outlets are the ones that move and die."""
        return url, meant, *self.outlets.labels(clean_link(meant, self.rules), clean_link(url, self.rules))

    def _page(self, named: str) -> tuple[str, str, str]:
        page = destination_of(named, self.rules)
        return named, page.url_key, page.url

    def _skip_reason(self) -> str:
        of_links = self._needs.destination
        tests = {
            SkipReason.REPOST: "repost",
            # A tweet's t.co link may lead to its own photo, which only resolving shows.
            SkipReason.SELF_LINK: self._own_links
            and "list_contains(own_links, url_key) OR list_contains(own_links, link)",
            SkipReason.UNDATED: self._dated and "posted IS NULL",
            SkipReason.OUT_OF_PERIOD: outside_sql("posted", self._settings),
            SkipReason.AT_SHORTENER: of_links and "shortened IS NOT NULL",
            SkipReason.NO_URL: of_links and "url IS NULL",
            SkipReason.OTHER_SITE: self._sites.active and "taken IS NULL",
        }
        return f"CASE {' '.join(f'WHEN {test} THEN {reason.name!r}' for reason, test in tests.items() if test)} END"

    def unfinished(self) -> int:
        """How many rows have the column `unfinished`, of those that could yet be counted."""
        left_out = reasons_sql(SkipReason.REPOST, SkipReason.OUT_OF_PERIOD, SkipReason.UNDATED, SkipReason.OTHER_SITE)
        query = f"SELECT count(*) FROM {self.sql} WHERE unfinished AND coalesce(skip_reason, '') NOT IN {left_out}"
        return int(self.workspace.value(query))

    def keep(self) -> None:
        """Work the rows out once, for many counts."""
        self.sql = self.workspace.table(
            f"SELECT * EXCLUDE (link, named, written, own_links, meant, host) FROM {self.sql}", self
        )


def first_shares(table: Relation, link: str, settings: ShareSettings) -> dict[str, datetime | None]:
    """When each link was first shared, of the rows that --since, --until and --no-reposts leave in."""
    by_post, outlets = replace(settings, site=(), exclude_site=()), Outlets((), load_rules(), table.workspace)
    needs = Needs(destination=False, date_if_known=True, columns={"shared": f"coalesce({link}, '')"})
    shares = Shares(table, None, by_post, outlets, needs)
    return dict(
        table.workspace.each_row(f"SELECT shared, min(posted) FROM {shares.sql} WHERE skip_reason IS NULL GROUP BY 1")
    )
