"""Every option, with its default, its check and its help. Commands and library calls both read them here."""

import inspect
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from functools import cache, wraps
from os import PathLike
from typing import Any, Concatenate, ParamSpec, TypeVar

from linktrail import validators
from linktrail.errors import InputError

VERSION = "0.1.0"
_SECRET_HEADER = re.compile(r"[^:]*?(?:auth|cookie|token|secret|session|passw|api-?key|-key:)", re.IGNORECASE)
StrPath = str | PathLike[str]
T = TypeVar("T")
S = TypeVar("S")
R = TypeVar("R")
P = ParamSpec("P")


def option(
    default: T,
    help: str,
    metavar: str = "",
    parse: Callable[[Any], Any] | None = None,
    short: str = "",
    shown: str = "",
    positional: bool = False,
) -> T:
    """Declare an option. A default of False makes a flag, and a tuple one that may be repeated."""
    about = {"help": help, "metavar": metavar, "parse": parse, "short": short, "shown": shown}
    return field(default=default, metadata=about, kw_only=not positional)


def is_secret(header: str) -> bool:
    return _SECRET_HEADER.match(header) is not None


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Checks its fields, and turns their spellings ("2h") into values."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = given = getattr(self, each.name)
            if isinstance(each.default, tuple) and isinstance(value, str | PathLike):
                value = (value,)
            if each.metadata["parse"] and value is not None:
                try:
                    value = each.metadata["parse"](value)
                except ValueError as error:
                    shown = ", ".join(map(repr, given)) if isinstance(given, tuple) else repr(given)
                    shown = "what was given" if each.name == "header" else shown  # which may be a secret
                    raise InputError(f"{flag_name(each.name)} takes {error}, not {shown}.") from None
            object.__setattr__(self, each.name, value)


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    column: str | None = option(None, "The column to read. Default: the obvious one.", "NAME", short="-c")
    encoding: str | None = option(None, "The input's encoding, such as cp1252. Default: detected.", "NAME")
    sheet: str | None = option(None, "The sheet of a workbook to read. Default: the first with links.", "NAME")


@dataclass(frozen=True, kw_only=True)
class PostSettings(ReadSettings):
    base: str | None = option(
        None, "The URL that relative links in HTML or Markdown count from.", "URL", validators.web_url
    )
    likes: bool = option(False, "From X's archive, read the likes in place of your own posts.")


@dataclass(frozen=True, kw_only=True)
class WriteSettings(Settings):
    output: str | None = option(None, "The file to write, in the format of its extension.", "FILE", short="-o")
    format: str | None = option(None, "csv, tsv, json, jsonl, parquet, xlsx or table.", "NAME")


@dataclass(frozen=True, kw_only=True)
class RuleSettings(Settings):
    rules: Sequence[StrPath] = option((), "A TOML file of your own rules, added to the built-in ones.", "FILE")


@dataclass(frozen=True, kw_only=True)
class SiteSettings(RuleSettings):
    site: Sequence[str] = option((), "Take only links to this site or host.", "SITE")
    exclude_site: Sequence[str] = option((), "Leave out links to this site or host.", "SITE")
    match: StrPath | None = option(None, "Label links from a list of outlets: sites, or starts of URLs.", "FILE")


@dataclass(frozen=True, kw_only=True)
class RankSettings(Settings):
    top: int = option(20, "How many rows to give; 0 is all.", "N", validators.whole(0))


@dataclass(frozen=True, kw_only=True)
class PeriodSettings(Settings):
    since: str | date | None = option(
        None, "Take nothing before this, such as 2024-03-01.", "DATE", validators.period_start
    )
    until: str | date | None = option(None, "Take nothing after this day or time.", "DATE", validators.period_end)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.since, datetime) and self.until and not self.covers(self.since):
            raise InputError("--since is later than --until, so nothing would be counted.")

    def covers(self, moment: datetime) -> bool:
        """A bound with no offset is read on the moment's own clock."""
        since, until = (
            bound.replace(tzinfo=bound.tzinfo or moment.tzinfo) if isinstance(bound, datetime) else moment
            for bound in (self.since, self.until)
        )
        return since <= moment <= until


@dataclass(frozen=True, kw_only=True)
class SearchSettings(PeriodSettings, RuleSettings):
    by: str = option(
        "search",
        "What to count: search, engine, charset or page.",
        "WHAT",
        validators.one_of("search", "engine", "charset", "page"),
    )
    rows: bool = option(False, "Give a row for each page view that came from an engine.")
    engine: Sequence[str] = option((), "Take only this engine.", "NAME")
    all_hits: bool = option(False, "Count images, scripts, failed requests and crawlers too.")
    fold_accents: bool = option(False, "Count searches that differ only in accents together.")
    site: Sequence[str] = option((), "The log's own site, which is no engine. Default: worked out.", "SITE")
    site_search: str | bool | None = option(
        None,
        "Count the site's own search box too. Name its parameter (q, or /find?q) if it is unusual.",
        "[NAME]",
        validators.search_box,
    )
    charset: str | None = option(None, "The charset of the site's own search box, if not UTF-8.", "NAME")
    log_format: str | None = option(None, "An Apache LogFormat string. Default: recognised.", "FORMAT")

    @property
    def search_box(self) -> str:
        return str(self.site_search or "")


