"""The main job in one go: its tables, and a page that answers a researcher's questions."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from linktrail.api.resolved_posts import STATES, ResolvedPosts
from linktrail.api.top import COUNTED, TYPES, Shares
from linktrail.files import atomic_write
from linktrail.html.page import render
from linktrail.html.values import Ranked, Spelling, timeline
from linktrail.model import Summary, counted
from linktrail.settings import ReportSettings, TopSettings, WriteSettings
from linktrail.tables.cells import literal
from linktrail.tables.dates import timestamp_if_known
from linktrail.tables.posts import author_sql
from linktrail.tables.writing import Output

FILES = ("index.html", "links.csv", "top_urls.csv", "top_sites.csv", "top_videos.csv", "network.csv")
_PAGE_ROWS = 100
_SPELLINGS = 5
_CHARTED_SITES = 6
_SOCIAL = "coalesce(platform IN ('x', 'facebook', 'instagram', 'reddit', 'bluesky', 'telegram'), false)"
_AGES = {
    "under a month": 31,
    "1 to 6 months": 183,
    "6 to 12 months": 366,
    "1 to 2 years": 731,
    "2 to 5 years": 1827,
    "5 to 10 years": 3653,
}


def _listed(texts: Iterable[str]) -> str:
    return f"({', '.join(map(literal, ['', *texts]))})"


class Report:
    def __init__(self, posts: ResolvedPosts, settings: ReportSettings, folder: Path) -> None:
        self._posts, self._folder, self._workspace = posts, folder, posts.table.workspace
        moment, self._why_undated = timestamp_if_known(posts.table, settings)
        chosen = {
            name: getattr(settings, name)
            for name in ("rules", "site", "exclude_site", "match", "since", "until", "no_reposts")
        }
        self._shares = Shares(posts.table, None, TopSettings(**chosen), moment)
        # Chains and titles are long and repeat, so they are read again only for the few rows that the page shows.
        self._full = self._shares.relation
        checked, name = f"try_cast({posts.cell('checked_at')} AS TIMESTAMP)", author_sql(posts.table, by_name=True)
        self._shares.keep(f"{posts.state} AS state, {checked} AS checked, {name} AS name")
        self._rows = self._shares.relation

    def _output(self, name: str) -> Output:
        return Output(WriteSettings(output=str(self._folder / name)), self._workspace)

    def _write_links(self) -> None:
        table, output = self._posts.table, self._output("links.csv")
        with output.open(table.columns) as sheet:
            for batch in table.batches([output.dialect.sql(table.cells)]):
                sheet.write(b"".join([row[0] + b"\n" for row in batch]))

    def _write_top(self, by: str, name: str) -> tuple[dict[str, int], int]:
        """Write one whole top table. Give the rows' fates, and the number of groups."""
        columns, fates, rows = self._shares.count(by, None, 0)
        with self._output(name).open(columns, TYPES) as sheet:
            return fates, sheet.write_rows(rows)

    def _write_network(self) -> None:
        """Authors get an @, so that one named like a site is not merged with it."""
        query = f"""SELECT '@' || name, domain, count(*)::VARCHAR, 'Directed' FROM {self._rows}
            WHERE fate IS NULL AND name IS NOT NULL GROUP BY name, domain ORDER BY count(*) DESC, 1, 2"""
        with self._output("network.csv").open(["Source", "Target", "Weight", "Type"]) as sheet:
            sheet.write_rows(row for batch in self._workspace.batches(query) for row in batch)

    def _ranked(self, by: str, where: str = "true") -> list[Ranked]:
        rows = self._shares.count(by, None, _PAGE_ROWS, where)[2]
        return [Ranked(name, int(count), int(users or 0)) for name, count, users, *_ in rows]

    def _opened(self, *lists: list[Ranked]) -> list[list[Ranked]]:
        """The same rows with their titles, and the links that were merged into them."""
        keys = {row.name: self._shares.key_of(row.name) for rows in lists for row in rows}
        posts, found = self._posts, defaultdict[str, list[Any]](list)
        query = f"""
            WITH each AS (
                SELECT url_key, {posts.link} AS shared, count(*) AS n, min({posts.cell("chain")}) AS chain,
                    min({posts.cell("title")}) AS title, min({posts.state}) AS state, min(moment) AS moment
                FROM {self._full} WHERE fate IS NULL AND url_key IN {_listed(keys.values())} GROUP BY 1, 2)
            SELECT url_key, coalesce(shared, ''), n, coalesce(chain, ''), coalesce(arg_max(title, n) OVER page, ''),
                bool_and(state IN ('rotted', 'unchecked')) OVER page AND bool_or(state = 'rotted') OVER page,
                min(moment) OVER page, count(*) OVER page
            FROM each WINDOW page AS (PARTITION BY url_key)
            QUALIFY row_number() OVER (PARTITION BY url_key ORDER BY n DESC, shared) <= {_SPELLINGS}
            ORDER BY n DESC, shared"""
        for key, *facts in self._workspace.rows(query):
            found[key].append(facts)

        def opened(row: Ranked) -> Ranked:
            if not (spellings := found[keys[row.name]]):
                return row
            title, dead, first, count = spellings[0][3:]
            return Ranked(*row[:3], title, dead, first, [Spelling(*each[:3]) for each in spellings], count)

        return [list(map(opened, rows)) for rows in lists]

    def _when(self, sites: list[Ranked]) -> dict[str, Any]:
        names = [site.name for site in sites[:_CHARTED_SITES]]
        by_day: dict[str, Counter[date]] = {name: Counter() for name in ("All shares", *names)}
        charted = f"CASE WHEN domain IN {_listed(names)} THEN domain END"
        undated = 0
        for site, day, count in self._workspace.rows(
            f"SELECT {charted}, moment::DATE, count(*) FROM {self._rows} WHERE fate IS NULL GROUP BY ALL"
        ):
            undated += 0 if day else count
            for name in filter(None, ("All shares", site)) if day else ():
                by_day[name][day] += count
        return {"timeline": timeline(by_day), "undated": undated, "why_undated": self._why_undated}

    def _ages(self) -> dict[str, Counter[str]]:
        """Links still at a dead shortener count here too: they are the most rotted of all."""
        days = "date_diff('day', moment, coalesce(checked, now()::TIMESTAMP))"
        cases = " ".join(f"WHEN {days} < {limit} THEN '{name}'" for name, limit in _AGES.items())
        ages: dict[str, Counter[str]] = {name: Counter() for name in (*_AGES, "over 10 years", "unknown")}
        query = f"""SELECT CASE WHEN moment IS NULL THEN 'unknown' {cases} ELSE 'over 10 years' END, state, count(*)
            FROM {self._rows} WHERE coalesce(fate, '') NOT IN ('reposts', 'outside the period', 'left out by site')
            GROUP BY ALL"""
        for age, state, count in self._workspace.rows(query):
            ages[age][state] = count
        return {age: counts for age, counts in ages.items() if counts}

    def write(self, name: str, options: str) -> Summary:
        self._write_links()
        fates, pages = self._write_top("url", "top_urls.csv")
        site_count = self._write_top("domain", "top_sites.csv")[1]
        self._write_top("video", "top_videos.csv")
        self._write_network()
        sites, ages = self._ranked("domain"), self._ages()
        urls, videos, platforms = self._opened(
            self._ranked("url", f"NOT {_SOCIAL}"), self._ranked("video"), self._ranked("url", _SOCIAL)
        )
        [(authors, *checked)] = self._workspace.rows(
            "SELECT count(DISTINCT author) FILTER (fate IS NULL), min(checked)::DATE, max(checked)::DATE"
            f" FROM {self._rows}"
        )
        states = sum(ages.values(), Counter[str]())
        figures = {"shares counted": fates.get(COUNTED, 0), "different pages": pages, "sites": site_count}
        figures |= {"authors": authors} if authors else {}
        summary = Summary(f"Counted {counted(self._posts.table.rows, 'link')}.", fates)
        summary.interrupted = any(account.interrupted for account in self._posts.accounts)
        page = render(
            "report.html",
            name=name,
            figures={**figures, "of links have rotted": f"{states['rotted'] / max(1, states.total()):.1%}"},
            urls=urls,
            sites=sites,
            videos=videos,
            platforms=platforms,
            ages=ages,
            states=STATES,
            **self._when(sites),
            accounts=[*self._posts.accounts, summary],
            interrupted=summary.interrupted,
            checked=checked,
            today=datetime.now(UTC).date(),
            options=options,
            files=FILES[1:],
        )
        with atomic_write(self._folder / FILES[0]) as file:
            file.write(page)
        return replace(
            summary, notes=[f"The report is {(self._folder / FILES[0]).resolve()}, with its tables beside it."]
        )
