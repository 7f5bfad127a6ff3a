"""Ranking what was shared."""

from typing import NamedTuple

from linktrail.analysis.outlets import Outlets
from linktrail.analysis.shares import Needs, Shares
from linktrail.errors import InputError
from linktrail.model import SkipReason, Summary
from linktrail.settings import TopSettings
from linktrail.tables import names
from linktrail.tables.relation import Part, Relation
from linktrail.tables.types import ColumnType
from linktrail.text import counted
from linktrail.urls.rules import load_rules

COUNTED = "counted"
_FIGURES = {"count": ColumnType.INTEGER, "users": ColumnType.INTEGER, "share": ColumnType.FLOAT}
_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


class Grouping(NamedTuple):
    heading: str
    key: str  # SQL on shares
    shown: str  # SQL for how the key is spelt
    lacking: SkipReason = SkipReason.NO_VALUE  # for a row with no key


BY_LINK = {
    "url": Grouping("url", "url_key", "url"),
    "canonical": Grouping("canonical", "coalesce(named_key, url_key)", "coalesce(named_url, url)"),
    "domain": Grouping("domain", "domain", "domain"),
    "host": Grouping("host", "host", "host"),
    "video": Grouping("video", "video", "video", SkipReason.NOT_VIDEO),
}


class Ranking(NamedTuple):
    rows: Relation
    account: dict[str, int]  # the shares that were counted, and those left out for each reason


def rank(shares: Shares, by: Grouping, per: Grouping | None = None, top: int = 0, where: str = "true") -> Ranking:
    workspace, labels = shares.workspace, shares.labels if by in BY_LINK.values() else []
    part = Part([], "", 0, shares.table.name, _FIGURES)
    tally = workspace.table(
        f"""SELECT coalesce(skip_reason, CASE WHEN {by.key} IS NULL THEN '{by.lacking.name}' END) AS skip_reason,
            coalesce({per.shown if per else "''"}, '') AS per, {by.key} AS key, {by.shown} AS shown, author,
            [{", ".join(labels)}]::VARCHAR[] AS labels, count(*) AS n
        FROM {shares.sql} WHERE {where} GROUP BY ALL""",
        shares,
    )
    reasons = workspace.rows(
        f"SELECT skip_reason, sum(n) FROM {tally} GROUP BY 1 ORDER BY skip_reason IS NOT NULL, 2 DESC, 1"
    )
    first = names.distinct(names.make_way([*([per.heading] if per else []), by.heading], list(_FIGURES)))
    part.columns = [*first, *_FIGURES, *names.make_way(shares.outlets.columns if labels else [], [*first, *_FIGURES])]
    cells = [
        *(["nullif(per, '')"] if per else []),
        "shown",
        "best.n",
        "nullif(users, 0)",
        _share_sql("best.n", "total"),
    ]
    cells += [f"labels[{at}]" for at in range(1, len(labels) + 1)]
    part.sql = workspace.table(_ranked_sql(tally, cells, top, bool(labels)), part)
    part.rows = workspace.value(f"SELECT count(*) FROM {part.sql}")
    account = {SkipReason[reason].value if reason else COUNTED: count for reason, count in reasons}
    return Ranking(Relation(workspace, shares.table.name, [part]), account)


def _share_sql(count: str, total: str) -> str:
    """A fraction to four decimals, or more where those would show a small one as nothing."""
    return f"format('{{:.' || greatest(4, length(({total} // {count})::VARCHAR) + 1) || 'f}}', {count} / {total})"


def _ranked_sql(tally: str, cells: list[str], top: int, labelled: bool) -> str:
    """A group is shown by its commonest spelling, and has labels only where all its links agree on them."""
    agreed = "CASE WHEN count(DISTINCT labels) = 1 THEN any_value(labels) END" if labelled else "NULL"
    return f"""
        WITH counted AS NOT MATERIALIZED (SELECT * FROM {tally} WHERE skip_reason IS NULL),
        groups AS (
            SELECT per, key, sum(n)::BIGINT AS n, count(DISTINCT author) AS users, min(shown) AS first,
                {agreed} AS labels
            FROM counted GROUP BY per, key),
        best AS (
            SELECT *, row_number() OVER (PARTITION BY per ORDER BY n DESC, users DESC, first) AS place,
                sum(n) OVER (PARTITION BY per)::BIGINT AS total
            FROM groups QUALIFY {f"place <= {top}" if top else "true"}),
        spellings AS (
            SELECT per, key, shown, sum(n) AS n FROM counted SEMI JOIN best USING (per, key)
            GROUP BY per, key, shown
            QUALIFY row_number() OVER (PARTITION BY per, key ORDER BY sum(n) DESC, shown) = 1)
        SELECT {", ".join(f"({cell})::VARCHAR AS c{at}" for at, cell in enumerate(cells))}
        FROM best JOIN spellings USING (per, key) ORDER BY per, place"""


def _grouping(name: str, table: Relation, outlets: Outlets, columns: dict[str, str]) -> Grouping:
    """What --by or --per names. A column of the table's own is added to `columns`."""
    lowered, labels = name.lower(), [each.lower() for each in outlets.columns]
    if lowered in BY_LINK:
        return BY_LINK[lowered]
    if lowered in _PERIODS:
        period = f"strftime(posted, '{_PERIODS[lowered]}')"
        return Grouping(lowered, period, period)
    if lowered in labels:
        at = labels.index(lowered)
        return Grouping(outlets.columns[at], f"label{at}", f"label{at}", SkipReason.NOT_LISTED)
    if lowered == "outlet" and not table.find(name):
        raise InputError("Counting by outlet needs a list of outlets. Name one with --match.")
    cell = table.require(name)
    columns[value := f"value_{cell}"] = f"nullif(trim({cell}), '')"
    return Grouping(table.name_of(cell), value, value)


def top(table: Relation, settings: TopSettings) -> tuple[Relation, Summary]:
    outlets, columns = Outlets(settings.match, load_rules(settings.rules), table.workspace), dict[str, str]()
    by = _grouping(settings.by, table, outlets, columns)
    per = _grouping(settings.per, table, outlets, columns) if settings.per else None
    asked = {settings.by.lower(), (settings.per or "").lower()}
    needs = Needs(
        destination=bool(asked & {*BY_LINK, *map(str.lower, outlets.columns)}),
        canonical="canonical" in asked,
        date=bool(asked & _PERIODS.keys()),
        columns=columns,
    )
    rows, account = rank(Shares(table, settings.column, settings, outlets, needs), by, per, settings.top)
    summary = table.summary(f"Counted {counted(sum(account.values()), 'row')} by {settings.by}.", account)
    if SkipReason.AT_SHORTENER in account and not table.find("longurl"):
        summary.notes.append("To count where short links lead, run `linktrail resolve` first.")
    return rows, summary
