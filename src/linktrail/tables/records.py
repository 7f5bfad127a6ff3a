"""Reaching into JSON records, and making rows of them."""

import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

from linktrail.tables import names
from linktrail.tables.json_stream import LongList, Number
from linktrail.tables.relation import Part, check_width, staged
from linktrail.tables.workspace import Workspace

_CHUNK = 20_000


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Number | Decimal):
        return value.text if isinstance(value, Number) else str(value)
    return json.dumps(
        value, ensure_ascii=False, default=lambda each: list(each) if isinstance(each, LongList) else float(each)
    )


def reach(value: Any, path: str) -> list[Any]:
    """The values at a dotted path. A list on the way stands for each of its items, or for the one numbered."""
    keys = _keys(path)
    if type(value) is dict and keys[0] not in value:
        return []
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


def _nested_texts(records: Sequence[dict[str, Any]]) -> list[str]:
    """The paths of text and links one level down, for records that have none at the top."""
    usual = frozenset().union(*names.TEXT, names.LINK[0])
    if any(names.fold(key) in usual for record in records for key, value in record.items() if isinstance(value, str)):
        return []
    inner = (
        (key, value)
        for record in records
        for key, value in record.items()
        if isinstance(value, dict) and key in names.BODIES
    )
    return list(
        {f"{key}.{name}": None for key, value in inner for name in value if names.fold(name) in usual | names.KNOWN}
    )


def record_parts(records: Iterable[Any], paths: Sequence[str], workspace: Workspace, name: str) -> list[Part]:
    """A column for each top-level key, with nested values as JSON, and one more for each dotted path."""
    keys: dict[str, None] = {}
    stream = (record if isinstance(record, dict) else {"url": record} for record in records)
    parts: list[Part] = []
    while chunk := list(islice(stream, _CHUNK)):
        paths = paths if paths or parts else _nested_texts(chunk[:200])
        for record in chunk:
            for path in paths:
                if "." in path and path not in record and (values := reach(record, path)):
                    record[path] = " ".join(map(text_of, values))
            keys.update(dict.fromkeys(record))
        check_width(list(keys), name)
        rows = ([text_of(record.get(key)) for key in keys] for record in chunk)
        parts += [staged(workspace, names.distinct(list(keys)), rows)] if keys else []
    return parts
