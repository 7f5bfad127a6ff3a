"""What the pages show."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

_MOST_BARS = 180


class Spelling(NamedTuple):
    """One of the links that were merged into a URL."""

    link: str
    shares: int
    chain: str


class Ranked(NamedTuple):
    name: str
    shares: int
    users: int = 0
    title: str = ""
    dead: bool = False
    first_shared: datetime | None = None
    spellings: Sequence[Spelling] = ()
    all_spellings: int = 0


class Bookmark(NamedTuple):
    url: str
    title: str
    site: str
    moment: datetime | None
    user: str
    text: str
    dead: bool
    unresolved: bool


class Timeline(NamedTuple):
    unit: str
    periods: list[date]
    series: dict[str, list[int]]


def _period_of(day: date, unit: str) -> date:
    starts = {
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }
    return starts.get(unit, day)


def timeline(by_day: Mapping[str, Mapping[date, int]]) -> Timeline | None:
    """Series of daily counts in the finest unit that gives few enough bars, with empty periods kept."""
    if not (days := [day for counts in by_day.values() for day in counts]):
        return None
    first, span = min(days), (max(days) - min(days)).days
    unit = next(
        (unit for unit, length in (("day", 1), ("week", 7), ("month", 30)) if span < length * _MOST_BARS), "year"
    )
    every_day = (first + timedelta(days=number) for number in range(span + 1))
    periods = list(dict.fromkeys(_period_of(day, unit) for day in every_day))
    series = {name: dict.fromkeys(periods, 0) for name in by_day}
    for name, counts in by_day.items():
        for day, count in counts.items():
            series[name][_period_of(day, unit)] += count
    return Timeline(unit, periods, {name: list(counts.values()) for name, counts in series.items()})
