"""Unwrapping links, dropping their trackers and splitting them into parts, with no network."""

from collections import Counter
from functools import lru_cache, partial

from linktrail.api.outlets import Outlets
from linktrail.model import Cleaned, Summary, counted
from linktrail.parallel import cores, in_order
from linktrail.settings import RuleSettings, SiteSettings, keywords
from linktrail.tables import names
from linktrail.tables.cells import Dialect
from linktrail.tables.choose import destination_sql
from linktrail.tables.relation import Relation
from linktrail.tables.writing import Output
from linktrail.urls.clean import clean_link
from linktrail.urls.rules import load_rules
from linktrail.urls.sites import SiteFilter

_WORTH_WORKERS = 16  # batches
_CLEANED, _NO_URL, _LEFT_OUT = "cleaned", "not whole web URLs", "left out by site"


@keywords(RuleSettings)
def clean(url: str, settings: RuleSettings) -> Cleaned:
    """A link unwrapped, without its trackers and in parts. Every field is empty if it is not a whole web URL."""
    return clean_link(url if isinstance(url, str) else "", load_rules(settings.rules))


class _Cleaner:
    """Turns a batch of links and their rows into lines. It may run in another process."""

    def __init__(self, settings: SiteSettings, outlets: Outlets, dialect: Dialect) -> None:
        self._rules, self._sites = load_rules(settings.rules), SiteFilter(settings.site, settings.exclude_site)
        self._outlets, self._dialect = outlets, dialect
        self._added = lru_cache(maxsize=1 << 16)(self._cells)

    def _cells(self, link: str) -> tuple[str, bytes]:
        parts = clean_link(link, self._rules)
        if self._sites.active and not self._sites.takes(parts.host):
            return _LEFT_OUT, b""
        shortened = "true" if parts.shortened else "false" if parts.clean_url else ""
        labels = self._outlets.labels(parts) if self._outlets.columns else ()
        return _CLEANED if shortened else _NO_URL, self._dialect.join(("", *parts[:-1], shortened, *labels))

    def __call__(self, batch: list[tuple[str, bytes]]) -> tuple[bytes, Counter[str]]:
        results = [self._added(row[0]) for row in batch]
        lines = [b"%b%b\n" % (row[1], tail) for row, (_, tail) in zip(batch, results, strict=True) if tail]
        return b"".join(lines), Counter([result[0] for result in results])


def clean_table(table: Relation, column: str | None, settings: SiteSettings, output: Output) -> Summary:
    link, outlets = destination_sql(table, column), Outlets(settings.match, load_rules(settings.rules), table.workspace)
    make = partial(_Cleaner, settings, outlets, output.dialect)
    ours = names.distinct([*Cleaned._fields, *outlets.columns])
    counts = Counter(dict.fromkeys((_CLEANED, _NO_URL, _LEFT_OUT), 0))
    output.check_room(0 if settings.site or settings.exclude_site else table.rows)
    with output.open([*names.make_way(table.columns, ours), *ours], {"shortened": bool}) as sheet:
        batches = table.batches([link, output.dialect.sql(table.cells)])
        for lines, fates in in_order(make, batches, cores(), _WORTH_WORKERS):
            sheet.write(lines)
            counts.update(fates)
    return table.summary(f"Read {counted(table.rows, 'link')}.", counts)
