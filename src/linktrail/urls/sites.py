"""Which site a host belongs to, by the Public Suffix List."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import ada_url
from publicsuffixlist import PSLFILE, PublicSuffixList

from linktrail.errors import InputError
from linktrail.urls.parse import parse, parse_link


@cache
def _suffixes() -> PublicSuffixList:
    # The library would pass every rule through the idna codec, which is most of a short run's time.
    rules = re.findall(r"^[^/\s]\S*", Path(PSLFILE).read_text(encoding="utf-8"), re.MULTILINE)
    encoded = [url.host for rule in rules if not rule.isascii() and (url := parse(f"http://{rule}/"))]
    return PublicSuffixList(rules + encoded, accept_encoded_idn=False)


def is_address(host: str) -> bool:
    """Whether a parsed URL's host is an IP address."""
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@lru_cache(maxsize=1 << 16)
def site_of(host: str) -> str:
    """The registrable domain, private suffixes included; failing that, the host itself."""
    return host if is_address(host) else _suffixes().privatesuffix(host) or host.rstrip(".")


def is_top_level_domain(label: str) -> bool:
    # A domain such as za has rules only for the names below it.
    return any(_suffixes().publicsuffix(name, accept_unknown=False) for name in (label, f"co.{label}"))


def host_named(name: str, flag: str) -> str:
    """The host that an option names, less `www.`; a whole URL will do."""
    url = parse_link(name) or parse(f"http://{name}")
    if not url:
        raise InputError(f"{flag} takes a site such as example.org, not {name!r}.")
    return url.host.removeprefix("www.")


def is_within(host: str, parents: Sequence[str]) -> bool:
    """Whether the host is one of these, or lies below one."""
    return any(f".{host.rstrip('.')}".endswith(f".{parent}") for parent in parents)


def in_unicode(domain: str) -> str:
    """An international name as people write it. One that mixes alphabets, as a forgery would, stays in ASCII."""
    if "xn--" not in domain:
        return domain
    shown: str = ada_url.idna_to_unicode(domain.encode())
    for label in shown.split("."):
        scripts = {unicodedata.name(letter, "?").partition(" ")[0] for letter in label if letter.isalpha()}
        if len(scripts & {"LATIN", "CYRILLIC", "GREEK", "ARMENIAN"}) > 1 or not label.isprintable():
            return domain
    return shown
