"""The commands that keep whole pages."""

from collections.abc import Sequence

import click

from linktrail.cli.messages import finish, watched_run
from linktrail.cli.options import Keywords, command, read
from linktrail.settings import ArchiveTableSettings, InputFileSettings, PagesSettings, WriteSettings


@command("archive", "LINKS...", listed=InputFileSettings, write=WriteSettings, options=ArchiveTableSettings)
def archive(arguments: Sequence[str], listed: Keywords, write: Keywords, options: Keywords) -> None:
    """Store pages in WARC files, with indexes.

    Fetches only what the files under the prefix lack, so running the same command again goes on
    where it stopped. Gives a row for each link, which says where its record is.

    \b
    linktrail archive links.txt --warc-file pages/web
    linktrail archive https://example.org --warc-file site --depth 3 --page-requisites --wacz
    """
    table = read([*listed["input_file"], *arguments], options)
    table.check_write(**write)
    with watched_run() as watcher:
        links = table.archive(progress=watcher, **options)
    links.write(**write)
    finish(links.summary)


@command("pages", "BASE PATH...", options=PagesSettings)
def pages(arguments: Sequence[str], options: Keywords) -> None:
    """Write a trail of pages into one file.

    Each PATH is joined to the URL before it, starting from BASE.

    \b
    linktrail pages https://example.org /notes/one.html two.html -o notes.txt
    """
    from linktrail.api.archive import write_pages

    if len(arguments) < 2:
        raise click.UsageError("Give a base URL and at least one path.")
    finish(write_pages(arguments[0], arguments[1:], **options))
