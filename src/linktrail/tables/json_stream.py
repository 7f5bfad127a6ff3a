"""JSON and JSON Lines as a stream of records."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any, Self

from linktrail.errors import InputError
from linktrail.files import BLOCK, MAX_LINE, Source
from linktrail.tables.relation import Remarks

_LOOKS_LIKE_JSON = re.compile(r"""\s*(?:window\.[\w.]+\s*=\s*)?(?:\{\s*["}]|\[\s*(?:[{"]|\]\s*$))""")
_SPACE = re.compile(r"\s*")
NOT_JSON = "not JSON, or nested too deeply"
# In a document too long for one line, the keys that lead to its records.
HOLDERS = frozenset(
    ("messages", "chats", "list", "orderedItems", "data", "posts", "tweets", "statuses", "feed", "items", "results")
)


class Number(float):
    """A fraction that remembers how it was written."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


_DECODER = json.JSONDecoder(parse_float=Number, strict=False)


def is_json(source: Source) -> bool:
    with source.text() as file:
        return source.suffix in (".json", ".jsonl", ".ndjson") or bool(_LOOKS_LIKE_JSON.match(file.read(4096)))


def is_in_lines(source: Source) -> bool:
    """Whether each line is a record, as against one document."""
    with source.text() as file:
        first = [line.strip() for line in islice(iter(lambda: file.readline(MAX_LINE), ""), 3) if line.strip()]
    if not first or first[0] == "{" or first[0].startswith(("[", "window")) or len(first[0]) > MAX_LINE - 100:
        return False
    whole = any(line.startswith("{") and line.endswith(("}", "},")) for line in first[:2])
    return whole or source.suffix in (".jsonl", ".ndjson")


def decoded(lines: Iterable[tuple[int, str]], unread: list[int]) -> Iterator[Any]:
    """The records of numbered lines. The numbers of those that are not JSON go into `unread`."""
    for number, line in lines:
        try:
            record = _DECODER.decode(line.rstrip(", \r\n"))
        except (ValueError, RecursionError):
            unread += [number] if line.strip() else []
            continue
        yield from record if isinstance(record, list) else [record]


def read_records(source: Source, remarks: Remarks) -> Iterator[Any]:
    if is_in_lines(source):
        unread: list[int] = []
        yield from decoded(enumerate(source.lines(), 1), unread)
        remarks.skipped(source.name, unread, NOT_JSON)
    else:
        with source.text() as file:
            yield from _Document(file, source.name).records()


class _Document:
    """Walks JSON of any size down to its lists of records, and decodes those one at a time."""

    def __init__(self, file: IO[str], name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at, self._line = file.read(BLOCK), 0, 1
        if assignment := re.match(r"\s*window\.[\w.]+\s*=", self._text):
            self._at = assignment.end()

    def records(self) -> Iterator[Any]:
        try:
            while self._peek():
                yield from self._walk()
                self._take(";")
        except RecursionError:
            raise InputError(f"{self._name} is nested over several hundred levels deep, which is the limit.") from None

    def _walk(self) -> Iterator[Any]:
        """Give a value's records. A value of usual size is decoded whole."""
        if self._take("["):
            while not self._take("]"):
                yield from self._walk()
                self._take(",")
            return
        whole, value = self._decode(BLOCK * 4)
        if whole:
            yield value
            return
        self._expect("{")
        while not self._take("}"):
            key = self._value()
            self._expect(":")
            if key in HOLDERS and self._peek() in "[{":
                yield from self._walk()
            else:
                self._value()
            self._take(",")

    def _more(self) -> bool:
        self._line += self._text.count("\n", 0, self._at)
        more = self._file.read(max(BLOCK, len(self._text) - self._at))
        self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _peek(self) -> str:
        while (space := _SPACE.match(self._text, self._at)) and space.end() == len(self._text):
            self._at = space.end()
            if not self._more():
                return ""
        self._at = space.end() if space else self._at
        return self._text[self._at]

    def _take(self, mark: str) -> bool:
        found = self._peek() == mark
        self._at += found
        return found

    def _expect(self, mark: str) -> None:
        if not self._take(mark):
            raise self._fault(f"expected {mark}", self._at)

    def _decode(self, limit: int) -> tuple[bool, Any]:
        """The next value, unless it is longer than the limit."""
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end < len(self._text) or not isinstance(value, int | float) or not self._more():
                    self._at = min(end, len(self._text))
                    return True, value
            except ValueError as error:
                if len(self._text) - self._at > limit:
                    return False, None
                offset = getattr(error, "pos", self._at) - self._at
                if not self._more():
                    raise self._fault(getattr(error, "msg", "a number is too long").lower(), offset) from None

    def _value(self) -> Any:
        whole, value = self._decode(MAX_LINE * 4)
        if not whole:
            raise self._fault(f"a value is broken, or over {MAX_LINE >> 18} MB long", self._at)
        return value

    def _fault(self, cause: str, at: int) -> InputError:
        line = self._line + self._text.count("\n", 0, at)
        return InputError(
            f"{self._name} is not whole JSON: {cause} at line {line:,}. Get a whole copy, or mend that line."
        )
