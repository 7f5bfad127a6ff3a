"""Writing a report: its tables, and a page that answers a researcher's questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from linktrail.analysis.ranking import COUNTED, Ranking
from linktrail.analysis.report import ReportCounts
from linktrail.api.notices import notices
from linktrail.atomic import atomic_write, check_writable, make_folder
from linktrail.findings import RotRow
from linktrail.html.charts import bar_chart
from linktrail.html.data import page_data
from linktrail.html.page import render
from linktrail.html.periods import bars
from linktrail.model import Summary
from linktrail.settings import ReportSettings, WriteSettings
from linktrail.tables.relation import Relation
from linktrail.tables.types import text_columns
from linktrail.tables.writing import Output
from linktrail.text import counted, percent

_PAGE = "index.html"
_RANKINGS = {"url": "top_urls.csv", "domain": "top_sites.csv", "video": "top_videos.csv"}
_TABLES = ("links.csv", *_RANKINGS.values(), "timeline.csv", "rot.csv", "network.csv", "timeline.svg", "rot.svg")
Rot = Mapping[str, Sequence[RotRow]]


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

    def write_rows(name: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        with output(name).open(text_columns(columns)) as sheet:
            sheet.write_rows(rows)

    output("links.csv").write(table)
    rankings, rot = {by: counts.ranking(by) for by in _RANKINGS}, counts.rot()
    for by, name in _RANKINGS.items():
        output(name).write(rankings[by].rows)
    write_rows("timeline.csv", ["day", "count", "users"], counts.days())
    write_rows("rot.csv", RotRow._fields, (list(map(str, row)) for rows in rot.values() for row in rows))
    output("network.csv").write(counts.edges())
    summary = Summary(
        f"Counted {counted(table.rows, 'link')}.", rankings["url"].account, earlier=list(provenance.steps)
    )
    page = _page(counts, rankings, rot, summary, provenance, has_names=not settings.no_names)
    for name, content in (*_charts(counts, rot), (_PAGE, page)):
        with atomic_write(folder / name) as file:
            file.write(content)
    return replace(summary, notes=[f"The report is {(folder / _PAGE).resolve()}, with its tables beside it."])


def _charts(counts: ReportCounts, rot: Rot) -> Iterator[tuple[str, bytes]]:
    incomplete = f" Incomplete: {counted(counts.unfinished, 'link')} not checked." * bool(counts.unfinished)
    unit, by_period, outside = bars(counts.by_hour()) or ("day", {}, 0)
    note = "UTC." + f" Not drawn: {counted(outside, 'share')} far outside this range." * bool(outside) + incomplete
    yield "timeline.svg", bar_chart("Shares over time", f"Shares each {unit}", by_period, note)
    parts = {row.name: round(100 * row.pages_rotted / row.pages_checked, 1) for row in rot["year"] if row.pages_checked}
    note = f"Of {counted(rot['all'][0].pages_checked, 'different page')} that were checked.{incomplete}"
    yield "rot.svg", bar_chart("Link rot by year of sharing", "% of checked pages that have rotted", parts, note)


def _page(
    counts: ReportCounts,
    rankings: dict[str, Ranking],
    rot: Rot,
    summary: Summary,
    provenance: Provenance,
    *,
    has_names: bool,
) -> bytes:
    overview, facts, [whole] = counts.overview(), counts.facts(), rot["all"]
    figures = {
        "shares counted": summary.counts.get(COUNTED, 0),
        "different pages": rankings["url"].rows.rows,
        "sites": rankings["domain"].rows.rows,
        **({"authors": overview.authors} if overview.authors else {}),
        **({"shares recovered from an archive": overview.recovered} if overview.recovered else {}),
        f"rotted, of {counted(whole.pages_checked, 'page')} checked": percent(whole.pages_rotted, whole.pages_checked),
    }
    return render(
        "report.html",
        name=provenance.name,
        notices=notices(provenance.flags, counts.unfinished) + facts.left_out,
        figures=figures,
        data=page_data(facts),
        has_names=has_names,
        labels=counts.labels,
        rot=rot,
        why_undated=counts.why_undated,
        accounts=summary.steps,
        checked=(overview.first_checked, overview.last_checked),
        today=datetime.now(UTC).date(),
        options=" ".join(provenance.flags),
        files=_TABLES,
    )
