"""Opening the URLs that hold another, without asking anyone."""

import base64
import re
import string
from collections.abc import Sequence

from linktrail.urls.parse import Url, parameters, parse, parse_link, unescape
from linktrail.urls.rules import Rules, Wrapper

MAX_LAYERS = 20
_RUN_LENGTHS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"


def unwrap_once(url: Url, wrappers: Sequence[Wrapper]) -> Url | None:
    """The web URL that this one holds, or None if it is none of these wrappers."""
    for wrapper in wrappers:
        if match := re.match(wrapper.pattern, url.target):
            given = parameters(url.query)
            for held in [given.get(name, "") for name in wrapper.parameters] or [match[1] or ""]:
                text = _decode(held, wrapper.coding, url)
                # A parameter with no scheme may be a search or a path, while a pattern says what it took.
                if inner := parse(text) if wrapper.parameters else parse_link(text):
                    keeps_fragment = url.fragment and not inner.fragment and wrapper.coding != "amp"
                    return parse(f"{inner.requested}#{url.fragment}") if keeps_fragment else inner
    return None


def unwrap(url: Url, rules: Rules) -> Url:
    for _ in range(MAX_LAYERS):
        if not (inner := unwrap_once(url, rules.host(url.host).wrappers)):
            break
        url = inner
    return url


def _decode(held: str, coding: str, url: Url) -> str:
    match coding:
        case "percent":
            return unescape(held)
        case "base64":
            return _from_base64(unescape(held).removeprefix("a1"))  # Bing marks its own with a1
        case "amp":
            return f"https://{held[2:]}" if held.startswith("s/") else f"http://{held}"
        case "proofpoint2":
            return unescape(held.replace("-", "%").replace("_", "/"))
        case "proofpoint3":
            return _from_proofpoint3(held)
        case "relative":
            return url.origin + unescape(held) if unescape(held).startswith("/") else unescape(held)
        case "google_news":
            return _from_google_news(held)
        case "google_translate":
            return _from_google_translate(url)
    return held


def _from_google_news(held: str) -> str:
    """Older ids are a protobuf message, whose field 4 is the URL. Newer ones hold none."""
    try:
        message = base64.urlsafe_b64decode(held + "==")
    except ValueError:
        return ""
    if not (match := re.match(rb'\x08."([\x80-\xff]?)([\0-\x7f])(?=https?://)', message, re.DOTALL)):
        return ""
    length = match[2][0] << 7 | match[1][0] & 0x7F if match[1] else match[2][0]
    return message[match.end() : match.end() + length].decode(errors="replace")


def _from_google_translate(url: Url) -> str:
    """In the host, a hyphen stands for a dot and two for a hyphen."""
    host = re.sub("--?", lambda marks: "." if marks[0] == "-" else "-", url.host.removesuffix(".translate.goog"))
    query = "&".join(pair for pair in url.query.split("&") if not pair.startswith("_x_tr_"))
    return "" if "_x_tr_enc" in url.query else f"https://{host}{url.path}?{query}".removesuffix("?")


def _from_base64(text: str) -> str:
    try:
        return base64.urlsafe_b64decode(text + "==").decode()
    except ValueError:
        return ""


def _from_proofpoint3(held: str) -> str:
    """In `URL__;CHARACTERS`, each `*` stands for one of the characters, and `**A` for a run of two or more."""
    url, _, encoded = held.rpartition("__;")
    characters = iter(_from_base64(encoded))

    def restore(mark: re.Match[str]) -> str:
        length = _RUN_LENGTHS.index(mark[1]) + 2 if mark[1] else 1
        return "".join(next(characters, "*") for _ in range(length))

    return re.sub(r"\*(?:\*([\w-]))?", restore, url, flags=re.ASCII)
