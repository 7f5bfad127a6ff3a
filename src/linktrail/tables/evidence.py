"""What a table's first rows show of each column. Every command chooses its column from this."""

import re
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from linktrail.tables import names
from linktrail.tables.layout import is_link
from linktrail.tables.relation import Relation
from linktrail.urls.find import find_links, links_in_cell

_MOST_COLUMNS = 200
_NO_SHARES = re.compile(
    "avatar|image|img|profile|permalink|source$|thumb|client|photo|media|cover|icon|picture|banner|logo|playaddr|download"
    "|^(?:author|user|owner|account)|^(?:tweet|post|status|article)(?:url|link)$"
)
_MEDIA = re.compile(r"https?://[^/]*cdn[^/]*/|[^?]*\.(?:jpe?g|png|gif|webp|mp4|image)(?:[?~]|$)", re.IGNORECASE)
_POST_ADDRESS = re.compile(
    r"https?://[^/]+/(?:[^?]*/)?(?:status(?:es)?|posts?|permalink|comments|p|video|@[^/]+)/[\w-]+"
)


@dataclass(frozen=True, eq=False)
class Column:
    cell: str
    name: str
    values: list[str]  # those that are not empty
    ids: list[str]  # of their rows
    is_typical: bool  # the values are from the first rows, and were not searched for

    @cached_property
    def holds_urls(self) -> bool:
        """Whether its cells are links, or lists of them, and not prose."""
        values = self.values[:100]
        whole = sum(
            is_link(value) or (value[0] in "[c" and value.lstrip("[c(\"' ").startswith("http")) for value in values
        )
        return bool(values) and 2 * whole >= len(values)

    @cached_property
    def _found(self) -> list[str]:
        find = links_in_cell if self.holds_urls else find_links
        return [link for value in self.values if "." in value for link in find(value)]

    @cached_property
    def links(self) -> float:
        """How many its values hold. A site's bare name in prose counts for little: notes and titles have those."""
        count = sum(1 if self.holds_urls or "/" in link else 0.01 for link in self._found)
        return count if self.is_typical else min(count, 0.001)

    @cached_property
    def may_share(self) -> bool:
        """Whether it may hold what was shared, and not pictures, profiles or objects that are full of those."""
        if _NO_SHARES.search(names.fold(self.name.rpartition(".")[2])) or any(
            each[:2] in ('{"', "[{") for each in self.values[:5]
        ):
            return False
        return not self._found or 5 * sum(bool(_MEDIA.match(link)) for link in self._found) < 4 * len(self._found)

    @cached_property
    def is_own_address(self) -> bool:
        """Whether each row's link is to the post itself: it has the row's id, or all are one platform's posts."""
        if not self.holds_urls:
            return False
        named = sum(
            len(identity) > 4 and identity in value for value, identity in zip(self.values, self.ids, strict=False)
        )
        one_site = len({value.split("/")[2].removeprefix("www.") for value in self.values if value.count("/") > 1}) == 1
        posts = sum(bool(_POST_ADDRESS.match(value)) for value in self.values) if one_site else 0
        return 10 * max(named, posts) >= 9 * len(self.values)


_weighed: "WeakKeyDictionary[Relation, list[Column]]" = WeakKeyDictionary()


def columns_of(table: Relation) -> list[Column]:
    if table not in _weighed:
        _weighed[table] = _weigh(table)
    return _weighed[table]


def _weigh(table: Relation) -> list[Column]:
    usual = frozenset().union(*names.TEXT, *names.LINK, *names.EXPANDED)
    pairs = zip(table.cells, table.columns, strict=True)
    chosen = {cell: name for at, (cell, name) in enumerate(pairs) if at < _MOST_COLUMNS or names.fold(name) in usual}
    rows = table.first_rows([table.usual(names.ID) or "NULL", *chosen])
    columns = []
    for at, (cell, name) in enumerate(chosen.items(), 1):
        filled = [(row[at].strip(), row[0] or "") for row in rows if row[at] and row[at].strip() not in names.MISSING]
        if filled or names.fold(name) not in usual:
            columns.append(
                Column(cell, name, [value for value, _ in filled], [identity for _, identity in filled], True)
            )
        else:
            columns.append(
                Column(
                    cell,
                    name,
                    [each.strip() for each in table.sample(cell) if each.strip() not in names.MISSING],
                    [],
                    False,
                )
            )
    return columns


def column_at(table: Relation, cell: str) -> Column:
    known = next((column for column in columns_of(table) if column.cell == cell), None)
    return known or Column(cell, table.name_of(cell), [each.strip() for each in table.sample(cell)], [], True)


def best_named(table: Relation, ranks: tuple[frozenset[str], ...]) -> list[Column]:
    """The columns that have the most telling of these names."""
    return [column_at(table, table.cells[at]) for at in names.best(table.columns, ranks)]
