"""The commands that end in a page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from linktrail.cli.messages import finish, progress_display, say
from linktrail.cli.options import command, inputs
from linktrail.settings import BookmarkSettings, DemoSettings, PostSettings, ReportSettings, ResolveSettings, as_flags

if TYPE_CHECKING:
    from linktrail.api.resolved_posts import ResolvedPosts


@contextmanager
def _resolved(
    arguments: Sequence[str], read: PostSettings, settings: ResolveSettings, outputs: Sequence[Path]
) -> Iterator["ResolvedPosts"]:
    from linktrail.api.resolved_posts import resolve_posts
    from linktrail.files import check_not_input
    from linktrail.net.dns import system_lookup
    from linktrail.tables.reading import open_table
    from linktrail.tables.workspace import Workspace

    for path in outputs:
        check_not_input(path, arguments)
    with Workspace() as workspace:
        with progress_display() as watcher:
            table = open_table(inputs(arguments), read, workspace, links=False)
            posts = resolve_posts(table, read, settings, watcher, system_lookup)
        for account in posts.accounts:
            finish(replace(account, interrupted=False))
        yield posts


@command("report", "POSTS...", settings=ReportSettings, read=PostSettings, resolving=ResolveSettings)
def report(arguments: Sequence[str], settings: ReportSettings, read: PostSettings, resolving: ResolveSettings) -> None:
    """Extract, resolve and count, with a page to look at.

    Writes index.html, links.csv, the top tables and an edge list for Gephi. A table of links, resolved
    or not, will do in place of posts.

    \b
    linktrail report tweets.csv -o report
    """
    from linktrail.api.report import FILES, Report
    from linktrail.files import make_folder

    if not settings.output:
        raise click.UsageError("Name the folder to write with -o, such as -o report.")
    make_folder(folder := Path(settings.output), "-o")
    with _resolved(arguments, read, resolving, [folder / name for name in FILES]) as posts:
        name = ", ".join(Path(each).name for each in arguments[:3]) + (", …" if len(arguments) > 3 else "")
        finish(Report(posts, settings, folder).write(name.strip("-") or "stdin", as_flags(settings, read, resolving)))


@command("bookmarks", "POSTS...", settings=BookmarkSettings, read=PostSettings, resolving=ResolveSettings)
def bookmarks(
    arguments: Sequence[str], settings: BookmarkSettings, read: PostSettings, resolving: ResolveSettings
) -> None:
    """Make a page of favourites, with their real links.

    From X's archive it takes the likes. The page can be searched, and marks the links that have died.

    \b
    linktrail bookmarks twitter-archive.zip -o bookmarks.html
    linktrail bookmarks like.js --format netscape -o import.html
    """
    from linktrail.api.bookmarks import bookmark_format, write_bookmarks

    bookmark_format(settings)
    with _resolved(arguments, replace(read, likes=True), resolving, [Path(settings.output or "")]) as posts:
        finish(write_bookmarks(posts, settings))


@command("demo", settings=DemoSettings)
def demo(settings: DemoSettings) -> None:
    """Try it on made-up posts, with no internet."""
    from linktrail.demo.run import run_demo

    say("These posts, people and sites are made up. Their web runs on this machine, and your cache is left alone.")
    with progress_display() as watcher:
        run_demo(Path(settings.output), finish, watcher)
