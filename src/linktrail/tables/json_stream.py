"""JSON and JSON Lines as a stream of records.

The standard library forgives most, and decodes documents of usual size. ijson streams the others, and msgspec takes
the sound lines of an export.
"""

import json
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, Self, TypedDict

from linktrail.errors import InputError
from linktrail.files import BLOCK, MAX_LINE, Source
from linktrail.tables.workspace import Workspace

NOT_JSON = "not JSON, or nested too deeply"
_LOOKS_LIKE_JSON = re.compile(r"""\s*(?:window\.[\w.]+\s*=\s*)?(?:\{\s*["}]|\[\s*(?:[{"]|\]\s*$))""")
_BEFORE = re.compile(r"[\s;]*(?:window\.[\w.]+\s*=\s*)?")  # X's archive is JavaScript
_HEX_ESCAPE = re.compile(r"(\\\\)|\\x(?=[\da-fA-F]{2})")  # Telegram writes control characters so
_WHOLE = 16 << 20  # letters
_MOST_EVENTS = 500_000  # of a list that stays in memory


class Number(float):
    """A fraction that remembers how it was written."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


_DECODER = json.JSONDecoder(parse_float=Number, strict=False)


@dataclass
class LongList:
    """A list in a document, whose items wait in a scratch file."""

    path: Path
    length: int = 0

    def extend(self, items: list[Any]) -> None:
        with self.path.open("ab") as file:
            pickle.dump(items, file)
        self.length += len(items)

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Any]:
        with self.path.open("rb") as file:
            while file.peek(1):
                yield from pickle.load(file)


def _repaired(text: str) -> str:
    return _HEX_ESCAPE.sub(lambda escape: escape[1] or "\\u00", text) if "\\x" in text else text


def is_json(source: Source) -> bool:
    with source.text() as file:
        return source.suffix in (".json", ".jsonl", ".ndjson") or bool(_LOOKS_LIKE_JSON.match(file.read(4096)))


def is_in_lines(source: Source) -> bool:
    """Whether each line is a record, as against one document. The first line may be the end of a cut record."""
    with source.text() as file:
        first = [line.strip() for line in islice(iter(lambda: file.readline(MAX_LINE), ""), 3) if line.strip()]
    if (
        not first
        or first[0].endswith(("{", "["))
        or first[0].startswith(("[", "window"))
        or len(first[0]) > MAX_LINE - 100
    ):
        return False
    if source.suffix in (".jsonl", ".ndjson"):
        return True
    is_record = [line.startswith("{") and any(decoded([(0, line)], [])) for line in first[:2]]
    return is_record[0] or (is_record[-1] and not first[0].endswith(","))


def decoded(lines: Iterable[tuple[int, str]], unread: list[int]) -> Iterator[Any]:
    """The records of numbered lines. The numbers of those that are not JSON go into `unread`."""
    for number, line in lines:
        try:
            record = _DECODER.decode(_repaired(line.rstrip(", \r\n")))
        except (ValueError, RecursionError):
            unread += [number] if line.strip() else []
            continue
        yield from record if isinstance(record, list) else [record]


def lines_decoder(paths: Sequence[str]) -> Callable[[bytes], list[Any]]:
    """A decoder for sound lines, several times as fast, which raises ValueError for the others.

    Given dotted paths, it skips all else, and takes only objects that have text or whole numbers there.
    """
    from msgspec.json import Decoder

    return (Decoder(_projection(paths)) if paths else Decoder(float_hook=Number)).decode_lines


def _projection(paths: Sequence[str]) -> Any:
    fields: dict[str, Any] = {}
    for key in {path.partition(".")[0] for path in paths}:
        below = [path.partition(".")[2] for path in paths if path.startswith(f"{key}.")]
        fields[key] = (inner := _projection(below)) | list[inner] | None if below else str | int | None  # type: ignore[valid-type]
    return TypedDict("Projection", fields, total=False)  # type: ignore[operator]


def read_document(source: Source, workspace: Workspace) -> Iterator[Any]:
    with source.text() as file:
        start = file.read(_WHOLE)
        try:
            yield from _flat(
                _values(start, source.name) if len(start) < _WHOLE else _streamed(start, file, source.name, workspace)
            )
        except RecursionError:
            raise InputError(f"{source.name} is nested over several hundred levels deep, which is the limit.") from None


def _flat(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from _flat(value) if isinstance(value, list | LongList) else [value]


def _past_prefix(text: str, at: int = 0) -> int:
    return match.end() if (match := _BEFORE.match(text, at)) else at


def _values(text: str, name: str) -> Iterator[Any]:
    text, at = _repaired(text), 0
    while (at := _past_prefix(text, at)) < len(text):
        try:
            value, at = _DECODER.raw_decode(text, at)
        except ValueError as error:
            cause = (
                f"{error.msg.lower()} at line {error.lineno:,}"
                if isinstance(error, json.JSONDecodeError)
                else "a number is too long"
            )
            raise _not_whole(name, cause) from None
        yield value


def _not_whole(name: str, cause: str) -> InputError:
    return InputError(f"{name} is not whole JSON: {cause}. Get a whole copy, or correct that place.")


class _Repaired:
    """A text as ijson reads it."""

    def __init__(self, start: str, file: IO[str]) -> None:
        self._start, self._file, self.lines = start, file, 0

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        text, self._start = (self._start[:size], self._start[size:]) if self._start else (self._file.read(size), "")
        while "\\" in text[-3:] and (more := self._start[:3] or self._file.read(3)):  # so that no escape is cut in two
            text, self._start = text + more, self._start[3:]
        self.lines += text.count("\n")
        return _repaired(text).encode(errors="replace")


def _streamed(start: str, file: IO[str], name: str, workspace: Workspace) -> Iterator[Any]:
    import ijson

    stream, options = (
        _Repaired(start := start[_past_prefix(start) :], file),
        {"buf_size": BLOCK, "multiple_values": True},
    )
    try:
        if start.startswith("["):
            yield from ijson.items(stream, "item", **options)
        else:
            yield from _built(ijson.basic_parse(stream, **options), workspace)
    except ijson.JSONError as error:
        cause = str(error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error).partition(
            "\n"
        )[0]
        raise _not_whole(name, f"{cause.rstrip('.')}, before line {stream.lines + 2:,}") from None


def _built(events: Iterator[tuple[str, Any]], workspace: Workspace) -> Iterator[Any]:
    """The values that the events describe, with their long lists on disk."""
    seen = 0

    def value_of(event: str, value: Any) -> Any:
        nonlocal seen
        seen += 1
        if event == "start_map":
            return {key: value_of(*next(events)) for _, key in iter(events.__next__, ("end_map", None))}
        if event != "start_array":
            return value
        items, since, long = [], seen, None
        for each in iter(events.__next__, ("end_array", None)):
            items.append(value_of(*each))
            if seen - since > (_MOST_EVENTS // 10 if long else _MOST_EVENTS):
                (long := long or LongList(workspace.scratch())).extend(items)
                items, since = [], seen
        if long:
            long.extend(items)
        return long or items

    for event in events:
        yield value_of(*event)
