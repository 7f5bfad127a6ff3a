"""Every option, with its default, its check and its help. Commands and library calls both read them here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY
from datetime import date, datetime

from linktrail import validators as valid
from linktrail.credentials import redacted_header, redacted_proxy
from linktrail.errors import InputError
from linktrail.model import Progress
from linktrail.options import Settings, StrPath, flag, option, path_option, settings_class
from linktrail.system import System
from linktrail.version import VERSION


@settings_class(kw_only=True)
class ProgressSettings(Settings):
    progress: bool | Callable[[Progress], None] | None = option(None, "", validate=valid.progress)


@settings_class(kw_only=True)
class ReadSettings(ProgressSettings):
    column: Sequence[str] = option(
        (), "The column to read. Default: the obvious one.", "NAME", short="-c", repeats=True
    )
    encoding: str | None = option(None, "The input's encoding, such as cp1252. Default: detected.", "NAME")
    sheet: str | None = option(None, "The sheet of a workbook to read. Default: the first with links.", "NAME")
    source_column: str | None = option(None, "Add a column of this name, with the file that each row is from.", "NAME")

    @property
    def link_column(self) -> str | None:
        if len(self.column) > 1:
            raise InputError(
                "Links are read from one column. To take them from several, run `linktrail extract` first."
            )
        return next(iter(self.column), None)


@settings_class(kw_only=True)
class RepeatSettings(Settings):
    user_column: str | None = option(None, "The column of authors. Default: the obvious one.", "NAME")
    keep_repeats: bool = flag("Count a post each time that it stands in the input.")


@settings_class(kw_only=True)
class PostSettings(ReadSettings):
    base: str | None = option(None, "The URL that relative links in HTML or Markdown count from.", "URL", valid.web_url)
    likes: bool = flag("From X's archive, read the likes in place of your own posts.")


@settings_class(kw_only=True)
class ExtractSettings(RepeatSettings, PostSettings):
    pass


@settings_class(kw_only=True)
class SourceSettings(PostSettings):
    copy: bool = option(True, "", validate=valid.boolean)
    workers: int = option(1, "", validate=valid.whole(1, 1000))


@settings_class(kw_only=False)
class WriteSettings(Settings):
    output: StrPath | None = path_option(None, "The file to write, in the format of its extension.", short="-o")
    _: KW_ONLY
    format: str | None = option(None, "csv, tsv, json, jsonl, parquet, xlsx or table.", "NAME")


@settings_class(kw_only=True)
class RuleSettings(Settings):
    rules: Sequence[StrPath] = path_option(
        (), "A TOML file of your own rules, added to the built-in ones.", repeats=True
    )


@settings_class(kw_only=True)
class SiteSettings(RuleSettings):
    site: Sequence[str] = option((), "Take only links to this site or host.", "SITE", repeats=True)
    exclude_site: Sequence[str] = option((), "Leave out links to this site or host.", "SITE", repeats=True)
    match: Sequence[StrPath] = path_option(
        (), "Label links from a list of outlets: sites, or starts of URLs.", repeats=True
    )


@settings_class(kw_only=True)
class CleanSettings(SiteSettings, ReadSettings):
    pass


@settings_class(kw_only=True)
class RankSettings(Settings):
    top: int = option(20, "How many rows to give; 0 is all.", "N", valid.whole(0))


@settings_class(kw_only=True)
class PeriodSettings(Settings):
    since: str | date | None = option(None, "Take nothing before this, such as 2024-03-01.", "DATE", valid.period_start)
    until: str | date | None = option(None, "Take nothing after this day or time.", "DATE", valid.period_end)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.since, datetime) and self.until and not self.covers(self.since):
            raise InputError("--since is later than --until, so nothing would be counted.")

    def covers(self, timestamp: datetime) -> bool:
        """A bound with no offset is read on the timestamp's own clock."""
        bounds = [bound if isinstance(bound, datetime) else timestamp for bound in (self.since, self.until)]
        zone = timestamp.tzinfo or bounds[0].tzinfo or bounds[1].tzinfo
        since, until, timestamp = (each.replace(tzinfo=each.tzinfo or zone) for each in (*bounds, timestamp))
        return since <= timestamp <= until


