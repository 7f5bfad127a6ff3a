"""What options take. A validator gives the value, or raises a TypeError or ValueError that says what was wanted."""

import math
import os
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from numbers import Real
from typing import Any

from linktrail.text import CONTROL
from linktrail.timestamps import parse_timestamp

Validator = Callable[[Any], Any]


def instance_of(kind: Any, wanted: str) -> Validator:
    def validate(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError(wanted)
        return value

    return validate


text = instance_of(str, "text")
boolean = instance_of(int, "True or False")
_path = instance_of(str | os.PathLike, "a path")
_date = instance_of(str | date | int, "a date")


def path(value: Any) -> str:
    return str(os.fspath(_path(value)))


def _digits(value: Any, wanted: str) -> str:
    if isinstance(value, bool) or not isinstance(value, Real | str):
        raise TypeError(wanted)
    return str(value).strip().lower()


def number(least: float, most: float = 1e9, units: Mapping[str, float] | None = None) -> Callable[[Any], float]:
    """Make a validator of numbers in a range, which may end in one of the units."""
    scales = units or {}
    ending = f", which may end in {', '.join(unit for unit in scales if len(unit) == 1)}" if scales else ""
    wanted = f"a number from {least:,} to {most:,.0f}{ending}"

    def validate(value: Any) -> float:
        digits, unit = _digits(value, wanted), ""
        if (match := re.fullmatch(r"([\d.]+) ?([a-z]+)", digits)) and match[2] in scales:
            digits, unit = match.groups()
        try:
            amount = float(digits) * scales.get(unit, 1)
        except ValueError:
            amount = math.nan
        if not least <= amount <= most:
            raise ValueError(wanted)
        return amount

    return validate


def whole(least: int, most: int = 10**9) -> Callable[[Any], int]:
    wanted = f"a whole number from {least:,} to {most:,}"

    def validate(value: Any) -> int:
        if not ((digits := _digits(value, wanted)).isdecimal() and least <= int(digits) <= most):
            raise ValueError(wanted)
        return int(digits)

    return validate


def site_rate(value: Any) -> str:
    site, _, rate = text(value).partition("=")
    try:
        return f"{site.strip()}={number(0)(rate)}"
    except ValueError:
        raise ValueError("SITE=RATE, such as example.org=0.5") from None


def zone(value: Any) -> str:
    if not (
        match := re.fullmatch(r"([A-Za-z]{1,4}) ?= ?([-+]?)([01]?\d)(?::?([0-5]\d))?(\.\d+)?", text(value).strip())
    ):
        raise ValueError("NAME=OFFSET, such as IST=+05:30")
    name, sign, hours, minutes, fraction = match.groups("")
    return f"{name.upper()}={sign}{int(hours) + int(minutes or 0) / 60 + float(fraction or 0):g}"


def header_value(value: Any) -> str:
    if CONTROL.search(text(value).replace("\t", " ")):
        raise ValueError("one line of text")
    return str(value)


def header(line: Any) -> str:
    if not re.match(r"[\w!#$%&'*+.^`|~-]+:", header_value(line), re.ASCII):
        raise ValueError("'Name: value'")
    return str(line)


def one_of(*choices: str) -> Callable[[Any], str]:
    def validate(value: Any) -> str:
        if text(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value).lower()

    return validate


def web_url(value: Any) -> str:
    if not re.match(r"https?://[^/\s]", text(value), re.IGNORECASE):
        raise ValueError("a full URL, such as https://example.org/notes/")
    return str(value)


def regex(value: Any) -> str:
    """Python would take POSIX's `[[:digit:]]`, which wget knows, for a set of those letters."""
    try:
        if re.search(r"\[:[a-z]+:\]", text(value)):
            raise ValueError("a pattern in Python's syntax, where [[:digit:]] is \\d")
        return re.compile(value).pattern  # type: ignore[no-any-return]
    except (re.error, OverflowError) as error:
        raise ValueError(f"a regular expression ({error})") from None


def search_box(value: Any) -> str | None:
    return text(value) if not isinstance(value, bool) else "auto" if value else None


def progress(value: Any) -> Any:
    if not (isinstance(value, bool) or callable(value)):
        raise TypeError("True, False or a function")
    return value


def _period(value: Any) -> tuple[datetime, datetime]:
    """The first and last moments of a year, a month, a day or an instant. Only the year may come first."""
    spelling = str(_date(value)).strip().replace("/", "-")
    try:
        if parts := re.fullmatch(r"(\d{4})(?:-(\d\d?))?(?:-(\d\d?))?|(\d{4})(\d\d)(\d\d)", spelling):
            year, month, day, *_ = [*(int(part) for part in parts.groups() if part), None, None]
            first = datetime(year or 0, 1 if month is None else month, 1 if day is None else day)
            after = first + timedelta(days=1) if day else (first + timedelta(days=31 if month else 366)).replace(day=1)
            return first, after - timedelta(microseconds=1)
        if re.match(r"\d{4}-", spelling) and (instant := parse_timestamp(spelling)):
            return instant, instant
    except (ValueError, OverflowError):
        pass
    raise ValueError("a date with the year first, such as 2024-03-01 or 2024-03-01T12:00")


def period_start(value: Any) -> datetime:
    return _period(value)[0]


def period_end(value: Any) -> datetime:
    return _period(value)[1]


seconds = number(0.001, 10**6, {"s": 1, "m": 60, "h": 3600})
days = number(0, 10**6, {"s": 1 / 86400, "m": 1 / 1440, "h": 1 / 24, "d": 1, "w": 7, "y": 365})
_BYTES = {
    f"{prefix}{b}": 1024.0**power for power, prefix in enumerate(("", "k", "m", "g", "t")) for b in ("", "b", "ib")
}
_size = number(1, 10**15, {unit: scale for unit, scale in _BYTES.items() if unit})


def size(value: Any) -> int:
    """Bytes, as wget spells them: 500k, 100M, 1GB, inf."""
    return 10**15 if str(value) == "inf" else int(_size(value))
