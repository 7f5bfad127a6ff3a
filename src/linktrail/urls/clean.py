"""Two strengths of cleaning: `clean_url` still opens the same page, and `url_key` is only for counting."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from linktrail.model import Cleaned, Destination
from linktrail.urls.keys import url_key
from linktrail.urls.parse import Url, is_cut, parse_link
from linktrail.urls.rules import Host, Rules
from linktrail.urls.unwrap import unwrap, unwrap_once

_new = tuple.__new__
# For RE2: a URL up to its query, whose path no step of cleaning would change, unless it is an index file's.
PLAIN_START = r"https?://(?:[a-z0-9-]+\.)+[a-z]+(?:/[\w~=+,@!-][\w~=+,@!.-]*)+/?"


def has_rules_for_paths(host: Host) -> bool:
    return bool(host.wrappers or host.copies or host.platforms or (host.shortener and host.shortener.pattern))


def is_short(url: Url, host: Host) -> bool:
    """Whether this is a link of a known shortener, and not its home page."""
    if host.shortener is None or (url.path == "/" and not url.query):
        return False
    return not host.shortener.pattern or re.match(host.shortener.pattern, url.target) is not None


def _without_trackers(query: str, host: Host) -> str:
    kept = []
    pairs = query.split("&")
    for pair in pairs:
        name = pair.partition("=")[0].lower().removeprefix("amp;")
        # With `;` or `?` in it, the value may hold further parameters that matter.
        if not (name in host.trackers or name.startswith(host.tracker_prefixes)) or _hides_more(pair, host):
            kept.append(pair)
    return query if len(kept) == len(pairs) else "&".join(filter(None, kept))


def _hides_more(pair: str, host: Host) -> bool:
    if pair.count("=") == 1:
        return False
    return any(_without_trackers(name, host) for name in re.findall(r"[;?]([^;?=]++)=", pair.partition("=")[2]))


def drop_trackers(url: Url, host: Host) -> Url:
    href, scheme, authority, name, path, query, fragment = url
    kept_query = query and _without_trackers(query, host)
    kept_fragment = _without_trackers(fragment, host) if "=" in fragment else fragment
    if kept_query is query and kept_fragment is fragment:
        return url
    href = f"{scheme}://{authority}{path}{kept_query and '?'}{kept_query}{kept_fragment and '#'}{kept_fragment}"
    return _new(Url, (href, scheme, authority, name, path, kept_query, kept_fragment))


class PlatformItem(NamedTuple):
    id: str
    url: str  # its one spelling
    is_video: bool


def find_item(url: Url, host: Host) -> PlatformItem | None:
    """The post or video that a platform's URL shows."""
    for platform in host.platforms:
        for item in platform.items:
            if match := re.match(item.pattern, url.target):
                parts = [part.lower() if item.lower else part for part in match.groups("")]
                return PlatformItem(
                    "" if item.profile else "/".join(parts), item.url.format(*parts, site=host.site), item.video
                )
    return None


def clean_url(url: Url, rules: Rules) -> tuple[Url, Host]:
    """The URL unwrapped and without trackers, and the rules of the host that it then has."""
    host = rules.host(url.host)
    if host.wrappers:
        url = unwrap(url, rules)
        host = rules.host(url.host)
    return drop_trackers(url, host), host


def _whole_url(link: str) -> Url | None:
    return None if "…" in link and is_cut(link) else parse_link(link)


def clean_link(link: str, rules: Rules) -> Cleaned:
    if not (url := _whole_url(link)):
        return Cleaned()
    return _in_parts(*clean_url(url, rules), rules)


def clean_all(links: Iterable[str], rules: Rules) -> list[Cleaned]:
    """The same for many. Python is a third faster when it takes them all through one stage at a time."""
    urls = list(map(_whole_url, links))
    cleaned = [url and clean_url(url, rules) for url in urls]
    return [_in_parts(*each, rules) if each else Cleaned() for each in cleaned]


def _in_parts(url: Url, host: Host, rules: Rules) -> Cleaned:
    href, scheme, _, name, path, query, fragment = url
    short = host.shortener is not None and is_short(url, host)
    if host.copies and (original := unwrap_once(url, host.copies)):
        url, host = clean_url(original, rules)
    platform = platform_id = key = ""
    if host.platforms:
        platform = host.platforms[0].name
        if found := find_item(url, host):
            platform_id, key = found.id, found.url.partition("://")[2].removeprefix("www.")
    key = key or url_key(url, host)
    return _new(Cleaned, (href, key, host.domain, name, scheme, path, query, fragment, platform, platform_id, short))


def destination_at(url: Url, host: Host, rules: Rules) -> Destination:
    """What is counted for a URL that is no wrapper."""
    parts = _in_parts(url := drop_trackers(url, host), host, rules)
    found = find_item(url, host) if parts.platform_id else None
    video = found.url if found and found.is_video else ""
    return _new(Destination, (parts.url_key, url.href, parts.domain, url.host, video, parts.platform, parts.shortened))


def destination_of(link: str, rules: Rules) -> Destination:
    if not (url := _whole_url(link)):
        return Destination()
    url = unwrap(url, rules)
    return destination_at(url, rules.host(url.host), rules)
