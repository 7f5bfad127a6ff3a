"""Every option, with its default, its check and its help. Commands and library calls both read them here."""

import inspect
import math
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime, timedelta
from functools import wraps
from os import PathLike
from typing import Any, Concatenate, ParamSpec, TypeVar

from linktrail.errors import InputError

VERSION = "0.1.0"
SECRET_HEADERS = ("authorization", "proxy-authorization", "cookie", "x-api-key")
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
    return header.partition(":")[0].lower() in SECRET_HEADERS


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def number(least: float, most: float = 1e9, units: Mapping[str, float] | None = None) -> Callable[[Any], float]:
    """Make a reader of numbers in a range, which may end in one of the units."""

    def parse(value: Any) -> float:
        digits, unit = str(value).strip().lower(), ""
        if units and (match := re.fullmatch(r"([\d.]+) ?([a-z]+)", digits)) and match[2] in units:
            digits, unit = match.groups()
        try:
            amount = float(digits) * (units or {}).get(unit, 1)
        except ValueError:
            amount = math.nan
        if not least <= amount <= most:
            ending = f", which may end in {', '.join(unit for unit in units if len(unit) == 1)}" if units else ""
            raise ValueError(f"a number from {least:,} to {most:,.0f}{ending}")
        return amount

    return parse


def whole(least: int, most: int = 10**9) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if not (str(value).isdecimal() and least <= int(value) <= most):
            raise ValueError(f"a whole number from {least:,} to {most:,}")
        return int(value)

    return parse


def _site_rates(value: Mapping[str, float] | Sequence[str]) -> dict[str, float]:
    pairs = value.items() if isinstance(value, Mapping) else (item.partition("=")[::2] for item in value)
    try:
        return {site.strip(): number(0)(rate) for site, rate in pairs}
    except ValueError:
        raise ValueError("SITE=RATE, such as example.org=0.5") from None


def _header_value(value: str) -> str:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise ValueError("one line of text")
    return value


def _headers(lines: Sequence[str]) -> tuple[str, ...]:
    if not all(re.match(r"[\w!#$%&'*+.^`|~-]+:", _header_value(line), re.ASCII) for line in lines):
        raise ValueError("'Name: value'")
    return tuple(lines)


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value).lower()

    return parse


def _web_url(value: str) -> str:
    if not re.match(r"https?://[^/\s]", value, re.IGNORECASE):
        raise ValueError("a full URL, such as https://example.org/notes/")
    return value


def _search_box(value: str | bool) -> str | None:
    return value if isinstance(value, str) else "auto" if value else None


def _period(value: str | date) -> tuple[datetime, datetime]:
    """The first and last moments of a year, a month, a day or an instant. Only the year may come first."""
    text = str(value).strip().replace("/", "-")
    try:
        if not (parts := re.fullmatch(r"(\d{4})(?:-(\d\d?))?(?:-(\d\d?))?|(\d{4})(\d\d)(\d\d)", text)):
            return (datetime.fromisoformat(text),) * 2
        year, month, day, *_ = [*(int(part) for part in parts.groups() if part), None, None]
        first = datetime(year or 0, 1 if month is None else month, 1 if day is None else day)
        after = first + timedelta(days=1) if day else (first + timedelta(days=31 if month else 366)).replace(day=1)
    except (ValueError, OverflowError):
        raise ValueError("a date with the year first, such as 2024-03-01 or 2024-03-01T12:00") from None
    return first, after - timedelta(microseconds=1)


def _first_moment(value: str | date) -> datetime:
    return _period(value)[0]


def _last_moment(value: str | date) -> datetime:
    return _period(value)[1]


seconds = number(0.001, 10**6, {"s": 1, "m": 60, "h": 3600})
days = number(0, 10**6, {"s": 1 / 86400, "m": 1 / 1440, "h": 1 / 24, "d": 1, "w": 7, "y": 365})


_UNITS = {
    f"{prefix}{b}": 1024.0**power for power, prefix in enumerate(("", "k", "m", "g", "t")) for b in ("", "b", "ib")
}


def size(value: Any) -> int:
    """Bytes, as wget spells them: 500k, 100M, 1GB, inf."""
    return 10**15 if value == "inf" else int(number(1, 10**15, {unit: _UNITS[unit] for unit in _UNITS if unit})(value))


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
                    raise InputError(f"{flag_name(each.name)} takes {error}, not {shown}.") from None
            object.__setattr__(self, each.name, value)


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    column: str | None = option(None, "The column to read. Default: the obvious one.", "NAME", short="-c")
    encoding: str | None = option(None, "The input's encoding, such as cp1252. Default: detected.", "NAME")


