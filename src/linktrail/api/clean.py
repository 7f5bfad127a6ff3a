"""Unwrapping a table's links, dropping their trackers and splitting them into parts."""

from collections.abc import Iterable
from functools import partial

from linktrail.analysis.outlets import Outlets
from linktrail.analysis.resolved import shared_url_sql
from linktrail.api.step import Step
from linktrail.model import Cleaned, SkipReason, Summary
from linktrail.settings import CleanSettings, SiteSettings
from linktrail.tables import names
from linktrail.tables.choose import destination_sql, link_notes
from linktrail.tables.extended import Added, Extended, Extension
from linktrail.tables.relation import Relation
from linktrail.tables.types import ColumnType, text_columns
from linktrail.text import counted
from linktrail.urls.clean import clean_all, clean_link
from linktrail.urls.rules import load_rules
from linktrail.urls.site_filter import SiteFilter

_CLEANED = "cleaned"
_NEXT = "\x1d"  # between the destination and the link as it was shared


class _Cleaner:
    """It may run in another process."""

    def __init__(self, settings: SiteSettings, outlets: Outlets) -> None:
        self._rules = load_rules(settings.rules)
        self._sites = SiteFilter(settings.site, settings.exclude_site, self._rules)
        self._outlets = outlets

    def __call__(self, keys: list[str]) -> Iterable[Added]:
        links = [key.partition(_NEXT)[0] for key in keys] if self._outlets.columns else keys
        return map(self._added, keys, clean_all(links, self._rules))

    def _added(self, key: str, parts: Cleaned) -> Added:
        if self._sites.active and not self._sites.takes(parts.host, parts.domain):
            return [], SkipReason.OTHER_SITE
        outlets = self._outlets
        labels = outlets.labels(clean_link(key.partition(_NEXT)[2], self._rules), parts) if outlets.columns else ()
        return [parts.cells() + labels], _CLEANED if parts.clean_url else SkipReason.NO_URL


def clean_links(links: Relation, settings: CleanSettings, workers: int) -> Step:
    outlets = Outlets(settings.match, load_rules(settings.rules), links.workspace)
    make = partial(_Cleaner, settings.narrowed(SiteSettings), outlets)
    make()  # refuses a bad --site now, and not when the rows are first needed
    columns = text_columns(names.distinct([*Cleaned._fields, *outlets.columns])) | {"shortened": ColumnType.BOOLEAN}
    key = f"replace({destination_sql(links, settings.link_column)}, '{_NEXT}', ' ')"
    if outlets.columns and (shared := shared_url_sql(links, settings.link_column)):
        key = f"concat({key}, '{_NEXT}', {shared})"
    cleaned = Extended(links, Extension(key, make, after=columns, workers=workers))

    def summary() -> Summary:
        labels = cleaned.labels
        counts = {label: labels[label] for label in (_CLEANED, SkipReason.NO_URL, SkipReason.OTHER_SITE)}
        account = links.summary(f"Read {counted(links.rows, 'link')}.", counts)
        account.notes += link_notes(links, settings.link_column)
        return account

    return Step(cleaned, summary)
