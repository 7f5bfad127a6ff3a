"""When each post was made. Day and month are never guessed."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from linktrail.errors import InputError
from linktrail.settings import DateSettings
from linktrail.tables import names
from linktrail.tables.relation import Relation

_MONTHS = {
    name: number
    for number, spellings in enumerate(
        ("jan ene gen jän", "feb fév fev", "mar mär mrz", "apr abr avr", "may mai mag", "jun juin giu", "jul juil lug",
         "aug ago aoû", "sep set", "oct okt ott out", "nov", "dec dez dic déc"),
        1,
    )
    for name in spellings.split()
}  # fmt: skip
_ZONES = {"CET": 1, "CEST": 2, "BST": 1, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "AEST": 10, "AEDT": 11, "BRT": -3}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_CLOCK = re.compile(
    r"[T:]?(?<!\d)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(?:(?:GMT|UTC)?([-+])(\d\d):?(\d\d)?|([A-Z]{1,4})\b)?",
    re.I,
)
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})(?!\d)")
_SHEET_EPOCH = datetime(1899, 12, 30)
# The commonest spellings, which SQL reads far faster: ISO 8601, and Twitter's two.
_IN_SQL = r"""CASE
    WHEN regexp_matches({0}, '^\d{{4}}-\d\d-\d\d([T ][\d:.]+(Z|[-+]\d\d:?\d\d)?)?$') THEN try_cast({0} AS TIMESTAMPTZ)
    WHEN contains({0}, ' +0000')
    THEN try_strptime({0}, ['%a %b %d %H:%M:%S %z %Y', '%a, %d %b %Y %H:%M:%S %z']) END::TIMESTAMP"""


def _day_order(texts: Iterable[str], name: str) -> str:
    """Whether dates such as 01/02/2024 have the day first, as the others in their column show."""
    examples: dict[str, str] = {}
    for text in texts:
        if (match := _NUMERIC.search(text)) and len(match[1]) < 3 and int(match[1]) != int(match[3]):
            # No country writes the month first with dots.
            examples.setdefault(
                "dmy" if int(match[1]) > 12 or match[2] == "." else "mdy" if int(match[3]) > 12 else "?", text
            )
    if examples.keys() >= {"dmy", "mdy"}:
        raise InputError(
            f"{name} mixes dates with the day first ({examples['dmy']})"
            f" and the month first ({examples['mdy']}). Mend them."
        )
    if examples.keys() == {"?"}:
        raise InputError(
            f"In {name}, {examples['?']} may have the day or the month first. Say which with --date-order dmy or mdy."
        )
    return "mdy" if "mdy" in examples else "dmy"


def _from_number(text: str) -> datetime | None:
    number = float(text)
    if len(text) in (8, 14) and text.startswith(("19", "20")) and text.isdecimal():
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if 20_000 < number < 80_000:
        return _SHEET_EPOCH + timedelta(days=number)
    return (
        datetime.fromtimestamp(number / (1000 if number > 1e11 else 1), UTC).replace(tzinfo=None)
        if number > 1e8
        else None
    )


def _day(text: str, order: str) -> datetime | None:
    if match := _NUMERIC.search(text):
        a, b, c = (int(match[at]) for at in (1, 3, 4))
        year, month, day = (a, b, c) if len(match[1]) == 4 else (c, b, a) if order == "dmy" else (c, a, b)
    else:
        words = re.findall(r"[^\W\d]{3,}", text.lower())
        months = [found for word in words if (found := _MONTHS.get(word[:4]) or _MONTHS.get(word[:3]))]
        numbers = sorted(re.findall(r"\d+", text), key=lambda each: len(each) == 4)
        if not months or len(numbers) != 2:
            return None
        day, month, year = int(numbers[0]), months[-1], int(numbers[1])  # the last, since `mar` is also a weekday
    return datetime(year if year > 99 else year + (2000 if year < 70 else 1900), month, day)


def parse_timestamp(text: str, order: str) -> datetime | None:
    """A date or time in any usual spelling, in UTC. One with no zone is taken as it stands."""
    text = text.strip()[:100]
    try:
        if re.fullmatch(r"\d+(\.\d+)?", text):
            return _from_number(text)
        clock = _CLOCK.search(text)
        day = _day(text.replace(clock[0], " ") if clock else text, order)
        if not (day and clock):
            return day
        hour, minute, second, half, sign, zone_hours, zone_minutes, zone = clock.groups("")
        hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
        ahead = (
            int(f"{sign}1") * (int(zone_hours) + int(zone_minutes or 0) / 60) if sign else _ZONES.get(zone.upper(), 0)
        )
        return day + timedelta(hours=hours - ahead, minutes=int(minute), seconds=int(second or 0))
    except (ValueError, OverflowError, OSError):
        return None


def date_column(table: Relation, settings: DateSettings) -> str | None:
    if settings.date_column:
        return table.require(settings.date_column)
    cells = table.all_usual(names.DATE)
    return f"coalesce({', '.join(cells)})" if cells else None


def timestamp_sql(table: Relation, settings: DateSettings) -> str:
    """SQL for each row's time, or NULL where it has none that can be read."""
    if not (cell := date_column(table, settings)):
        raise InputError(
            f"{table.name} has no obvious column of dates among: {table.listing()}. Name one with --date-column."
        )
    workspace, quick = table.workspace, _IN_SQL.format(cell)
    workspace.rows(
        f"CREATE OR REPLACE TEMP TABLE spelt AS SELECT DISTINCT {cell} FROM {table.relation} WHERE {quick} IS NULL"
    )

    def texts() -> Iterator[str]:
        return (row[0] for batch in workspace.batches("FROM spelt") for row in batch if row[0])

    if not any(texts()):
        return quick
    order = settings.date_order or _day_order(texts(), table.name)
    read = workspace.stage(((text, str(parse_timestamp(text, order) or "")) for text in texts()), 2)
    workspace.rows(
        f"CREATE OR REPLACE TEMP TABLE moments AS SELECT c0 AS spelling, c1::TIMESTAMP AS moment FROM {read}"
    )
    return f"coalesce({quick}, (SELECT any_value(moments.moment) FROM moments WHERE spelling = {cell}))"


def outside_sql(moment: str, settings: DateSettings) -> str:
    """SQL for whether a time lies outside --since and --until."""
    bounds = (
        (sign, bound) for sign, bound in (("<", settings.since), (">", settings.until)) if isinstance(bound, datetime)
    )
    return " OR ".join(f"{moment} {sign} '{bound.isoformat()}'::TIMESTAMPTZ" for sign, bound in bounds) or "false"


def timestamp_if_known(table: Relation, settings: DateSettings) -> tuple[str, str]:
    """For jobs that can do without dates unless some option asks for them: their SQL, and why there may be none."""
    try:
        return timestamp_sql(table, settings), "No post has a date that can be read."
    except InputError as error:
        if settings.since or settings.until or settings.date_column:
            raise
        return "NULL::TIMESTAMP", str(error)
