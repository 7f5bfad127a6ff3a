"""Writing files whole or not at all."""

import codecs
import glob
import io
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from linktrail.errors import InputError
from linktrail.files import BLOCK, expand, zstd_module
from linktrail.locks import abandoned, create_locked
from linktrail.options import StrPath


def make_folder(folder: Path, flag: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be made: {error.strerror}. Give another with {flag}.") from None


def _check_not_input(path: Path, inputs: Sequence[str]) -> None:
    for name in expand(inputs) if path.is_file() else ():
        with suppress(OSError):
            if path.samefile(name):
                raise InputError(f"{path} is also the input, and would be lost. Give the output another name.")


def _new_draft(path: Path) -> IO[bytes] | None:
    """An empty, locked file beside the one to write. There is none for a device or a pipe, which must stay."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not path.is_file():
        return None
    target = path.resolve()
    try:
        return create_locked(target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part"))
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"{path} cannot be written: {cause}.") from None


def check_writable(path: Path, inputs: Sequence[str]) -> None:
    """So that a bad name is refused before the work starts. Clears away what a killed run left of this file."""
    _check_not_input(path, inputs)
    if draft := _new_draft(path):
        draft.close()
        Path(draft.name).unlink(missing_ok=True)
        for leftover in abandoned(
            Path(draft.name).parent.glob(f".{glob.escape(path.resolve().name[:100])}.{'[0-9a-f]' * 8}.part")
        ):
            leftover.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a place to write, which takes the file's name only once all has gone well."""
    if not (lock := _new_draft(path)):
        yield path
        return
    draft, target = Path(lock.name), path.resolve()
    try:
        with suppress(OSError):
            shutil.copymode(target, draft)
        yield draft
        if sys.platform == "win32":
            lock.close()  # there an open file cannot be renamed
        draft.replace(target)
    finally:
        lock.close()
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all, compressed if its name says so."""
    with atomic_path(path) as draft, draft.open("ab", BLOCK) as file:
        packer: Any
        if path.suffix.lower() == ".gz":
            from isal import igzip

            packer = igzip.IGzipFile("", "wb", fileobj=file)  # type: ignore[no-untyped-call]
        elif path.suffix.lower() == ".zst":
            packer = zstd_module().open(file, "wb")
        else:
            packer = file
        with packer:
            yield packer


class _TextOnly(io.RawIOBase):
    """A stdout that takes no bytes, as in a notebook."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def write(self, data: Any) -> int:
        sys.stdout.write(self._decode(data))
        return len(data)


def output_path(output: StrPath | None) -> Path | None:
    """None stands for stdout."""
    return None if output in (None, "-") else Path(output or "")


@contextmanager
def file_or_stdout(path: Path | None) -> Iterator[IO[bytes]]:
    if path:
        with atomic_write(path) as file:
            yield file
    else:
        sys.stdout.flush()
        stream: Any = getattr(sys.stdout, "buffer", None) or _TextOnly()
        yield stream
        stream.flush()
