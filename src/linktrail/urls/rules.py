"""What we know of particular hosts, from the data files and the user's own.

A host pattern is `example.org` (with or without `www.`), `*.example.org` (it and all below it), or
either with `.*` in place of the public suffix (`google.*`). `*` alone is every host.
"""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from linktrail.errors import InputError
from linktrail.options import StrPath
from linktrail.urls.signs import SITE, HostSigns, Sign, phrase_of
from linktrail.urls.sites import in_unicode, site_of

DATA = Path(__file__).parent / "data"
CODINGS = (
    "percent",
    "plain",
    "base64",
    "amp",
    "proofpoint2",
    "proofpoint3",
    "relative",
    "google_news",
    "google_translate",
)


@dataclass(frozen=True)
class Trackers:
    """Parameters that never change the page. A name may end in `*`."""

    names: list[str]


@dataclass(frozen=True)
class Wrapper:
    """A URL that holds another: in one of `parameters`, or else in the first group of `pattern`."""

    pattern: str = ""  # matched at the start of the path and query
    parameters: Sequence[str] = ()
    coding: str = "percent"

    def __post_init__(self) -> None:
        if self.coding not in CODINGS:
            raise ValueError(f"coding must be one of {', '.join(CODINGS)}")
        if not self.parameters and "(" not in self.pattern:
            raise ValueError("a wrapper needs parameters, or a pattern with a group")


@dataclass(frozen=True)
class Copy(Wrapper):
    """A URL that shows another's page, such as a translation. It is counted as that page."""


@dataclass(frozen=True)
class Wall:
    """A consent, login or warning page. One of `parameters` may name what is behind it."""

    pattern: str = ""
    parameters: Sequence[str] = ()
    bounces: bool = False  # it often sends visitors straight back, so it is worth asking


@dataclass(frozen=True)
class Item:
    """One kind of post or video. The groups of `pattern` are its id, and fill the `{}` of `url`."""

    pattern: str
    url: str
    video: bool = False
    lower: bool = False  # the id's letter case means nothing
    profile: bool = False  # it is an account, and so has no `platform_id`

    def __post_init__(self) -> None:
        if re.compile(self.pattern).groups != self.url.count("{}"):
            raise ValueError("an item's url needs one {} for each group of its pattern")


@dataclass(frozen=True)
class Platform:
    name: str
    items: Sequence[Item] = ()


@dataclass(frozen=True)
class Shortener:
    pattern: str = ""  # for a site that has pages too: the paths that are short links


@dataclass(frozen=True)
class Site:
    """What people mean by a site: one `name` for several domains, or with `{}`, one for each blog on a blog host."""

    name: str
    same_pages: bool = False  # a path is the same page under each of them


@dataclass(frozen=True)
class Unchecked:
    """A host whose answers tell nothing."""

    ask: bool = False  # undoes a built-in entry


@dataclass(frozen=True)
class SearchEngine:
    name: str
    parameters: Sequence[str] = ()
    pattern: str = ""
    charset: str = ""
    country_charsets: Mapping[str, str] = field(default_factory=dict)  # by the last label of the host
    assistant: bool = False
    sources: Sequence[str] = ()  # what an assistant puts in utm_source


class Host(NamedTuple):
    """All the rules that apply to one host."""

    site: str  # the registrable domain
    domain: str  # the site as it is counted
    bare: str  # less `www.`, `m.` or `amp.`
    shortener: Shortener | None
    trackers: frozenset[str]
    tracker_prefixes: tuple[str, ...]
    wrappers: list[Wrapper]
    copies: list[Wrapper]
    walls: list[Wall]
    platforms: list[Platform]
    engines: list[SearchEngine]
    unchecked: bool
    signs: HostSigns


_KINDS: dict[str, Any] = {
    "shortener": Shortener,
    "trackers": Trackers,
    "wrapper": Wrapper,
    "copy": Copy,
    "wall": Wall,
    "platform": Platform,
    "engine": SearchEngine,
    "sign": Sign,
    "site": Site,
    "unchecked": Unchecked,
}
_WWW = frozenset({"www", *(f"www{digit}" for digit in range(10))})
_FOLDED_LABELS = _WWW | {"m", "mobile", "amp"}


def read_rule_file(path: StrPath) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"The rules file {path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"The rules file {path} is not TOML in UTF-8: {error}.") from None


def strings(value: Any, name: str) -> list[str]:
    if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        raise ValueError(f"{name} must be a list of strings")
    return value