@settings_class(kw_only=True)
class SearchSettings(PeriodSettings, RuleSettings, ProgressSettings):
    by: str = option(
        "search",
        "What to count: search, engine, charset or page.",
        "WHAT",
        valid.one_of("search", "engine", "charset", "page"),
    )
    rows: bool = flag("Give a row for each page view that came from an engine.")
    engine: Sequence[str] = option((), "Take only this engine.", "NAME", repeats=True)
    all_hits: bool = flag("Count images, scripts, failed requests and crawlers too.")
    fold_accents: bool = flag("Count searches that differ only in accents together.")
    site: Sequence[str] = option(
        (), "The log's own site, which is no engine. Default: worked out.", "SITE", repeats=True
    )
    site_search: str | bool | None = option(
        None,
        "Count the site's own search box too. Name its parameter (q, or /find?q) if it is unusual.",
        "[NAME]",
        valid.search_box,
        bare="auto",
    )
    charset: str | None = option(None, "The charset of the site's own search box, if not UTF-8.", "NAME")
    log_format: str | None = option(None, "An Apache LogFormat string. Default: recognised.", "FORMAT")

    @property
    def search_box(self) -> str:
        return str(self.site_search or "")


@settings_class(kw_only=True)
class SearchOutputSettings(SearchSettings, RankSettings, WriteSettings):
    per: Sequence[str] = option(
        (),
        "Give the top of each day, week, month, year, page or engine.",
        "WHAT",
        valid.one_of("day", "week", "month", "year", "page", "engine"),
        repeats=True,
    )
    workers: int = option(1, "", validate=valid.whole(1, 1000))


@settings_class(kw_only=True)
class DateSettings(PeriodSettings):
    date_column: str | None = option(None, "The column of dates. Default: the obvious one.", "NAME")
    date_order: str | None = option(
        None, "dmy or mdy, for dates such as 01/02/2024 that could be either.", "ORDER", valid.one_of("dmy", "mdy")
    )
    zone: Mapping[str, str] | Sequence[str] = option(
        (),
        "What a time zone with several meanings stands for, such as IST=+05:30.",
        "NAME=OFFSET",
        valid.zone,
        repeats=True,
    )


@settings_class(kw_only=True)
class ShareSettings(DateSettings, SiteSettings, RepeatSettings):
    no_reposts: bool = flag("Leave out reposts.")


@settings_class(kw_only=False)
class TopSettings(ShareSettings, RankSettings, ReadSettings):
    by: str = option("url", "What to count: url, domain, host, video, canonical, outlet or any column.", "WHAT")
    _: KW_ONLY
    per: Sequence[str] = option(
        (), "Give the top of each day, week, month, year or value of a column.", "WHAT", repeats=True
    )
    details: bool = flag("Add title, state, first_shared, last_shared and first_user.")
    weight: str | None = option(None, "Add the sum of this column, such as likes, and rank by it.", "COLUMN")


