"""Writing a report: its tables, and a page that answers a researcher's questions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from linktrail.analysis.ranking import COUNTED, Ranking
from linktrail.analysis.report import ReportCounts
from linktrail.atomic import atomic_write, check_writable, make_folder
from linktrail.html.page import render
from linktrail.html.timeline import timeline
from linktrail.model import State, Summary
from linktrail.settings import ReportSettings, WriteSettings
from linktrail.tables.relation import Relation
from linktrail.tables.types import text_columns
from linktrail.tables.writing import Output
from linktrail.text import counted

_PAGE, _LINKS, _NETWORK = "index.html", "links.csv", "network.csv"
_RANKINGS = {"url": "top_urls.csv", "domain": "top_sites.csv", "video": "top_videos.csv"}
_TABLES = (_LINKS, *_RANKINGS.values(), _NETWORK)
_CHARTED_SITES = 6


class Provenance(NamedTuple):
    """What a page says of how it was made."""

    name: str
    flags: Sequence[str]
    steps: Sequence[Summary]


def check_report(settings: ReportSettings, inputs: Sequence[str]) -> None:
    make_folder(folder := Path(settings.output), "-o")
    for name in (_PAGE, *_TABLES):
        check_writable(folder / name, inputs)


def write_report(table: Relation, settings: ReportSettings, provenance: Provenance) -> Summary:
    folder, counts = Path(settings.output), ReportCounts(table, settings)

    def output(name: str) -> Output:
        return Output(WriteSettings(folder / name))

    output(_LINKS).write(table)
    rankings = {by: counts.ranking(by) for by in _RANKINGS}
    for by, name in _RANKINGS.items():
        output(name).write(rankings[by].rows)
    with output(_NETWORK).open(text_columns(["Source", "Target", "Weight", "Type"])) as sheet:
        sheet.write_rows((*edge, "Directed") for edge in counts.edges())
    summary = Summary(
        f"Counted {counted(table.rows, 'link')}.", rankings["url"].account, earlier=list(provenance.steps)
    )
    page = _page(counts, rankings, summary, provenance)
    with atomic_write(folder / _PAGE) as file:
        file.write(page)
    return replace(summary, notes=[f"The report is {(folder / _PAGE).resolve()}, with its tables beside it."])


def _page(counts: ReportCounts, rankings: dict[str, Ranking], summary: Summary, provenance: Provenance) -> bytes:
    sites, ages, overview = counts.top("domain"), counts.states_by_age(), counts.overview()
    states = sum(ages.values(), Counter[str]())
    figures = {
        "shares counted": summary.counts.get(COUNTED, 0),
        "different pages": rankings["url"].rows.rows,
        "sites": rankings["domain"].rows.rows,
        **({"authors": overview.authors} if overview.authors else {}),
        **({"shares recovered from an archive": overview.recovered} if overview.recovered else {}),
        "of links have rotted": f"{states[State.ROTTED] / max(1, states.total()):.1%}",
    }
    return render(
        "report.html",
        name=provenance.name,
        figures=figures,
        sites=sites,
        **counts.top_pages()._asdict(),
        ages=ages,
        states=list(map(str, State)),
        timeline=timeline(counts.by_day([site.name for site in sites[:_CHARTED_SITES]])),
        undated=overview.undated,
        why_undated=counts.why_undated,
        accounts=summary.steps,
        unfinished=counts.unfinished,
        checked=(overview.first_checked, overview.last_checked),
        today=datetime.now(UTC).date(),
        options=" ".join(provenance.flags),
        files=_TABLES,
    )
