"""Finding the links in a post, whether it is plain text, Markdown or HTML."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from linktrail.urls.parse import MAX_URL, WEB_SCHEMES, absolute
from linktrail.urls.words import PLAIN_WORD, links_in_word

# For a table's reader, in RE2: text with no markup has all its links in the stretch that LINK_STRETCH matches.
_SIGN = r"(?:\.[^\s.]|:/|:\\/|&#)"
LINK_STRETCH = rf"(?s)\S*{_SIGN}(?:.*{_SIGN})?\S*"
MARKUP_SIGNS = ("<", "](")
# In a text that PLAIN_TEXT matches, the links are what PLAIN_LINK finds. Its other words can hold none: they have no
# markup, no escape, no `//`, and no dot before two letters.
_LETTER = r"[^\x00-@\[-`{-~]"
_OTHER = r"""(?:[0-9!"#$%'()*+,:;=?@\[^_`{|}~>-]|&(?:amp|gt|lt|quot);)"""
_DOTS = rf"(?:\.{_LETTER}?)+"
_WORD = rf"(?:{PLAIN_WORD}|(?:{_LETTER}|{_OTHER}|{_DOTS}{_OTHER}|/[A-Za-z0-9])*(?:{_DOTS}|[/&\]])?)"
PLAIN_TEXT = rf"{_WORD}(?:\s{_WORD})*"

_MARKUP = re.compile(
    r"<a\s(?P<anchor>[^<>]*+)>(?:(?:[^<]++|<(?!/?a[\s>]))*+</a\s*>)?"
    r"|<(?P<slack>https?://[^\s<>|]++)\|[^<>]*+>"
    r"|</?[a-z][a-z0-9]*+(?:\s++[\w:-]++=[^<>]*+|\s*+/?)>"
    r"|(?P<image>!?)\[(?P<label>(?:[^][]++|\[[^][]*+\](?:\([^()]*+\))?)*+)\]"
    r"\(\s*+<?(?P<target>(?:[^\s()<>\\]++|\\.|\([^\s()]*+\))++)>?(?:\s++[\"'][^()]*+)?\)",
    re.IGNORECASE,
)
_EXPANDED = re.compile(r"(?<!\S)\S{1,200}?:=:(?=https?://)")  # CrowdTangle writes short:=:long
_BRACKETED = re.compile(r"""(?:c\(|\[)\s*+["']?(https?://.*?)["']?\s*[\])]""", re.DOTALL)  # as Python and R write lists
_BETWEEN_LINKS = re.compile(r"""["']?(?:[,;|] ?|\s)\s*+["']?(?=https?://)""")
_WHOLE = re.compile(r"""(https?://[\w\[][^\s<>"\\]*?)[,;]?""", re.IGNORECASE)
_HREF = re.compile(r"""(?<![\w-])href\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++))""", re.IGNORECASE)
_NO_SHARE = re.compile(r"""(?<![\w-])(?:class|rel)=["'][^"']*?\b(?:mention|hashtag|tag)\b""")
# Only a reference with its semicolon: `&copy=2` in a query is a parameter.
_REFERENCE = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(?P<name>\w{2,31}));")
_ESCAPE = re.compile(_REFERENCE.pattern + r"|\\(?P<mark>[!-/:-@\[-`{-~])|\\[nrt]")


def find_links(text: str, *, base: str | None = None) -> list[str]:
    """The different links in a text, in order."""
    links = list(_in_markup(text, base)) if "<" in text or "](" in text else _in_prose(text)
    return links if len(links) < 2 else list(dict.fromkeys(links))


def links_in_cell(cell: str, *, base: str | None = None) -> list[str]:
    """The links in a cell that is meant to hold one, or a list. Each is taken whole, even with a last dot."""
    listed = _BRACKETED.fullmatch(cell := cell.strip())
    links = []
    for piece in _BETWEEN_LINKS.split(listed[1] if listed else cell):
        whole = _WHOLE.fullmatch(piece)
        links += [unescape_references(whole[1])] if whole and len(piece) <= MAX_URL else find_links(piece, base=base)
    return links if len(links) < 2 else list(dict.fromkeys(links))


def _in_prose(text: str) -> list[str]:
    if "&" in text or "\\" in text:
        text = _unescape(text)
    if ":=:" in text:
        text = _EXPANDED.sub("", text)
    return [link for word in text.split() if "." in word or "/" in word for link in links_in_word(word)]


def _in_markup(text: str, base: str | None) -> Iterator[str]:
    position = 0
    for markup in _MARKUP.finditer(text):
        yield from _in_prose(text[position : markup.start()])
        position = markup.end()
        if markup["slack"]:
            yield _unescape(markup["slack"])
        elif markup["target"] and not markup["image"]:
            yield from link_of_target(_unescape(markup["target"]), base) or _in_prose(markup["target"])
        elif markup["anchor"] and not _NO_SHARE.search(markup["anchor"]) and (href := _HREF.search(markup["anchor"])):
            yield from link_of_target(_unescape(href[href.lastindex or 0].strip()), base)
    yield from _in_prose(text[position:])


def link_of_target(target: str, base: str | None) -> list[str]:
    """Markup says where its link ends, so nothing is trimmed."""
    if target.partition("://")[0].lower() in WEB_SCHEMES:
        return [target]
    if target.startswith("//") and not base:
        return [target[2:]]
    joined = absolute(target, base) if base and not target.startswith("#") else None
    return [joined] if joined and joined.partition(":")[0] in WEB_SCHEMES else []


def _unescape(text: str) -> str:
    """Undo one layer of HTML and Markdown escapes. A line break saved as backslash and n becomes a space."""
    return _ESCAPE.sub(_unescaped, text)


def unescape_references(text: str) -> str:
    """Undo one layer of HTML escapes in a URL."""
    return _REFERENCE.sub(_unescaped, text) if "&" in text else text


def _unescaped(escape: re.Match[str]) -> str:
    if escape["name"]:
        return html5.get(f"{escape['name']};", escape[0])
    return html.unescape(escape[0]) if escape[0][0] == "&" else escape["mark"] or " "
