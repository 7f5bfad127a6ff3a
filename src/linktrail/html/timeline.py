"""Daily counts as the bars of a chart."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

_MOST_BARS = 180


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
