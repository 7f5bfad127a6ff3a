"""Consent, login and warning pages, and what is behind them."""

import re
from collections.abc import Iterable

from linktrail.urls.parse import Url, parameters, parse, unescape
from linktrail.urls.rules import Host, Wall

_WORDS = (
    r"log-?[io]n|sign[-_]?in|sign[-_]?up|auth|authori[sz]e|authwall|oauth2?|sso|consent|gdpr|cookie-?wall|cookies?-?consent"
    r"|privacy-?(?:gate|wall)|paywall|age-?(?:gate|check|verif\w*)|captcha|zustimmung|anmelden|connexion|wp-login"
)
_WALL_HOST = re.compile(rf"(?:{_WORDS}|accounts?|idp|myprivacy)\.[^.]++\.")
_WALL_PATH = re.compile(rf"/(?:{_WORDS})(?:\.\w{{2,4}})?/?$", re.IGNORECASE)
_WALL_WORD = re.compile(rf"(?<![a-z])(?:{_WORDS}|subscribe|register|cookies?|privacy)(?![a-z])", re.IGNORECASE)


def known_wall(url: Url, host: Host) -> Wall | None:
    return next((wall for wall in host.walls if re.match(wall.pattern, url.target)), None)


def named_behind(url: Url, names: Iterable[str]) -> Url | None:
    given = parameters(url.query)
    values = (unescape(given.get(name, "")) for name in names)
    return next(filter(None, (parse(value, url.href) for value in values if value.startswith(("/", "http")))), None)


def may_be_wall(url: Url) -> bool:
    return bool(_WALL_WORD.search(url.path) or _WALL_HOST.match(url.host) or url.host.startswith("id."))


def points_back(url: Url, earlier: Url) -> bool:
    """Whether a page means to return to an earlier one."""
    return len(earlier.path) > 1 and unescape(earlier.path) in unescape(unescape(url.query))


def looks_like_wall(url: Url) -> bool:
    return bool(_WALL_PATH.search(url.path) or _WALL_HOST.match(url.host))