class Rules:
    def __init__(self, files: Sequence[StrPath] = ()) -> None:
        self._by_pattern: defaultdict[str, list[Any]] = defaultdict(list)
        self.challenge_titles: set[str] = set()
        self.filler_words: set[str] = set()
        self.spellings: dict[str, str] = {}
        self.assistant_sources: dict[str, str] = {}
        for path in (*files, *sorted(DATA.glob("*.toml"))):  # the user's rules come first, and so win
            content = read_rule_file(path)
            try:
                for kind, entries in content.items():
                    self._add(kind, entries)
            except (TypeError, ValueError, re.error) as error:
                cause = str(error).replace(".__init__()", "").replace("keyword argument", "key")
                raise InputError(f"The rules file {path} has a fault under {kind!r}: {cause}.") from None
        self.phrases = self._phrases()
        self._phrase_words = defaultdict[str, list[set[str]]](list)  # by the longest of them
        for words in (phrase.replace(SITE, "").split() or [""] for phrase in self.phrases):
            self._phrase_words[max(words, key=len)].append(set(words))
        self._rules_under = lru_cache(maxsize=4096)(self._gather)
        self.host = lru_cache(maxsize=1 << 16)(self._host)

    def _phrases(self) -> dict[str, list[Sign]]:
        phrases = defaultdict[str, list[Sign]](list)
        for sign in {rule: None for rules in self._by_pattern.values() for rule in rules if isinstance(rule, Sign)}:
            for title in sign.titles:
                phrases[phrase_of(title.replace("{site}", SITE), self.filler_words)].append(sign)
        return dict(phrases)

    def has_words_of_phrase(self, words: set[str]) -> bool:
        words.add("")
        return any(each <= words for word in self._phrase_words.keys() & words for each in self._phrase_words[word])

    def is_challenge(self, title: str) -> bool:
        return title.casefold() in self.challenge_titles

    def _add(self, kind: str, entries: Any) -> None:
        if kind in ("challenge_titles", "filler_words"):
            getattr(self, kind).update(title.casefold() for title in strings(entries, kind))
            return
        if kind == "spellings":
            strings(list(dict(entries).values()), "each right spelling")
            self.spellings = entries | self.spellings
            return
        if kind == "shorteners":
            kind, entries = "shortener", [{"hosts": entries}]
        if kind not in _KINDS:
            raise ValueError(
                f"the kinds of rule are shorteners, challenge_titles, filler_words, spellings, {', '.join(_KINDS)}"
            )
        for entry in map(dict, entries):
            hosts = strings(entry.pop("hosts", ["*"] if kind == "sign" else None), "hosts")
            for name in entry.keys() & {"names", "parameters", "sources", "after", "titles", "headers", "markers"}:
                strings(entry[name], name)
            re.compile(entry.get("pattern", ""))
            if "items" in entry:
                entry["items"] = [Item(**item) for item in entry["items"]]
            rule = _KINDS[kind](**entry)
            if isinstance(rule, Sign) and "*" in hosts and not (rule.needs_page or rule.pattern or rule.host):
                raise ValueError(f"the sign {rule.name} would hold for every page")
            self.assistant_sources |= dict.fromkeys(entry.get("sources", ()), entry.get("name", ""))
            for pattern in hosts:
                self._by_pattern[pattern.lower().removeprefix("www.")].append(rule)

    def _host(self, host: str) -> Host:
        host = host.rstrip(".")
        site = site_of(host)
        naming, rules = self._rules_under(*filter(self._by_pattern.__contains__, _patterns(host, site)))
        return Host(site, *_names(host, site, naming), *rules)

    def _gather(self, *patterns: str) -> tuple[Site | None, tuple[Any, ...]]:
        """The rule that names the site, and the fields of `Host` after its names. Most hosts have the same."""
        found: defaultdict[type, list[Any]] = defaultdict(list)
        for pattern in patterns:
            for rule in self._by_pattern[pattern]:
                found[type(rule)].append(rule)
        trackers = frozenset(name.lower() for rule in found[Trackers] for name in rule.names)
        prefixes = tuple(name[:-1] for name in trackers if name.endswith("*"))
        shortener = found[Shortener][0] if found[Shortener] else None
        unchecked = bool(found[Unchecked]) and not found[Unchecked][0].ask
        lists = found[Wrapper], found[Copy], found[Wall], found[Platform], found[SearchEngine]
        return next(iter(found[Site]), None), (
            shortener,
            trackers,
            prefixes,
            *lists,
            unchecked,
            HostSigns(*found[Sign]),
        )


def _names(host: str, site: str, rule: Site | None) -> tuple[str, str]:
    """The site as it is counted, and the host as `url_key` has it."""
    labels = host.removesuffix(site).split(".")[:-1]
    domain = home = site
    if rule and "{}" not in rule.name:
        domain = rule.name
        labels, home = ([], domain) if rule.same_pages else (labels, site)
    elif rule and (own := [label for label in labels if label not in _WWW and label != "files"]):
        labels = labels[: labels.index(own[-1])] + labels[labels.index(own[-1]) + 1 :]
        domain = home = rule.name.format(own[-1]) if rule.same_pages else f"{own[-1]}.{site}"
    return in_unicode(domain), ".".join([*(label for label in labels if label not in _FOLDED_LABELS), home])


def _patterns(host: str, site: str) -> Iterator[str]:
    """Every pattern that covers the host, the closest first."""
    any_suffix = f"{host.removesuffix(site)}{site.partition('.')[0]}.*"
    for name in (host, any_suffix):
        yield name.removeprefix("www.")
        while "." in name:
            yield f"*.{name}"
            name = name.partition(".")[2]
    yield "*"


@lru_cache(maxsize=8)
def _loaded(files: tuple[str, ...], _versions: tuple[object, ...]) -> Rules:
    return Rules(files)


def _version(path: StrPath) -> object:
    try:
        status = os.stat(path)  # noqa: PTH116  # a Path would triple the cost
    except OSError:
        return None  # reading it will say why
    return status.st_ino, status.st_size, status.st_mtime_ns


def load_rules(files: Sequence[StrPath] = ()) -> Rules:
    """The rules, which are read again only if a file has changed."""
    return _loaded(tuple(map(str, files)), tuple(map(_version, files))) if files else _loaded((), ())
