"""The table that passes from step to step. A step imports its work when it is called, for a quick start."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from linktrail.api.source import Source
from linktrail.api.step import Step
from linktrail.atomic import check_writable
from linktrail.model import Summary
from linktrail.options import Settings, StrPath, keywords
from linktrail.settings import (
    ArchiveTableSettings,
    BookmarkSettings,
    CleanSettings,
    ExtractSettings,
    PostSettings,
    ReadSettings,
    ReportSettings,
    ResolveTableSettings,
    SourceSettings,
    TopSettings,
    WriteSettings,
)
from linktrail.tables import frames
from linktrail.tables.choose import destination_sql, without_other_shapes
from linktrail.tables.exports.reading import LINKS
from linktrail.tables.reading import as_links
from linktrail.tables.relation import Relation
from linktrail.tables.types import NUMBERS
from linktrail.tables.writing import Output
from linktrail.terminal import aligned
from linktrail.text import counted, strip_controls

S = TypeVar("S", bound=ReadSettings)
_SHOWN_ROWS, _SHOWN_LETTERS = 10, 80


@dataclass(frozen=True)
class _History:
    """How a table came about."""

    source: Source | None = None
    flags: Sequence[str] = ()
    earlier: Callable[[], list[Summary]] = list


class Table:
    """Rows of posts, links or counts. `linktrail.read` makes one, and each step gives a new one.

    A step's options are the flags of the command of the same name, as keywords.
    """

    def __init__(self, step: Step | None, history: _History | None = None) -> None:
        """With no step, it is the history's source as it was read."""
        self._step, self._history = step, history or _History()

    def _input(self, settings: S) -> tuple[Relation, S]:
        """The rows that a step starts from, and its options."""
        if self._step:
            return self._step.rows, settings
        assert self._history.source
        settings = self._history.source.merged(settings)
        return self._history.source.open(settings), settings

    def _links(self, settings: S) -> tuple[Relation, S]:
        rows, settings = self._input(settings)
        if not self._step:
            rows = without_other_shapes(as_links(rows), lambda shape: destination_sql(shape, settings.link_column))
        return rows, settings

    def _steps(self) -> list[Summary]:
        return self.summary.steps if self._step else []

    def _flags(self, settings: Settings) -> list[str]:
        return list(dict.fromkeys([*self._history.flags, *settings.as_flags()]))

    def _after(self, step: Step, settings: Settings) -> "Table":
        return Table(step, replace(self._history, flags=self._flags(settings), earlier=self._steps))

    def _inputs_beside(self, output: StrPath | None) -> list[str]:
        return self._history.source.spare(output) if self._history.source else []

    @keywords(ExtractSettings)
    def extract(self, settings: ExtractSettings) -> "Table":
        """One row for each link of each post: `url`, and then the post's columns."""
        from linktrail.api.extract import extract_links

        if not self._step and self._history.source:
            self._history.source.refuse_urls()
        posts, settings = self._input(settings)
        return self._after(extract_links(posts, settings), settings)

    @keywords(ResolveTableSettings)
    def resolve(self, settings: ResolveTableSettings) -> "Table":
        """Follow each link to its end. Gives `longurl`, this table's columns, and then how each chain went."""
        from linktrail.api.resolve_table import resolve_links

        links, settings = self._links(settings)
        return self._after(resolve_links(links, settings.link_column, settings), settings)

    @keywords(CleanSettings)
    def clean(self, settings: CleanSettings) -> "Table":
        """Add each link unwrapped, without its trackers and in parts. Uses no network."""
        from linktrail.api.clean import clean_links

        links, settings = self._links(settings)
        workers = self._history.source.settings.workers if self._history.source else 1
        return self._after(clean_links(links, settings, workers), settings)

    @keywords(TopSettings)
    def top(self, settings: TopSettings) -> "Table":
        """The most shared URLs, sites or videos, with `count`, `users` and `share`."""
        from linktrail.analysis.top import top

        links, settings = self._links(settings)
        rows, summary = top(links, settings)
        return self._after(Step(rows, lambda: summary), settings)

    @keywords(ArchiveTableSettings)
    def archive(self, settings: ArchiveTableSettings) -> "Table":
        """Store each link's page in WARC files whose names start with `warc_file`, and add where its record is."""
        from linktrail.api.archive import archive_links

        links, settings = self._links(settings)
        return self._after(archive_links(links, settings.link_column, settings), settings)

    @keywords(ReportSettings)
    def report(self, settings: ReportSettings) -> "Table":
        """Write a page and its tables into the folder `output`, and give the resolved links.

        What is not yet extracted or resolved, is first.
        """
        from linktrail.api.report import Provenance, check_report, write_report
        from linktrail.api.resolved_posts import resolve_posts

        check_report(settings, self._inputs_beside(settings.output))
        posts, settings = self._input(settings)
        links, steps = resolve_posts(posts, settings)
        name = self._history.source.name if self._history.source else "a table"
        summary = write_report(links, settings, Provenance(name, self._flags(settings), [*self._steps(), *steps]))
        return Table(Step(links, lambda: summary), replace(self._history, flags=self._flags(settings), earlier=list))

    @keywords(BookmarkSettings)
    def bookmarks(self, settings: BookmarkSettings) -> "Table":
        """Write favourites with their real links into the file `output`, and give the resolved links.

        From X's archive it takes the likes.
        """
        from linktrail.api.bookmarks import write_bookmarks
        from linktrail.api.resolved_posts import resolve_posts

        check_writable(Path(settings.output), self._inputs_beside(settings.output))
        posts, settings = self._input(replace(settings, likes=True))
        links, steps = resolve_posts(posts, settings)
        summary = write_bookmarks(links, settings, self._flags(settings), [*self._steps(), *steps])
        return Table(Step(links, lambda: summary), replace(self._history, flags=self._flags(settings), earlier=list))

    @cached_property
    def _rows(self) -> Relation:
        rows = self._input(PostSettings())[0]
        if LINKS not in rows.columns:
            return rows
        shown = rows.selected([column for column in rows.columns if column != LINKS], "true")
        return Relation(rows.workspace, rows.name, [shown], rows.remarks)

    @cached_property
    def summary(self) -> Summary:
        """The account of every row: of the last step, with those before it in `earlier`."""
        if not self._step:
            return self._rows.summary(f"Read {counted(len(self), 'row')}.", {"read": len(self)})
        summary = self._step.summary()
        return replace(summary, earlier=[*self._history.earlier(), *summary.earlier])

    @property
    def columns(self) -> list[str]:
        return list(self._rows.columns)

    def __len__(self) -> int:
        return self._rows.rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = self.columns
        return (dict(zip(columns, row, strict=True)) for row in self._rows.values())

    @keywords(WriteSettings)
    def write(self, settings: WriteSettings) -> None:
        """Write the rows to the file `output`, in the format of its extension, or to stdout."""
        Output(settings, self._inputs_beside(settings.output)).write(self._rows)

    def check_write(self, *, with_rows: bool = True, **options: Any) -> None:
        """Raise now what `write` would raise for these options, before a long step."""
        output = Output(settings := WriteSettings(**options), self._inputs_beside(settings.output))
        if with_rows:
            output.check_room(self._rows)

    def to_pandas(self) -> Any:
        """A pandas.DataFrame. Empty cells are missing values."""
        return frames.to_pandas(self._rows)

    def to_polars(self) -> Any:
        """A polars.DataFrame. Empty cells are nulls."""
        return frames.to_polars(self._rows)

    def _size(self) -> str:
        return f"{counted(len(self), 'row')}, {counted(len(self.columns), 'column')}"

    def _first_rows(self) -> list[list[str]]:
        rows = islice(self._rows.texts(), _SHOWN_ROWS)
        return [
            [cell[: _SHOWN_LETTERS - 1] + "…" if len(cell) > _SHOWN_LETTERS else cell for cell in row] for row in rows
        ]

    def __repr__(self) -> str:
        numeric = [kind in NUMBERS for kind in self._rows.types.values()]
        return f"Table of {self._size()}\n{aligned(self.columns, self._first_rows(), numeric)}".rstrip()

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(strip_controls(cell))}</{tag}>' for cell in cells)}</tr>"

        body = "".join(row("td", cells) for cells in self._first_rows())
        # The classes keep Jupyter from taking text between dollar signs for a formula.
        table = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{table}<thead>{row('th', self.columns)}</thead><tbody>{body}</tbody></table><p>{self._size()}</p>"


@keywords(SourceSettings)
def read(source: Any, settings: SourceSettings) -> Table:
    """A table of posts or links: from a file, a folder, a URL, a pandas, polars or Arrow table, or a list of those."""
    return Table(None, _History(Source(source, settings)))
