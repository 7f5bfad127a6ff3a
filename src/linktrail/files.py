"""Opening users' files, whatever their compression and encoding."""

import glob
import io
import os
import re
import shutil
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, AnyStr, NamedTuple

from linktrail import charsets
from linktrail.errors import InputError

BLOCK = 1 << 20
MAX_LINE = 8 << 20
MAX_EXPANSION = 500  # text compresses 3 to 50 times; a bomb, 1,000 times or more
_FREE_EXPANSION = 256 << 20
_STRETCH = 4 << 20
_SAMPLE = 64 << 10
_GZIP, _ZSTD, _ZSTD_SKIPPABLE = b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def plain_suffix(name: str) -> str:
    """A file's extension, under any that stands for compression."""
    return Path(re.sub(r"\.(gz|zst)$", "", name.lower())).suffix


def check_expansion(name: str, size: int, packed_size: int) -> None:
    if size > max(_FREE_EXPANSION, packed_size * MAX_EXPANSION):
        raise InputError(
            f"{name} expands over {MAX_EXPANSION} times, which is the limit. If it is sound, unpack it first."
        )


def no_such_file(name: str) -> InputError:
    return InputError(f"There is no file {name}. Check its name and the folder that you are in.")


class Expanding(io.RawIOBase):
    """Compressed bytes as they are read, with damage and bombs turned into clear errors."""

    def __init__(self, name: str, stream: IO[bytes], packed_size: int, errors: tuple[type[Exception], ...]) -> None:
        self._name, self._stream = name, stream
        self._errors: tuple[type[Exception], ...] = (EOFError, OSError, zlib.error, *errors)
        self._packed_size, self._size = packed_size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except self._errors as error:
            raise InputError(f"{self._name} is cut short or damaged ({error}). Get a whole copy.") from None
        self._size += len(data)
        check_expansion(self._name, self._size, self._packed_size)
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()


class Stretch(NamedTuple):
    """Whole lines, for any process to work on. Those of a plain file are read only by that process."""

    content: bytes | tuple[Path, int, int]

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content.removeprefix(BOM_UTF8)
        path, start, end = self.content
        with path.open("rb") as file:
            file.seek(start)
            return file.read(end - start).removeprefix(BOM_UTF8)


