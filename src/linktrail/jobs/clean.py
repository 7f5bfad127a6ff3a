"""Unwrapping links, dropping their trackers and splitting them into parts, with no network."""

from collections import Counter
from functools import lru_cache

from linktrail.jobs.outlets import Outlets
from linktrail.model import Cleaned, Summary, counted
from linktrail.settings import RuleSettings, SiteSettings, keywords
from linktrail.tables import names
from linktrail.tables.choose import destination_sql
from linktrail.tables.table import Table
from linktrail.tables.writing import Output
from linktrail.urls.clean import clean_link
from linktrail.urls.rules import load_rules
from linktrail.urls.sites import SiteFilter

_CLEANED, _NO_URL, _LEFT_OUT = "cleaned", "not whole web URLs", "left out by site"


@keywords(RuleSettings)
def clean(url: str, settings: RuleSettings) -> Cleaned:
    """A link unwrapped, without its trackers and in parts. Every field is empty if it is not a whole web URL."""
    return clean_link(url if isinstance(url, str) else "", load_rules(settings.rules))


def clean_table(table: Table, column: str | None, settings: SiteSettings, output: Output) -> Summary:
    rules, sites = load_rules(settings.rules), SiteFilter(settings.site, settings.exclude_site)
    link, dialect = destination_sql(table, column), output.dialect
    outlets = Outlets(settings.match, rules, table.workspace)
    ours = names.distinct([*Cleaned._fields, *outlets.columns])
    separator = dialect.separator.encode()
    counts = Counter(dict.fromkeys((_CLEANED, _NO_URL, _LEFT_OUT), 0))
    output.check_room(0 if sites.active else table.rows)

    @lru_cache(maxsize=1 << 16)
    def added(link: str) -> tuple[str, bytes]:
        parts = clean_link(link, rules)
        if sites.active and not sites.takes(parts.host):
            return _LEFT_OUT, b""
        shortened = "true" if parts.shortened else "false" if parts.clean_url else ""
        return _CLEANED if shortened else _NO_URL, b"%b%b\n" % (
            separator,
            dialect.join((*parts[:-1], shortened, *(outlets.labels(parts) if outlets.columns else ()))),
        )

    with output.open([*names.make_way(table.columns, ours), *ours], {"shortened": bool}) as sheet:
        for batch in table.batches([link, dialect.sql(table.cells)]):
            results = [added(row[0]) for row in batch]
            counts.update([result[0] for result in results])
            sheet.write(b"".join([row[1] + tail for row, (_, tail) in zip(batch, results, strict=True) if tail]))
    return table.summary(f"Read {counted(table.rows, 'link')}.", counts)
