"""What a table tells of the post behind each row, as SQL."""

import re

from linktrail.errors import InputError
from linktrail.tables import names
from linktrail.tables.table import Table

_NO = ("", "0", "0.0", "false", "f", "no", "n", "na", "nan", "null", "none", "falsch", "faux", "falso")
_ROUNDED = r"^\d([.,]\d+)?[eE]\+\d+$"


def author_sql(table: Table) -> str | None:
    """Who posted. Names that differ in letter case or a leading @ are one author."""
    for rank in names.AUTHOR:
        for at in names.best(table.columns, [rank]):
            values = table.sample(table.cells[at])
            if values and not any(map(is_rounded, values)):
                return f"nullif(lower(trim({table.cells[at]}, ' @')), '')"
    return None


def is_rounded(value: str) -> bool:
    """Whether a long id has been through a spreadsheet, which leaves many of them alike."""
    return re.match(_ROUNDED, value) is not None


def repost_sql(table: Table) -> str:
    if flag := table.usual(names.REPOST):
        return f"lower(trim(coalesce({flag}, ''))) NOT IN {_NO}"
    if text := table.usual(names.TEXT):
        return f"regexp_matches(coalesce({text}, ''), '^\\s*RT @')"
    raise InputError(f"--no-reposts needs a column is_repost, or the posts' text. {table.name} has: {table.listing()}.")
