"""Captures, and their lines in a CDXJ index (as pywb reads it) or a CDX (as wget writes it)."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from linktrail.atomic import atomic_write
from linktrail.model import GONE_STATUSES
from linktrail.warc.records import CHALLENGE, COOKIE_HOSTS, ONWARD

REVISIT = "warc/revisit"
# Our own keys in an index line, and the fields that they fill.
_OURS = {
    "onward": "redirect_target",
    "cookie_hosts": "cookie_hosts",
    "truncated": "truncated",
    "challenge": "challenge",
}
_WGET_HEADER = " CDX a b a m s k r M V g u"
_PLAIN_URL = re.compile(r"https?://(?:www\d*\.)?+((?:[a-z0-9-]++\.)++[a-z]++)((?:/[\w-][\w.-]*+)*+)/?", re.ASCII)
_STATUS = re.compile(rb"\S+\s+(\d{3})")
_MIME = re.compile(rb"\ncontent-type[ \t]*:[ \t]*([^;\s]*)", re.IGNORECASE)


class Capture(NamedTuple):
    timestamp: str  # 14 digits
    url: str
    mime: str
    status: int
    digest: str
    filename: str
    offset: int
    length: int = 0
    redirect_target: str = ""
    cookie_hosts: str = ""
    truncated: str = ""
    size: int | None = None  # of the body; an index has it only for one that was cut
    record_id: str = ""  # only wget's index has it
    challenge: str = ""  # set if a test for browsers came in place of the page

    @property
    def date(self) -> str:
        return "{}{}-{}-{}T{}:{}:{}Z".format(*re.findall("..", self.timestamp))

    @property
    def is_answer(self) -> bool:
        """Whether it tells of the URL. A refusal, such as a 403, and a server's fault tell only of that visit."""
        return (0 < self.status < 400 or self.status in GONE_STATUSES) and not self.challenge


def capture_of(
    field: Callable[[str], str | None], head: bytes, size: int, filename: str, offset: int, length: int = 0
) -> Capture:
    """`field` gives a field of the record, and `size` is its body's."""
    status, mime = _STATUS.match(head), _MIME.search(head)
    revisit = field("WARC-Type") == "revisit"
    return Capture(
        re.sub(r"\D", "", field("WARC-Date") or "")[:14].ljust(14, "0"),
        field("WARC-Target-URI") or "",
        REVISIT if revisit else mime[1].decode("latin-1") if mime else "",
        int(status[1]) if status else 0,
        field("WARC-Payload-Digest") or "",
        filename,
        offset,
        length,
        field(ONWARD) or "",
        field(COOKIE_HOSTS) or "",
        field("WARC-Truncated") or "",
        None if revisit else size,
        field("WARC-Record-ID") or "",
        field(CHALLENGE) or "",
    )


def sort_key(url: str) -> str:
    """The SURT form, as pywb makes it. Plain URLs are spared the library, whose import costs a short run dearly."""
    if plain := _PLAIN_URL.fullmatch(url):
        return f"{','.join(reversed(plain[1].split('.')))}){plain[2].lower() or '/'}"
    import surt

    try:
        return str(surt.surt(url)).replace(" ", "%20")
    except ValueError:
        return url


def cdxj_line(capture: Capture) -> bytes:
    facts = {
        name: str(getattr(capture, name))
        for name in ("url", "mime", "status", "digest", "length", "offset", "filename")
    }
    facts |= {key: getattr(capture, name) for key, name in _OURS.items()}
    facts["size"] = str(capture.size) if capture.truncated else ""
    filled = {name: value for name, value in facts.items() if value}
    return f"{sort_key(capture.url)} {capture.timestamp} {json.dumps(filled)}\n".encode()


def write_indexes(warc: Path, captures: Iterable[Capture], wget_too: bool) -> None:
    captures = list(captures)
    if wget_too:
        with atomic_write(index_path(warc, ".cdx")) as file:
            file.write(f"{_WGET_HEADER}\n".encode())
            file.writelines(map(_wget_line, captures))
    with atomic_write(index_path(warc)) as file:
        file.writelines(sorted(map(cdxj_line, captures)))


def index_path(warc: Path, suffix: str = ".cdxj") -> Path:
    return warc.with_name(warc.name.removesuffix(".warc.gz") + suffix)


def _wget_line(capture: Capture) -> bytes:
    cells = (
        capture.url,
        capture.timestamp,
        capture.url,
        capture.mime,
        capture.status,
        capture.digest.removeprefix("sha1:"),
        capture.redirect_target,
        "",
        capture.offset,
        capture.filename,
        capture.record_id,
    )
    return (" ".join(re.sub(r"\s", "%20", str(cell)) or "-" for cell in cells) + "\n").encode()


def read_index(path: Path) -> Iterator[Capture]:
    """The captures of a CDXJ or of wget's CDX. A line that is neither proves nothing, and is passed over."""
    with path.open(encoding="utf-8", errors="replace") as file:
        for line in file:
            try:
                capture = _from_cdxj(line) if path.suffix == ".cdxj" else _from_wget(line)
            except (ValueError, KeyError, TypeError):
                continue
            if re.fullmatch(r"\d{14}", capture.timestamp):
                yield capture


def _from_cdxj(line: str) -> Capture:
    _, timestamp, text = line.split(" ", 2)
    facts = json.loads(text)
    texts = {name: str(facts.get(key, "")) for key, name in {"mime": "mime", "digest": "digest", **_OURS}.items()}
    numbers = {name: int(facts[name]) for name in ("status", "offset", "length", "size") if name in facts}
    return Capture(timestamp, str(facts["url"]), filename=str(facts["filename"]), **texts, **numbers)  # type: ignore[arg-type]


def _from_wget(line: str) -> Capture:
    url, timestamp, _, mime, status, digest, redirect_target, _, offset, *name, record_id = line.split()
    filename = re.split(r"[/\\]", " ".join(name))[-1]
    redirect_target = redirect_target if status.startswith("3") and redirect_target != "-" else ""
    return Capture(
        timestamp,
        url,
        mime,
        int(status),
        f"sha1:{digest}",
        filename,
        int(offset),
        0,
        redirect_target,
        record_id=record_id,
    )
