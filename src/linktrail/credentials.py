"""Which headers may hold credentials, and how they are kept out of what is stored or shown."""

import re

EVERY_SITE = "*"
_HARMLESS = re.compile(
    r"(?:accept(?:-charset|-encoding|-language)?|user-agent|from|host|connection|cache-control|pragma|dnt|sec-gpc"
    r"|upgrade-insecure-requests|sec-fetch-[a-z]+|sec-ch-[a-z-]+|referer|priority|te):",
    re.IGNORECASE,
)


def is_secret(header: str) -> bool:
    """A secret can stand under any name, so all are taken for one but those known to be harmless."""
    return _HARMLESS.match(header) is None


def redacted_header(line: str) -> str:
    return f"{line.partition(':')[0]}: (left out)" if is_secret(line) else line


def redacted_proxy(url: str) -> str:
    return url.rpartition("@")[2]
