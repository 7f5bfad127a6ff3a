"""Reaching into JSON records, and making rows of them."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from linktrail.tables import names
from linktrail.tables.json_stream import HOLDERS, Number
from linktrail.tables.relation import Part, check_width, staged
from linktrail.tables.workspace import Workspace

_CHUNK = 20_000


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return value.text if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def reach(value: Any, path: str) -> list[Any]:
    """The values at a dotted path. A list on the way stands for each of its items, or for the one numbered."""
    keys = _keys(path)
    for at, key in enumerate(keys):
        if type(value) is dict:
            value = value.get(key)
        elif type(value) is not list:
            return []
        elif key.isdecimal():
            value = value[int(key)] if int(key) < len(value) else None
        else:
            return [found for item in value for found in reach(item, ".".join(keys[at:]))]
    return [] if value is None else value if type(value) is list else [value]


@lru_cache(maxsize=1024)
def _keys(path: str) -> list[str]:
    return path.split(".")


def _spread(values: list[Any]) -> list[Any]:
    return [item for each in values for item in (each if isinstance(each, list) else [each])]


def _held(record: Any) -> list[list[Any]]:
    if not isinstance(record, dict) or HOLDERS.isdisjoint(record):
        return []
    held = [value for key, value in record.items() if key in HOLDERS]
    return [each for each in held if isinstance(each, list) and each and isinstance(each[0], dict)] + _held(
        record.get("chats")
    )


def opened(records: Iterable[Any], keep: Callable[[Any], object] = lambda _: False) -> Iterator[Any]:
    """Records, with any envelope (`{"posts": [...]}`) taken off, unless `keep` wants it whole."""
    for record in records:
        lists = _held(record)
        if lists and not names.best(list(record), (*names.TEXT[:2], *names.LINK[:1])) and not keep(record):
            yield from opened(_spread(lists), keep)
        else:
            yield record


def record_parts(records: Iterable[Any], path: str | None, workspace: Workspace, name: str) -> list[Part]:
    """A column for each top-level key, with nested values as JSON, and one more for a dotted path."""
    keys: dict[str, None] = {}
    stream = (record if isinstance(record, dict) else {"url": record} for record in opened(records))
    parts = []
    while chunk := list(islice(stream, _CHUNK)):
        for record in chunk:
            if path and "." in path and path not in record and (values := reach(record, path)):
                record[path] = " ".join(map(text_of, values))
            keys.update(dict.fromkeys(record))
        check_width(list(keys), name)
        rows = ([text_of(record.get(key)) for key in keys] for record in chunk)
        parts += [staged(workspace, names.distinct(list(keys)), rows)] if keys else []
    return parts
