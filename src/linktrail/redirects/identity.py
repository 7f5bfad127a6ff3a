"""What tells a URL apart from its site's others, and a made-up URL of the same shape (Bar-Yossef and others, 2004)."""

import re
from zlib import crc32

from linktrail.urls.parse import Url, parameters, unescape
from linktrail.urls.signs import words_of

_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,4}$")
_NO_NAME = re.compile(r"(?:index|default|amp|print|view)?", re.IGNORECASE)
_SECTION = re.compile(r"[^\W\d_][a-z]{0,19}(?:[-_][a-z]{1,12})?")
_ID_PARAMETER = re.compile(r"(?!s?id$|.*sess).*id$|id$|p$|page$|article$|story$|item$|t$|v$", re.IGNORECASE)
_ID = re.compile(r"(?!(?:19|20)\d\d$)\d{4,}")


def _leaf(url: Url) -> str:
    names = (_EXTENSION.sub("", segment) for segment in reversed(url.path.split("/")))
    return next((name for name in names if not _NO_NAME.fullmatch(name)), "")


def _own_values(url: Url) -> list[str]:
    """The values in its query, less those that echo the URL that led here."""
    return [value for value in map(unescape, parameters(url.query).values()) if "/" not in value]


def keeps_path(source: Url, target: Url) -> bool:
    return source.path.rstrip("/").lower() == target.path.rstrip("/").lower()


def keeps_name(source: Url, target: Url) -> bool:
    return _leaf(source).lower() == _leaf(target).lower() != ""


def loses_identity(source: Url, target: Url, title: str = "") -> bool:
    """Whether a redirect's target, and its title, have lost what told the source apart."""
    words = words_of(unescape(" ".join([_leaf(source), *_own_values(source)])))
    if not words or keeps_path(source, target):
        return False
    subdomain = "" if target.host.removeprefix("www.") == source.host.removeprefix("www.") else target.host
    there = " ".join(words_of(unescape(" ".join([subdomain, target.path, *_own_values(target)]))))
    if any(number in there for number in _ID.findall(source.target)):
        return False
    found = {*there.split(), *words_of(title)}
    kept = sum(len(word) for word in words if word in found or (len(word) > 4 and word in there))
    return 2 * kept < sum(map(len, words))


def same_page(one: Url, other: Url) -> bool:
    return (one.host, one.path, _own_values(one)) == (other.host, other.path, _own_values(other))


def made_up_sibling(url: Url) -> str:
    """A URL that cannot exist, which is the same for all of a site's URLs of one shape.

    Every part that may be an id changes, since many sites find a page by its id and ignore its slug.
    """
    number = f"9{crc32(url.host.encode()):010}"[:9]

    def made_up(part: str) -> str:
        return number if part.isdecimal() else f"no-such-page-{number}"

    def folder(name: str) -> str:
        if name.isdecimal() and len(name) <= 4:
            return "1991" if len(name) == 4 else "00"
        return name if not name or _SECTION.fullmatch(name) else made_up(name)

    *folders, last = url.path.rstrip("/").split("/")
    stem, query = _EXTENSION.sub("", last), parameters(url.query)
    ids = [name for name, value in query.items() if _ID_PARAMETER.match(name) and any(map(str.isdecimal, value))]
    if not stem or (ids and _SECTION.fullmatch(stem)):
        leaf, changed = last, ids or list(query)
    elif _NO_NAME.fullmatch(stem) and len(folders) > 1:
        folders[-1], leaf, changed = made_up(folders[-1]), last, ids
    else:
        leaf, changed = made_up(stem) + last.removeprefix(stem), ids
    path = "/".join([*map(folder, folders), leaf]) + "/" * (url.path.endswith("/") and bool(leaf))
    made_up_query = "&".join(f"{name}={made_up(query[name])}" for name in sorted(changed))
    return f"{url.origin}{path}?{made_up_query}".removesuffix("?")