@settings_class(kw_only=True)
class NetSettings(RuleSettings, ProgressSettings):
    concurrency: int = option(512, "The most requests under way at once, in all.", "N", valid.whole(1, 10_000))
    per_site: int | None = option(
        None, "Connections to one site. Default: by kind of site.", "N", valid.whole(1, 10_000)
    )
    rate: float | None = option(
        None, "Requests a second to one site; 0 is no limit. Default: adaptive.", "R", valid.number(0)
    )
    site_rate: Mapping[str, float] | Sequence[str] = option(
        (), "The rate for one site.", "SITE=R", valid.site_rate, repeats=True
    )
    timeout: float = option(30, "The longest that a request may take.", "SECONDS", valid.seconds)
    retries: int = option(2, "Further tries after a failure that may pass.", "N", valid.whole(0, 100))
    max_redirects: int = option(20, "The longest chain to follow.", "N", valid.whole(0, 1000))
    user_agent: str = option(
        f"linktrail/{VERSION}", "How to introduce ourselves.", "TEXT", valid.header_value, short="-U"
    )
    header: Sequence[str] = option(
        (), "A header to send.", "'NAME: VALUE'", valid.header, repeats=True, redact=redacted_header
    )
    header_site: str | None = option(
        None, "The one site that gets headers which may hold credentials, or * for all.", "SITE"
    )
    load_cookies: StrPath | None = path_option(None, "Send the cookies of this cookies.txt, each to its own site.")
    proxy: str | None = option(
        None, "A proxy for all requests. Default: the usual variables.", "URL", redact=redacted_proxy
    )
    allow_network: Sequence[str] = option(
        (), "A range of non-public addresses that may be contacted.", "CIDR", repeats=True
    )
    system: System | None = option(None, "", validate=valid.instance_of(System, "a System"))


@settings_class(kw_only=True)
class CacheSettings(Settings):
    cache: StrPath | None = path_option(None, "The cache file. Default: one in your data folder.")


