"""A post as every export's reader gives it, and reaching into a record for its fields."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from linktrail.tables.records import reach, text_of

Record = dict[str, Any]


class Post(NamedTuple):
    links: list[str]
    id: str
    user: str
    created_at: str
    is_repost: bool
    text: str


Reader = Callable[[Record], Iterable[Post]]


def first(record: Any, *paths: str) -> str:
    """The text at the first of these paths that has any."""
    for path in paths:
        if (own := record.get(path) if type(record) is dict else None) and type(own) is str:
            return own
        for value in reach(record, path) if own is not None or "." in path or type(record) is not dict else ():
            if text := text_of(value):
                return text
    return ""


def objects(record: Any, *paths: str) -> list[Record]:
    found = []
    for path in paths:
        for value in reach(record, path):
            if isinstance(value, dict):
                found.append(value)  # noqa: PERF401  # a comprehension costs more than the few values do
    return found
