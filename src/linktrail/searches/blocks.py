"""Cutting logs into blocks of whole lines, which can be counted in any process."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from linktrail.errors import InputError
from linktrail.files import MAX_LINE, Source
from linktrail.searches.formats import Separated, from_log_format, recognise, w3c
from linktrail.searches.lines import Format

_SIZE = 2 << 20
_START = 1 << 18
_FIELDS = re.compile(rb"^(#Fields:.*\n)", re.MULTILINE)
_BOM = b"\xef\xbb\xbf"


class Block(NamedTuple):
    name: str
    format: Format
    content: bytes | tuple[Path, int, int]  # a plain file's stretch is read by whoever counts it

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            data = self.content
        else:
            path, start, end = self.content
            with path.open("rb") as file:
                file.seek(start)
                data = file.read(end - start)
        data = data.removeprefix(_BOM)
        return data if data.endswith(b"\n") else data + b"\n"


def blocks(source: Source, log_format: str | None) -> Iterator[Block]:
    with source.open() as file:
        start = file.read(_START).removeprefix(_BOM)
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(
            f"{source.name} was saved again as UTF-16, which spoils the bytes of searches. Use the server's own file."
        )
    if b"\r" in start.rstrip() and b"\n" not in start:
        raise InputError(f"The lines of {source.name} end in a bare carriage return. Use the server's own file.")
    form: Format = from_log_format(log_format, source.name) if log_format else recognise(start, source.name)
    with source.open() as file:

        def rest_of_line() -> bytes:
            if len(rest := file.readline(MAX_LINE)) == MAX_LINE:
                raise InputError(f"{source.name} has a line of over {MAX_LINE >> 20} MB, so it is not a log.")
            return rest

        if source.packed or isinstance(form, Separated):
            while data := file.read(_SIZE):
                data += rest_of_line()
                for piece in filter(None, _FIELDS.split(data) if b"#Fields:" in data else [data]):
                    form = (
                        w3c(piece, source.name) if piece.startswith(b"#Fields:") else form
                    )  # IIS may change them midway
                    yield Block(source.name, form, piece)
            return
        size, offset = source.path.stat().st_size, 0
        while offset < size:
            end = file.seek(min(offset + _SIZE, size)) + len(rest_of_line())
            yield Block(source.name, form, (source.path, offset, end))
            offset = end
