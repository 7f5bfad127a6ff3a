"""Undoing a body's Content-Encoding, in pieces of a bounded size, so that a bomb costs no memory."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator

import brotli

from linktrail.files import zstd_module

zstd = zstd_module()

_PIECE = 1 << 17


class DamagedBodyError(ValueError):
    """A body stopped making sense part of the way through."""


def _inflated(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """gzip, zlib, or the bare stream that some servers send as `deflate`."""
    first = next(chunks, b"") + next(chunks, b"")
    has_header = first.startswith(b"\x1f\x8b") or (first[:1] == b"x" and int.from_bytes(first[:2]) % 31 == 0)
    unpacker = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    for data in itertools.chain([first], chunks):
        while (piece := unpacker.decompress(data, _PIECE)) or unpacker.unconsumed_tail:
            yield piece
            data = unpacker.unconsumed_tail
        if unpacker.eof:
            return


def _brotli(chunks: Iterator[bytes]) -> Iterator[bytes]:
    unpacker = brotli.Decompressor()
    for data in chunks:
        yield unpacker.process(data, output_buffer_limit=_PIECE)
        while piece := b"" if unpacker.is_finished() else unpacker.process(b"", output_buffer_limit=_PIECE):
            yield piece


def _zstd(chunks: Iterator[bytes]) -> Iterator[bytes]:
    unpacker = zstd.ZstdDecompressor()
    for data in chunks:
        while data or not (unpacker.eof or unpacker.needs_input):
            unpacker = zstd.ZstdDecompressor() if unpacker.eof else unpacker
            yield unpacker.decompress(data, _PIECE)
            data = unpacker.unused_data


_DECODERS: dict[bytes, Callable[[Iterator[bytes]], Iterator[bytes]]] = {
    **dict.fromkeys((b"gzip", b"x-gzip", b"deflate"), _inflated),
    b"br": _brotli,
    b"zstd": _zstd,
}


def decoded(chunks: Iterable[bytes], encoding: bytes | None) -> Iterator[bytes]:
    """A body that fails from its first bytes is given as it is: some tools store it decoded, under the old header."""
    rest = iter(chunks)
    if not (decoder := _DECODERS.get((encoding or b"").lower())):
        yield from rest
        return
    taken: list[bytes] | None = []  # until something has been decoded

    def noted() -> Iterator[bytes]:
        for chunk in rest:
            if taken is not None:
                taken.append(chunk)
            yield chunk

    try:
        for piece in filter(None, decoder(noted())):
            taken = None
            yield piece
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        if taken is None:
            raise DamagedBodyError from error
        yield from taken
        yield from rest


def start_of(pieces: Iterable[bytes], limit: int) -> bytes:
    """The first bytes, or as many as are sound."""
    kept, size = [], 0
    try:
        for piece in pieces:
            kept.append(piece)
            if (size := size + len(piece)) >= limit:
                break
    except DamagedBodyError:
        pass
    return b"".join(kept)[:limit]
