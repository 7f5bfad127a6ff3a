"""What people searched for, from web logs."""

import copy
import pickle
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from linktrail.errors import InputError
from linktrail.files import Source, expand
from linktrail.model import Summary
from linktrail.parallel import in_order
from linktrail.searches.blocks import blocks
from linktrail.searches.counting import BlockCounter, Tally
from linktrail.searches.referrers import Arrival
from linktrail.settings import SearchSettings
from linktrail.tables.relation import Remarks
from linktrail.tables.workspace import Workspace
from linktrail.text import counted
from linktrail.timestamps import PERIODS, start_of_hour
from linktrail.urls.sites import host_named, site_of

_WORTH_WORKERS = 4  # blocks
_ERROR_LOG = re.compile(r"(?:^|[._-])errors?(?:[._-]?log)?(?:[._-]\d[\d-]*)*(?:\.(?:log|txt|gz|zst))*$", re.IGNORECASE)


class SearchCounts(Counter[str]):
    """Page views by search, or by whatever `by` names. The attributes hold the rest of the report."""

    records: int
    searches: Counter[str]
    charsets: Counter[str]
    engines: Counter[str]
    hidden: Counter[str]  # by engine: the page views whose search it kept back
    assistants: Counter[str]
    left_out: Counter[str]
    unread: int
    notes: list[str]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),), vars(self)

    def copy(self) -> Self:
        return copy.copy(self)


class View(NamedTuple):
    arrival: Arrival
    page: str
    hour: int | None
    times: int

    def value(self, name: str) -> str:
        """What --by or --per names."""
        if name in PERIODS:
            return "" if self.hour is None else start_of_hour(self.hour).strftime(PERIODS[name])
        return self.page if name == "page" else str(getattr(self.arrival, name))


@dataclass
class Reading:
    """All the logs, added up."""

    settings: SearchSettings
    total: Tally = field(default_factory=Tally)
    remarks: Remarks = field(default_factory=Remarks)

    def add(self, tallies: Iterable[Tally], spool: IO[bytes] | None) -> None:
        lines: Counter[str] = Counter()
        unread: dict[str, tuple[list[int], int]] = {}
        for tally in tallies:
            first, count = unread.get(tally.name, ([], 0))
            unread[tally.name] = (
                (first + [lines[tally.name] + at + 1 for at in tally.unread[:6]])[:6],
                count + len(tally.unread),
            )
            lines[tally.name] += tally.lines
            self.total.records += tally.records
            for part in ("arrivals", "left_out", "own_sites", "search_pages", "unlisted_pages"):
                getattr(self.total, part).update(getattr(tally, part))
            if spool:
                pickle.dump(tally.rows, spool)
        for name, (first, count) in unread.items():
            self.remarks.skipped(name, first, "not in the log's format", count)
        self.total.own_sites |= {site for site, page in self.total.unlisted_pages if page in self.total.search_pages}
        self.total.own_sites |= {site_of(host_named(name, "--site")) for name in self.settings.site}

    def takes(self, arrival: Arrival) -> bool:
        wanted = not self.settings.engine or arrival.engine.casefold() in map(str.casefold, self.settings.engine)
        return wanted and not (arrival.kind == "unlisted" and arrival.engine in self.total.own_sites)

    def views(self) -> Iterator["View"]:
        return (View(*key, count) for key, count in self.total.arrivals.items() if self.takes(key[0]))

    def counts(self) -> SearchCounts:
        result = SearchCounts()
        result.searches, result.charsets, result.engines, result.hidden, result.assistants = (
            Counter[str]() for _ in range(5)
        )
        result.records, result.left_out = self.total.records, self.total.left_out
        result.unread, result.notes = self.remarks.unread, self.remarks.notes
        for (arrival, page, _), count in self.total.arrivals.items():
            if not self.takes(arrival):
                continue
            (result.assistants if arrival.kind == "assistant" else result.engines)[arrival.engine] += count
            if arrival.search:
                result.searches[arrival.search] += count
                result.charsets[arrival.charset] += count
            elif arrival.kind != "assistant":
                result.hidden[arrival.engine] += count
            if key := page if self.settings.by == "page" else getattr(arrival, self.settings.by):
                result[key] += count
        if self.settings.engine and self.total.arrivals and not result.engines and not result.assistants:
            seen = ", ".join(sorted({arrival.engine for arrival, *_ in self.total.arrivals})[:30])
            result.notes.append(f"No visit came from that --engine. These logs have: {seen}.")
        return result


def _logs_in(name: str, remarks: Remarks) -> list[str]:
    """A folder stands for its files, less the error logs that servers keep beside the others."""
    found = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    files = [path for path in found if path.is_file() and not path.name.startswith(".")]
    if errors := [path for path in files if _ERROR_LOG.search(path.name)]:
        remarks.notes.append(f"{name}: passed over {counted(len(errors), 'error log')}, such as {errors[0].name}.")
    return [str(path) for path in files if path not in errors] or [name]


def read_logs(
    logs: Sequence[str],
    settings: SearchSettings,
    workspace: Workspace,
    workers: int = 1,
    spool: IO[bytes] | None = None,
    *,
    detailed: bool = False,
) -> Reading:
    reading = Reading(settings)
    files = [each for name in expand(logs) for each in _logs_in(name, reading.remarks)]
    sources = [Source.named(name, workspace.scratch) for name in files]
    tasks = chain.from_iterable(blocks(source, settings.log_format) for source in sources)
    reading.add(in_order(partial(BlockCounter, settings, detailed), tasks, workers, _WORTH_WORKERS), spool)
    if reading.remarks.unread and not reading.total.records:
        raise InputError("No line of the log fits --log-format. Copy the LogFormat string from the server's settings.")
    return reading


def spooled_rows(spool: IO[bytes], reading: Reading) -> Iterator[tuple[str, ...]]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        for time, page, arrival in pickle.load(spool):
            if reading.takes(arrival):
                yield time, page, arrival.engine, arrival.search, arrival.charset


def summarize(counts: SearchCounts) -> Summary:
    account = {
        "page views with a search": counts.searches.total(),
        "page views whose search the engine hid": counts.hidden.total(),
        "page views from AI assistants": counts.assistants.total(),
        **{f"from engines, but {why}": count for why, count in counts.left_out.items()},
    }
    account |= {"from elsewhere": counts.records - sum(account.values()), "unreadable": counts.unread}
    return Summary(f"Read {counted(counts.records + counts.unread, 'line')}.", account, counts.notes)
