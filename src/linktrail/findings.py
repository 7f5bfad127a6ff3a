"""What counting hands to the pages."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple


class Spelling(NamedTuple):
    """One of the links that were merged into a URL."""

    link: str
    shares: int
    chain: str


class Ranked(NamedTuple):
    name: str
    shares: int
    users: int = 0
    title: str = ""
    dead: bool = False
    first_shared: datetime | None = None
    spellings: Sequence[Spelling] = ()
    all_spellings: int = 0
    archived_copy: str = ""


class Bookmark(NamedTuple):
    url: str
    title: str
    site: str
    timestamp: datetime | None
    user: str
    text: str
    dead: bool
    unresolved: bool
    archived_copy: str
