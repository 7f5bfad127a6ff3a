"""Looking into the cache, sharing it and thinning it."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from itertools import groupby

from linktrail.errors import InputError
from linktrail.model import HopResult, Outcome, Summary, counted, timestamp
from linktrail.resolving.database import COLUMNS, CacheFile, Observation, cache_path
from linktrail.resolving.freshness import leaves_site
from linktrail.settings import CacheSettings, ExportSettings, PruneSettings
from linktrail.tables.cells import unguarded
from linktrail.tables.choose import link_column
from linktrail.tables.relation import Relation
from linktrail.tables.writing import Output
from linktrail.urls.parse import parse, parse_link
from linktrail.urls.rules import Rules, load_rules
from linktrail.urls.unwrap import unwrap

_DAY = 86_400


def _kind(result: HopResult) -> str:
    return (
        "failures" if result.transient else "redirects" if result.via else "pages" if result.status < 400 else "errors"
    )


def stats(settings: CacheSettings, output: Output) -> None:
    path = cache_path(settings.cache)
    kinds: Counter[str] = Counter(dict.fromkeys(("redirects", "pages", "errors", "failures"), 0))
    urls, oldest, latest = 0, math.inf, 0.0
    with closing(CacheFile(path, writing=False)) as store:
        for _, observations in groupby(store, lambda each: each.url):
            urls += 1
            for _, _, result in observations:
                kinds[_kind(result)] += 1
                oldest, latest = min(oldest, result.checked_at), max(latest, result.checked_at)
    facts = {"file": path, "bytes": path.stat().st_size, "urls": urls, "observations": kinds.total(), **kinds}
    facts |= {"oldest": timestamp(int(oldest)), "newest": timestamp(int(latest))} if urls else {}
    with output.open(["name", "value"]) as sheet:
        sheet.write_rows((name, str(value)) for name, value in facts.items())


def _chains(store: CacheFile, links: Iterable[str], rules: Rules) -> Iterator[Observation]:
    """Every observation that a chain from one of these links has ever passed through."""
    seen: set[str] = set()
    for link in links:
        waiting = [parse_link(link)]
        while waiting:
            url = waiting.pop()
            if url and (requested := (url := unwrap(url, rules)).requested) not in seen:
                seen.add(requested)
                for context, result in reversed(store.history(requested)):
                    yield Observation(requested, context, result)
                    waiting += [parse(result.redirect_target, requested)] if result.redirect_target else []


def export(table: Relation | None, column: str | None, settings: ExportSettings, output: Output) -> Summary:
    """Write the observations behind a table's links, or with no table, all of them."""
    path, rules, count = cache_path(settings.cache), load_rules(settings.rules), 0
    batches = table.batches([link_column(table, column)]) if table else ()
    links = (row[0] or "" for batch in batches for row in batch)
    with closing(CacheFile(path, writing=False)) as store, output.open(COLUMNS, {"status": int}) as sheet:
        for url, context, result in _chains(store, links, rules) if table else store:
            moment = datetime.fromtimestamp(result.checked_at, UTC).isoformat(timespec="microseconds")
            sheet.write_rows([(url, context, moment, result.method, str(result.status), *result[3:-1])])
            count += 1
    return Summary(f"Exported {counted(count, 'observation')}.")


def _observation(cells: Sequence[str]) -> Observation:
    url, context, moment, method, status, failure, *rest = map(unguarded, cells)
    when = datetime.fromisoformat(moment)
    checked_at = when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    if not 0 < checked_at < time.time() + _DAY:
        raise ValueError("its date is in the future")  # it would outrank every later answer
    if (
        not parse(url)
        or method not in ("GET", "HEAD")
        or not (Outcome(failure) if failure else 200 <= int(status) < 1000)
    ):
        raise ValueError("its url, method or status is not one")
    return Observation(url, context, HopResult(checked_at, method, int(status or 0), failure, *rest))  # type: ignore[arg-type]


def import_table(settings: CacheSettings, table: Relation) -> Summary:
    """Add an export's observations: all of them, or if any is faulty, none."""
    cells = [table.find(column) for column in COLUMNS]
    if table.rows and None in cells:
        raise InputError(
            f"{table.name} is not from `linktrail cache export`: it has no column {COLUMNS[cells.index(None)]!r}."
        )

    def observations() -> Iterator[Observation]:
        rows = (row for batch in table.batches([f"coalesce({cell}, '')" for cell in cells]) for row in batch)
        for number, row in enumerate(rows, 1):
            try:
                yield _observation(row)
            except ValueError as error:
                raise InputError(
                    f"Row {number:,} of {table.name} is faulty ({error}), so nothing was imported."
                ) from None

    with closing(CacheFile(cache_path(settings.cache))) as store:
        new = store.add(observations())
    return table.summary(
        f"Imported {counted(table.rows, 'observation')}.", {"new": new, "already known": table.rows - new}
    )


def prune(settings: PruneSettings) -> Summary:
    """Drop old observations, but no redirect to another site: that may be the only record left of a short link."""
    path = cache_path(settings.cache)
    CacheFile(path, writing=False).close()  # there is nothing to prune in a cache that would first have to be made
    before = time.time() - settings.max_age * _DAY
    with closing(CacheFile(path)) as store:
        fates = Counter[str]()

        def stale() -> Iterator[Observation]:
            for each in store:
                old = each.result.checked_at < before
                lasting = old and (url := parse(each.url)) is not None and leaves_site(url, each.result)
                fates["kept as redirects to other sites" if lasting else "removed" if old else "kept as recent"] += 1
                if old and not lasting:
                    yield each

        store.remove(stale())
    return Summary(f"Pruned a cache of {counted(fates.total(), 'observation')}.", dict(fates))
