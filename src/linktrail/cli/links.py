"""The commands of the main job."""

from collections.abc import Sequence

from linktrail.cli.messages import finish, watched_run
from linktrail.cli.options import Keywords, command, read
from linktrail.settings import CleanSettings, ExtractSettings, ResolveTableSettings, TopSettings, WriteSettings


@command("extract", "POSTS...", write=WriteSettings, options=ExtractSettings)
def extract(arguments: Sequence[str], write: Keywords, options: Keywords) -> None:
    """Find the links in posts.

    Gives one row for each link: `url`, then the post's columns. POSTS are tables, platform exports,
    text, Markdown or HTML files, folders or zips of those, or - for stdin.

    \b
    linktrail extract tweets.csv -o links.csv
    """
    table = read(arguments, options, copy=False)
    table.check_write(with_rows=False, **write)
    links = table.extract(**options)
    links.write(**write)
    finish(links.summary)


@command("resolve", "LINKS...", write=WriteSettings, options=ResolveTableSettings)
def resolve(arguments: Sequence[str], write: Keywords, options: Keywords) -> None:
    """Follow links to their end.

    Gives `longurl`, the input's columns, then how each chain went. LINKS are files, - for stdin, or
    URLs. Answers are kept in a cache, so running the same command again goes on where it stopped.

    \b
    linktrail resolve links.csv -o resolved.csv
    linktrail resolve bit.ly/abc
    """
    table = read(arguments, options)
    table.check_write(**write)
    with watched_run() as watcher:
        links = table.resolve(progress=watcher, **options)
    links.write(**write)
    finish(links.summary)


@command("clean", "LINKS...", write=WriteSettings, options=CleanSettings)
def clean(arguments: Sequence[str], write: Keywords, options: Keywords) -> None:
    """Unwrap links, drop trackers and split them into parts.

    Uses no network. `clean_url` opens the same page as the link; `url_key` is for counting.

    \b
    linktrail clean resolved.csv --site youtube.com
    """
    table = read(arguments, options, copy=False)
    table.check_write(with_rows=False, **write)
    links = table.clean(**options)
    links.write(**write)
    finish(links.summary)


@command("top", "LINKS...", write=WriteSettings, options=TopSettings)
def top(arguments: Sequence[str], write: Keywords, options: Keywords) -> None:
    """Count the most shared URLs, sites or videos.

    Gives `count`, `users` (different authors, where known) and `share` (of the rows counted).

    \b
    linktrail top resolved.csv --by domain --no-reposts
    """
    table = read(arguments, options, copy=False)
    table.check_write(with_rows=False, **write)
    counts = table.top(**options)
    counts.write(**write)
    finish(counts.summary)
