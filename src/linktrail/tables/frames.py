"""pandas, polars and Arrow tables, in and out. None of those libraries is imported unless the caller has it."""

import importlib
import json
import re
from typing import Any

from linktrail.errors import LinktrailError
from linktrail.tables import names
from linktrail.tables.relation import Part, Relation, check_width
from linktrail.tables.types import ColumnType
from linktrail.tables.workspace import Workspace, identifier

_TYPES = {
    ColumnType.INTEGER: "U?(TINYINT|SMALLINT|INTEGER)|BIGINT",
    ColumnType.UNSIGNED: "UBIGINT",
    ColumnType.FLOAT: "FLOAT|DOUBLE",
    ColumnType.BOOLEAN: "BOOLEAN",
    ColumnType.DATE: "DATE",
    ColumnType.TIMESTAMP: "TIMESTAMP(_S|_MS|_NS)?",
    ColumnType.INSTANT: "TIMESTAMP WITH TIME ZONE|TIMESTAMPTZ.*",
}


def _library_of(value: object) -> str:
    libraries = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    return next(iter(libraries & {"pandas", "polars"}), "")


def is_frame(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or bool(_library_of(value))


def is_nested(sql_type: str) -> bool:
    return sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP"))


def text_sql(column: str, sql_type: str) -> str:
    """SQL for a cell of any type as text, with nested values as JSON."""
    if sql_type in ("FLOAT", "DOUBLE"):
        return f"CASE WHEN isfinite({column}) THEN {column}::VARCHAR END"
    return f"nullif({f'to_json({column})' if is_nested(sql_type) else column}::VARCHAR, '')"


class _Stream:
    """A frame as nothing but its Arrow stream, which DuckDB reads without pyarrow."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__(requested_schema)


class Frame:
    """A copy of a data frame, taken at once."""

    def __init__(self, frame: Any, workspace: Workspace) -> None:
        self.nested: list[str] = []  # the columns that hold JSON
        if _library_of(frame) == "pandas":
            columns, scannable = self._from_pandas(frame)
        else:
            frame = frame.collect() if _library_of(frame) and hasattr(frame, "collect") else frame
            columns, scannable = [], _Stream(frame.to_frame() if hasattr(frame, "to_frame") else frame)
        table = workspace.copy_of(scannable)
        described = {name: kind for name, kind, *_ in workspace.rows(f"DESCRIBE {table}")}
        columns = columns or names.distinct(list(described))
        check_width(columns, "The frame")
        kinds = dict(zip(columns, described.values(), strict=True))
        self.nested += [column for column, kind in kinds.items() if is_nested(kind)]
        types = {name: ours for name, kind in kinds.items() for ours in _TYPES if re.fullmatch(_TYPES[ours], kind)}
        cells = (f"{text_sql(identifier(name), kind)} AS c{at}" for at, (name, kind) in enumerate(described.items()))
        rows = workspace.value(f"SELECT count(*) FROM {table}")
        self.part = Part(columns, f"(SELECT {', '.join(cells)} FROM {table})", rows, "The frame", types)

    def _from_pandas(self, frame: Any) -> tuple[list[str], Any]:
        pandas = importlib.import_module("pandas")
        frame = pandas.Series(frame, name=frame.name or "").to_frame() if frame.ndim == 1 else frame
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        columns = names.distinct(list(map(str, frame.columns)))
        cells = {f"c{at}": self._scannable(name, frame.iloc[:, at], pandas) for at, name in enumerate(columns)}
        return columns, pandas.DataFrame({cell: each.reset_index(drop=True) for cell, each in cells.items()})

    def _scannable(self, name: str, series: Any, pandas: Any) -> Any:
        """DuckDB would guess an object column's type from a sample, and round long ids on the way."""
        kind = str(series.dtype)
        if kind == "object" and pandas.api.types.infer_dtype(series) in ("integer", "boolean"):
            return (
                series.convert_dtypes() if str(series.convert_dtypes().dtype) != "object" else series.astype("string")
            )
        if re.match(r"u?int|float(32|64)|bool|datetime64|str", kind, re.IGNORECASE):
            return series
        values = [each.tolist() if getattr(each, "ndim", 0) else each for each in series.astype(object)]
        self.nested += [name] if any(isinstance(each, dict | list) for each in values) else []
        texts = (
            json.dumps(each, ensure_ascii=False, default=_plain)
            if isinstance(each, dict | list | tuple)
            else None
            if pandas.isna(each)
            else str(each)
            for each in values
        )
        return pandas.Series([text and text.encode(errors="replace").decode() for text in texts], dtype="string")


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _typed_sql(relation: Relation) -> str:
    cells = (
        f"{cell}::{kind} AS {identifier(name)}"
        for cell, (name, kind) in zip(relation.cells, relation.types.items(), strict=True)
    )
    return f"SELECT {', '.join(cells)} FROM {relation.ordered_sql}"


def _imported(library: str) -> Any:
    try:
        return importlib.import_module(library)
    except ImportError:
        raise LinktrailError(f"This needs {library}, which is not installed. Run: pip install {library}") from None


def to_pandas(relation: Relation) -> Any:
    _imported("pandas")
    return relation.workspace.converted(_typed_sql(relation), lambda result: result.df())


def to_polars(relation: Relation) -> Any:
    polars = _imported("polars")
    return relation.workspace.converted(_typed_sql(relation), lambda result: polars.DataFrame(_Stream(result)))
