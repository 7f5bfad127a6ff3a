"""Dates and times as text: the one reader for tables, logs, headers and options, and the one way to write them."""

import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import cache, lru_cache
from typing import Any

from linktrail.errors import InputError

DAY = 86_400
PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
_ZONES: dict[str, float] = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2}
_ZONES |= {"MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "TRT": 3, "WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3}
_ZONES |= {"PKT": 5, "NPT": 5.75, "ICT": 7, "WIB": 7, "HKT": 8, "SGT": 8, "MYT": 8, "PHT": 8, "JST": 9, "KST": 9}
_ZONES |= {"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3, "ART": -3}
_ZONES |= {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "AKST": -9,
    "AKDT": -8,
    "HST": -10,
}
_NO_ZONES = ("H", "HS", "HRS", "UHR", "ON")
# Those of logs, mail and Twitter, which need no slow import.
_ENGLISH_DAYS = ("%d/%b/%Y", "%a, %d %b %Y", "%a %b %d %Y")
_LANGUAGES = "en de fr es pt it nl sv da nb fi pl cs ro hu el tr ru uk ar id ja ko zh"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[-+]\d\d(?::?\d\d)?)?)?")
_CLOCK = re.compile(
    r"[T:]?(?<!\d)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.? ?m\b\.?)? ?"
    r"(?:(?:GMT|UTC)? ?([-+−])(\d\d?)(?::?(\d\d))?(?!\d|[-/.]\d)|(?-i:([A-Z]{1,4})\b|z\b))?(?: \([^)]*\))?",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})(?!\d)")
_EPOCH, _SHEET_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)


class UnknownZoneError(InputError):
    def __init__(self, zone: str) -> None:
        super().__init__(
            f"The time zone {zone} is unknown or has several meanings. Give its offset, as in --zone {zone}=+05:30."
        )


def format_timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def in_utc(timestamp: datetime) -> datetime:
    """One with no zone is taken as it stands."""
    return timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


def parse_timestamp(text: str, order: str = "", zones: Mapping[str, float] | None = None) -> datetime | None:
    """A date or time in any usual spelling, with its own offset if it has one.

    A date such as 01/02/2024 is read only if `order` is dmy or mdy.
    One in a zone that is not known, such as IST, is not read. If more `zones` were given, as hours ahead of UTC,
    that is an error.
    """
    text = text.strip()[:100]
    try:
        if _ISO.fullmatch(text) and "T24" not in text:
            return datetime.fromisoformat(text)
    except ValueError:
        pass  # such as an hour of one digit
    try:
        if re.fullmatch(r"\d+(\.\d+)?", text):
            return _from_number(text)
        clock = _CLOCK.search(text)
        day = _day(text.replace(clock[0], " ") if clock else text, order)
        return _at_time(day, clock, zones) if day and clock else day
    except UnknownZoneError:
        raise
    except (ValueError, OverflowError, OSError):
        return None


def _from_number(text: str) -> datetime | None:
    number = float(text[:30])
    if len(text) in (8, 14) and text.startswith(("19", "20")) and text.isdecimal():
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if 20_000 < number < 80_000:
        return _SHEET_EPOCH + timedelta(days=number)
    while number > 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return datetime.fromtimestamp(number, UTC) if number > 1e8 and len(text) <= 20 else None


@lru_cache(maxsize=1 << 14)
def _day(text: str, order: str) -> datetime | None:
    if match := _NUMERIC.search(text):
        a, b, c = (int(match[at]) for at in (1, 3, 4))
        if len(match[1]) != 4 and not order:
            return None
        year, month, day = (a, b, c) if len(match[1]) == 4 else (c, b, a) if order == "dmy" else (c, a, b)
        return datetime(year if year > 99 else year + (2000 if year < 70 else 1900), month, day)
    words = " ".join(text.split())
    for spelling in _ENGLISH_DAYS:
        with suppress(ValueError):
            return datetime.strptime(words, spelling)
    numbers = len(re.findall(r"\d+", words))
    if (
        not (numbers == 2 or (numbers == 3 and not words.isascii()))
        or len(words) > 50
        or not re.search(r"[^\W\d]", words)
    ):
        return None
    day_found: datetime | None = _day_parser().get_date_data(words).date_obj
    return day_found and day_found.replace(tzinfo=None)


@cache
def _day_parser() -> Any:
    from dateparser.date import DateDataParser

    return DateDataParser(_LANGUAGES.split(), settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})


def _at_time(day: datetime, clock: re.Match[str], zones: Mapping[str, float] | None) -> datetime | None:
    hour, minute, second, half, sign, zone_hours, zone_minutes, zone = clock.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    local = day + timedelta(hours=hours, minutes=int(minute), seconds=int(second or 0))
    if sign:
        ahead: float | None = (1 if sign == "+" else -1) * (int(zone_hours) + int(zone_minutes or 0) / 60)
    elif not zone or zone in _NO_ZONES:
        return local
    elif (ahead := (zones or {}).get(zone, _ZONES.get(zone))) is None and zones is not None:
        raise UnknownZoneError(zone)
    return None if ahead is None else local.replace(tzinfo=timezone(timedelta(hours=ahead)))


def day_order(texts: Iterable[str], name: str) -> str:
    """Whether dates such as 01/02/2024 have the day first, as the others in their column show."""
    examples: dict[str, str] = {}
    for text in texts:
        if (match := _NUMERIC.search(text)) and len(match[1]) < 3 and int(match[1]) != int(match[3]):
            day_first = int(match[1]) > 12 or match[2] == "."  # no country writes the month first with dots
            examples.setdefault("dmy" if day_first else "mdy" if int(match[3]) > 12 else "?", text)
    if examples.keys() >= {"dmy", "mdy"}:
        raise InputError(
            f"{name} mixes dates with the day first ({examples['dmy']})"
            f" and the month first ({examples['mdy']}). Correct them."
        )
    if examples.keys() == {"?"}:
        raise InputError(
            f"In {name}, {examples['?']} may have the day or the month first. Say which with --date-order dmy or mdy."
        )
    return "mdy" if "mdy" in examples else "dmy"


def iso_timestamp(text: str) -> str:
    """A time in ISO 8601 and UTC. One that cannot be read by itself stays as it was written."""
    if len(text) in (20, 24) and text[10] == "T" and text[-1] == "Z":
        return f"{text[:19]}Z"
    timestamp = parse_timestamp(text) if text else None
    return f"{in_utc(timestamp).isoformat()[:19]}Z" if timestamp and 1 < timestamp.year < 9999 else text


def hour_of(timestamp: datetime) -> int:
    """Hours since 1970, on the timestamp's own clock."""
    return (timestamp.replace(tzinfo=None) - _EPOCH) // timedelta(hours=1)


def start_of_hour(hour: int) -> datetime:
    return _EPOCH + timedelta(hours=hour)
