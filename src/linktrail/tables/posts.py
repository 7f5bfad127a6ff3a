"""What a table tells of the post behind each row, as SQL."""

import re

from linktrail.errors import InputError
from linktrail.tables import names
from linktrail.tables.evidence import column_at
from linktrail.tables.relation import SAMPLE_ROWS, Relation

_NO = ("", "0", "0.0", "false", "f", "no", "n", "na", "nan", "null", "none", "falsch", "faux", "falso")
_OWN_KEYS = ("'x.com/i/status/' || {}", "'reddit.com/comments/' || {} || '/'")
_ID_NAME = re.compile(r"(?:^|[\W_])id(?:_str)?$|[a-z]I[dD]$|^I[dD]$")
ROUNDED = r"^\d([.,]\d+)?[eE]\+\d+$"


def author_sql(table: Relation, chosen: str | None, *, by_name: bool = False) -> str:
    """Who posted, or NULL. Names that differ in letter case or a leading @ are one author.

    An id outlasts a change of name, so it comes first unless `by_name`. Each row takes the first that it has.
    """
    ranks = (*names.AUTHOR[1:], names.AUTHOR[0]) if by_name else names.AUTHOR
    found = []
    for cell in [table.require(chosen)] if chosen else table.all_usual(ranks):
        values = [value for value in table.sample(cell) if value not in names.MISSING]
        if values and (chosen or not any(map(is_rounded, values))):
            if values[0].startswith("{"):  # a JSON object, whose counts change from post to post
                keys = ", ".join(
                    f"{cell} ->> '{key}'" for key in ("screen_name", "username", "handle", "id_str", "id", "name")
                )
                cell = f"CASE WHEN json_valid({cell}) THEN coalesce({keys}, {cell}) ELSE {cell} END"
            found.append(f"CASE WHEN {cell} NOT IN {names.MISSING} THEN nullif(lower(trim({cell}, ' @')), '') END")
    return f"coalesce({', '.join(found)})" if found else "NULL"


def note_rounded_ids(table: Relation) -> None:
    ids = {cell: name for cell, name in zip(table.cells, table.columns, strict=True) if _ID_NAME.search(name)}
    rows = table.workspace.rows(f"SELECT {', '.join(ids)} FROM {table.sql} LIMIT {SAMPLE_ROWS}") if ids else []
    for at, name in enumerate(ids.values()):
        values = [row[at] for row in rows if row[at]]
        padded = [value for value in values if re.fullmatch(r"\d{15}0{3,}", value)]
        if rounded := [*filter(is_rounded, values), *(padded if 2 * len(padded) > len(values) else [])]:
            table.remarks.notes.append(
                f"The ids in {name!r} look rounded by a spreadsheet ({rounded[0]}). Get them from the original export."
            )


def is_rounded(value: str) -> bool:
    """Whether a long id has been through a spreadsheet, which leaves many of them alike."""
    return re.match(ROUNDED, value) is not None


def repost_sql(table: Relation) -> str:
    """By a flag where the row has one, and else by its text."""
    tests = [f"lower(trim({flag})) NOT IN {_NO}" for flag in table.all_usual(names.REPOST)]
    tests += [f"regexp_matches({text}, '^\\s*RT @')" for text in table.all_usual(names.TEXT)]
    if not tests:
        raise InputError(
            f"--no-reposts needs a column is_repost, or the posts' text. {table.name} has: {table.listing()}."
        )
    return f"coalesce({', '.join(tests)}, false)"


def own_links_sql(table: Relation) -> str:
    """A list of what stands for the post itself, if anything does: its addresses, and its `url_key` on X or Reddit."""
    addresses = table.all_usual(names.OWN_ADDRESS)
    if (address := table.find("input_url")) and not column_at(table, address).is_own_address:
        addresses.remove(address)
    ids = [*table.all_usual(names.ID), *(f"regexp_extract({cell}, '/status(?:es)?/(\\d+)', 1)" for cell in addresses)]
    keys = [key.format(each) for key in _OWN_KEYS for each in ids]
    return f"[{', '.join([*addresses, *keys])}]::VARCHAR[]" if addresses or keys else ""
