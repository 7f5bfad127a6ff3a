"""What counting hands to the pages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

MOST_FACTS = 500_000  # in a page, which then stays under about 15 MB
MOST_ENTRIES = 150_000


class Entry(NamedTuple):
    """What a list shows of a value, beside its name."""

    title: str = ""
    mark: str = ""  # such as "rotted"
    copy: str = ""  # an archived one
    first_hour: int | None = None
    more: Sequence[Sequence[Any]] = ()  # the links that were merged into a page, or the posts behind a bookmark


@dataclass
class Facts:
    """Counts by hour and by some dimensions, which a page filters and adds up for itself.

    A fact is a count, an hour since 1970 or None, and a value for each dimension or None.
    """

    dimensions: Sequence[str]
    rows: Iterable[Sequence[Any]]
    entries: dict[str, dict[str, Entry]] = field(default_factory=dict)  # by dimension and value
    left_out: list[str] = field(default_factory=list)  # sentences


class RotRow(NamedTuple):
    by: str
    name: str
    pages_checked: int
    pages_rotted: int
    pages_unclear: int
    pages_unchecked: int
    shares_checked: int
    shares_rotted: int
    shares_unclear: int
    shares_unchecked: int


class BookmarkedPost(NamedTuple):
    timestamp: datetime | None
    user: str
    text: str
    link: str


class Bookmark(NamedTuple):
    url: str
    title: str
    site: str
    state: str
    unresolved: bool
    archived_copy: str
    posts: list[BookmarkedPost]  # newest first
