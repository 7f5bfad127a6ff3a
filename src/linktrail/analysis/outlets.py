"""Labelling links from a list of outlets: sites, hosts or the starts of URLs."""

import os
from collections import defaultdict

from linktrail.errors import InputError
from linktrail.options import StrPath
from linktrail.settings import SourceSettings
from linktrail.tables import names
from linktrail.tables.layout import is_link
from linktrail.tables.workspace import Workspace
from linktrail.urls.clean import clean_link
from linktrail.urls.rules import Rules

_LABELS = (frozenset({"outlet"}), frozenset({"name", "label", "title", "media", "source"}))


def _split(url_key: str) -> tuple[str, str]:
    host, slash, rest = url_key.replace("?", "/?", 1).partition("/")
    return host, (slash + rest).replace("/?", "?").casefold()


class Outlets:
    """`columns` are `outlet` (the entry's name, or else the entry itself) and the list's others."""

    def __init__(self, path: StrPath | None, rules: Rules, workspace: Workspace) -> None:
        self.columns: list[str] = []
        self._by_host: defaultdict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        if not path:
            return
        from linktrail.tables.reading import Input, as_links  # which a worker that only labels can do without

        table = as_links(Input([os.fspath(path)], workspace).open(SourceSettings(copy=False)))
        rows = list(table.texts([f"trim({cell})" for cell in table.cells]))
        at = max(
            range(len(table.cells)), key=lambda column: sum(is_link(row[column].removeprefix("*.")) for row in rows)
        )
        label = next((each for each in names.best(table.columns, _LABELS) if each != at), at)
        others = [each for each in range(len(table.cells)) if each not in (at, label)]
        self.columns = names.distinct(["outlet", *(table.columns[each] for each in others)])
        for row in rows:
            labels = (row[label] or row[at], *(row[each] for each in others))
            for entry in row[at].replace("|", " ").split():
                if not (parts := clean_link(entry.removeprefix("*."), rules)).clean_url:
                    raise InputError(f"{table.name} lists {entry!r}, which is neither a site nor the start of a URL.")
                host, start = _split(parts.url_key)
                if self._by_host[host].setdefault(start, labels) != labels and label != at:
                    raise InputError(f"{table.name} lists {entry} twice, with different labels. Keep one.")

    def labels(self, url_key: str, path: str) -> tuple[str, ...]:
        """The labels of the closest entry: the longest host, and then the longest run of whole path segments."""
        host, rest = _split(url_key)
        # A post's key has lost the account's name, which its own path still has.
        paths = (rest, path.casefold())
        while host:
            starts = self._by_host.get(host, {})
            if fitting := [
                each
                for each in starts
                if any(f"{own}/".startswith((f"{each}/", f"{each}?", f"{each}&")) for own in paths)
            ]:
                return starts[max(fitting, key=len)]
            host = host.partition(".")[2]
        return ("",) * len(self.columns)
