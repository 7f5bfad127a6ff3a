"""Hourly counts as the bars of a chart. Hours count from 1970."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from itertools import accumulate
from typing import NamedTuple

from linktrail.timestamps import start_of_hour

MOST_BARS = 120
UNITS = {"hour": 1, "day": 24, "week": 168, "month": 731, "year": 8766}
_STRAYS = 0.02


class Bars(NamedTuple):
    unit: str
    counts: dict[str, int]
    outside: int  # in no bar


def usual_range(by_hour: Mapping[int, int]) -> tuple[int, int] | None:
    """The first and last hours, less a few that lie far from all others, such as a post dated 1970."""
    if not (hours := sorted(by_hour)):
        return None
    running = list(accumulate(by_hour[hour] for hour in hours))
    strays = max(1.0, _STRAYS * running[-1]) if running[-1] > 4 else 0
    middle = [
        hour
        for hour, seen in zip(hours, running, strict=True)
        if strays < seen and seen - by_hour[hour] < running[-1] - strays
    ]
    reach = max(2 * (middle[-1] - middle[0]), UNITS["month"])
    near = [hour for hour in hours if middle[0] - reach <= hour <= middle[-1] + reach]
    return near[0], near[-1]


def _period(hour: int, unit: str) -> str:
    start = start_of_hour(hour)
    start -= timedelta(days=start.weekday() if unit == "week" and start.year > 1 else 0)
    return start.isoformat(" ")[: {"hour": 16, "month": 7, "year": 4}.get(unit, 10)]


def bars(by_hour: Mapping[int, int]) -> Bars | None:
    """In the finest unit that gives few enough, with empty periods kept."""
    if not (span := usual_range(by_hour)):
        return None
    first, last = span
    unit = next((unit for unit, hours in UNITS.items() if last - first < hours * MOST_BARS), "year")
    counts = Counter(dict.fromkeys((_period(hour, unit) for hour in range(first, last + 1, min(UNITS[unit], 24))), 0))
    for hour, count in by_hour.items():
        if first <= hour <= last:
            counts[_period(hour, unit)] += count
    return Bars(unit, dict(sorted(counts.items())), sum(by_hour.values()) - counts.total())
