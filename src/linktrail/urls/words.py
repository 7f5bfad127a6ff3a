"""Where a link starts and ends within one word: a run of text with no space in it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from linktrail.urls.parse import MAX_URL, parse
from linktrail.urls.sites import is_top_level_domain

# Scripts that put no space after a link: Thai, Hangul, kana and Han.
_UNSPACED = "\u0e00-\u0e7f\u1100-\u11ff\u3005-\u3007\u3040-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f"
# Controls, quotation marks, invisible characters, arrows, wide punctuation and emoji.
_STOPS = (
    '\\x00-\\x20"<>`\\\\\x7f-\xa1«»¿\xad©®\u060c\u061b\u061f\u0964\u2000-\u200b\u200e\u200f\u2014-\u206f\u20e3\u2122\u2139'
    "\u2190-\u2bff\u3000-\u3004\u3008-\u3020\u3030\ud800-\uf8ff\ufe00-\ufe0f\ufeff\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"
    "\ufffc\ufffd\U0001f000-\U0001faff\U000e0000-\U000e0fff"
)
_START = re.compile(
    r"(?P<scheme>[hH][tT][tT][pP][sS]?://)"
    rf"|(?<![^\W{_UNSPACED}])(?<![@#$＠＃/\\-])(?<![^\W{_UNSPACED}]\.)(?=[^\W_{_UNSPACED}][\w-]{{0,62}}+\.\w)"
)
_HOST = re.compile(
    r"(?:[\w.~%+:-]{1,256}+@)?(\[[\da-fA-F:.]{2,45}\]|(?:[\w\u0300-\u036f\u0900-\u0dff\u2600-\u27bf-]|\.(?!\.)){1,254}+)"
)
_GLUED_SCHEME = re.compile(r"(?<![/=?&:#_*%-])https?://", re.IGNORECASE)
_LOOSE_JOINER = r"\u200d(?![\u0600-\u0dff])"  # within a word of Arabic or an Indic script, it is spelling
_REST = re.compile(
    rf"(?::\d{{1,5}}+)?(?:[/?#](?:(?!{_GLUED_SCHEME.pattern}|{_LOOSE_JOINER})[^{_STOPS}])*+)?", re.IGNORECASE
)
_SCRIPT_CHANGE = re.compile(rf"(?<=[A-Za-z0-9])(?:[{_UNSPACED}]|[\u2600-\u27bf])")
_FIRST_UNSPACED = re.compile(f"[{_UNSPACED}]")
_GOES_ON = re.compile(rf"[{_UNSPACED}](?:[-_/&]|\.html?\b)")
_NAME = re.compile(
    r"(?:(?![_-])[^.]++(?<![_-])\.)*(?!-)[^._]++(?<!-)\.(?:xn--[a-z0-9-]++|[^\d._-]{2,}+)", re.IGNORECASE
)
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}|\[.*|localhost", re.IGNORECASE)
_T_CO = re.compile(r"(?:https?://)?t\.co/([A-Za-z0-9]*+)", re.IGNORECASE)
_T_CO_LENGTH, _T_CO_SHORTEST, _T_CO_LONGEST = 10, 7, 40
_CUT_MARK = re.compile(r"\.\.\.|[^\x00-\x7f]")  # the latter is an ellipsis that some encoding has spoilt
# Most links in posts, which end where their word does. This is read by both Python and RE2. Only a name of two
# letters or more may have a long path, since a t.co link is its code and nothing more.
PLAIN_LINK = (
    r"https?://(?:(?:[a-z0-9]+(?:-[a-z0-9]+)*\.)*[a-z0-9](?:-?[a-z0-9])+\.[a-z]{2,}/[A-Za-z0-9_/.%?=&#~+-]*[A-Za-z0-9/]"
    r"|(?:[a-z0-9]+\.)+[a-z]{2,}/[A-Za-z0-9]{1,40})"
)
PLAIN_WORD = rf"({PLAIN_LINK})[.,!?)]?"
_PLAIN = re.compile(PLAIN_WORD)
_CLOSERS = {")": "(", "]": "[", "}": "{"}
# With no scheme, `www.` or path, a name is a link only under these, or a country's that is no word or file type.
_USUAL_ENDINGS = frozenset(("com", "net", "org", "edu", "gov", "mil", "info", "biz"))
_DOUBTFUL_COUNTRIES = (
    "ad al am as at be by cc do id im in is it la md me mk ml mo ms my no pm ps py rs sh so st tf to um us"
)


@lru_cache(maxsize=1 << 16)
def links_in_word(word: str) -> tuple[str, ...]:
    plain = len(word) <= MAX_URL and _PLAIN.fullmatch(word)
    return (plain[1],) if plain else tuple(_scan(word))


def _scan(word: str) -> Iterator[str]:
    position = 0
    while start := _START.search(word, position):
        link, end = _link_at(word, start)
        before = word[max(0, start.start() - 2) : start.start()]
        if link and len(link) <= MAX_URL and before not in ("@", "#", "$"):
            yield link.removesuffix(before) if before in ("_", "__", "~", "~~") else link
        position = max(end, start.start() + 1)


def _link_at(word: str, start: re.Match[str]) -> tuple[str, int]:
    """The link that starts here, if any, and where to look for the next."""
    first, schemed = start.start(), bool(start["scheme"])
    found = _HOST.match(word, start.end())
    if not found or (not schemed and found.start(1) != first):  # an email address
        return "", found.end() if found else start.end()
    if glued := _GLUED_SCHEME.search(word, found.start(1), found.end() + 3):
        found = _HOST.match(word, start.end(), glued.start()) or found
    if schemed and word.startswith("…", found.end()) and not is_top_level_domain(found[1].rpartition(".")[2]):
        return word[first : found.end() + 1], found.end()
    host = _trim_host(found[1], schemed)
    host_end = found.start(1) + len(host)
    rest = _REST.match(word, host_end)
    assert rest  # the pattern matches the empty string
    tail = _trim_rest(rest[0], schemed)
    if not host.isascii() and not parse(f"http://{host}/"):
        return "", host_end
    if not (_ADDRESS.fullmatch(host) and schemed) and not (_NAME.fullmatch(host) and (schemed or _is_site(host, tail))):
        return "", host_end
    link, end = word[first:host_end] + tail, host_end + len(tail)
    if schemed and link.lower().partition("://")[2] in ("t.co", "t.co/"):
        return link + "…", end
    if short := _T_CO.match(link):
        return _t_co(short, word, first)
    return (link + "…" if word.startswith("…", rest.end()) and (tail or schemed) else link), end


def _trim_host(host: str, schemed: bool) -> str:
    """End a host where a sentence in an unspaced script goes on after it."""
    if not host.isascii():
        for change in _SCRIPT_CHANGE.finditer(host):
            name, dot, ending = host[: change.start()].rpartition(".")
            if name and is_top_level_domain(ending):
                return name + dot + ending
        name, dot, ending = host.rpartition(".")
        for length in range(min(len(ending), 8), 1, -1) if _FIRST_UNSPACED.match(ending) else ():
            if is_top_level_domain(ending[:length]):
                return name + dot + ending[:length]
        if not ending.isascii() and not is_top_level_domain(ending.lower()):  # then it is the text after the link
            return name + dot + re.split("[^A-Za-z]", ending)[0]
        if not schemed and (unspaced := _FIRST_UNSPACED.search(host)):
            host = host[: unspaced.start()]
    return host.rstrip("._-")


def _is_site(host: str, tail: str) -> bool:
    """Whether a name with no scheme is a link, and not a file name or two sentences run together."""
    labels = host.split(".")
    ending = labels[-1].lower()
    if not is_top_level_domain(ending):
        return False
    if labels[0].lower() == "www" or tail.startswith("/") or ending in _USUAL_ENDINGS or not ending.isascii():
        return True
    if len(labels) > 2 and labels[-2].lower() in ("co", "ac", *_USUAL_ENDINGS):
        return True
    return len(ending) == 2 and ending not in _DOUBTFUL_COUNTRIES.split() and (labels[-1].islower() or host.isupper())


def _trim_rest(rest: str, schemed: bool) -> str:
    """Take off the sentence's own punctuation, and what follows a bracket that the link did not open."""
    unspaced = None if rest.isascii() or "/wiki/" in rest else _FIRST_UNSPACED.search(rest)
    within = unspaced and schemed and _GOES_ON.search(rest, unspaced.start())  # more of the URL follows
    if unspaced and not within and (not schemed or _SCRIPT_CHANGE.match(rest, unspaced.start())):
        rest = rest[: unspaced.start()]
    rest = rest.partition("[/")[0]  # BBCode's closing tag
    opened: list[int] = []
    for bracket in re.finditer(r"[][(){}]", rest):
        if bracket[0] not in _CLOSERS:
            opened.append(bracket.start())
        elif not opened or rest[opened.pop()] != _CLOSERS[bracket[0]]:
            rest = rest[: bracket.start()]
            break
    return rest.rstrip(".,;:!?'*|^([{")


def _t_co(short: re.Match[str], word: str, first: int) -> tuple[str, int]:
    """A t.co link is its code and nothing more, and the code's length tells whether it is whole."""
    length, end = len(short[1]), first + short.end()
    if length > _T_CO_LONGEST:
        return "", end
    cut = word.startswith("…", end) and length < _T_CO_LENGTH
    cut = cut or (length < _T_CO_SHORTEST and _CUT_MARK.match(word, end) is not None)
    return short[0] + "…" * cut, end
