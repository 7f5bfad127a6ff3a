"""Which pages belong to a crawl. Pure."""

import re
from collections import defaultdict

from linktrail.model import Outcome
from linktrail.redirects.shapes import is_home
from linktrail.settings import ArchiveSettings
from linktrail.urls.clean import drop_trackers, is_short
from linktrail.urls.keys import normal_escapes
from linktrail.urls.parse import Url
from linktrail.urls.rules import Rules

_NO_SITE = (Outcome.PARKED, Outcome.DEAD_SHORT_LINK)


class Scope:
    """Whole sites, and on some hosts, the paths under a folder."""

    def __init__(self, rules: Rules, settings: ArchiveSettings) -> None:
        self._rules, self._no_parent = rules, settings.no_parent
        self._accept, self._reject = (
            re.compile(each) if each else None for each in (settings.accept_regex, settings.reject_regex)
        )
        self._sites: set[str] = set()
        self._folders = defaultdict[str, set[str]](set)
        self.size = 0  # grows whenever the scope does

    def add_start(self, given: Url, shared: Url, end: Url, outcome: Outcome) -> bool:
        """Take in where a start link led, past its shorteners and in the end. Say whether it led to others' site."""
        if outcome in _NO_SITE:
            return True
        named, last = self._rules.host(shared.host), self._rules.host(end.host)
        if last.platforms and last.domain != self._rules.host(given.host).domain:
            return True
        if not is_short(shared, named) and end.path != f"{shared.path}/":
            self._add(shared)
        is_same_place = end.path.rstrip("/") == shared.path.rstrip("/") or (
            self._is_home(shared) and self._is_home(end)
        )
        if named.domain != last.domain and not is_same_place:  # it has become a part of another site, as by a merger
            self._add_folder(end, f"{end.path.rstrip('/')}/" if not self._is_home(end) else "")
            return True
        if outcome is not Outcome.MOVED_TO_HOME or not self._no_parent:
            self._add(end)
        return False

    def _is_home(self, url: Url) -> bool:
        return is_home(drop_trackers(url, self._rules.host(url.host)))

    def _add(self, url: Url) -> None:
        if self._no_parent:
            self._add_folder(url, url.path[: url.path.rindex("/") + 1])
        elif (site := self._rules.host(url.host).domain) not in self._sites:
            self._sites.add(site)
            self.size += 1

    def _add_folder(self, url: Url, folder: str) -> None:
        folders = self._folders[_place(url)]
        if folder and (folder := normal_escapes(folder)) not in folders:
            folders.add(folder)
            self.size += 1

    def covers(self, url: Url) -> bool:
        if self._rules.host(url.host).domain in self._sites:
            return True
        if not (folders := self._folders.get(_place(url))):
            return False
        path = f"{normal_escapes(url.path)}/"
        return any(path[: slash.end()] in folders for slash in re.finditer("/", path))

    def rejects(self, link: str) -> bool:
        return bool(self._reject and self._reject.search(link))

    def accepts(self, link: str) -> bool:
        """For pages. What a page needs is only tried against `rejects`."""
        return not self.rejects(link) and (not self._accept or bool(self._accept.search(link)))


def _place(url: Url) -> str:
    return url.authority.rpartition("@")[2].removeprefix("www.")
