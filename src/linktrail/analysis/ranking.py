"""Grouping shares, and ranking the groups."""

from collections.abc import Sequence
from typing import NamedTuple

from linktrail.analysis.shares import Shares
from linktrail.model import SkipReason, State
from linktrail.tables import names
from linktrail.tables.relation import Part, Relation
from linktrail.tables.types import ColumnType

COUNTED = "counted"


class Grouping(NamedTuple):
    heading: str
    key: str  # SQL on shares
    shown: str  # SQL for how the key is spelt
    lacking: SkipReason = SkipReason.NO_VALUE  # for a row with no key
    is_page: bool = False


BY_LINK = {
    "url": Grouping("url", "url_key", "url", is_page=True),
    "canonical": Grouping("canonical", "coalesce(named_key, url_key)", "coalesce(named_url, url)", is_page=True),
    "domain": Grouping("domain", "domain", "domain"),
    "host": Grouping("host", "host", "host"),
    "video": Grouping("video", "video", "video", SkipReason.NOT_VIDEO, is_page=True),
}
COMMONEST_TITLE = "arg_min(title, (-alike, title))"  # `alike` counts the page's shares with this title
# One answer that it is there outweighs any other, and a page has rotted only if all that were checked say so.
PAGE_STATE = f"""CASE WHEN bool_or(state = '{State.ALIVE}') THEN '{State.ALIVE}'
    WHEN bool_or(state = '{State.UNCLEAR}') THEN '{State.UNCLEAR}'
    WHEN bool_or(state = '{State.ROTTED}') THEN '{State.ROTTED}' ELSE '{State.UNCHECKED}' END"""


class Extras(NamedTuple):
    """The shares must have the columns for these: `weight`; and `title`, `state` and `name`."""

    weight: bool = False
    details: bool = False


class Ranking(NamedTuple):
    rows: Relation
    account: dict[str, int]  # the shares that were counted, and those left out for each reason


class _Figure(NamedTuple):
    sql: str
    type: ColumnType = ColumnType.TEXT


_NO_EXTRAS = Extras()


def rank(
    shares: Shares,
    by: Grouping,
    per: Sequence[Grouping] = (),
    top: int = 0,
    extras: Extras = _NO_EXTRAS,
    where: str = "true",
) -> Ranking:
    workspace, labels = shares.workspace, shares.labels if by in BY_LINK.values() else []
    groups = ", ".join(f"coalesce({each.shown}, '')" for each in per)
    keyed = f"""(
        SELECT * REPLACE (coalesce(skip_reason, if({by.key} IS NULL, '{by.lacking.name}', NULL)) AS skip_reason),
            {f"[{groups}]" if per else "0"} AS per, {by.key} AS key, {by.shown} AS shown
        FROM {shares.sql} WHERE {where})"""
    tally = workspace.table(
        f"""SELECT skip_reason, per, key, shown, author, {f"[{', '.join(labels)}]" if labels else "0"} AS labels,
            count(*) AS n, {"sum(weight)" if extras.weight else "0"} AS weight FROM {keyed} GROUP BY ALL""",
        shares,
    )
    figures = _figures(shares, by, extras, tally)
    headings = names.distinct(names.make_way([*(each.heading for each in per), by.heading], list(figures)))
    columns = [*headings, *figures, *names.make_way(shares.outlets.columns if labels else [], [*headings, *figures])]
    cells = [
        *(f"nullif(per[{at + 1}], '')" for at in range(len(per))),
        "shown",
        *(each.sql for each in figures.values()),
    ]
    cells += [f"labels[{at + 1}]" for at in range(len(labels))]
    part = Part(columns, "", 0, shares.table.name, {name: each.type for name, each in figures.items()})
    part.sql = workspace.table(_ranked_sql(tally, cells, top, bool(labels), keyed if extras.details else ""), part)
    part.rows = workspace.value(f"SELECT count(*) FROM {part.sql}")
    reasons = workspace.rows(
        f"SELECT skip_reason, sum(n) FROM {tally} GROUP BY 1 ORDER BY skip_reason IS NOT NULL, 2 DESC, 1"
    )
    account = {SkipReason[reason].value if reason else COUNTED: count for reason, count in reasons}
    return Ranking(Relation(workspace, shares.table.name, [part]), account)