class Source:
    """A file to read, any number of times. `name` is what its user calls it."""

    def __init__(self, path: Path, name: str, encoding: str | None = None) -> None:
        self.path, self.name, self._encoding = path, name, encoding
        self.suffix = plain_suffix(name)
        try:
            with path.open("rb") as file:
                self.magic = file.read(4)
        except FileNotFoundError:
            raise no_such_file(name) from None
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}.") from None
        try:
            " ".encode(encoding or "utf-8")
        except LookupError:
            raise InputError(f"--encoding takes a name such as utf-8 or cp1252, not {encoding!r}.") from None

    @classmethod
    def named(
        cls, name: str, scratch: Callable[[], Path], encoding: str | None = None, kept: Path | None = None
    ) -> "Source":
        """The file of this name. Stdin (`-`) and pipes can be read only once, so a copy is `kept`."""
        path = Path(name)
        if name != "-" and not (path.is_fifo() or path.is_char_device()):
            return cls(path, name, encoding)
        if not kept:
            if name == "-" and sys.stdin.isatty():
                print("Reading from the keyboard. End with Ctrl-D (Ctrl-Z on Windows).", file=sys.stderr)
            with sys.stdin.buffer if name == "-" else path.open("rb") as stream, (kept := scratch()).open("wb") as copy:
                shutil.copyfileobj(stream, copy, BLOCK)
        return cls(kept, "stdin" if name == "-" else name, encoding)

    @property
    def packed(self) -> bool:
        """Whether the bytes on disk differ from those that `open` gives."""
        return self.magic.startswith((_GZIP, _ZSTD, _ZSTD_SKIPPABLE))

    def open(self) -> IO[bytes]:
        if not self.packed:
            return self.path.open("rb")
        error: Any
        if self.magic.startswith(_GZIP):
            from isal import igzip, isal_zlib

            stream, error = igzip.open(self.path), isal_zlib.error  # type: ignore[no-untyped-call]
        else:
            zstd = zstd_module()
            window = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit's dumps use it all
            stream, error = zstd.open(self.path, options=window), zstd.ZstdError
        return io.BufferedReader(Expanding(self.name, stream, self.path.stat().st_size, (error,)), BLOCK)

    def unpacked(self, scratch: Callable[[], Path]) -> "Source":
        """The same content as a plain file, for readers that must seek."""
        if not self.packed:
            return self
        with self.open() as stream, (path := scratch()).open("wb") as copy:
            shutil.copyfileobj(stream, copy, BLOCK)
        return Source(path, self.name)

    @property
    def encoding(self) -> str:
        if not self._encoding:
            with self.open() as file:
                self._encoding = charsets.detect(iter(lambda: file.read(_SAMPLE), b""))
        return self._encoding

    def text(self, errors: str = "replace") -> IO[str]:
        """The file as text, with its line ends as they are. A byte that does not fit becomes U+FFFD."""
        encoding = "utf-8-sig" if self.is_utf8 else self.encoding
        return io.TextIOWrapper(self.open(), encoding, errors=errors, newline="")

    @property
    def is_utf8(self) -> bool:
        return self.encoding.lower().replace("_", "-") in ("utf-8", "utf8", "utf-8-sig")

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            while line := file.readline(MAX_LINE):
                yield self._within_limit(line)

    def _within_limit(self, line: AnyStr) -> AnyStr:
        if len(line) == MAX_LINE:
            raise InputError(f"{self.name} has a line of over {MAX_LINE >> 20} MB, which is the limit.")
        return line

    def stretches(self) -> Iterator[Stretch]:
        """The file's bytes as they are."""
        with self.open() as file:
            while self.packed and (data := file.read(_STRETCH)):
                yield Stretch(data + self._within_limit(file.readline(MAX_LINE)))
            size, offset = 0 if self.packed else self.path.stat().st_size, 0
            while offset < size:
                end = file.seek(min(offset + _STRETCH, size)) + len(self._within_limit(file.readline(MAX_LINE)))
                yield Stretch((self.path, offset, end))
                offset = end

    def utf8_stretches(self) -> Iterator[Stretch]:
        if self.is_utf8:
            yield from self.stretches()
            return
        with self.text() as file:
            while text := file.read(_STRETCH):
                yield Stretch((text + self._within_limit(file.readline(MAX_LINE))).encode(errors="replace"))


class ZipMember(Source):
    """A file within a zip, which is read where it lies."""

    def __init__(self, archive: Source, member: str, encoding: str | None) -> None:
        super().__init__(archive.path, f"{archive.name}/{member}", encoding)
        self._member = member
        with self.open() as file:
            self.magic = file.read(4)
        if self.magic.startswith((_GZIP, _ZSTD)) or self.suffix == ".zip":
            raise InputError(f"{self.name} is compressed twice. Unpack the zip first.")

    @property
    def packed(self) -> bool:
        return True

    def open(self) -> IO[bytes]:
        import zipfile

        try:
            with zipfile.ZipFile(self.path) as archive:
                stream, size = archive.open(self._member), archive.getinfo(self._member).compress_size
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise InputError(f"{self.name} cannot be unpacked here ({error}). Unpack the zip first.") from None
        return io.BufferedReader(Expanding(self.name, stream, size, (zipfile.BadZipFile,)), BLOCK)


def expand(arguments: Sequence[str]) -> list[str]:
    """Windows leaves wildcards to the program."""
    return [
        name
        for argument in arguments
        for name in ((not os.path.lexists(argument) and sorted(glob.glob(argument))) or [argument])  # noqa: PTH207
    ]