@settings_class(kw_only=True)
class ResolveSettings(CacheSettings, NetSettings):
    no_cache: bool = flag("Neither read nor write the cache.")
    max_age: float = option(30, "How long a cached answer lasts, in days or as 12h, 2w, 1y.", "AGE", valid.days)
    refresh: bool = flag("Ask again, whatever the cache holds.")
    offline: bool = flag("Ask nothing: repeat the last results from the cache.")
    head: bool = flag("Use HEAD where it works: less traffic, but no titles or in-page redirects.")
    only_shortened: bool = flag("Ask shorteners only, and stop at the first other URL.")
    recover: bool = flag("Look rotted links up in the Wayback Machine, which then knows that you have them.")
    wayback: str = option(
        "https://web.archive.org/web", "The archive to look in, if it replays alike.", "URL", valid.web_url
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.offline and (self.refresh or self.no_cache):
            raise InputError("--offline answers from the cache, so it cannot go with --refresh or --no-cache.")


@settings_class(kw_only=True)
class ResolveTableSettings(ResolveSettings, ReadSettings):
    pass


@settings_class(kw_only=False)
class ReportSettings(ShareSettings, PostSettings, ResolveSettings):
    output: StrPath = path_option("", "The folder to write.", "DIR", short="-o")
    _: KW_ONLY
    no_names: bool = flag("Leave authors' names out of all but links.csv, for a report that will be published.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.output:
            raise InputError("Name the folder to write with -o.")


@settings_class(kw_only=False)
class BookmarkSettings(DateSettings, RepeatSettings, PostSettings, ResolveSettings):
    output: StrPath = path_option("", "The file to write.", short="-o")
    _: KW_ONLY
    format: str | None = option(
        None,
        "page, netscape (for browsers and Pinboard) or instapaper. Default: page, or instapaper for .csv.",
        "NAME",
        valid.one_of("page", "netscape", "instapaper"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.output:
            raise InputError("Name the file to write, such as bookmarks.html, with -o.")
        if not self.format and not str(self.output).lower().endswith((".html", ".htm", ".csv")):
            raise InputError(
                "Bookmarks are written as .html (a page) or .csv (for Instapaper). Rename the file, or give --format."
            )


@settings_class(kw_only=True)
class DemoSettings(Settings):
    output: str = path_option("linktrail-demo", "The folder for the report.", "DIR", short="-o")


@settings_class(kw_only=True)
class FetchSettings(NetSettings):
    """For jobs that keep whole pages."""

    timeout: float = option(
        NetSettings.timeout, "The longest wait for the headers, or for more of a body.", "SECONDS", valid.seconds
    )
    max_size: int = option(100 << 20, "Cut a body after this many bytes.", "SIZE", valid.size, shown_default="100M")
    max_time: float | None = option(
        None, "Cut a body after this long. Default: ten timeouts.", "SECONDS", valid.seconds
    )
    wait: float = option(
        0, "The least pause between requests to one site.", "SECONDS", valid.number(0, 300, {"s": 1, "m": 60})
    )
    no_check_certificate: bool = flag("Accept any certificate, and old versions of TLS.")


@settings_class(kw_only=False)
class ArchiveSettings(FetchSettings):
    warc_file: StrPath = path_option("", "The start of the files' names, such as pages/web.", "PREFIX")
    _: KW_ONLY
    warc_max_size: int = option(
        1 << 30, "Start a new file after this many bytes.", "SIZE", valid.size, shown_default="1G"
    )
    warc_cdx: bool = flag("Also write a .cdx in wget's form beside each file.")
    wacz: bool = flag("Also pack the files under the prefix as PREFIX.wacz, for ReplayWeb.page.")
    refresh: bool = flag("Fetch again what is already archived; an unchanged page becomes a revisit record.")
    ignore_robots: bool = flag("Do not ask for robots.txt.")
    depth: int = option(0, "Follow links this many steps, within the start sites.", "N", valid.whole(0))
    max_pages: int = option(100_000, "Follow no more links once there are this many pages.", "N", valid.whole(1))
    no_parent: bool = flag("Follow links only within the start links' folders.")
    accept_regex: str | None = option(None, "Follow only links that this pattern is found in.", "REGEX", valid.regex)
    reject_regex: str | None = option(None, "Take no link or requisite that this is found in.", "REGEX", valid.regex)
    sitemaps: bool = flag("Also take the pages that the start sites' sitemaps name.")
    page_requisites: bool = flag("Also take the images, styles and scripts that a page needs.")
    favicons: bool = flag("Also take each site's icon.")
    cluster: str | None = option(None, "Fetch on the workers of this Dask scheduler.", "ADDRESS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.warc_file:
            raise InputError("Say where the pages go, such as pages/web, with --warc-file.")

    @property
    def crawls(self) -> bool:
        """Whether the run adds URLs of its own."""
        return bool(self.depth or self.sitemaps or self.page_requisites or self.favicons)


@settings_class(kw_only=True)
class ArchiveTableSettings(ArchiveSettings, ReadSettings):
    pass


@settings_class(kw_only=True)
class CapturesSettings(Settings):
    text: bool = flag("Add each page's headline, published, author and text. Needs the extra `text`.")
    workers: int = option(1, "", validate=valid.whole(1, 1000))


@settings_class(kw_only=True)
class PrintSettings(Settings):
    print: str | None = option(None, "Write this page's body in place of the table.", "URL")


@settings_class(kw_only=False)
class PagesSettings(FetchSettings):
    paths: Sequence[str] = option((), "", repeats=True)
    output: StrPath | None = path_option(None, "The file to write. Default: stdout.", short="-o")


@settings_class(kw_only=True)
class InputFileSettings(Settings):
    input_file: Sequence[str] = path_option((), "A file of links, as wget names it.", short="-i", repeats=True)


@settings_class(kw_only=True)
class ExportSettings(CacheSettings, RuleSettings, ReadSettings):
    all: bool = flag("Export the whole cache.")


@settings_class(kw_only=True)
class ImportSettings(CacheSettings, RuleSettings):
    short: str | None = option(None, "A table's column of short links.", "COLUMN")
    long: str | None = option(None, "Its column of their targets.", "COLUMN")
    only: Sequence[StrPath] = path_option((), "Take only the links of these posts or links.", repeats=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.short) != bool(self.long):
            raise InputError("Give both --short and --long.")


@settings_class(kw_only=True)
class PruneSettings(CacheSettings):
    max_age: float = option(
        ResolveSettings.max_age, "Remove what is older than this, in days or as 2w, 1y.", "AGE", valid.days
    )
