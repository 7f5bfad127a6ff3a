"""What options take. Each reader gives the value, or raises a ValueError that says what was wanted."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any


def number(least: float, most: float = 1e9, units: Mapping[str, float] | None = None) -> Callable[[Any], float]:
    """Make a reader of numbers in a range, which may end in one of the units."""

    def parse(value: Any) -> float:
        digits, unit = str(value).strip().lower(), ""
        if units and (match := re.fullmatch(r"([\d.]+) ?([a-z]+)", digits)) and match[2] in units:
            digits, unit = match.groups()
        try:
            amount = float(digits) * (units or {}).get(unit, 1)
        except ValueError:
            amount = math.nan
        if not least <= amount <= most:
            ending = f", which may end in {', '.join(unit for unit in units if len(unit) == 1)}" if units else ""
            raise ValueError(f"a number from {least:,} to {most:,.0f}{ending}")
        return amount

    return parse


def whole(least: int, most: int = 10**9) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if not (str(value).isdecimal() and least <= int(value) <= most):
            raise ValueError(f"a whole number from {least:,} to {most:,}")
        return int(value)

    return parse


def site_rates(value: Mapping[str, float] | Sequence[str]) -> dict[str, float]:
    pairs = value.items() if isinstance(value, Mapping) else (item.partition("=")[::2] for item in value)
    try:
        return {site.strip(): number(0)(rate) for site, rate in pairs}
    except ValueError:
        raise ValueError("SITE=RATE, such as example.org=0.5") from None


def header_value(value: str) -> str:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise ValueError("one line of text")
    return value


def headers(lines: Sequence[str]) -> tuple[str, ...]:
    if not all(re.match(r"[\w!#$%&'*+.^`|~-]+:", header_value(line), re.ASCII) for line in lines):
        raise ValueError("'Name: value'")
    return tuple(lines)


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value).lower()

    return parse


def web_url(value: str) -> str:
    if not re.match(r"https?://[^/\s]", value, re.IGNORECASE):
        raise ValueError("a full URL, such as https://example.org/notes/")
    return value


def search_box(value: str | bool) -> str | None:
    return value if isinstance(value, str) else "auto" if value else None


def _period(value: str | date) -> tuple[datetime, datetime]:
    """The first and last moments of a year, a month, a day or an instant. Only the year may come first."""
    text = str(value).strip().replace("/", "-")
    try:
        if not (parts := re.fullmatch(r"(\d{4})(?:-(\d\d?))?(?:-(\d\d?))?|(\d{4})(\d\d)(\d\d)", text)):
            return (datetime.fromisoformat(text),) * 2
        year, month, day, *_ = [*(int(part) for part in parts.groups() if part), None, None]
        first = datetime(year or 0, 1 if month is None else month, 1 if day is None else day)
        after = first + timedelta(days=1) if day else (first + timedelta(days=31 if month else 366)).replace(day=1)
    except (ValueError, OverflowError):
        raise ValueError("a date with the year first, such as 2024-03-01 or 2024-03-01T12:00") from None
    return first, after - timedelta(microseconds=1)


def period_start(value: str | date) -> datetime:
    return _period(value)[0]


def period_end(value: str | date) -> datetime:
    return _period(value)[1]


seconds = number(0.001, 10**6, {"s": 1, "m": 60, "h": 3600})
days = number(0, 10**6, {"s": 1 / 86400, "m": 1 / 1440, "h": 1 / 24, "d": 1, "w": 7, "y": 365})


_UNITS = {
    f"{prefix}{b}": 1024.0**power for power, prefix in enumerate(("", "k", "m", "g", "t")) for b in ("", "b", "ib")
}


def size(value: Any) -> int:
    """Bytes, as wget spells them: 500k, 100M, 1GB, inf."""
    return 10**15 if value == "inf" else int(number(1, 10**15, {unit: _UNITS[unit] for unit in _UNITS if unit})(value))
