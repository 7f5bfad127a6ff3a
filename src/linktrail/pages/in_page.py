"""Redirects that are not 3xx: a refresh, a page that is only a script, and a shortener's leaving page.

An article that reloads itself, asks for JavaScript or merely holds such a script is not one.
"""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from linktrail.pages.head import SMALL_PAGE, Head
from linktrail.urls.parse import Url, absolute, parse
from linktrail.urls.sites import site_of

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

_PROMPT = 1  # seconds: no reader sees a page that leaves this soon
_COUNTDOWN = 30  # seconds, for a page that has nothing else to say
_THIN = 300  # letters of visible text
_REFRESH = re.compile(
    r"""\s*+(\d{1,9})[\d.]*+\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?:'([^']*+)'?|"([^"]*+)"?|(.*))""", re.I | re.S
)
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_COMMENT = re.compile(rf"({_STRING})|/\*.*?(?:\*/|\Z)|(?://|<!--|-->)[^\n]*+", re.DOTALL)
_LEAVES = re.compile(
    r"(?:(?:window|document|top|self|parent)\.){0,2}location(?:(?:\.href)?\s*+=\s*+|\.(?:replace|assign)\(\s*+)"
    rf"({_STRING}|\w++)(?=[ \t]*+(?:[;)}}\n,]|$))"
)
_NAMES_STRING = re.compile(rf"(?:var|let|const)\s++(\w++)\s*+=\s*+({_STRING})[ \t]*+(?=[;\n])")
# What may stand before the leaving, and still leave it certain: plain statements, and a timer or load handler.
_CERTAIN = re.compile(
    rf"""(?:\s++|;|(?:(?:window\.)?setTimeout\(|(?:window\.)?onload\s*+=|(?:\w++\.)?addEventListener\(\s*+["'](?:load|DOMContentLoaded)["']\s*+,|\()"""
    r"\s*+(?:function\s*+\(\w*+\)\s*+\{|\(\w*+\)\s*+=>\s*+\{?)"
    rf"|(?!(?:if|else|function|for|while|switch)\b)(?:{_STRING}|[^;{{}}\"'\n?&|>])++[;\n])*+"
)
_JS_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))")
_EXIT_MARK = re.compile(r"external|redirect|destination|target-?url|long-?url|continue|proceed", re.IGNORECASE)


class Page:
    def __init__(self, url: Url, base: str, body: bytes, head: Head) -> None:
        self._url, self._base, self._body, self._head = url, base, body, head

    def redirect_target(self, refresh_header: str, shortener: bool) -> tuple[str, str]:
        """Where the page sends its visitor, and how; or two empty strings."""
        head, small = self._head, len(self._body) < SMALL_PAGE
        refresh = self._refreshed(refresh_header, False) or self._refreshed(head.refresh, head.refresh_without_script)
        if refresh:
            return refresh, "refresh"
        if (small or shortener) and b"location" in self._body and (script := self._scripted()):
            return script, "script"
        return (link, "link") if shortener and (link := self._exit_link()) else ("", "")

    @cached_property
    def _tree(self) -> "LexborHTMLParser":
        from selectolax.lexbor import LexborHTMLParser

        return LexborHTMLParser(self._body.decode(self._head.codec or "utf-8", "replace"))

    @cached_property
    def _is_thin(self) -> bool:
        tree = self._tree.clone()
        tree.strip_tags(["script", "style", "noscript", "template"])
        has_parts = tree.css_first("article, form, video, #root, #app") or len(tree.css("p, h1, h2, li")) > 3
        return not has_parts and len("".join((tree.body.text() if tree.body else "").split())) < _THIN

    def _elsewhere(self, reference: str) -> str:
        target = absolute(reference, self._base) or ""
        return (
            ""
            if target.partition("#")[0] == self._url.requested or target.startswith(("javascript:", "about:"))
            else target
        )

    def _leaves_site(self, target: str) -> bool:
        url = parse(target)
        return url is not None and site_of(url.host) != site_of(self._url.host)

    def _refreshed(self, value: str, without_script: bool) -> str:
        if (
            not value
            or not (match := _REFRESH.match(value))
            or not (target := self._elsewhere("".join(match.groups("")[1:]).strip()))
        ):
            return ""
        if without_script:  # on its own site, that is a page that asks for JavaScript
            return target if self._leaves_site(target) and self._is_thin else ""
        if int(match[1]) <= _PROMPT:
            return target
        reloads = target.partition("?")[0] == self._url.requested.partition("?")[0]
        return target if int(match[1]) <= _COUNTDOWN and not reloads and self._is_thin else ""

    def _scripted(self) -> str:
        for node in self._tree.css("script:not([src])"):
            source = _COMMENT.sub(lambda match: match[1] or "", node.text()[:SMALL_PAGE])
            leaves = _LEAVES.search(source)
            if leaves and _CERTAIN.fullmatch(source, 0, leaves.start()) and self._is_thin:
                quoted = str(dict(_NAMES_STRING.findall(source)).get(leaves[1], leaves[1]))
                return self._elsewhere(_JS_ESCAPE.sub(_unescaped, quoted[1:-1])) if quoted[0] in "\"'" else ""
        return ""

    def _exit_link(self) -> str:
        """The one link off a shortener's page that is marked as the way out, or shows its own URL."""
        exits = set()
        for node in self._tree.css("a[href]"):
            attributes = dict(node.attributes)
            target = absolute(attributes.pop("href") or "", self._base) or ""
            shown = node.text().strip().rstrip(".…/")
            shows_url = "/" in shown and target.partition("://")[2].startswith(shown.rpartition("://")[2])
            marks = " ".join(value or "" for name, value in attributes.items() if name not in ("rel", "target"))
            if (shows_url or _EXIT_MARK.search(marks) or _EXIT_MARK.match(shown)) and self._leaves_site(target):
                exits.add(target)
        return exits.pop() if len(exits) == 1 else ""


def _unescaped(escape: re.Match[str]) -> str:
    return escape[3] or chr(int(escape[1] or escape[2], 16))


def visible_text(page: bytes) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(page.decode("utf-8", "replace"))
    tree.strip_tags(["script", "style", "template"])
    return " ".join((tree.body.text() if tree.body else "").split())
