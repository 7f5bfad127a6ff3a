"""The counts of searches as a report for the terminal."""

from collections import Counter
from collections.abc import Iterator

from linktrail.model import ranked
from linktrail.searches.logs import SearchCounts
from linktrail.text import percent, strip_controls


def _ranking(heading: str, counts: Counter[str], top: int = 0) -> Iterator[str]:
    yield from ("", f"{heading} by frequency...")
    for rank, (name, count) in enumerate(ranked(counts, top), 1):
        yield f"{rank:3}. {f'[{count}]':>8} {strip_controls(name)}"


def report_lines(counts: SearchCounts, top: int) -> Iterator[str]:
    engines = ranked(counts.engines)
    totals = [
        ("Records", counts.records),
        *engines,
        ("Unique", len(counts.searches)),
        ("Charsets", len(counts.charsets)),
    ]
    yield from (f"{strip_controls(name) + ':':<9} {count:8}" for name, count in totals)
    yield from _ranking("Charsets", counts.charsets)
    yield from _ranking(f"Top {min(top or len(counts), len(counts))} searches", counts.searches, top)
    if counts.hidden:
        yield from ("", "Visits whose search the engine hid...")
        for rank, (name, count) in enumerate(ranked(counts.hidden), 1):
            share = percent(count, counts.engines[name])
            yield f"{rank:3}. {f'[{count}]':>8} {strip_controls(name)} ({share} of its visits)"
    if counts.assistants:
        yield from _ranking("AI assistants", counts.assistants)
