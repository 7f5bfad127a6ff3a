"""The commands that keep whole pages."""

from collections.abc import Sequence
from dataclasses import replace

import click

from linktrail.cli.messages import finish, progress_display
from linktrail.cli.options import command, table_job
from linktrail.settings import ArchiveSettings, InputFileSettings, PagesSettings, ReadSettings, WriteSettings


@command(
    "archive", "LINKS...", listed=InputFileSettings, read=ReadSettings, write=WriteSettings, settings=ArchiveSettings
)
def archive(
    arguments: Sequence[str],
    listed: InputFileSettings,
    read: ReadSettings,
    write: WriteSettings,
    settings: ArchiveSettings,
) -> None:
    """Store pages in WARC files, with indexes.

    Fetches only what the files under the prefix lack, so running the same command again goes on
    where it stopped. Gives a row for each link, which says where its record is.

    \b
    linktrail archive links.txt --warc-file pages/web
    linktrail archive https://example.org --warc-file site --depth 3 --page-requisites --wacz
    """
    from linktrail.api.archive_table import archive_table

    with table_job([*listed.input_file, *arguments], read, write) as (table, output), progress_display() as watcher:
        finish(archive_table(table, read.column, settings, output, watcher))


@command("pages", "BASE PATH...", settings=PagesSettings)
def pages(arguments: Sequence[str], settings: PagesSettings) -> None:
    """Write a trail of pages into one file.

    Each PATH is joined to the URL before it, starting from BASE.

    \b
    linktrail pages https://example.org /notes/one.html two.html -o notes.txt
    """
    from linktrail.api.pages import write_pages

    if len(arguments) < 2:
        raise click.UsageError("Give a base URL and at least one path.")
    finish(write_pages(arguments[0], replace(settings, paths=arguments[1:])))
