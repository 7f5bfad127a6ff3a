"""Labelling links from a list of outlets: sites, hosts or the starts of URLs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from linktrail.errors import InputError
from linktrail.model import Cleaned
from linktrail.options import StrPath
from linktrail.settings import SourceSettings
from linktrail.tables import names
from linktrail.tables.layout import is_link
from linktrail.tables.workspace import Workspace
from linktrail.urls.clean import clean_link
from linktrail.urls.rules import Rules

_NAMES = (frozenset({"outlet"}), frozenset({"name", "outletname", "medianame", "title", "media"}))
_BOUNDARY = re.compile("[/?&]|$")
Labels = dict[str, str]  # by the column's name in lower case


def _split(url_key: str) -> tuple[str, str]:
    host, slash, rest = url_key.replace("?", "/?", 1).partition("/")
    return host, (slash + rest).replace("/?", "?").casefold()


def _starts(path: str) -> Iterator[str]:
    return (path[: boundary.start()] for boundary in _BOUNDARY.finditer(path[:2000]))


class _List:
    def __init__(self, path: StrPath, rules: Rules, workspace: Workspace) -> None:
        from linktrail.tables.reading import Input, as_links  # which a worker that only labels can do without

        table = as_links(Input([os.fspath(path)], workspace).open(SourceSettings(copy=False)))
        rows = list(table.texts([f"trim({cell})" for cell in table.cells]))
        at = max(
            range(len(table.cells)), key=lambda column: sum(is_link(row[column].removeprefix("*.")) for row in rows)
        )
        name = next((each for each in names.best(table.columns, _NAMES) if each != at), at)
        others = {table.columns[each]: each for each in range(len(table.cells)) if each not in (at, name)}
        self.columns = names.distinct(["outlet", *others])
        self.name_column = table.columns[name] if name != at else "outlet"
        self._by_host: defaultdict[str, dict[str, Labels]] = defaultdict(dict)
        for row in rows:
            values = (row[name] or row[at], *(row[each] for each in others.values()))
            labels = dict(zip(map(str.lower, self.columns), values, strict=True))
            for entry in row[at].replace("|", " ").split():
                if not (parts := clean_link(entry.removeprefix("*."), rules)).clean_url:
                    raise InputError(f"{table.name} lists {entry!r}, which is neither a site nor the start of a URL.")
                host, start = _split(parts.url_key)
                known = self._by_host[host].setdefault(start, labels)
                if known != labels and (name != at or known | {"outlet": ""} != labels | {"outlet": ""}):
                    raise InputError(f"{table.name} lists {entry} twice, with different labels. Keep one.")

    def labels(self, link: Cleaned) -> Labels:
        """Those of the closest entry: the longest host, and then the longest run of whole path segments."""
        host, rest = _split(link.url_key)
        while host:
            if entries := self._by_host.get(host):
                # A post's key has lost the account's name, which its own path still has.
                starts = [start for path in (rest, link.path.casefold()) for start in _starts(path) if start in entries]
                if starts:
                    return entries[max(starts, key=len)]
            host = host.partition(".")[2]
        return {}


class Outlets:
    """`columns` are `outlet` (the entry's name, or else the entry itself) and the lists' others."""

    def __init__(self, paths: Sequence[StrPath], rules: Rules, workspace: Workspace) -> None:
        self._lists = [_List(path, rules, workspace) for path in paths]
        spellings = {column.lower(): column for each in reversed(self._lists) for column in each.columns}
        self._keys = list(dict.fromkeys(column.lower() for each in self._lists for column in each.columns))
        self.columns = [spellings[key] for key in self._keys]

    def place_of(self, name: str) -> int | None:
        if name.lower() in self._keys:
            return self._keys.index(name.lower())
        return 0 if any(each.name_column.lower() == name.lower() for each in self._lists) else None

    def labels(self, *links: Cleaned) -> tuple[str, ...]:
        """Each list labels the first of the links that it knows. Where lists share a column, the first one's wins."""
        found = [next(filter(None, map(each.labels, links)), {}) for each in self._lists]
        return tuple(next(filter(None, (each.get(key) for each in found)), "") for key in self._keys)
