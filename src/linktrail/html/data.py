"""Facts as the data that a page's script reads."""

import base64
import gzip
import json
from collections import Counter
from typing import Any

from markupsafe import Markup

from linktrail.findings import Entry, Facts
from linktrail.html.periods import MOST_BARS, UNITS, usual_range
from linktrail.text import strip_controls

_PLAIN = 2_000_000  # letters; more are compressed
_NO_ENTRY = Entry()


def page_data(facts: Facts) -> Markup:
    """Each dimension is a list of its values, and a column of their places in it, or -1."""
    places: list[dict[Any, int]] = [{None: -1} for _ in facts.dimensions]
    counts, hours, *columns = list(zip(*facts.rows, strict=True)) or [()] * (2 + len(places))
    dimensions = {}
    for name, place, column in zip(facts.dimensions, places, columns, strict=True):
        numbered = [place.setdefault(value, len(place) - 1) for value in column]
        values, entries = list(place)[1:], facts.entries.get(name)
        described = [entries.get(value, _NO_ENTRY) for value in values] if entries else []
        dimensions[name] = {"column": numbered, "names": values, "entries": described}
    by_hour = Counter[int]()
    for hour, count in zip(hours, counts, strict=True):
        if hour is not None:
            by_hour[hour] += count
    data = {"counts": counts, "hours": hours, "dimensions": dimensions, "range": usual_range(by_hour)}
    text = strip_controls(
        json.dumps(data | {"units": UNITS, "mostBars": MOST_BARS}, ensure_ascii=False, separators=(",", ":"))
    )
    if len(text) > _PLAIN:
        return Markup(base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode())
    return Markup(text.replace("<", "\\u003c"))
