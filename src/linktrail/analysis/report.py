"""The counts behind a report."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from linktrail.analysis.outlets import Outlets
from linktrail.analysis.ranking import BY_LINK, COMMONEST_TITLE, PAGE_STATE, Extras, Ranking, rank
from linktrail.analysis.resolved import result_sql, shared_link_sql, state_sql, unfinished_sql
from linktrail.analysis.rot import rot_rows
from linktrail.analysis.shares import Needs, Shares
from linktrail.findings import MOST_ENTRIES, MOST_FACTS, Entry, Facts, RotRow
from linktrail.model import SkipReason, State
from linktrail.settings import ReportSettings
from linktrail.tables.posts import author_sql
from linktrail.tables.relation import Part, Relation
from linktrail.urls.rules import load_rules

_SPELT_OUT, _SPELLINGS, _LABELS = 1000, 5, 6
_SOCIAL = "platform IN ('x', 'facebook', 'instagram', 'reddit', 'bluesky', 'telegram')"
_KIND = f"""CASE WHEN skip_reason IS NOT NULL THEN 'short link' WHEN {_SOCIAL} AND video IS NOT NULL THEN 'social video'
    WHEN {_SOCIAL} THEN 'social' WHEN video IS NOT NULL THEN 'video' ELSE 'page' END"""
_HOUR = "floor(epoch({}) / 3600)::BIGINT"


class Overview(NamedTuple):
    authors: int
    recovered: int
    first_checked: date | None
    last_checked: date | None


class ReportCounts:
    def __init__(self, table: Relation, settings: ReportSettings) -> None:
        self._table, self._workspace, self._no_names = table, table.workspace, settings.no_names
        self._shared = f"coalesce({shared_link_sql(table)}, '')"
        columns = {name: result_sql(table, name) for name in ("title", "outcome", "archived_copy")} | {
            "state": state_sql(table),
            "unfinished": unfinished_sql(table),
            "checked": f"try_cast({result_sql(table, 'checked_at')} AS TIMESTAMP)",
            "name": "NULL::VARCHAR"
            if settings.no_names
            else f"{author_sql(table, settings.user_column, by_name=True)}::VARCHAR",
            "recovered": f"{result_sql(table, 'recovered_from')} IS NOT NULL",
            "shared": self._shared,
        }
        outlets = Outlets(settings.match, load_rules(settings.rules), table.workspace)
        self._shares = shares = Shares(table, None, settings, outlets, Needs(date_if_known=True, columns=columns))
        shares.keep()
        self.unfinished, self.why_undated, self.labels = (
            shares.unfinished(),
            shares.why_undated,
            outlets.columns[:_LABELS],
        )
        # A link that is still at its shortener is no destination, but it may have rotted. --site has no claim on it.
        taken = " AND taken IS NOT NULL" if settings.site or settings.exclude_site else ""
        scope = (
            f"(FROM {shares.sql} WHERE skip_reason IS NULL OR (skip_reason = '{SkipReason.AT_SHORTENER.name}'{taken}))"
        )
        self._pages = self._workspace.table(_pages_sql(scope), self)
        self._rows = (
            f"(FROM {scope} JOIN (SELECT url_key, page, page_state, cause, place FROM {self._pages}) USING (url_key))"
        )

    def ranking(self, by: str) -> Ranking:
        return rank(self._shares, BY_LINK[by], extras=Extras(details=True))

    def rot(self) -> dict[str, list[RotRow]]:
        return rot_rows(self._workspace, self._rows)

    def edges(self) -> Relation:
        """Who shared which site, how often. Authors get an @, so that one named like a site is not merged with it."""
        name = "'author' || dense_rank() OVER (ORDER BY hash(author))" if self._no_names else "name"
        part = Part(["Source", "Target", "Weight", "Type"], "", 0)
        part.sql = self._workspace.table(
            f"""SELECT '@' || source AS c0, domain AS c1, count(*)::VARCHAR AS c2, 'Directed' AS c3
            FROM (SELECT {name} AS source, domain FROM {self._shares.sql}
                WHERE skip_reason IS NULL AND author IS NOT NULL)
            GROUP BY source, domain ORDER BY count(*) DESC, 1, 2""",
            part,
        )
        part.rows = self._workspace.value(f"SELECT count(*) FROM {part.sql}")
        return Relation(self._workspace, self._table.name, [part])

    def days(self) -> Iterator[tuple[str, ...]]:
        return self._workspace.each_row(
            f"""SELECT strftime(posted, '%Y-%m-%d'), count(*)::VARCHAR,
                coalesce(nullif(count(DISTINCT author), 0)::VARCHAR, '')
            FROM {self._shares.sql} WHERE skip_reason IS NULL AND posted IS NOT NULL GROUP BY 1 ORDER BY 1"""
        )

    def by_hour(self) -> dict[int, int]:
        counted = f"{self._shares.sql} WHERE skip_reason IS NULL AND posted IS NOT NULL"
        return dict(self._workspace.rows(f"SELECT {_HOUR.format('posted')}, count(*) FROM {counted} GROUP BY 1"))

    def overview(self) -> Overview:
        [row] = self._workspace.rows(
            f"""SELECT count(DISTINCT author) FILTER (skip_reason IS NULL),
                count(*) FILTER (skip_reason IS NULL AND recovered),
                min(checked)::DATE, max(checked)::DATE FROM {self._shares.sql}"""
        )
        return Overview(*row)

    def facts(self) -> Facts:
        """Where there are too many, authors and hours go first, and then the least shared pages."""
        workspace, labels, left_out = self._workspace, self._shares.labels[:_LABELS], []
        more = "".join(f", {label}" for label in labels)

        def grouped(author: str, unit: str) -> str:
            return workspace.table(
                f"""SELECT count(*) AS n, {_HOUR.format(f"date_trunc('{unit}', posted)")} AS hour, place, page, domain,
                    {author} AS who, page_state, {_KIND} AS kind {more} FROM {self._rows} GROUP BY ALL""",
                self,
            )

        name = "dense_rank() OVER (ORDER BY hash(author))::VARCHAR" if self._no_names else "min(name)"
        authors = f"SELECT author, {name} AS name FROM {self._shares.sql} WHERE author IS NOT NULL GROUP BY author"
        # Two authors may have had one name.
        unique = "name || CASE WHEN count(*) OVER (PARTITION BY name) > 1 THEN ' (' || author || ')' ELSE '' END"
        names = workspace.table(f"SELECT author AS who, {unique} AS author FROM ({authors})", self)
        if workspace.value(f"SELECT count(*) FROM {(facts := grouped('author', 'hour'))}") > MOST_FACTS:
            facts = grouped("NULL::VARCHAR", "day")
            left_out.append(
                "The collection is large, so the lists below leave out authors and hours. The tables have them."
            )
        running = f"SELECT place, sum(count(*)) OVER (ORDER BY place) AS facts FROM {facts} GROUP BY place"
        last = workspace.value(
            f"SELECT coalesce(max(place), 0) FROM ({running}) WHERE facts <= {MOST_FACTS} AND place <= {MOST_ENTRIES}"
        )
        if shares := workspace.value(f"SELECT sum(n) FROM {facts} WHERE place > {last}"):
            left_out.append(
                f"The lists and the chart have the {last:,} most shared pages, and not {shares:,} other shares."
            )
        rows = workspace.each_row(
            f"""SELECT n, hour, page, domain, author, page_state, kind {more}
            FROM {facts} LEFT JOIN {names} USING (who) WHERE place <= {last} ORDER BY author, place, hour"""
        )
        return Facts(
            ("page", "site", "author", "state", "kind", *labels), list(rows), {"page": self._entries(last)}, left_out
        )

    def _entries(self, last: int) -> dict[str, Entry]:
        query = f"""SELECT page, coalesce(title, '')[:200],
            if(page_state IN ('{State.ROTTED}', '{State.UNCLEAR}'), page_state, ''),
            coalesce(copy, ''), {_HOUR.format("first_shared")} FROM {self._pages} WHERE place <= {last}"""
        spellings = self._spellings()
        return {
            page: Entry(title, mark, copy, hour, spellings.get(page, ()))
            for page, title, mark, copy, hour in self._workspace.each_row(query)
        }

    def _spellings(self) -> dict[str, list[tuple[Any, ...]]]:
        """Chains are long and repeat, so they are read only for the most shared pages."""
        table, spellings = self._table, defaultdict[str, list[tuple[Any, ...]]](list)
        query = f"""
            WITH links AS (
                SELECT page, shared, count(*) AS n FROM {self._rows} WHERE place <= {_SPELT_OUT} GROUP BY 1, 2
                QUALIFY row_number() OVER (PARTITION BY page ORDER BY count(*) DESC, shared) <= {_SPELLINGS}),
            chains AS (
                SELECT shared, min(chain) AS chain
                FROM (SELECT {self._shared} AS shared, {result_sql(table, "chain")} AS chain FROM {table.sql})
                SEMI JOIN links USING (shared) GROUP BY 1)
            SELECT page, shared[:150], n, coalesce(chain, '')[:400]
            FROM links JOIN chains USING (shared) ORDER BY n DESC, shared"""
        for page, link, count, chain in self._workspace.rows(query):
            spellings[page].append((link, count, "", chain))
        return spellings


def _pages_sql(shares: str) -> str:
    """A row for each different page, numbered from the most shared."""
    return f"""
        SELECT *, row_number() OVER (ORDER BY n DESC, page) AS place FROM (
            SELECT url_key, count(*) AS n, arg_min(url, (-spelt, url)) AS page, {COMMONEST_TITLE} AS title,
                {PAGE_STATE} AS page_state, min(outcome) FILTER (state = '{State.ROTTED}') AS cause,
                min(archived_copy) AS copy, min(posted) AS first_shared
            FROM (SELECT url_key, url, title, state, outcome, archived_copy, posted,
                count(*) OVER (PARTITION BY url) AS spelt,
                count(*) OVER (PARTITION BY url_key, title) AS alike FROM {shares})
            GROUP BY url_key)"""
