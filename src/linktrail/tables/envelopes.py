"""Taking records out of their envelopes, such as `{"posts": [...]}`, and leaving private messages out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from linktrail.tables import names
from linktrail.tables.json_stream import LongList
from linktrail.tables.records import reach

_SURE_HOLDERS = frozenset({"messages", "ordereditems", "posts", "tweets", "statuses", "feed", "records", "results"})
_HOLDERS = _SURE_HOLDERS | {"data", "items", "children", "entries", "hits", "rows", "list"}
_OWN_LINK = frozenset().union(*names.LINK)
_OWN_TEXT = frozenset().union(*names.TEXT[:2], {"caption", "selftext", "desc"})
_LOOKED_AT = 200
Keep = Callable[[Any], object]


@dataclass
class Missed:
    """What a file holds beside its posts."""

    unread: list[int] = field(default_factory=list)  # the numbers of lines that are not JSON
    others: int = 0  # records that hold no post
    private: int = 0


def _is_keyed_by_id(value: dict[str, Any]) -> bool:
    return bool(value) and all(key.isdecimal() for key in islice(value, _LOOKED_AT))


def _frame_rows(record: dict[str, Any]) -> list[Any]:
    """The rows of a data frame, in the layouts that pandas saves as one object."""
    columns, data = record.get("columns"), record.get("data")
    if isinstance(columns, list) and isinstance(data, list | LongList) and isinstance(next(iter(data), None), list):
        return [dict(zip(map(str, columns), row, strict=False)) for row in data if isinstance(row, list)]
    if not all(isinstance(value, dict) for value in record.values()):
        return []
    if _is_keyed_by_id(record):
        return list(record.values())
    index: dict[str, Any] = next(iter(record.values()), {})
    is_by_column = _is_keyed_by_id(index) and not isinstance(next(iter(index.values())), dict)
    is_by_column = is_by_column and all(value.keys() == index.keys() for value in record.values())
    return [{name: values[at] for name, values in record.items()} for at in index] if is_by_column else []


def _lists(record: dict[str, Any], depth: int = 3) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, list | LongList):
            yield names.fold(key), value
        elif isinstance(value, dict) and _is_keyed_by_id(value):
            yield names.fold(key), list(value.values())
        elif depth and isinstance(value, dict):
            yield from _lists(value, depth - 1)


def _is_post(item: Any, keep: Keep, depth: int = 1) -> bool:
    """Whether an object is a known export's, or has a text or a link of its own."""
    if not isinstance(item, dict):
        return False
    texts = ((names.fold(key), value) for key, value in item.items() if isinstance(value, str))
    if keep(item) or any(
        key in _OWN_TEXT
        or ("://" in value and (" " in value or key in _OWN_LINK or key in ("givenurl", "resolvedurl")))
        for key, value in texts
    ):
        return True
    return depth > 0 and any(_is_post(item.get(key), keep, depth - 1) for key in names.BODIES)


def _held(record: dict[str, Any], keep: Keep) -> list[Any]:
    """The lists of posts in an envelope. A post is none, whatever lists it has."""
    if isinstance(record.get("text"), str) or _has_text(record):
        return []
    if rows := _frame_rows(record):
        return [rows]
    lists = [(key, items) for key, items in _lists(record) if isinstance(next(iter(items), None), dict)]
    if not lists or keep(record) or any(_has_text(record.get(key)) for key in names.BODIES):
        return []
    lists = [
        (key, items)
        for key, items in lists
        if key in _SURE_HOLDERS or any(_is_post(item, keep) for item in islice(items, _LOOKED_AT))
    ]
    if named := [items for key, items in lists if key in _HOLDERS]:
        return named
    return (
        [max((items for _, items in lists), key=len)]
        if lists and not _is_post(record, keep) and "id" not in record
        else []
    )


def _has_text(record: Any) -> bool:
    return isinstance(record, dict) and any(
        isinstance(value, str) and names.fold(key) in _OWN_TEXT for key, value in record.items()
    )


def _account_chats(record: dict[str, Any]) -> list[Any]:
    """The chats of Telegram's export of a whole account."""
    lists = (record[key].get("list") for key in ("chats", "left_chats") if isinstance(record.get(key), dict))
    return [chat for chats in lists if isinstance(chats, list | LongList) for chat in chats if isinstance(chat, dict)]


def _is_direct_message(record: dict[str, Any]) -> bool:
    """As Mastodon's archive and its API mark them."""
    if "object" not in record or not ("to" in record or "cc" in record):
        return record.get("visibility") == "direct"
    audience = [*reach(record, "to"), *reach(record, "cc")]
    return not any(str(each).endswith(("#Public", "as:Public", "/followers")) for each in audience)


def opened(records: Iterable[Any], missed: Missed, keep: Keep = lambda _: False) -> Iterator[Any]:
    """`keep` says which records are wanted whole."""
    for record in records:
        if not isinstance(record, dict):
            yield record
        elif _is_direct_message(record):
            missed.private += 1
        elif ("chats" in record or "left_chats" in record) and (chats := _account_chats(record)):
            for chat in chats:
                if not str(chat.get("type", "public")).startswith("public"):
                    missed.private += len(chat.get("messages", ()))
                else:
                    yield from chat.get("messages", ())
        elif lists := _held(record, keep):
            for items in lists:
                yield from opened(items, missed, keep)
        else:
            yield record
