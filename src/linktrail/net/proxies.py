"""Which proxy a URL goes through. libcurl is always told, or the guard could not know what it connects to."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address, ip_network

from linktrail.errors import InputError
from linktrail.urls.sites import is_within

_PROXY = re.compile(r"(?:(?:https?|socks4a?|socks5h?)://)?[^\s/\0]+/?", re.IGNORECASE)


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.upper(), "")


class Proxies:
    def __init__(self, chosen: str | None) -> None:
        """`chosen` is for every URL, and an empty one means none. Without it, the usual variables decide."""
        self._by_scheme = {
            scheme: (_variable(f"{scheme}_proxy") or _variable("all_proxy")) if chosen is None else chosen
            for scheme in ("http", "https")
        }
        self._exempt = [] if chosen else _variable("no_proxy").lower().replace(",", " ").split()
        if not all(_PROXY.fullmatch(proxy) for proxy in self._by_scheme.values() if proxy):
            raise InputError(
                "A proxy is written like http://host:3128 or socks5://host:1080. Check --proxy or its variables."
            )

    def for_host(self, scheme: str, host: str) -> str:
        proxy = self._by_scheme[scheme]
        return "" if proxy and any(_covers(entry, host) for entry in self._exempt) else proxy


def _covers(entry: str, host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")) in ip_network(entry.strip("[]"), strict=False)
    return entry == "*" or is_within(host, [entry.lstrip("*.")])
