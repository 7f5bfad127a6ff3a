"""The commands of the main job. Each imports its job only when run, which keeps --help quick."""

from collections.abc import Sequence

from linktrail.cli.messages import finish, progress_display
from linktrail.cli.options import command, table_job
from linktrail.settings import PostSettings, ReadSettings, ResolveSettings, SiteSettings, TopSettings, WriteSettings


@command("extract", "POSTS...", read=PostSettings, write=WriteSettings)
def extract(arguments: Sequence[str], read: PostSettings, write: WriteSettings) -> None:
    """Find the links in posts.

    Gives one row for each link: `url`, then the post's columns. POSTS are tables, platform exports,
    text, Markdown or HTML files, folders or zips of those, or - for stdin.

    \b
    linktrail extract tweets.csv -o links.csv
    """
    from linktrail.api.extract import extract_table

    with table_job(arguments, read, write, links=False) as (table, output):
        finish(extract_table(table, read, output))


@command("resolve", "LINKS...", read=ReadSettings, write=WriteSettings, settings=ResolveSettings)
def resolve(arguments: Sequence[str], read: ReadSettings, write: WriteSettings, settings: ResolveSettings) -> None:
    """Follow links to their end.

    Gives `longurl`, the input's columns, then how each chain went. LINKS are files, - for stdin, or
    URLs. Answers are kept in a cache, so running the same command again goes on where it stopped.

    \b
    linktrail resolve links.csv -o resolved.csv
    linktrail resolve bit.ly/abc
    """
    from linktrail.api.resolve_table import resolve_table

    with table_job(arguments, read, write) as (table, output), progress_display() as watcher:
        finish(resolve_table(table, read.column, settings, output, watcher))


@command("clean", "LINKS...", read=ReadSettings, write=WriteSettings, settings=SiteSettings)
def clean(arguments: Sequence[str], read: ReadSettings, write: WriteSettings, settings: SiteSettings) -> None:
    """Unwrap links, drop trackers and split them into parts.

    Uses no network. `clean_url` opens the same page as the link; `url_key` is for counting.

    \b
    linktrail clean resolved.csv --site youtube.com
    """
    from linktrail.api.clean import clean_table

    with table_job(arguments, read, write) as (table, output):
        finish(clean_table(table, read.column, settings, output))


@command("top", "LINKS...", settings=TopSettings, read=ReadSettings, write=WriteSettings)
def top(arguments: Sequence[str], read: ReadSettings, write: WriteSettings, settings: TopSettings) -> None:
    """Count the most shared URLs, sites or videos.

    Gives `count`, `users` (different authors, where known) and `share` (of the rows counted).

    \b
    linktrail top resolved.csv --by domain --no-reposts
    """
    from linktrail.api.top import top_table

    with table_job(arguments, read, write) as (table, output):
        finish(top_table(table, read.column, settings, output))
