"""What the settings mean for one site or host: its limits, its headers and its proxy."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from linktrail.credentials import EVERY_SITE, is_secret
from linktrail.errors import InputError
from linktrail.net.client import Route
from linktrail.net.cookies import Jar, load_cookies
from linktrail.net.proxies import Proxies
from linktrail.net.rate_limiter import ADDRESS_RATE, ARCHIVE, SHORTENER, Limits
from linktrail.settings import ArchiveSettings, NetSettings
from linktrail.urls.parse import Url, parse_link
from linktrail.urls.sites import host_named, is_within, site_of

S = TypeVar("S", bound=NetSettings)
_WAYBACK = "archive.org"
_ACCEPT = "Accept: text/html,application/xhtml+xml,*/*;q=0.8"


def with_header_site(settings: S, links: Iterable[str]) -> S:
    """The settings, with the place that gets the secret headers worked out: a site, and perhaps only over https."""
    if settings.header_site == EVERY_SITE or not any(map(is_secret, settings.header)):
        return settings
    origins = {(url.scheme, site_of(url.host)) for url in map(parse_link, links) if url}
    sites = {settings.header_site} if settings.header_site else {site for _, site in origins}
    if len(sites) > 1:
        name = next(filter(is_secret, settings.header)).partition(":")[0]
        raise InputError(
            f"The header {name} may hold credentials, and would go to {len(sites):,} sites."
            " Name its own with --header-site, or give '*' there to send it to all."
        )
    site = next(iter(sites), None)
    secure = site and "://" not in site and origins and all(scheme == "https" for scheme, _ in origins)
    return replace(settings, header_site=f"https://{site}" if secure else site)


class RequestPolicy:
    def __init__(self, settings: NetSettings, usual: Limits, wait: float = 0) -> None:
        """`usual` is for a site that is no shortener, and `wait` the least pause after each of its answers."""
        self._settings, self._usual, self.wait = settings, usual, wait
        self._address_rate, self._archive = ADDRESS_RATE, ""
        self._cookies = load_cookies(settings.load_cookies) if settings.load_cookies else {}
        self._keeps_sessions = isinstance(settings, ArchiveSettings) and settings.crawls
        self._proxies = Proxies(settings.proxy)
        self._site_rates = {
            site_of(host_named(site, "--site-rate")): float(rate)
            for site, rate in (each.split("=") for each in settings.site_rate)
        }
        own = {line.partition(":")[0].lower() for line in settings.header}
        standard = [f"User-Agent: {settings.user_agent}", _ACCEPT]
        lines = [*(line for line in standard if line.partition(":")[0].lower() not in own), *settings.header]
        self._all_headers = [line.encode() for line in lines]
        self._open_headers = [
            line.encode() for line in lines if settings.header_site == EVERY_SITE or not is_secret(line)
        ]
        secret_site = settings.header_site if self._all_headers != self._open_headers else None
        self._secret_hosts = [host_named(secret_site, "--header-site")] if secret_site else []

        self._https_only = (secret_site or "").lower().startswith("https://")

    def _gets_secret_headers(self, url: Url) -> bool:
        return is_within(url.host, self._secret_hosts) and (url.scheme == "https" or not self._https_only)

    def limits(self, site: str, shortener: bool) -> Limits:
        limits = ARCHIVE if site == self._archive else SHORTENER if shortener else self._usual
        connections = self._settings.per_site or limits.connections
        rate = self._site_rates.get(site, self._settings.rate)
        if site == self._archive == _WAYBACK:  # no option lifts its pace
            connections, rate = min(connections, limits.connections), min(rate or math.inf, limits.ceiling)
        if rate is None:
            return limits._replace(connections=connections)
        return Limits(connections, rate or math.inf, rate or math.inf)

    def pace_archive(self, url: str) -> None:
        self._archive = site_of(host_named(url, "--wayback"))

    def keeps_gaps(self) -> bool:
        return self._archive == _WAYBACK or self._settings.rate is None

    def address_rate(self, limits: Limits) -> float:
        return max(self._address_rate, limits.ceiling)

    def share_addresses(self, machines: int) -> None:
        """Leave the other machines their part of each address's rate."""
        self._address_rate = ADDRESS_RATE / machines

    def has_cookies(self, site: str) -> bool:
        return site in self._cookies

    def first_cookies(self, site: str) -> Jar | None:
        """What a site's session starts with, or None if it has no session."""
        return self._cookies.get(site, {} if self._keeps_sessions else None)

    def sends_secrets(self, url: Url) -> bool:
        if self._cookies and site_of(url.host.rstrip(".")) in self._cookies:
            return True
        return "@" in url.authority or (bool(self._secret_hosts) and self._gets_secret_headers(url))

    def route(self, url: Url) -> Route:
        headers = self._all_headers if self._gets_secret_headers(url) else self._open_headers
        return Route(headers, self._proxies.for_host(url.scheme, url.host))