def _figures(shares: Shares, by: Grouping, extras: Extras, tally: str) -> dict[str, _Figure]:
    figures = {
        "count": _Figure("best.n", ColumnType.INTEGER),
        "users": _Figure("nullif(users, 0)", ColumnType.INTEGER),
        "share": _Figure(_share_sql("total"), ColumnType.FLOAT),
    }
    if by.lacking is SkipReason.NOT_LISTED:
        listed_or_not = f"coalesce(skip_reason, '{by.lacking.name}') = '{by.lacking.name}'"
        everything = f"(SELECT sum(n)::BIGINT FROM {tally} AS every WHERE every.per = best.per AND {listed_or_not})"
        figures["share_of_all"] = _Figure(_share_sql(everything), ColumnType.FLOAT)
    if extras.weight:
        whole = shares.workspace.value(
            f"SELECT coalesce(bool_and(weight = round(weight) AND abs(weight) < 1e12), true) FROM {tally}"
        )
        figures["weight"] = (
            _Figure("weight::BIGINT", ColumnType.INTEGER) if whole else _Figure("round(weight, 6)", ColumnType.FLOAT)
        )
    if extras.details:
        figures |= {name: _Figure(name if by.is_page else "NULL") for name in ("title", "state")}
        figures |= {
            name: _Figure(f"strftime({name}, '%Y-%m-%dT%H:%M:%SZ')") for name in ("first_shared", "last_shared")
        }
        figures["first_user"] = _Figure("first_user")
    return figures


def _share_sql(total: str) -> str:
    """A fraction to four decimals, or more where those would show a small one as nothing."""
    return f"format('{{:.' || greatest(4, length(({total} // best.n)::VARCHAR) + 1) || 'f}}', best.n / {total})"


def _ranked_sql(tally: str, cells: list[str], top: int, labelled: bool, detailed: str) -> str:
    """A group is shown by its commonest spelling, and has labels only where all its links agree on them."""
    agreed = "CASE WHEN count(DISTINCT labels) = 1 THEN any_value(labels) END" if labelled else "NULL"
    details = f"""JOIN (
        SELECT per, key, {COMMONEST_TITLE} AS title, {PAGE_STATE} AS state, min(posted) AS first_shared,
            max(posted) AS last_shared, (min((posted, name)) FILTER (posted IS NOT NULL))[2] AS first_user
        FROM (SELECT *, count(*) OVER (PARTITION BY per, key, title) AS alike
            FROM {detailed} SEMI JOIN best USING (per, key) WHERE skip_reason IS NULL)
        GROUP BY per, key) USING (per, key)"""
    return f"""
        WITH counted AS NOT MATERIALIZED (SELECT * FROM {tally} WHERE skip_reason IS NULL),
        groups AS (
            SELECT per, key, sum(n)::BIGINT AS n, sum(weight) AS weight, count(DISTINCT author) AS users,
                min(shown) AS first, {agreed} AS labels
            FROM counted GROUP BY per, key),
        best AS (
            SELECT *, row_number() OVER (PARTITION BY per ORDER BY coalesce(weight, 0) DESC, n DESC, users DESC, first)
                    AS place,
                sum(n) OVER (PARTITION BY per)::BIGINT AS total
            FROM groups QUALIFY {f"place <= {top}" if top else "true"}),
        spellings AS (
            SELECT per, key, shown, sum(n) AS n FROM counted SEMI JOIN best USING (per, key)
            GROUP BY per, key, shown
            QUALIFY row_number() OVER (PARTITION BY per, key ORDER BY sum(n) DESC, shown) = 1)
        SELECT {", ".join(f"({cell})::VARCHAR AS c{at}" for at, cell in enumerate(cells))}
        FROM best JOIN spellings USING (per, key) {details if detailed else ""} ORDER BY per, place"""
