"""Cookies as lines of a Netscape cookies.txt, which is how libcurl takes and gives them. It does the matching."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from linktrail.errors import InputError
from linktrail.options import StrPath
from linktrail.urls.parse import parse
from linktrail.urls.sites import site_of

Jar = dict[bytes, bytes]  # lines, by their domain, path and name
_MOST_OF_SITE = 180  # as in Chrome and Firefox
_MOST_BYTES = 64 << 20
_HTTP_ONLY = b"#HttpOnly_"


def jar_of(lines: Iterable[bytes]) -> Jar:
    fields = ((line.removeprefix(_HTTP_ONLY).split(b"\t"), line) for line in lines)
    return {b"\t".join((each[0].lstrip(b"."), each[2], each[5])): line for each, line in fields if len(each) > 5}


def updated(jar: Jar, sent: Iterable[bytes], returned: Iterable[bytes]) -> Jar:
    """The jar with only what one answer changed, since other answers may have come while it was under way."""
    before, after = jar_of(sent), jar_of(returned)
    changed = {key: line for key, line in after.items() if before.get(key) != line}
    kept = {key: line for key, line in jar.items() if key not in changed and (key in after or key not in before)}
    return dict(list((kept | changed).items())[-_MOST_OF_SITE:])


def load_cookies(path: StrPath) -> dict[str, Jar]:
    """Each site's cookies that have not expired."""
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        text = content.decode("utf-16" if content.startswith(b"\xff\xfe") else "utf-8-sig", "surrogateescape")
    except (OSError, UnicodeError) as error:
        raise InputError(f"The cookies file {path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if len(content) > _MOST_BYTES:
        raise InputError(f"{path} has over {_MOST_BYTES >> 20} MB, and so is no cookies file.")
    sites, expired = defaultdict[str, list[bytes]](list), 0
    for number, line in enumerate(text.encode(errors="surrogateescape").splitlines(), 1):
        if not (line := line.strip().removeprefix(_HTTP_ONLY)) or line.startswith(b"#"):
            continue
        if not (cookie := _read_line(line)):
            raise InputError(
                f"Line {number:,} of {path} is not a cookie. --load-cookies takes the Netscape format, as wget and"
                " curl do: seven fields, with tabs between them."
            )
        host, expires, line = cookie
        if 0 < expires < time.time():
            expired += 1
        else:
            sites[site_of(host)].append(line)
    if not sites:
        raise InputError(f"{path} holds no cookies{' but expired ones' * bool(expired)}. Export them again.")
    return {site: jar_of(lines) for site, lines in sites.items()}


def _read_line(line: bytes) -> tuple[str, int, bytes] | None:
    """A cookie's host, its expiry, and its line as libcurl wants it. Editors turn tabs into spaces."""
    fields = line.split(b"\t", 6) if b"\t" in line else line.split(None, 6)
    if len(fields) < 6 or not {fields[1].upper(), fields[3].upper()} <= {b"TRUE", b"FALSE"}:
        return None
    domain, below, path, secure, expiry, name, value = [*fields, b""][:7]
    seconds = re.fullmatch(rb"(\d{1,18})(?:\.\d+)?", expiry)
    expires = int(seconds[1]) if seconds else 0
    if not (url := parse(f"http://{domain.lstrip(b'.').decode(errors='replace')}/")):
        return None
    fields = [url.host.strip("[]").encode(), below.upper(), path, secure.upper(), b"%d" % expires, name, value]
    return url.host, expires, b"\t".join(fields)
