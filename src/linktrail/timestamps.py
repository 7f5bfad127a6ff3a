"""Dates and times as text: the one reader for tables, logs, headers and options, and the one way to write them."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone

from linktrail.errors import InputError

DAY = 86_400
_MONTHS = {
    name: number
    for number, spellings in enumerate(
        ("jan ene gen jän", "feb fév fev", "mar mär mrz", "apr abr avr", "may mai mag", "jun juin giu", "jul juil lug",
         "aug ago aoû", "sep set", "oct okt ott out", "nov", "dec dez dic déc"),
        1,
    )
    for name in spellings.split()
}  # fmt: skip
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0}
_ZONES |= {"CET": 1, "CEST": 2, "BST": 1, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "AEST": 10, "AEDT": 11, "BRT": -3}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[-+]\d\d(?::?\d\d)?)?)?")
_CLOCK = re.compile(
    r"[T:]?(?<!\d)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(?:(?:GMT|UTC)?([-+])(\d\d):?(\d\d)?|([A-Z]{1,4})\b)?",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})(?!\d)")
_SHEET_EPOCH = datetime(1899, 12, 30)


def format_timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def in_utc(timestamp: datetime) -> datetime:
    """One with no zone is taken as it stands."""
    return timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


def parse_timestamp(text: str, order: str = "") -> datetime | None:
    """A date or time in any usual spelling, with its own offset if it has one.

    A date such as 01/02/2024 is read only if `order` is dmy or mdy.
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
        return _at_time(day, clock) if day and clock else day
    except (ValueError, OverflowError, OSError):
        return None


def _from_number(text: str) -> datetime | None:
    number = float(text)
    if len(text) in (8, 14) and text.startswith(("19", "20")) and text.isdecimal():
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if 20_000 < number < 80_000:
        return _SHEET_EPOCH + timedelta(days=number)
    return datetime.fromtimestamp(number / (1000 if number > 1e11 else 1), UTC) if number > 1e8 else None


def _day(text: str, order: str) -> datetime | None:
    if match := _NUMERIC.search(text):
        a, b, c = (int(match[at]) for at in (1, 3, 4))
        if len(match[1]) != 4 and not order:
            return None
        year, month, day = (a, b, c) if len(match[1]) == 4 else (c, b, a) if order == "dmy" else (c, a, b)
    else:
        words = re.findall(r"[^\W\d]{3,}", text.lower())
        months = [found for word in words if (found := _MONTHS.get(word[:4]) or _MONTHS.get(word[:3]))]
        numbers = sorted(re.findall(r"\d+", text), key=lambda each: len(each) == 4)
        if not months or len(numbers) != 2:
            return None
        day, month, year = int(numbers[0]), months[-1], int(numbers[1])  # the last, since `mar` is also a weekday
    return datetime(year if year > 99 else year + (2000 if year < 70 else 1900), month, day)


def _at_time(day: datetime, clock: re.Match[str]) -> datetime:
    hour, minute, second, half, sign, zone_hours, zone_minutes, zone = clock.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    ahead = int(f"{sign}1") * (int(zone_hours) + int(zone_minutes or 0) / 60) if sign else _ZONES.get(zone.upper())
    local = day + timedelta(hours=hours, minutes=int(minute), seconds=int(second or 0))
    return local if ahead is None else local.replace(tzinfo=timezone(timedelta(hours=ahead)))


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
            f" and the month first ({examples['mdy']}). Mend them."
        )
    if examples.keys() == {"?"}:
        raise InputError(
            f"In {name}, {examples['?']} may have the day or the month first. Say which with --date-order dmy or mdy."
        )
    return "mdy" if "mdy" in examples else "dmy"
