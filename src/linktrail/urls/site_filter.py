"""Picking hosts by --site and --exclude-site."""

from collections.abc import Sequence

from linktrail.urls.rules import Rules
from linktrail.urls.sites import host_named, is_within


class SiteFilter:
    """A site may be named in any of its spellings, such as twitter.com for x.com."""

    def __init__(self, site: Sequence[str], exclude_site: Sequence[str], rules: Rules) -> None:
        self._rules = rules
        self._wanted = self._spellings(site, "--site")
        self._unwanted = self._spellings(exclude_site, "--exclude-site")
        self.active = bool(site or exclude_site)

    def _spellings(self, names: Sequence[str], flag: str) -> list[str]:
        hosts = [host_named(name, flag) for name in names]
        return hosts + [
            each.domain
            for host in hosts
            if (each := self._rules.host(host)).site == host or each.bare == each.domain != each.site
        ]

    def takes(self, host: str, domain: str) -> bool:
        def is_among(names: Sequence[str]) -> bool:
            return domain in names or is_within(host, names)

        return (not self._wanted or is_among(self._wanted)) and not is_among(self._unwanted)
