"""Observations as rows of a table, to share or cite, and back."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime

from linktrail.errors import InputError
from linktrail.model import IMPORTED, HopResult, Outcome, Summary
from linktrail.resolving.database import ADDED_COLUMNS, COLUMNS, CacheFile, Observation, cache_path
from linktrail.resolving.dumps import Pair, without_scheme
from linktrail.settings import CacheSettings, ExportSettings, ImportSettings
from linktrail.tables.relation import Relation
from linktrail.text import counted
from linktrail.timestamps import DAY, in_utc, parse_timestamp
from linktrail.urls.parse import parse, parse_link
from linktrail.urls.rules import Rules, load_rules
from linktrail.urls.unwrap import unwrap


def _along_chains(file: CacheFile, links: Iterable[str], rules: Rules) -> Iterator[Observation]:
    """Every observation that a chain from one of these links has ever passed through."""
    seen: set[str] = set()
    for link in links:
        waiting = [parse_link(link)]
        while waiting:
            url = waiting.pop()
            if url and (requested := unwrap(url, rules).requested) not in seen:
                seen.add(requested)
                for observation in reversed(file.history(requested)):
                    yield observation
                    target = observation.result.redirect_target
                    waiting += [parse(target, requested)] if target else []


def exported(links: Iterable[str] | None, settings: ExportSettings) -> Iterator[list[str]]:
    """The observations behind these links, or with None, all of them."""
    with closing(CacheFile(cache_path(settings.cache), writing=False)) as file:
        for each in file if links is None else _along_chains(file, links, load_rules(settings.rules)):
            cells = dict(zip(COLUMNS, map(str, each.row()), strict=True))
            cells["confirmed"] = str(int(each.result.confirmed))
            cells["checked_at"] = datetime.fromtimestamp(each.result.checked_at, UTC).isoformat(timespec="microseconds")
            yield list(cells.values())


def _observation(row: Sequence[str]) -> Observation:
    cells = dict(zip(COLUMNS, row, strict=True))
    if not (when := parse_timestamp(cells["checked_at"])):
        raise ValueError("its date cannot be read")
    if not 0 < (checked_at := in_utc(when).timestamp()) < time.time() + DAY:
        raise ValueError("its date is in the future")  # it would outrank every later answer
    status = int(cells["status"] or 0)
    is_answer = Outcome(cells["failure"]) if cells["failure"] else 200 <= status < 1000
    if not (parse(cells["url"]) and cells["method"] in ("GET", "HEAD") and is_answer):
        raise ValueError("its url, method or status is not one")
    return Observation.of_row(
        *{**cells, "checked_at": checked_at, "status": status, "confirmed": cells["confirmed"] == "1"}.values()
    )


def import_table(table: Relation, settings: CacheSettings) -> Summary:
    """Add an export's observations: all of them, or if any is faulty, none."""
    for column in COLUMNS if table.rows else ():
        if not table.find(column) and column not in ADDED_COLUMNS:
            raise InputError(f"{table.name} is not from `linktrail cache export`: it has no column {column!r}.")

    def observations() -> Iterator[Observation]:
        for number, row in enumerate(table.texts([table.find(column) or "NULL" for column in COLUMNS]), 1):
            try:
                yield _observation(row)
            except ValueError as error:
                raise InputError(
                    f"Row {number:,} of {table.name} is faulty ({error}), so nothing was imported."
                ) from None

    with closing(CacheFile(cache_path(settings.cache))) as file:
        _, new = file.add_many(COLUMNS, map(Observation.row, observations()), {})
    return table.summary(
        f"Imported {counted(table.rows, 'observation')}.", {"new": new, "already known": table.rows - new}
    )


def reached_from(links: Collection[str], settings: ImportSettings) -> set[str]:
    """These links and those that the cache knows them to lead to, without their schemes."""
    rules = load_rules(settings.rules)
    urls = list(map(parse_link, links))
    with closing(CacheFile(cache_path(settings.cache))) as file:
        urls += (
            parse(each.result.redirect_target, each.url)
            for each in _along_chains(file, links, rules)
            if each.result.via
        )
    return {without_scheme(unwrap(url, rules).requested) for url in urls if url}


def import_pairs(pairs: Iterable[Pair], settings: CacheSettings) -> dict[str, int]:
    redirect = Observation("", "", HopResult(status=301, detail=IMPORTED, via="location", confirmed=True))
    with closing(CacheFile(cache_path(settings.cache))) as file:
        count, new = file.add_many(
            ("url", "checked_at", "onward"), pairs, dict(zip(COLUMNS, redirect.row(), strict=True))
        )
    return {"new": new, "already known": count - new}
