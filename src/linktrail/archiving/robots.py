"""robots.txt as RFC 9309 has it, with Crawl-delay."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from linktrail.urls.keys import normal_escapes
from linktrail.urls.parse import from_bytes

MAX_ROBOTS = 512 * 1024  # section 2.5
MAX_ROBOTS_REDIRECTS = 5  # section 2.3.1.2
_LINE = re.compile(rb"\s*+([A-Za-z-]++)(?:\s*+:|[ \t]++(?=\S++\s*+$))(.*)", re.DOTALL)
_TOKEN = re.compile(r"[A-Za-z_-]*")
_PART_OF_BOM = re.compile(rb"\xef(?:\xbb\xbf?)?")
_DELAY = re.compile(rb"(\d{1,9}(?:[.,]\d*+)?|[.,]\d++) ?(?:s|secs?|seconds?)?", re.IGNORECASE)
_AS_IS = "!#$%&()*+,/:;=?@[]"


class Rule(NamedTuple):
    length: int
    allows: bool
    pieces: list[str]  # between the wildcards
    anchored: bool

    def covers(self, target: str) -> bool:
        """Each piece is taken at its first place, which is enough, and cannot backtrack as a pattern would."""
        first, *rest = self.pieces
        if not target.startswith(first):
            return False
        at = len(first)
        for piece in rest:
            if (at := target.find(piece, at)) < 0:
                return False
            at += len(piece)
        return not self.anchored or (target.endswith(rest[-1]) if rest else at == len(target))


class Robots(NamedTuple):
    rules: tuple[Rule, ...] = ()  # the longest first, and Allow before Disallow
    delay: float = 0.0
    sitemaps: tuple[str, ...] = ()

    def allows(self, target: str) -> bool:
        if not self.rules or target == "/robots.txt":
            return True
        target = _literal(_normal(target.encode()))
        return next((rule.allows for rule in self.rules if rule.covers(target)), True)


def _normal(path: bytes) -> str:
    return normal_escapes(quote_from_bytes(path, _AS_IS))


def _literal(text: str) -> str:
    """A rule names a plain * or $ by its escape (section 2.2.3)."""
    return text.replace("*", "%2A").replace("$", "%24")


def _rule(allows: bool, value: bytes) -> Rule:
    pattern = _normal(value)
    return Rule(
        len(pattern), allows, [_literal(piece) for piece in pattern.removesuffix("$").split("*")], pattern.endswith("$")
    )


NOTHING_ALLOWED = Robots((_rule(False, b"/"),))


def _records(text: bytes) -> Iterator[tuple[bytes, bytes]]:
    bom = _PART_OF_BOM.match(text)
    for line in text[bom.end() if bom else 0 :].splitlines():
        if match := _LINE.match(line.partition(b"#")[0]):
            yield match[1].lower(), match[2].strip()


def _token(agent: str) -> str:
    return "*" if agent.split()[:1] == ["*"] else (_TOKEN.match(agent) or [""])[0].lower()


def read_robots(text: bytes, user_agent: str) -> Robots:
    """The rules of every group that names this agent, or if none does, of those for `*`."""
    compatible = re.search(r"\(compatible; *([^;)]+)", user_agent)
    ours = _token(compatible[1] if compatible else user_agent)
    groups: dict[str, list[tuple[bytes, bytes]]] = {}
    agents: set[str] = set()
    in_rules = False
    for name, value in _records(text):
        if name == b"user-agent":
            agents, in_rules = set() if in_rules else agents, False
            if (agent := _token(value.decode("latin-1"))) and agent in (ours, "*"):
                agents.add(agent)
                groups.setdefault(agent, [])
        elif name in (b"allow", b"disallow", b"crawl-delay"):
            in_rules = in_rules or name != b"crawl-delay"  # other records do not end a group (section 2.2.4)
            for agent in agents:
                groups[agent].append((name, value))
    lines = groups.get(ours, groups.get("*", []))
    rules = [_rule(name == b"allow", value) for name, value in lines if value and name != b"crawl-delay"]
    delays = (_DELAY.fullmatch(value) for name, value in lines if name == b"crawl-delay")
    delay = max((float(match[1].replace(b",", b".")) for match in delays if match), default=0.0)
    sitemaps = (from_bytes(value) for name, value in _records(text) if name == b"sitemap" and value)
    return Robots(tuple(sorted(rules, reverse=True)), delay, tuple(dict.fromkeys(sitemaps)))
