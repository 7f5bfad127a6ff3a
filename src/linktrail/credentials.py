"""Which headers may hold credentials, and how they are kept out of what is stored or shown."""

import re

_SECRET_HEADER = re.compile(r"[^:]*?(?:auth|cookie|token|secret|session|passw|api-?key|-key:)", re.IGNORECASE)


def is_secret(header: str) -> bool:
    return _SECRET_HEADER.match(header) is not None


def redacted_header(line: str) -> str:
    return f"{line.partition(':')[0]}: (left out)" if is_secret(line) else line


def redacted_proxy(url: str) -> str:
    return url.rpartition("@")[2]
