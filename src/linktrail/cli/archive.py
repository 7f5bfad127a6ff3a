"""The commands that keep whole pages."""

from collections.abc import Sequence

import click

from linktrail.cli.messages import finish, watched_run
from linktrail.cli.options import Keywords, command, read
from linktrail.parallel import cores
from linktrail.settings import (
    ArchiveTableSettings,
    CapturesSettings,
    InputFileSettings,
    PagesSettings,
    PrintSettings,
    WriteSettings,
)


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


@command("captures", "PREFIX...", one=PrintSettings, write=WriteSettings, options=CapturesSettings)
def captures(arguments: Sequence[str], one: Keywords, write: Keywords, options: Keywords) -> None:
    """List what WARC files hold, or read pages back.

    PREFIX is what --warc-file was given, or a WARC, a folder or a WACZ, from any tool.

    \b
    linktrail captures pages/web
    linktrail captures pages/web --text -o articles.csv
    linktrail captures pages/web --print https://example.org/story
    """
    from linktrail.api import captures as stored

    if not arguments:
        raise click.UsageError("Give the prefix that --warc-file had, or a WARC file.")
    if one["print"] is not None:
        if options["text"] or write["format"]:
            raise click.UsageError("--print writes a page and no table, so it cannot go with --text or --format.")
        finish(stored.write_capture(arguments, one["print"], write["output"], cores()))
        return
    stored.check_output(**write)
    table = stored.captures(arguments, workers=cores(), **options)
    table.write(**write)
    finish(table.summary)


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