@dataclass(frozen=True, kw_only=True)
class DateSettings(PeriodSettings):
    date_column: str | None = option(None, "The column of dates. Default: the obvious one.", "NAME")
    date_order: str | None = option(
        None, "dmy or mdy, for dates such as 01/02/2024 that could be either.", "ORDER", validators.one_of("dmy", "mdy")
    )


@dataclass(frozen=True, kw_only=True)
class ShareSettings(DateSettings, SiteSettings):
    no_reposts: bool = option(False, "Leave out reposts.")


@dataclass(frozen=True, kw_only=True)
class ReportSettings(ShareSettings):
    output: str | None = option(None, "The folder to write.", "DIR", short="-o")


@dataclass(frozen=True, kw_only=True)
class BookmarkSettings(DateSettings, RuleSettings):
    output: str | None = option(None, "The file to write.", "FILE", short="-o")
    format: str | None = option(
        None,
        "page, netscape (for browsers and Pinboard) or instapaper. Default: page, or instapaper for .csv.",
        "NAME",
        validators.one_of("page", "netscape", "instapaper"),
    )


@dataclass(frozen=True, kw_only=True)
class DemoSettings(Settings):
    output: str = option("linktrail-demo", "The folder for the report.", "DIR", short="-o")


@dataclass(frozen=True, kw_only=True)
class TopSettings(ShareSettings, RankSettings):
    by: str = option("url", "What to count: url, domain, host, video, canonical, outlet or any column.", "WHAT")
    per: str | None = option(None, "Give the top of each day, week, month, year or value of a column.", "WHAT")


@dataclass(frozen=True, kw_only=True)
class NetSettings(RuleSettings):
    concurrency: int = option(512, "Requests under way at once, in all.", "N", validators.whole(1, 10_000))
    per_site: int | None = option(
        None, "Connections to one site. Default: by kind of site.", "N", validators.whole(1, 10_000)
    )
    rate: float | None = option(
        None, "Requests a second to one site; 0 is no limit. Default: adaptive.", "R", validators.number(0)
    )
    site_rate: Mapping[str, float] | Sequence[str] = option(
        (), "The rate for one site.", "SITE=R", validators.site_rates
    )
    timeout: float = option(30, "The longest that a request may take.", "SECONDS", validators.seconds)
    retries: int = option(2, "Further tries after a failure that may pass.", "N", validators.whole(0, 100))
    max_redirects: int = option(20, "The longest chain to follow.", "N", validators.whole(0, 1000))
    user_agent: str = option(
        f"linktrail/{VERSION}", "How to introduce ourselves.", "TEXT", validators.header_value, short="-U"
    )
    header: Sequence[str] = option((), "A header to send.", "'NAME: VALUE'", validators.headers)
    header_site: str | None = option(None, "The one site that gets an Authorization or Cookie header.", "SITE")
    proxy: str | None = option(None, "A proxy for all requests. Default: the usual variables.", "URL")
    allow_network: Sequence[str] = option((), "A range of non-public addresses that may be contacted.", "CIDR")


@dataclass(frozen=True, kw_only=True)
class CacheSettings(Settings):
    cache: StrPath | None = option(None, "The cache file. Default: one in your data folder.", "FILE")


