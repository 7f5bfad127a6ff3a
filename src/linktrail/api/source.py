"""What `read` was given. It is opened by the first step, whose options may change how."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, TypeVar

from linktrail.api.arguments import as_text
from linktrail.errors import warn
from linktrail.files import no_such_file
from linktrail.options import StrPath, declared
from linktrail.settings import PostSettings, ReadSettings, SourceSettings
from linktrail.tables.frames import is_frame
from linktrail.tables.reading import Input
from linktrail.tables.relation import Relation
from linktrail.tables.workspace import Workspace

S = TypeVar("S", bound=ReadSettings)
_SHOWN_NAMES = 3
_OPTIONS = [each for each in declared(PostSettings) if each.option.help]


def _items(source: Any) -> list[object]:
    if isinstance(source, str | os.PathLike) or is_frame(source):
        source = [source]
    elif isinstance(source, bytes | Mapping) or hasattr(source, "read") or not isinstance(source, Iterable):
        raise TypeError(f"read() takes a path, a URL, a data frame or a list of those, not {type(source).__name__}.")
    return [
        os.fspath(each)
        if isinstance(each, os.PathLike)
        else each
        if is_frame(each)
        else as_text(each, "read", "extract")
        for each in source
    ]


class Source:
    def __init__(self, source: Any, settings: SourceSettings) -> None:
        self.settings, self._input = settings, Input(_items(source), Workspace())
        self.files = self._input.files
        names = ["stdin" if name == "-" else PurePath(name).name for name in self.files]
        self.name = ", ".join(names[:_SHOWN_NAMES]) + ", …" * (len(names) > _SHOWN_NAMES) or "a table"
        self._opened: dict[tuple[object, ...], Relation] = {}

    def spare(self, output: StrPath | None) -> list[str]:
        """Leave a file or folder that is to be written out of the input's folders. Give the files that are input."""
        if output:
            self._input.outputs.add(Path(output).resolve())
        return [*self.files, *self._input.opened]

    def merged(self, step: S) -> S:
        """A step's options, with those of `read` where it has none of its own."""
        names = (each.name for each in declared(PostSettings) if hasattr(step, each.name))
        unset = (name for name in names if getattr(step, name) == getattr(PostSettings, name))
        return replace(step, **{name: getattr(self.settings, name) for name in unset})

    def open(self, step: ReadSettings) -> Relation:
        own = {each.name: getattr(step, each.name) for each in _OPTIONS if hasattr(step, each.name)}
        settings = replace(self.settings, **own)
        if (key := tuple(vars(settings).values())) not in self._opened:
            self._opened[key] = relation = self._input.open(settings)
            for sentence in relation.remarks.losses:
                warn(sentence)
        return self._opened[key]

    def refuse_urls(self) -> None:
        """Posts are not fetched, so what looks like a link is a file that is not there."""
        for link in self._input.links:
            raise no_such_file(link)
