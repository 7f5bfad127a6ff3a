"""Splitting a block of log lines into columns, by a LogFormat string or line by line."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

# A line has `request` (GET /page HTTP/1.1), or `path` with perhaps `query` and `method`.
Columns = dict[str, Sequence[bytes]]


class Parsed(NamedTuple):
    columns: Columns
    lines: int
    unread: list[int]  # counted from the block's first line, as 0


class Format(Protocol):
    def parse(self, block: bytes) -> Parsed:
        """Split whole lines, each of which ends in a line feed."""
        ...


def by_line(block: bytes, names: Sequence[str], split: Callable[[bytes], Sequence[bytes] | None]) -> Parsed:
    rows, unread = [], []
    lines = block.split(b"\n")[:-1]
    for number, line in enumerate(lines):
        if (line := line.strip(b"\r\0 ")) and not line.startswith(b"#") and not line.isspace():
            if row := split(line):
                rows.append(row)
            else:
                unread.append(number)
    return Parsed(dict(zip(names, zip(*rows, strict=True), strict=False)), len(lines), unread)


_DIRECTIVE = re.compile(r"%[<>]?!?[\d,]*(?:\{([^}]*)\})?[<>]?([A-Za-z%])")
_BY_LETTER = {
    "r": "request",
    "s": "status",
    "t": "time",
    "U": "path",
    "q": "query",
    "m": "method",
    "v": "host",
    "V": "host",
}
_BY_HEADER = {"referer": "referrer", "referrer": "referrer", "user-agent": "agent", "host": "host"}


def _field(letter: str, argument: str | None, after: str) -> str:
    """The pattern for a directive, given the text that follows it."""
    if letter == "t" and not argument:
        return r"\[[^]]*+\]"
    if letter == "s":
        return r"\d\d\d|-"
    if after.startswith('"'):
        return r'(?:[^"\\]++|\\.)*+'
    if letter == "u" and after == " ":
        return r'[^ ]*+(?: [^ ["]++)*?'  # a user's name may hold a space
    if letter == "t" and argument and after.startswith(" "):
        return "[^ ]*+" + " [^ ]*+" * argument.count(" ")
    return f"[^{re.escape(after[:1]) or ' '}{'?' if letter == 'U' and not after else ''}]*+"


def _compile(log_format: str) -> re.Pattern[bytes]:
    pieces = _DIRECTIVE.split(log_format)
    pattern = re.escape(pieces[0])
    for argument, letter, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        name = _BY_HEADER.get((argument or "").lower()) if letter == "i" else _BY_LETTER.get(letter)
        group = f"?P<{name}>" if name and f"<{name}>" not in pattern else "?:"
        pattern += f"({group}{_field(letter, argument, after)}){re.escape(after)}"
    return re.compile(pattern.encode())


class _LineStarts(Sequence[bytes]):
    """A field from before the lines' first quote, such as the time, worked out only where it is wanted."""

    def __init__(self, starts: Sequence[bytes], pattern: re.Pattern[bytes], name: str) -> None:
        self._starts, self._pattern, self._name = starts, pattern, name

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, at: Any) -> Any:
        match = self._pattern.match(self._starts[at].rpartition(b"\n")[2])
        return match[self._name] if match else b""


class Pattern:
    """Lines as an Apache LogFormat string describes them. Further fields at the end do no harm."""

    def __init__(self, log_format: str) -> None:
        log_format = log_format.replace('\\"', '"').replace("\\t", "\t")
        self._line = _compile(log_format)
        self.names = list(self._line.groupindex)
        self._between_quotes = [(_compile(each), bool(_DIRECTIVE.fullmatch(each))) for each in log_format.split('"')]
        self._ends_in_quote = log_format.endswith('"')

    def split(self, line: bytes) -> Sequence[bytes] | None:
        match = self._line.match(line)
        return match.groups() if match else None

    def parse(self, block: bytes) -> Parsed:
        return (self._ends_in_quote and self._split_at_quotes(block)) or by_line(block, self.names, self.split)

    def _split_at_quotes(self, block: bytes) -> Parsed | None:
        """Cut the whole block at once, several times faster, if every line has its quotes in the same places."""
        first = block[: block.find(b"\n")]
        stride, lines, pieces = first.count(b'"'), block.count(b"\n"), block.split(b'"')
        if not self.split(first) or len(pieces) != stride * lines + 1:
            return None
        (start, _), *inner, _ = self._between_quotes
        starts = pieces[0:-1:stride]
        if b"".join(starts).count(b"\n") != lines - 1:
            return None
        columns: Columns = {name: _LineStarts(starts, start, name) for name in start.groupindex}
        for at, (pattern, whole) in enumerate(inner, 1):
            cells = pieces[at::stride]
            if whole and at % 2:
                columns |= dict.fromkeys(pattern.groupindex, cells)
                continue
            different = set(cells)
            matches = {cell: match for cell in different if (match := pattern.fullmatch(cell))}
            if len(matches) < len(different):
                return None
            for name in pattern.groupindex:
                columns[name] = list(map({cell: match[name] for cell, match in matches.items()}.__getitem__, cells))
        return Parsed(columns, lines, [])
