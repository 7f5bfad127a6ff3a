"""`url_key`: one spelling for all the URLs that are surely one page. A false merge is worse than a missed one."""

import re
import string

from linktrail.urls.parse import Url
from linktrail.urls.rules import Host

_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
# Servers read these alike whether they are escaped or not. A slash in a path, and & = + # anywhere, they do not.
_IDLE_IN_PATH = _UNRESERVED | frozenset("!$'()*,:@[]|")
_IDLE_IN_QUERY = _IDLE_IN_PATH | frozenset("/?")
_ROUTE = re.compile(r"[!/].|(?!:~:)[^!/=]++[!/=]")  # a fragment that picks the page, not a place in it
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*+|^/\((?:[A-Z]\([\w-]++\))++\)(?=/)", re.IGNORECASE)
_SESSION = re.compile(
    r"(?:phpsessid|jsessionid|aspsessionid\w*+|cfid|cftoken|oscsid|zenid)=|(?:sid|s|session_?id|sessid)=[\da-f]{32}$",
    re.IGNORECASE,
)
_INDEX_FILES = ("/index.html", "/index.htm", "/index.shtml", "/index.php")


def normal_escapes(text: str, idle: frozenset[str] = _UNRESERVED) -> str:
    """One spelling for each %-escape (RFC 3986, section 6.2.2)."""

    def normal(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if character in idle else escape[0].upper()

    return _ESCAPE.sub(normal, text) if "%" in text else text


def _query(query: str) -> str:
    """The values of a repeated name keep their order, which can matter."""
    if "&" not in query and "%" not in query:
        return "" if _SESSION.match(query) else query
    pairs = [pair for pair in normal_escapes(query, _IDLE_IN_QUERY).split("&") if pair and not _SESSION.match(pair)]
    pairs.sort(key=lambda pair: pair.partition("=")[0])
    return "&".join(pairs).replace("%20", "+")


def url_key(url: Url, host: Host) -> str:
    _, _, authority, name, path, query, fragment = url
    if ";" in path or "(" in path:
        path = _SESSION_IN_PATH.sub("", path)
    if "%" in path:
        path = normal_escapes(path, _IDLE_IN_PATH)
    rest = path.rpartition("/")[0] if path.endswith(_INDEX_FILES) else path.removesuffix("/")
    if query and (query := _query(query)):
        rest = f"{rest}?{query}"
    if fragment and _ROUTE.match(fragment):
        rest = f"{rest}#{normal_escapes(fragment)}"
    return f"{host.bare}{rest}" if authority == name else f"{host.bare}{authority.rpartition(name)[2]}{rest}"
