"""Checking what the library's functions are given, so that a wrong type never passes for an empty result."""

import os
from collections.abc import Iterable
from typing import Any

from linktrail.options import StrPath


def as_text(value: object, function: str, method: str) -> str:
    """Text, or "" for what stands in a data frame's empty cell. `method` is the Table's way to do many at once."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value) or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    many = f" For many at once, use linktrail.read(...).{method}()." * isinstance(value, Iterable)
    raise TypeError(f"{function}() takes text, not {type(value).__name__}.{many}")


def as_paths(paths: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def as_urls(urls: Any, function: str, method: str) -> list[str]:
    if isinstance(urls, str | bytes):
        raise TypeError(f"{function}() takes a list of URLs, not one string.")
    is_table = hasattr(type(urls), "columns") or hasattr(type(urls), "column_names")
    if is_table or not isinstance(urls, Iterable):
        raise TypeError(
            f"{function}() takes a list or a column of URLs, not {type(urls).__name__}."
            f" For a table, use linktrail.read(...).{method}()."
        )
    return [as_text(url, function, method) for url in (urls.to_pylist() if hasattr(urls, "to_pylist") else urls)]
