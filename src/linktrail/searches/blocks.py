"""Cutting logs into blocks of whole lines, which can be counted in any process."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

from linktrail.errors import InputError
from linktrail.files import Source, Stretch
from linktrail.searches.formats import Separated, from_log_format, recognise, w3c
from linktrail.searches.lines import Format

_START = 1 << 18
_FIELDS = re.compile(rb"^(#Fields:.*\n)", re.MULTILINE)


class Block(NamedTuple):
    name: str
    format: Format
    stretch: Stretch

    def read(self) -> bytes:
        data = self.stretch.read()
        return data if data.endswith(b"\n") else data + b"\n"


def blocks(source: Source, log_format: str | None) -> Iterator[Block]:
    with source.open() as file:
        start = file.read(_START).removeprefix(BOM_UTF8)
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(
            f"{source.name} was saved again as UTF-16, which spoils the bytes of searches. Use the server's own file."
        )
    if b"\r" in start.rstrip() and b"\n" not in start:
        raise InputError(f"The lines of {source.name} end in a bare carriage return. Use the server's own file.")
    form: Format = from_log_format(log_format, source.name) if log_format else recognise(start, source.name)
    for stretch in source.stretches():
        if not isinstance(form, Separated):
            yield Block(source.name, form, stretch)
            continue
        data = stretch.read()
        for piece in filter(None, _FIELDS.split(data) if b"#Fields:" in data else [data]):
            form = w3c(piece, source.name) if piece.startswith(b"#Fields:") else form  # IIS may change them midway
            yield Block(source.name, form, Stretch(piece))
