"""Reading CSV that a strict reader refuses, without losing a row. Pure.

- A quoted cell may span lines, unless those lines are plainly rows of their own.
- A quote that does not close properly is part of the text, unless the file is cut within it.
- Surplus cells are joined back into one, where the other columns then look as they usually do.
- A row with too few cells is joined to the next lines if together they make one, and is else padded.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from linktrail.tables import names

_MOST_LINES = 10_000  # in one row
_MOST_BROKEN_LINES = 20  # in one row whose line breaks are not quoted
_LEARN_FROM = 2000
_SHAPE = re.compile(
    r"(?P<number>[-+]?\d[\d.,eE+]*+$)|(?P<url>https?://\S*+$)|(?P<date>.{0,20}?\d\d?[:/.-]\d\d?[:/.-]\d.{0,30}$)|(?P<word>\S++$)"
)


def _shape(cell: str) -> str:
    match = _SHAPE.match(cell)
    return (match and match.lastgroup) or "text"


class RowRepairer:
    def __init__(self, columns: Sequence[str], separator: str) -> None:
        self._width, self._separator = len(columns), separator
        mark = re.escape(separator)
        self._cell = re.compile(rf' *+"((?:[^"]++|"")*+)" *+(?={mark}|\Z)|([^{mark}]*+)')
        self._open = re.compile(rf'(?:(?: *+"(?:[^"]++|"")*+" *+|(?! *")[^{mark}]*+){mark})*+ *+"(?:[^"]++|"")*+\Z')
        self._stays_open = re.compile(r'(?:[^"]++|"")*+\Z')
        self._texts = names.best(columns, names.TEXT) or names.best(columns, names.LINK)
        self._ends_in_list = names.fold(columns[-1]) in names.EXPANDED[0]
        self._shapes: list[set[str]] = [set() for _ in columns]
        self.repaired = 0
        self.unread: list[int] = []

    def _split(self, text: str) -> tuple[list[str], bool]:
        """A row's cells, and whether its quotes were all in order."""
        if '"' not in text:
            return text.split(self._separator), True
        cells, sound, position = [], True, 0
        while position <= len(text) and (match := self._cell.match(text, position)):
            quoted, bare = match.groups()
            cells.append(bare if quoted is None else quoted.replace('""', '"'))
            sound = sound and not (bare and bare.lstrip(" ").startswith('"'))
            position = match.end() + 1
        return cells, sound

    def learn(self, lines: Iterable[str]) -> None:
        """See how the columns usually look, from the lines that are whole rows as they stand."""
        for line in islice(lines, _LEARN_FROM):
            cells, sound = self._split(line.rstrip("\r\n"))
            if sound and len(cells) == self._width:
                for shapes, cell in zip(self._shapes, cells, strict=True):
                    shapes.update([_shape(cell)] if cell else ())
        self._texts += [at for at, shapes in enumerate(self._shapes) if "text" in shapes and at not in self._texts]

    def _misfits(self, cells: Sequence[str], spared: int = -1) -> int:
        return sum(
            bool(cell and at != spared and "text" not in shapes and any(self._shapes))
            and _shape(cell) not in (shapes | {"number"} if "word" in shapes else shapes or {"number", "word"})
            for at, (cell, shapes) in enumerate(zip(cells, self._shapes, strict=False))
        )

    def _fit(self, cells: list[str]) -> list[str] | None:
        """A row of the right width from one that is too wide."""
        surplus = len(cells) - self._width
        if self._ends_in_list and all(_shape(cell) == "url" for cell in cells[self._width - 1 :]):
            return [*cells[: self._width - 1], " ".join(cells[self._width - 1 :])]  # Twitter gave each link a cell
        tried = [] if any(cell.strip() for cell in cells[self._width :]) else [(cells[: self._width], -1)]
        for at in self._texts or range(self._width):
            joined = self._separator.join(cells[at : at + surplus + 1])
            tried.append(([*cells[:at], joined, *cells[at + surplus + 1 :]], at))
        return next((row for row, at in tried if not self._misfits(row, at)), None)

    def _as_row(self, line: str) -> list[str] | None:
        """The row that a line makes by itself, if it looks like the others."""
        cells = self._split(line.rstrip("\r\n"))[0]
        if len(cells) > self._width:
            return self._fit(cells)
        fits = len(cells) == self._width and not self._misfits(cells, self._texts[0] if self._texts else -1)
        return cells if fits else None

    def _swallows(self, lines: Sequence[str], cells: list[str]) -> bool:
        """Whether a quoted cell is really the end of one row and the start of another."""
        if self._width == 1:
            return False
        telling = any(shapes and shapes <= {"number", "date", "url"} for shapes in self._shapes)
        spans = any(cell.count(self._separator) >= self._width - 1 and re.search("[\r\n]", cell) for cell in cells)
        if not (spans and telling):
            return False
        rows = [self._as_row(line) for line in lines if line.strip()]
        # Sound quoting is overruled only on good evidence. Where the text comes last, any line could end a row,
        # and then a space after a separator speaks for prose.
        text_last = self._texts[:1] == [self._width - 1]
        return all(row and not (text_last and any(cell.startswith(" ") for cell in row)) for row in rows)

    def rows(self, lines: Iterable[str], first_number: int) -> Iterator[list[str]]:
        source, ahead, number = iter(lines), deque[str](), first_number

        def peek(at: int) -> str:
            if at >= len(ahead):
                ahead.extend(islice(source, 256))
            return ahead[at] if at < len(ahead) else ""

        while line := peek(0):
            cells, sound = self._split(line.rstrip("\r\n"))
            taken = 1
            if not sound or len(cells) != self._width:
                row, taken = self._repair(cells, sound, peek)
                if row is None:
                    self.unread.append(number)
                cells = row or []
            for _ in range(taken):
                ahead.popleft()
            number += taken
            if cells:
                yield cells

    def _repair(self, cells: list[str], sound: bool, peek: Callable[[int], str]) -> tuple[list[str] | None, int]:
        """The row that starts at the next line, and the number of lines that it takes."""
        taken = 1
        if not sound and (spanning := self._spanning(peek)):
            cells, taken, sound = *spanning, True
        if not sound and self._is_cut_in_quotes(peek(0), cells):
            cells = self._split(f'{peek(0)}…"')[0]
        if not any(cell.strip() for cell in cells):
            return [], taken
        if len(cells) < self._width and taken == 1 and (rejoined := self._rejoined(peek)):
            self.repaired += 1
            return rejoined
        self.repaired += not sound or len(cells) != self._width
        if len(cells) <= self._width:
            return cells + [""] * (self._width - len(cells)), taken
        row = self._fit(cells)
        self.repaired -= row is None
        return row, taken

    def _is_cut_in_quotes(self, line: str, cells: list[str]) -> bool:
        """Whether the file ends within a quoted cell, and the line makes no row with that quote taken as text."""
        is_row = len(cells) == self._width and not self._misfits(cells, self._texts[0] if self._texts else -1)
        return not (line.endswith(("\n", "\r")) or is_row) and self._open.match(line) is not None

    def _spanning(self, peek: Callable[[int], str]) -> tuple[list[str], int] | None:
        """The row of several lines that starts with an open quote, if its quotes all close properly."""
        lines = [peek(0)]
        if not self._open.match(lines[0]):
            return None
        while (line := peek(len(lines))) and len(lines) < _MOST_LINES:
            lines.append(line)
            if not self._stays_open.match(line) and not self._open.match('"' + line):
                cells, sound = self._split("".join(lines).rstrip("\r\n"))
                return (cells, len(lines)) if sound and not self._swallows(lines, cells) else None
        return None

    def _rejoined(self, peek: Callable[[int], str]) -> tuple[list[str], int] | None:
        """The row that several short lines make, where a line break in the text was not quoted."""
        text = peek(0)
        for taken in range(1, _MOST_BROKEN_LINES):
            if not (line := peek(taken)) or (self._as_row(line) and self._texts[:1] != [0]):
                break
            text += line
            cells = self._split(text.rstrip("\r\n"))[0]
            if len(cells) >= self._width:
                row = cells if len(cells) == self._width else self._fit(cells)
                broken = [at for at, cell in enumerate(row or ()) if "\n" in cell or "\r" in cell]
                whole = row and len(broken) == 1 and broken[0] in self._texts and not self._misfits(row, broken[0])
                return (row, taken + 1) if row and whole and self._plainly_cut(peek(0), broken[0]) else None
        return None

    def _plainly_cut(self, line: str, at: int) -> bool:
        """Whether a short line ends within this column's text, and is not a row that lacks its last cells."""
        cells = self._split(line.rstrip("\r\n"))[0]
        return "text" in self._shapes[at] and (len(cells) == at + 1 or self._misfits(cells, at) > 0)
