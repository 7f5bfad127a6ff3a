"""When each post was made, as SQL. Day and month are never guessed."""

import re
from collections.abc import Iterator
from datetime import datetime

from linktrail.errors import InputError
from linktrail.settings import DateSettings
from linktrail.tables import names
from linktrail.tables.relation import SEVERAL_FILES, Relation
from linktrail.timestamps import day_order, in_utc, parse_timestamp

# The commonest spellings, which SQL reads far faster: ISO 8601, and Twitter's two.
_IN_SQL = r"""CASE
    WHEN regexp_matches({0}, '^\d{{4}}-\d\d-\d\d([T ][\d:.]+(Z|[-+]\d\d(:?\d\d)?)?)?$')
    THEN try_cast({0} AS TIMESTAMPTZ)
    WHEN contains({0}, ' +0000')
    THEN try_strptime({0}, ['%a %b %d %H:%M:%S %z %Y', '%a, %d %b %Y %H:%M:%S %z']) END::TIMESTAMP"""
_MAY_SWAP = re.compile(r"\d\d?[-/]\d\d?[-/]\d")


def _with_time(table: Relation, date: str) -> str:
    """Some tables have the time of day, and its offset, in columns of their own."""
    if not (time := table.find("time")):
        return date
    zone = f"regexp_extract({table.find('timezone') or 'NULL'}, '^[-+]\\d\\d:?\\d\\d$')"
    is_apart = f"NOT contains({date}, ':') AND regexp_matches({time}, '^\\d\\d?:\\d\\d')"
    return f"CASE WHEN {is_apart} THEN concat({date}, ' ', {time}, {zone}) ELSE {date} END"


def date_column(table: Relation, settings: DateSettings) -> str:
    if settings.date_column:
        return _with_time(table, table.require(settings.date_column))
    if cells := table.all_usual(names.DATE):
        return _with_time(table, f"coalesce({', '.join(cells)})")
    raise InputError(
        f"{table.name} has no obvious column of dates among: {table.listing()}. Name one with --date-column."
    )


def timestamp_sql(table: Relation, rows: str, cell: str, settings: DateSettings, owner: object) -> str:
    """SQL for the time in a cell of these rows of a table, in UTC; or NULL where it cannot be read."""
    workspace, quick = table.workspace, _IN_SQL.format(cell)
    others = workspace.table(f"SELECT DISTINCT {cell} FROM {rows} WHERE {cell} IS NOT NULL AND {quick} IS NULL", owner)

    def texts() -> Iterator[str]:
        return (text for (text,) in workspace.each_row(f"FROM {others}"))

    if not any(texts()):
        return quick
    order = settings.date_order or day_order(texts(), table.name)

    if not settings.date_order and table.name == SEVERAL_FILES and any(map(_MAY_SWAP.match, texts())):
        note = f"In every file, dates such as 01/02/2024 were read as {order}, as some of them show."
        table.remarks.notes += [note] * (note not in table.remarks.notes)
    # CST is American only beside other American zones.
    zones = (
        {"CST": -6.0}
        if workspace.value(f"SELECT count(*) FROM {others} WHERE regexp_matches({cell}, ' (CDT|[EMP][SD]T)')")
        else {}
    )
    zones |= {name: float(hours) for name, hours in (each.split("=") for each in settings.zone)}

    def parsed(text: str) -> tuple[str, str]:
        timestamp = parse_timestamp(text, order, zones)
        return text, str(in_utc(timestamp).replace(tzinfo=None)) if timestamp and 1 < timestamp.year < 9999 else ""

    read = workspace.lookup(f"FROM {others}", parsed, ["spelling", "utc"], owner)
    return f"coalesce({quick}, (SELECT any_value(utc::TIMESTAMP) FROM {read} WHERE spelling = {cell}))"


def outside_sql(timestamp: str, settings: DateSettings) -> str:
    """SQL for whether a time lies outside --since and --until."""
    bounds = {"<": settings.since, ">": settings.until}
    tests = (
        f"{timestamp} {sign} '{at.isoformat()}'::TIMESTAMPTZ" for sign, at in bounds.items() if isinstance(at, datetime)
    )
    return " OR ".join(tests) or "false"
