"""Recognising a log's format."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from linktrail.errors import InputError
from linktrail.searches.lines import Format, Parsed, Pattern, by_line
from linktrail.searches.times import log_time

_RAW_ESCAPE = re.compile(rb"\\(?<!\\\\)x")
_COMMON = '%h %l %u %t "%r" %>s %b'
_REFERRED = ' "%{Referer}i" "%{User-Agent}i"'
_NPM = '%>s - %m %{scheme}n %v "%U" [Client %h] [Length %b] [Gzip %{ratio}n]'  # Nginx Proxy Manager
_NPM_REFERRED = ' "%{User-Agent}i" "%{Referer}i"'
_USUAL = (
    _COMMON + _REFERRED,
    "%v " + _COMMON + _REFERRED,
    '%{owner}n %{bucket}n %t %h %l %{id}n %{operation}n %{key}n "%r" %>s %{error}n %b %B %D %T' + _REFERRED,  # S3
    '%{forwarded}n, %h %l %u %t "%r" %>s %b' + _REFERRED,
    _COMMON + ' "%{Referer}i"',
    f"%t %{{cache}}n %{{upstream}}n {_NPM} [Sent-to %{{to}}n]{_NPM_REFERRED}",
    f"%t {_NPM}{_NPM_REFERRED}",
)
_WITHOUT_REFERRER = (_COMMON, "%v " + _COMMON)
_LOAD_BALANCER = re.compile(rb'(?:\S+ )?\d{4}-\S+Z \S+ \S+:\d+ \S+ (?:[-\d.]+ ){7}"')

# A field's usual names, most telling first, less punctuation. A nested field's name is its whole path, or its last key.
_NAMES = {
    "referrer": "csreferer csreferrer httpreferer httpreferrer referer referrer requestreferer clientrequestreferer",
    "agent": "csuseragent httpuseragent useragent useragentoriginal requestuseragent clientrequestuseragent agent ua",
    "path": "csuristem csuri requesturi clientrequesturi requesturl urloriginal requestpath uri path url",
    "query": "csuriquery args querystring",
    "request": "request requestline",
    "method": "csmethod requestmethod clientrequestmethod httpmethod method verb",
    "status": "scstatus downstreamstatus edgeresponsestatus status statuscode responsestatus httpstatus response",
    "host": "xhostheader cshost requesthost clientrequesthost httphost host vhost servername",
    "date": "date datelocal",
    "time": "startutc edgestarttimestamp timeiso8601 timelocal timestamp ts time datetime msec",
}


def _flat(record: dict[str, Any], path: str = "") -> dict[str, Any]:
    """Nested fields under their paths and their last keys. Those nearer the top win."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and not (key.lower().startswith("resp") and "header" in key.lower()):
            flat = _flat(value, key) | flat
    own = {key: value for key, value in record.items() if not isinstance(value, dict)}
    return flat | {path + key: value for key, value in own.items()} | own if flat or path else own


def _places(keys: Sequence[str]) -> dict[str, str]:
    """Which of a log's own field names holds each of ours."""
    folded = {re.sub(r"[\W_]", "", key).lower(): key for key in keys}
    found = (
        (name, next((folded[each] for each in usual.split() if each in folded), None)) for name, usual in _NAMES.items()
    )
    return {name: key for name, key in found if key}


@dataclass
class Separated:
    """W3C logs (IIS, CloudFront), and the nine tab-separated fields."""

    places: dict[str, int]
    width: int
    escaped_twice: bool = False

    def split(self, line: bytes) -> Sequence[bytes] | None:
        cells = (
            line.split(b"\t")
            if b"\t" in line
            else re.findall(rb'"[^"]*+"|\S++', line)
            if b'"' in line
            else line.split()
        )
        if len(cells) != self.width:
            return None
        picked = [cells[at].strip(b'"') for at in self.places.values()]
        return [cell.replace(b"%25", b"%") for cell in picked] if self.escaped_twice else picked

    def parse(self, block: bytes) -> Parsed:
        return by_line(block, list(self.places), self.split)


def w3c(fields_line: bytes, name: str) -> Separated:
    keys = fields_line.decode("latin-1").split()[1:]
    places = {ours: keys.index(key) for ours, key in _places(keys).items()}
    if "referrer" not in places:
        raise no_referrer(name)
    return Separated(places, len(keys), escaped_twice="x-edge-location" in keys)