@dataclass(frozen=True, kw_only=True)
class PostSettings(ReadSettings):
    base: str | None = option(None, "The URL that relative links in HTML or Markdown count from.", "URL", _web_url)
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
    top: int = option(20, "How many rows to give; 0 is all.", "N", whole(0))


@dataclass(frozen=True, kw_only=True)
class PeriodSettings(Settings):
    since: str | date | None = option(None, "Take nothing before this, such as 2024-03-01.", "DATE", _first_moment)
    until: str | date | None = option(None, "Take nothing after this day or time.", "DATE", _last_moment)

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
        one_of("search", "engine", "charset", "page"),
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
        _search_box,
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
        None, "dmy or mdy, for dates such as 01/02/2024 that could be either.", "ORDER", one_of("dmy", "mdy")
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
        one_of("page", "netscape", "instapaper"),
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
    concurrency: int = option(512, "Requests under way at once, in all.", "N", whole(1, 10_000))
    per_site: int | None = option(None, "Connections to one site. Default: by kind of site.", "N", whole(1, 10_000))
    rate: float | None = option(
        None, "Requests a second to one site; 0 is no limit. Default: adaptive.", "R", number(0)
    )
    site_rate: Mapping[str, float] | Sequence[str] = option((), "The rate for one site.", "SITE=R", _site_rates)
    timeout: float = option(30, "The longest that a request may take.", "SECONDS", seconds)
    retries: int = option(2, "Further tries after a failure that may pass.", "N", whole(0, 100))
    max_redirects: int = option(20, "The longest chain to follow.", "N", whole(0, 1000))
    user_agent: str = option(f"linktrail/{VERSION}", "How to introduce ourselves.", "TEXT", _header_value, short="-U")
    header: Sequence[str] = option((), "A header to send.", "'NAME: VALUE'", _headers)
    header_site: str | None = option(None, "The one site that gets an Authorization or Cookie header.", "SITE")
    proxy: str | None = option(None, "A proxy for all requests. Default: the usual variables.", "URL")
    allow_network: Sequence[str] = option((), "A range of non-public addresses that may be contacted.", "CIDR")


@dataclass(frozen=True, kw_only=True)
class CacheSettings(Settings):
    cache: StrPath | None = option(None, "The cache file. Default: one in your data folder.", "FILE")


@dataclass(frozen=True, kw_only=True)
class ResolveSettings(CacheSettings, NetSettings):
    no_cache: bool = option(False, "Neither read nor write the cache.")
    max_age: float = option(30, "How long a cached answer lasts, in days or as 12h, 2w, 1y.", "AGE", days)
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
        NetSettings.timeout, "The longest wait for the headers, or for more of a body.", "SECONDS", seconds
    )
    max_size: int = option(100 << 20, "Cut a body after this many bytes.", "SIZE", size, shown="100M")
    max_time: float | None = option(None, "Cut a body after this long. Default: ten timeouts.", "SECONDS", seconds)
    wait: float = option(
        0, "The least pause between requests to one site.", "SECONDS", number(0, 300, {"s": 1, "m": 60})
    )


@dataclass(frozen=True, kw_only=True)
class ArchiveSettings(FetchSettings):
    warc_file: StrPath = option("", "The start of the files' names, such as pages/web.", "PREFIX", positional=True)
    warc_max_size: int = option(1 << 30, "Start a new file after this many bytes.", "SIZE", size, shown="1G")
    warc_cdx: bool = option(False, "Also write a .cdx in wget's form beside each file.")
    wacz: bool = option(False, "Also pack the files under the prefix as PREFIX.wacz, for ReplayWeb.page.")
    refresh: bool = option(False, "Fetch again what is already archived; an unchanged page becomes a revisit record.")
    ignore_robots: bool = option(False, "Do not ask for robots.txt.")
    depth: int = option(0, "Follow links this many steps, within the start sites.", "N", whole(0))
    max_pages: int = option(100_000, "Follow no more links once there are this many pages.", "N", whole(1))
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
        ResolveSettings.max_age, "Remove what is older than this, in days or as 2w, 1y.", "AGE", days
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
            given = signature.bind(*args, **options).arguments
            return function(given.pop(subject.name), settings(**given))  # type: ignore[call-arg]

        subject = next(iter(inspect.signature(function).parameters.values()))
        signature = inspect.signature(function).replace(
            parameters=[subject, *inspect.signature(settings).parameters.values()]
        )
        call.__signature__ = signature  # type: ignore[attr-defined]  # for help() and notebooks
        return call

    return decorate
