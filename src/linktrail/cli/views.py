"""The commands that end in a page."""

from collections.abc import Sequence

from linktrail.cli.messages import finish, say, watched_run
from linktrail.cli.options import Keywords, command, read
from linktrail.settings import BookmarkSettings, DemoSettings, ReportSettings


@command("report", "POSTS...", options=ReportSettings)
def report(arguments: Sequence[str], options: Keywords) -> None:
    """Extract, resolve and count, with a page to look at.

    Writes index.html, links.csv, the top tables and an edge list for Gephi. A table of links, resolved
    or not, will do in place of posts.

    \b
    linktrail report tweets.csv -o report
    """
    with watched_run() as watcher:
        links = read(arguments, options).report(progress=watcher, **options)
    finish(links.summary)


@command("bookmarks", "POSTS...", options=BookmarkSettings)
def bookmarks(arguments: Sequence[str], options: Keywords) -> None:
    """Make a page of favourites, with their real links.

    From X's archive it takes the likes. The page can be searched, and marks the links that have died.

    \b
    linktrail bookmarks twitter-archive.zip -o bookmarks.html
    linktrail bookmarks like.js --format netscape -o import.html
    """
    with watched_run() as watcher:
        links = read(arguments, options).bookmarks(progress=watcher, **options)
    finish(links.summary)


@command("demo", options=DemoSettings)
def demo(options: Keywords) -> None:
    """Try it on made-up posts, with no internet."""
    from linktrail.demo.run import run_demo

    say("These posts, people and sites are made up. Their web runs on this machine, and your cache is left alone.")
    with watched_run() as watcher:
        run_demo(options["output"], finish, watcher)
