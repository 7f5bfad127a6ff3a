"""The counts behind a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from linktrail.analysis.outlets import Outlets
from linktrail.analysis.ranking import BY_LINK, Ranking, rank
from linktrail.analysis.resolved import result_sql, shared_link_sql, state_sql, unfinished_sql
from linktrail.analysis.shares import Needs, Shares, reasons_sql
from linktrail.findings import Ranked, Spelling
from linktrail.model import SkipReason, State
from linktrail.settings import ShareSettings
from linktrail.tables.cells import literal
from linktrail.tables.posts import author_sql
from linktrail.tables.relation import Relation
from linktrail.urls.clean import destination_of
from linktrail.urls.rules import load_rules

ALL_SHARES = "All shares"
_PAGE_ROWS = 100
_SPELLINGS = 5
_SOCIAL = "coalesce(platform IN ('x', 'facebook', 'instagram', 'reddit', 'bluesky', 'telegram'), false)"
_AGES = {  # days
    "under a month": 31,
    "1 to 6 months": 183,
    "6 to 12 months": 366,
    "1 to 2 years": 731,
    "2 to 5 years": 1827,
    "5 to 10 years": 3653,
}


class Overview(NamedTuple):
    authors: int
    recovered: int
    undated: int
    first_checked: date | None
    last_checked: date | None


class PageRankings(NamedTuple):
    urls: list[Ranked]
    videos: list[Ranked]
    platforms: list[Ranked]


def _listed(texts: Iterable[str]) -> str:
    return f"({', '.join(map(literal, ['', *texts]))})"


class ReportCounts:
    def __init__(self, table: Relation, settings: ShareSettings) -> None:
        self._table, self._workspace = table, table.workspace
        columns = {
            "state": state_sql(table),
            "unfinished": unfinished_sql(table),
            "checked": f"try_cast({result_sql(table, 'checked_at')} AS TIMESTAMP)",
            "name": f"{author_sql(table, settings.user_column, by_name=True)}::VARCHAR",
            "recovered": f"{result_sql(table, 'recovered_from')} IS NOT NULL",
            "shared": f"coalesce({shared_link_sql(table)}, '')",
        }
        outlets = Outlets(settings.match, load_rules(settings.rules), table.workspace)
        self._shares = Shares(table, None, settings, outlets, Needs(date_if_known=True, columns=columns))
        self._shares.keep()
        self.unfinished = self._shares.unfinished()
        self._rows, self.why_undated = self._shares.sql, self._shares.why_undated

    def ranking(self, by: str) -> Ranking:
        return rank(self._shares, BY_LINK[by])

    def edges(self) -> Iterator[tuple[str, ...]]:
        """Who shared which site, how often. Authors get an @, so that one named like a site is not merged with it."""
        return self._workspace.each_row(
            f"""SELECT '@' || name, domain, count(*)::VARCHAR FROM {self._rows}
            WHERE skip_reason IS NULL AND name IS NOT NULL GROUP BY name, domain ORDER BY count(*) DESC, 1, 2"""
        )

    def top(self, by: str, where: str = "true") -> list[Ranked]:
        rows = rank(self._shares, BY_LINK[by], top=_PAGE_ROWS, where=where).rows
        return [Ranked(name, count, users or 0) for name, count, users, *_ in rows.values()]

    def top_pages(self) -> PageRankings:
        """With their titles, and the links that were merged into them."""
        lists = self.top("url", f"NOT {_SOCIAL}"), self.top("video"), self.top("url", _SOCIAL)
        keys = {row.name: destination_of(row.name, self._shares.rules).url_key for rows in lists for row in rows}
        details = self._details(keys.values())

        def detailed(row: Ranked) -> Ranked:
            found = details.get(keys[row.name])
            return found._replace(name=row.name, shares=row.shares, users=row.users) if found else row

        return PageRankings(*(list(map(detailed, rows)) for rows in lists))

    def _details(self, keys: Iterable[str]) -> dict[str, Ranked]:
        """Chains and titles are long and repeat, so they are read only for the links that are shown."""
        table = self._table
        query = f"""
            WITH links AS (
                SELECT url_key, shared, count(*) AS n, min(state) AS state, min(posted) AS posted
                FROM {self._rows} WHERE skip_reason IS NULL AND url_key IN {_listed(keys)} GROUP BY 1, 2),
            results AS (
                SELECT coalesce({shared_link_sql(table)}, '') AS shared, min({result_sql(table, "chain")}) AS chain,
                    min({result_sql(table, "title")}) AS title, min({result_sql(table, "archived_copy")}) AS copy
                FROM {table.sql} WHERE shared IN (SELECT shared FROM links) GROUP BY 1)
            SELECT url_key, shared, n, coalesce(chain, ''), coalesce(arg_max(title, n) OVER page, ''),
                bool_and(state IN ('{State.ROTTED}', '{State.UNCHECKED}')) OVER page
                    AND bool_or(state = '{State.ROTTED}') OVER page,
                min(posted) OVER page, count(*) OVER page, coalesce(min(copy) OVER page, '')
            FROM links JOIN results USING (shared) WINDOW page AS (PARTITION BY url_key)
            QUALIFY row_number() OVER (PARTITION BY url_key ORDER BY n DESC, shared) <= {_SPELLINGS}
            ORDER BY n DESC, shared"""
        details: dict[str, Ranked] = {}
        spellings = defaultdict[str, list[Spelling]](list)
        for key, link, shares, chain, title, dead, first_shared, different, copy in self._workspace.rows(query):
            spellings[key].append(Spelling(link, shares, chain))
            details[key] = Ranked("", 0, 0, title, dead, first_shared, spellings[key], different, copy)
        return details

    def by_day(self, sites: list[str]) -> dict[str, Counter[date]]:
        """The shares of each day: all of them, and those of each of these sites."""
        by_day = {name: Counter[date]() for name in (ALL_SHARES, *sites)}
        for site, day, count in self._workspace.rows(
            f"""SELECT CASE WHEN domain IN {_listed(sites)} THEN domain END, posted::DATE, count(*)
            FROM {self._rows} WHERE skip_reason IS NULL AND posted IS NOT NULL GROUP BY ALL"""
        ):
            for name in filter(None, (ALL_SHARES, site)):
                by_day[name][day] += count
        return by_day

    def states_by_age(self) -> dict[str, Counter[str]]:
        """Links still at a dead shortener count here too: they are the most rotted of all."""
        days = "date_diff('day', posted, coalesce(checked, now()::TIMESTAMP))"
        cases = " ".join(f"WHEN {days} < {limit} THEN '{name}'" for name, limit in _AGES.items())
        left_out = reasons_sql(SkipReason.REPOST, SkipReason.OUT_OF_PERIOD, SkipReason.OTHER_SITE)
        ages = {name: Counter[str]() for name in (*_AGES, "over 10 years", "unknown")}
        for age, state, count in self._workspace.rows(
            f"""SELECT CASE WHEN posted IS NULL THEN 'unknown' {cases} ELSE 'over 10 years' END, state, count(*)
            FROM {self._rows} WHERE coalesce(skip_reason, '') NOT IN {left_out} GROUP BY ALL"""
        ):
            ages[age][state] = count
        return {age: counts for age, counts in ages.items() if counts}

    def overview(self) -> Overview:
        [row] = self._workspace.rows(
            f"""SELECT count(DISTINCT author) FILTER (skip_reason IS NULL),
                count(*) FILTER (skip_reason IS NULL AND recovered),
                count(*) FILTER (skip_reason IS NULL AND posted IS NULL), min(checked)::DATE, max(checked)::DATE
            FROM {self._rows}"""
        )
        return Overview(*row)