@dataclass(frozen=True, kw_only=True)
class ResolveSettings(CacheSettings, NetSettings):
    no_cache: bool = option(False, "Neither read nor write the cache.")
    max_age: float = option(30, "How long a cached answer lasts, in days or as 12h, 2w, 1y.", "AGE", validators.days)
    refresh: bool = option(False, "Ask again, whatever the cache holds.")
    offline: bool = option(False, "Ask nothing: repeat the last results from the cache.")
    head: bool = option(False, "Use HEAD where it works: less traffic, but no titles or in-page redirects.")
    only_shortened: bool = option(False, "Ask shorteners only, and stop at the first other URL.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.offline and (self.refresh or self.no_cache):
            raise InputError("--offline answers from the cache, so it cannot go with --refresh or --no-cache.")


@dataclass(frozen=True, kw_only=True)
class FetchSettings(NetSettings):
    """For jobs that keep whole pages."""

    timeout: float = option(
        NetSettings.timeout, "The longest wait for the headers, or for more of a body.", "SECONDS", validators.seconds
    )
    max_size: int = option(100 << 20, "Cut a body after this many bytes.", "SIZE", validators.size, shown="100M")
    max_time: float | None = option(
        None, "Cut a body after this long. Default: ten timeouts.", "SECONDS", validators.seconds
    )
    wait: float = option(
        0, "The least pause between requests to one site.", "SECONDS", validators.number(0, 300, {"s": 1, "m": 60})
    )


@dataclass(frozen=True, kw_only=True)
class ArchiveSettings(FetchSettings):
    warc_file: StrPath = option("", "The start of the files' names, such as pages/web.", "PREFIX", positional=True)
    warc_max_size: int = option(1 << 30, "Start a new file after this many bytes.", "SIZE", validators.size, shown="1G")
    warc_cdx: bool = option(False, "Also write a .cdx in wget's form beside each file.")
    wacz: bool = option(False, "Also pack the files under the prefix as PREFIX.wacz, for ReplayWeb.page.")
    refresh: bool = option(False, "Fetch again what is already archived; an unchanged page becomes a revisit record.")
    ignore_robots: bool = option(False, "Do not ask for robots.txt.")
    depth: int = option(0, "Follow links this many steps, within the start sites.", "N", validators.whole(0))
    max_pages: int = option(100_000, "Follow no more links once there are this many pages.", "N", validators.whole(1))
    page_requisites: bool = option(False, "Also take the images, styles and scripts that a page needs.")
    favicons: bool = option(False, "Also take each site's icon.")
    cluster: str | None = option(None, "Fetch on the workers of this Dask scheduler.", "ADDRESS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.warc_file:
            raise InputError("Say where the pages go with --warc-file PREFIX, such as --warc-file pages/web.")


@dataclass(frozen=True, kw_only=True)
class PagesSettings(FetchSettings):
    paths: Sequence[str] = option((), "", positional=True)
    output: StrPath | None = option(None, "The file to write. Default: stdout.", "FILE", short="-o", positional=True)


@dataclass(frozen=True, kw_only=True)
class InputFileSettings(Settings):
    input_file: Sequence[str] = option((), "A file of links, as wget names it.", "FILE", short="-i")


@dataclass(frozen=True, kw_only=True)
class ExportSettings(CacheSettings, RuleSettings):
    all: bool = option(False, "Export the whole cache.")


@dataclass(frozen=True, kw_only=True)
class PruneSettings(CacheSettings):
    max_age: float = option(
        ResolveSettings.max_age, "Remove what is older than this, in days or as 2w, 1y.", "AGE", validators.days
    )


def without_secrets(settings: Settings) -> dict[str, Any]:
    """The options' values, fit to be published."""
    values = {each.name: getattr(settings, each.name) for each in fields(settings)}
    if isinstance(settings, NetSettings):
        values["header"] = tuple(
            f"{line.partition(':')[0]}: (left out)" if is_secret(line) else line for line in settings.header
        )
        values["proxy"] = settings.proxy and settings.proxy.rpartition("@")[2]
    return values


def as_flags(*groups: Settings) -> str:
    """The options that differ from their defaults, as they would be typed, less the user's own paths."""
    words: dict[str, None] = {}
    for settings in groups:
        for each, value in zip(fields(settings), without_secrets(settings).values(), strict=True):
            if each.name in ("output", "cache") or value == each.default or value == {}:
                continue
            items = (
                map("{0[0]}={0[1]}".format, value.items())
                if isinstance(value, dict)
                else value
                if isinstance(value, tuple | list)
                else [value]
            )
            for item in items:
                shown = os.path.basename(item) if each.metadata["metavar"] == "FILE" else str(item)  # noqa: PTH119
                words[flag_name(each.name) if item is True else f"{flag_name(each.name)} {shlex.quote(shown)}"] = None
    return " ".join(words)


def keywords(settings: Callable[P, S]) -> Callable[[Callable[[T, S], R]], Callable[Concatenate[T, P], R]]:
    """Let a function of (subject, settings) take the settings as keywords, typed as their fields are."""

    def decorate(function: Callable[[T, S], R]) -> Callable[Concatenate[T, P], R]:
        @wraps(function)
        def call(*args: Any, **options: Any) -> R:
            if len(args) == 1 and not options:  # as in a loop over a million links
                return function(args[0], defaults())
            given = signature.bind(*args, **options).arguments
            return function(given.pop(subject.name), settings(**given))  # type: ignore[call-arg]

        defaults: Callable[[], S] = cache(settings)
        subject = next(iter(inspect.signature(function).parameters.values()))
        signature = inspect.signature(function).replace(
            parameters=[subject, *inspect.signature(settings).parameters.values()]
        )
        call.__signature__ = signature  # type: ignore[attr-defined]  # for help() and notebooks
        return call

    return decorate
