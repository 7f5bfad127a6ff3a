"""Charts as SVG files, to put in a paper."""

import math
from collections.abc import Mapping

from linktrail.html.page import render

_LABELS = 6


def _ticks(peak: float) -> list[int]:
    steps = (first * 10**power for power in range(12) for first in (1, 2, 5))
    step = next(step for step in steps if peak <= 5 * step)
    return [step * at for at in range(max(1, math.ceil(peak / step)) + 1)]


def bar_chart(title: str, axis: str, values: Mapping[str, float], note: str = "") -> bytes:
    ticks = _ticks(max(values.values(), default=0))
    every = 1 if len(values) <= 2 * _LABELS and max(map(len, values), default=0) < 8 else -(-len(values) // _LABELS)
    return render("chart.svg", title=title, axis=axis, values=values, note=note, ticks=ticks, every=every)
