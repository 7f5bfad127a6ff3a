"""Every response that some WARC files hold, and the articles among them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from linktrail.archiving.stored_pages import facts_of
from linktrail.errors import InputError
from linktrail.model import CHALLENGE
from linktrail.pages.article import Article, read_article
from linktrail.pages.facts import is_html
from linktrail.pages.outlinks import MAX_PARSED
from linktrail.parallel import in_order
from linktrail.urls.rules import load_rules
from linktrail.warc.archives import Archive, Stored
from linktrail.warc.collection import OPEN
from linktrail.warc.reading import Damage, Record, read_records

_WORTH_WORKERS = 20 << 20  # bytes
_PAGES_A_TASK = 8


class Listing(NamedTuple):
    stored: list[Stored]
    notes: list[str]  # about the files that could not be read to their end


def _list(archive: Archive) -> Listing:
    rules = load_rules()

    def take(record: Record) -> Stored:
        facts, capture = facts_of(record, rules), record.capture
        capture = capture._replace(challenge="yes") if facts.detail == CHALLENGE else capture
        return Stored(archive, capture, facts.title, record.field("WARC-Refers-To"))

    with archive.path.open("rb") as file:
        found = list(read_records(file, archive.name, take))
    if not (found and isinstance(damage := found[-1], Damage)):
        return Listing(found, [])
    if damage.is_one_gzip:
        raise InputError(
            f"{archive.name} is gzipped as a whole, and not record by record. Unzip it, and name the result."
        )
    if archive.name.endswith(OPEN):
        return Listing(found[:-1], [f"{archive.name} is still being written, or its run was killed."])
    if not damage.offset and not archive.name.lower().endswith(("arc", "arc.gz")):
        raise InputError(f"{archive.name} is not a WARC file.")
    return Listing(found[:-1], [f"{archive.name} is cut or damaged at byte {damage.offset:,}. The rest is left out."])


def _lister() -> Callable[[Archive], Listing]:
    return _list


def list_archives(archives: Sequence[Archive], workers: int) -> Listing:
    workers = workers if sum(each.path.stat().st_size for each in archives) > _WORTH_WORKERS else 1
    whole = Listing([], [])
    for stored, notes in in_order(_lister, archives, workers, 2):
        whole.stored.extend(stored)
        whole.notes.extend(notes)
    return whole


def _article(stored: Stored | None) -> Article:
    """An error page and a test for browsers have none."""
    if (
        not stored
        or not 200 <= stored.capture.status < 300
        or stored.capture.challenge
        or stored.capture.redirect_target
    ):
        return Article()
    with stored.archive.record(stored.capture.offset) as record:
        content_type = record.header("Content-Type")
        body = record.start(MAX_PARSED) if not content_type or is_html(content_type, b"") else b""
    return read_article(stored.capture.url, content_type, body) if body and is_html(content_type, body) else Article()


def _articles(batch: Sequence[Stored | None]) -> list[Article]:
    return list(map(_article, batch))


def _article_reader() -> Callable[[Sequence[Stored | None]], list[Article]]:
    return _articles


def articles_of(stored: Sequence[Stored | None], workers: int) -> Iterator[Article]:
    batches: Iterable[Sequence[Stored | None]] = (
        stored[at : at + _PAGES_A_TASK] for at in range(0, len(stored), _PAGES_A_TASK)
    )
    return chain.from_iterable(in_order(_article_reader, batches, workers, 6))