def _nine_fields(lines: Sequence[bytes]) -> Separated:
    """The file is 5th and the referrer 8th. The others are known by what they hold."""
    columns = list(zip(*(line.split(b"\t") for line in lines), strict=True))
    places = {"request" if columns[4][0].startswith((b"GET ", b"POST ", b"HEAD ")) else "path": 4, "referrer": 7}
    tests: dict[str, Any] = {
        "status": lambda cells: (
            b"200" in cells and all(re.fullmatch(rb"20[0-6]|30[0-8]|4[0-4]\d|499|50\d", each) for each in cells)
        ),
        "time": lambda cells: not cells[0].isdigit() and b"//" not in cells[0] and log_time(cells[0]),
        "agent": lambda cells: any(b"Mozilla" in each or b"bot" in each for each in cells),
    }
    for name, test in tests.items():
        if fitting := [at for at in (8, 0, 1, 2, 3, 5, 6) if test(columns[at])]:
            places[name] = fitting[0]
    return Separated(places, 9)


class JsonLines:
    """nginx, Cloudflare, Caddy, Traefik and the like. The last two leave the referrer out of a line that has none."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, ...], dict[str, str]] = {}

    def fields(self, line: bytes) -> dict[str, Any]:
        try:
            # Without escape=json, nginx writes \\xHH, which JSON does not have.
            record = json.loads(_RAW_ESCAPE.sub(rb"\\\\x", line).decode(errors="surrogateescape"))
            record = _flat(record)
        except (ValueError, AttributeError, TypeError, RecursionError):
            return {}
        if (keys := tuple(record)) not in self._places:
            self._places = {keys: _places(keys), **(self._places if len(self._places) < 1000 else {})}
        return {name: record[key] for name, key in self._places[keys].items()}

    def split(self, line: bytes) -> Sequence[bytes] | None:
        fields = self.fields(line)
        if not (fields.get("path") or fields.get("request")):
            return None
        values = (fields.get(name) or "" for name in _NAMES)
        return [_bytes(str(value[0] if isinstance(value, list) else value)) for value in values]

    def parse(self, block: bytes) -> Parsed:
        return by_line(block, list(_NAMES), self.split)


def _bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeError:
        return text.encode(errors="replace")


def no_referrer(name: str) -> InputError:
    return InputError(
        f"{name} has no referrer field, so it cannot show searches. Have the server log the Referer header."
    )


def from_log_format(log_format: str, name: str) -> Pattern:
    pattern = Pattern(_USUAL[0] if log_format.lower() == "combined" else log_format)
    if not {"request", "path"} & set(pattern.names):
        raise InputError("--log-format takes an Apache LogFormat string with %r or %U, and %{Referer}i.")
    if "referrer" not in pattern.names:
        raise no_referrer(name)
    return pattern


def recognise(start: bytes, name: str) -> Format:
    """The format that fits most of a log's first lines."""
    lines = [line for line in start.splitlines() if line.strip()][:500]
    if fields := next((line for line in lines if line.startswith(b"#Fields:")), None):
        return w3c(fields, name)
    lines = [line for line in lines if not line.startswith(b"#")]
    json_lines = JsonLines()
    if records := [line for line in lines if line.startswith(b"{") and json_lines.split(line)]:
        if not any(
            "referrer" in json_lines.fields(line) or b'"headers"' in line or b'"request_User' in line
            for line in records
        ):
            raise no_referrer(name)
        return json_lines
    nine = [line for line in lines if line.count(b"\t") == 8]
    fits = {pattern: sum(map(bool, map(pattern.split, lines))) for pattern in map(Pattern, _USUAL)}
    hits = max(fits.values())
    best = next(pattern for pattern in fits if 2 * fits[pattern] >= hits)  # a few cut lines fit a poorer format better
    if len(nine) > hits:
        return _nine_fields(nine)
    if hits or not lines:
        return best
    if any(Pattern(each).split(line) for each in _WITHOUT_REFERRER for line in lines) or _LOAD_BALANCER.match(lines[0]):
        raise no_referrer(name)
    raise InputError(
        f"{name} is in no log format that is known here. Describe it with --log-format, as Apache's LogFormat does."
    )
