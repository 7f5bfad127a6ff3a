"""What a column holds. Cells are kept as they were written, and take their type when they leave a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import Any


class ColumnType(StrEnum):
    """The values are the types' names in SQL."""

    TEXT = "VARCHAR"
    INTEGER = "BIGINT"
    UNSIGNED = "UBIGINT"
    FLOAT = "DOUBLE"
    BOOLEAN = "BOOLEAN"
    DATE = "DATE"
    TIMESTAMP = "TIMESTAMP"
    INSTANT = "TIMESTAMPTZ"


NUMBERS = (ColumnType.INTEGER, ColumnType.UNSIGNED, ColumnType.FLOAT)
TIMES = (ColumnType.DATE, ColumnType.TIMESTAMP, ColumnType.INSTANT)
_PARSERS: dict[ColumnType, Callable[[str], Any]] = {
    ColumnType.INTEGER: int,
    ColumnType.UNSIGNED: int,
    ColumnType.FLOAT: float,
    ColumnType.BOOLEAN: "true".__eq__,
    ColumnType.DATE: date.fromisoformat,
    ColumnType.TIMESTAMP: datetime.fromisoformat,
    ColumnType.INSTANT: datetime.fromisoformat,
}


def typed(rows: Iterable[Sequence[str]], types: Sequence[ColumnType]) -> Iterator[list[Any]]:
    """The rows' values. An empty cell is None, unless it is text."""
    parsers = {at: _PARSERS[kind] for at, kind in enumerate(types) if kind is not ColumnType.TEXT}
    for cells in rows:
        row: list[Any] = list(cells)
        for at, parse in parsers.items():
            row[at] = parse(row[at]) if row[at] else None
        yield row


def cell_of(value: object) -> str:
    return "" if value is None else "true" if value is True else "false" if value is False else str(value)


def text_columns(names: Iterable[str]) -> dict[str, ColumnType]:
    return dict.fromkeys(names, ColumnType.TEXT)
