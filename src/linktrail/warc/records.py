"""WARC 1.1 records, each a gzip member.

Bodies are stored de-chunked but with their content encoding, and a header that no longer holds is
renamed. That form passes warcio, FastWARC, jwarc and warcat; raw chunks with a digest fail two of them.
"""

import base64
import hashlib
import io
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import IO

from isal import isal_zlib

from linktrail.credentials import redacted_header
from linktrail.text import CONTROL

CHUNK = 1 << 20
REVISIT_PROFILE = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
# Fields of our own, which let an index be made again from the file alone.
ONWARD, COOKIE_HOSTS, CHALLENGE = "Linktrail-Onward", "Linktrail-Cookie-Hosts", "Linktrail-Challenge"
Fields = dict[str, str]
_HEADER_LINE = re.compile(rb"[!-9;-~]++[ \t]*+:")


def new_fields(kind: str, date: str, content_type: str) -> Fields:
    return {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<{uuid.uuid4().urn}>",
        "WARC-Date": date,
        "Content-Type": content_type,
    }


def _chunks(body: IO[bytes] | None) -> Iterator[bytes]:
    if body:
        body.seek(0)
        while chunk := body.read(CHUNK):
            yield chunk


def digest(head: bytes, body: IO[bytes] | None) -> str:
    sha1 = hashlib.sha1(head, usedforsecurity=False)
    for chunk in _chunks(body):
        sha1.update(chunk)
    return f"sha1:{base64.b32encode(sha1.digest()).decode()}"


def stored_head(head: bytes, size: int, status: int) -> bytes:
    """A response's headers as they hold for the stored body, in a form that every reader splits alike."""
    first, *lines = (line.rstrip(b"\r").replace(b"\r", b" ") for line in head.split(b"\n"))
    kept = [first]
    for line in filter(_HEADER_LINE.match, lines):
        name, _, value = line.lower().partition(b":")
        wrong_length = name.strip() == b"content-length" and value.strip() != b"%d" % size and status != 304
        kept.append(b"X-Crawler-" + line if wrong_length or name.strip() == b"transfer-encoding" else line)
    return b"\r\n".join([*kept, b"", b""])


def without_secrets(request: bytes) -> bytes:
    first, *lines = request.split(b"\r\n")
    left = (redacted_header(line.decode("latin-1")).encode("latin-1") if line else line for line in lines)
    return b"\r\n".join([re.sub(rb"(?<=://)[^/@ ]*@", b"", first, count=1), *left])


def without_cookies(head: bytes) -> bytes:
    """A cookie that answers credentials is one itself."""
    return re.sub(rb"(?i)(\nset-cookie2?[ \t]*:)[^\r\n]*", rb"\1 (left out)", head)


def member(fields: Mapping[str, str], head: bytes, body: IO[bytes] | None = None) -> Iterator[bytes]:
    """A record, compressed, in pieces."""
    length = len(head) + (body.seek(0, io.SEEK_END) if body else 0)
    every = {**fields, "WARC-Block-Digest": digest(head, body), "Content-Length": str(length)}
    if not "".join(every.values()).isprintable():
        every = {name: CONTROL.sub(" ", value) for name, value in every.items()}
    lines = "".join([f"{name}: {value}\r\n" for name, value in every.items() if value])
    packer = isal_zlib.compressobj(1 if body else 0, wbits=31)  # higher levels cost more to set up than they save
    yield packer.compress(f"WARC/1.1\r\n{lines}\r\n".encode(errors="replace") + head)
    yield from map(packer.compress, _chunks(body))
    yield packer.compress(b"\r\n\r\n") + packer.flush()


def scan(file: IO[bytes], damaged: Callable[[], object] = lambda: None) -> Iterator[tuple[Fields, bytes, int, int]]:
    """The fields, HTTP head, offset and length of each record, up to the first that is cut or damaged."""
    offset, data = 0, b""
    while data := data or file.read(1 << 16):
        unpacker, start = isal_zlib.decompressobj(31), b""
        try:
            while not unpacker.eof:
                plain = unpacker.decompress(data := data or file.read(1 << 16), CHUNK)
                if not plain and not data:
                    return
                start += plain[: CHUNK - len(start)]
                data = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
        except isal_zlib.error:  # type: ignore[misc]
            damaged()
            return
        header, head, _ = (start + b"\r\n\r\n" * 2).split(b"\r\n\r\n", 2)
        lines = header.decode(errors="replace").split("\r\n")[1:]
        end = file.tell() - len(data)
        yield dict(line.partition(": ")[::2] for line in lines), head + b"\r\n\r\n", offset, end - offset
        offset = end
