"""URLs, parsed as browsers parse them (WHATWG URL)."""

import re
from typing import NamedTuple

import ada_url

MAX_URL = 32_768
WEB_SCHEMES = ("http", "https")


class Url(NamedTuple):
    """A web URL in its normal form. `query` and `fragment` come without their `?` and `#`."""

    href: str
    scheme: str
    authority: str  # the host, with any user and port
    host: str
    path: str
    query: str
    fragment: str

    @property
    def requested(self) -> str:
        """The URL less its fragment, which no server sees."""
        return href.partition("#")[0] if "#" in (href := self.href) else href

    @property
    def target(self) -> str:
        """The path and query, as a request line has them."""
        href, _, _, _, path, query, _ = self
        return f"{path}?{query}" if query or ("?" in href and self.requested.endswith("?")) else path

    @property
    def under_other_scheme(self) -> str:
        """`requested`, with http for https or https for http."""
        return ("http" if self.scheme == "https" else "https") + self.requested.removeprefix(self.scheme)

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority.rpartition('@')[2]}"

    @property
    def port(self) -> int:
        port = self.authority.rpartition(self.host)[2][1:]
        return int(port) if port else 443 if self.scheme == "https" else 80


_PARTS = re.compile(r"(https?)://((?:[^/@]*@)?(\[[^/]*\]|[^/:]*)[^/]*)([^?#]*)\??([^#]*)#?(.*)")
# Most URLs are in normal form already, and this pattern both proves that and splits them, in a
# quarter of the time that the call into ada takes. It has the groups of _PARTS.
_NORMAL = re.compile(
    r"(https?)://(((?:(?!xn--)[a-z0-9-]++\.)++[a-z]++))((?:/(?!\.|%2[eE])[\w!$%&()*+,.:;=@~-]*+)++)"
    r"(?:\?([\w!$%&()*+,./:;=?@~-]*+))?(?:#([\w!$%&()*+,./:;=?@~-]*+))?",
    re.ASCII,
)
_SCHEME = re.compile(r"[a-z][a-z0-9+-]*+:(?!\d+(?:[/?#]|$))|[a-z][a-z0-9+.-]*+://", re.IGNORECASE | re.ASCII)
_BARE_HOST = re.compile(
    r"(?://)?(?:[^\s/?#@.:]++\.[^\s/?#@]++|localhost(?::\d+)?|\[[\da-fA-F:.]+\](?::\d+)?)(?:[/?#]|$)"
)
_LIST = re.compile(r"\S[\s|,;]https?://|\s\shttps?://")  # several links in one cell
_AMPERSAND = re.compile("&(?:amp;)++")
_ASCII_ESCAPE = re.compile("%([0-7][0-9A-Fa-f])")
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_new = tuple.__new__


def absolute(text: str, base: str | None = None) -> str | None:
    """The normal form of a URL of any scheme, or None if it is not one."""
    if len(text) > MAX_URL:
        return None
    try:
        return ada_url.join_url(base, text) if base else ada_url.normalize_url(text)
    except ValueError:
        return None


def parse(text: str, base: str | None = None) -> Url | None:
    """Parse an http or https URL. Give None for anything else."""
    match = (len(text) <= MAX_URL and _NORMAL.fullmatch(text)) or _PARTS.fullmatch(absolute(text, base) or "")
    return _new(Url, (match.string, *match.groups(""))) if match else None


def parse_link(link: str) -> Url | None:
    """Parse a link as people write it: one with no scheme is read as http."""
    if link.count("://") > 1 and _LIST.search(link):
        return None
    if "&amp;" in link:  # it was copied out of HTML, perhaps more than once
        link = _AMPERSAND.sub("&", link)
    if link.startswith(("https://", "http://")):
        return parse(link)
    link = link.strip()
    if _SCHEME.match(link):
        return parse(link)
    return parse("http://" + link.removeprefix("//")) if _BARE_HOST.match(link) else None


def is_off_web(link: str, base: str | None = None) -> bool:
    """Whether this is a sound URL of another scheme, such as mailto: or spotify:."""
    url = absolute(link, base) if _SCHEME.match(link.strip()) else None
    return url is not None and url.partition(":")[0] not in WEB_SCHEMES


def is_cut(link: str) -> bool:
    """Whether the link was cut short where it was posted, and so must not be requested."""
    return link.rstrip().endswith("…")


def from_bytes(raw: bytes) -> str:
    """A URL as a header has it. Bytes that are not UTF-8 are escaped as they are, as browsers do."""
    text = raw.decode(errors="surrogateescape")
    return text if raw.isascii() else _RAW_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)


def unescape(value: str) -> str:
    """Undo one layer of %-escapes on a nested URL. Those past ASCII stay, since their charset is unknown."""
    return _ASCII_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)


def parameters(query: str) -> dict[str, str]:
    """The first value of each parameter, still escaped."""
    return dict(pair.partition("=")[::2] for pair in reversed(query.split("&")))
