"""What `top` makes of its options."""

from linktrail.analysis.outlets import Outlets
from linktrail.analysis.ranking import BY_LINK, Extras, Grouping, rank
from linktrail.analysis.resolved import is_resolved, result_sql, shared_link_sql, state_sql
from linktrail.analysis.shares import Needs, Shares
from linktrail.errors import InputError
from linktrail.model import SkipReason, State, Summary
from linktrail.settings import TopSettings
from linktrail.tables import names
from linktrail.tables.choose import check_not_posts, link_column, link_notes
from linktrail.tables.posts import author_sql
from linktrail.tables.relation import Relation
from linktrail.tables.repeats import without_repeats
from linktrail.text import counted
from linktrail.timestamps import PERIODS
from linktrail.urls.rules import load_rules


def _grouping(name: str, table: Relation, outlets: Outlets, settings: TopSettings, columns: dict[str, str]) -> Grouping:
    """What --by or --per names. A column of the table's own is added to `columns`."""
    lowered = name.lower()
    if lowered in BY_LINK:
        return BY_LINK[lowered]
    if lowered in PERIODS and (settings.date_column or table.usual(names.DATE) or not table.find(name)):
        period = f"strftime(posted, '{PERIODS[lowered]}')"
        return Grouping(lowered, period, period, SkipReason.UNDATED)
    if (at := outlets.place_of(name)) is not None and (
        lowered in map(str.lower, outlets.columns) or not table.find(name)
    ):
        return Grouping(outlets.columns[at], f"label{at}", f"label{at}", SkipReason.NOT_LISTED)
    if lowered == "outlet" and not table.find(name):
        raise InputError("Counting by outlet needs a list of outlets. Name one with --match.")
    cell = table.require(name)
    columns[value := f"value_{cell}"] = f"nullif(trim({cell}), '')"
    return Grouping(table.name_of(cell), value, value)


def _weight_sql(table: Relation, name: str) -> str:
    """A column's numbers, which may have commas or spaces between their thousands, or a decimal comma."""
    cell = f"trim({table.require(name)})"
    dotted = f"regexp_full_match({cell}, '-?[1-9]\\d{{0,2}}\\.\\d{{3}}')"
    query = f"SELECT min({cell}) FILTER ({dotted}), bool_or(contains({cell}, '.') AND NOT {dotted}) FROM {table.sql}"
    [(example, has_fractions)] = table.workspace.rows(query)
    if example and not has_fractions:
        raise InputError(
            f"In {name!r}, {example} may be thousands or a fraction. Save it with no dots between thousands."
        )
    grouped = f"regexp_full_match({cell}, '-?[1-9]\\d{{0,2}}([,\\pZ]\\d{{3}})+(\\.\\d+)?')"
    plain = f"CASE WHEN {grouped} THEN regexp_replace({cell}, '[,\\pZ]', '', 'g') ELSE replace({cell}, ',', '.') END"
    number, is_given = f"try_cast({plain} AS DOUBLE)", f"{cell} NOT IN {names.MISSING}"
    faulty = f"SELECT {cell} FROM {table.sql} WHERE {is_given} AND NOT coalesce(isfinite({number}), false) LIMIT 1"
    for (value,) in table.workspace.rows(faulty):
        raise InputError(f"--weight needs numbers, and the column {name!r} has {value[:40]!r}.")
    return f"CASE WHEN {is_given} THEN {number} END"


def _detail_columns(table: Relation, settings: TopSettings) -> dict[str, str]:
    return {
        "title": result_sql(table, "title"),
        "state": state_sql(table) if is_resolved(table) else f"'{State.UNCHECKED}'",
        "name": f"{author_sql(table, settings.user_column, by_name=True)}::VARCHAR",
    }


def _once_each(table: Relation, settings: TopSettings, of_links: bool) -> Relation:
    if is_resolved(table):
        return without_repeats(table, settings, shared_link_sql(table))
    if of_links and not settings.column:
        check_not_posts(table)
    has_links = of_links or table.link or table.usual(names.LINK)
    return without_repeats(table, settings, link_column(table, settings.link_column) if has_links else "NULL")


def top(table: Relation, settings: TopSettings) -> tuple[Relation, Summary]:
    outlets, columns = Outlets(settings.match, load_rules(settings.rules), table.workspace), dict[str, str]()
    asked = [_grouping(name, table, outlets, settings, {}) for name in (settings.by, *settings.per)]
    of_links = any(each in BY_LINK.values() or each.lacking is SkipReason.NOT_LISTED for each in asked)
    table = _once_each(table, settings, of_links)
    by, *per = (_grouping(name, table, outlets, settings, columns) for name in (settings.by, *settings.per))
    columns |= _detail_columns(table, settings) if settings.details else {}
    columns |= {"weight": _weight_sql(table, settings.weight)} if settings.weight else {}
    needs = Needs(
        destination=of_links,
        page=any(each.is_page for each in asked),
        canonical=BY_LINK["canonical"] in asked,
        date=any(each.lacking is SkipReason.UNDATED for each in asked),
        date_if_known=settings.details,
        columns=columns,
    )
    shares = Shares(table, settings.link_column, settings, outlets, needs)
    rows, account = rank(shares, by, per, settings.top, Extras(bool(settings.weight), settings.details))
    summary = table.summary(f"Counted {counted(sum(account.values()), 'row')} by {settings.by}.", account)
    summary.notes += link_notes(table, settings.link_column) if of_links else []
    summary.notes += [shares.why_undated] if shares.why_undated else []
    if SkipReason.AT_SHORTENER in account and not table.find("longurl"):
        summary.notes.append("To count where short links lead, run `linktrail resolve` first.")
    return rows, summary
