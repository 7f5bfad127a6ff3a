"""The files under a prefix as one WACZ 1.1.1 package."""

import hashlib
import heapq
import json
import re
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from linktrail.atomic import atomic_path
from linktrail.timestamps import format_timestamp
from linktrail.version import VERSION
from linktrail.warc.collection import WarcCollection
from linktrail.warc.index import index_path, read_index
from linktrail.warc.records import CHUNK


def _content(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(CHUNK), b"")


def _pages(indexes: Iterable[Path], titles: Mapping[str, str]) -> Iterator[bytes]:
    yield b'{"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}\n'
    for path in indexes:
        for capture in read_index(path):
            if capture.url in titles or (
                capture.status == 200 and "html" in capture.mime and not capture.redirect_target
            ):
                page = {"url": capture.url, "ts": capture.date, "title": titles.get(capture.url) or capture.url}
                yield f"{json.dumps({'id': f'{capture.filename}:{capture.offset}', **page})}\n".encode()


def _add(package: zipfile.ZipFile, path: str, content: Iterable[bytes], expected: int = 0) -> dict[str, Any]:
    """`expected` is about the size. ZIP64 is used only where that needs it.

    ReplayWeb.page finds nothing in a small entry that is forced to have it.
    """
    info = zipfile.ZipInfo(path, time.gmtime()[:6])
    info.file_size = expected
    sha256, size = hashlib.sha256(), 0
    with package.open(info, "w") as entry:
        for chunk in content:  # stored, not deflated, so that a reader can seek to a record
            sha256.update(chunk)
            size += entry.write(chunk)
    name = re.sub(r"[^-a-z0-9._]", "_", path.rpartition("/")[2].lower())
    return {"name": name, "path": path, "hash": f"sha256:{sha256.hexdigest()}", "bytes": size}


def _target(collection: WarcCollection, warcs: list[Path]) -> Path:
    """PREFIX.wacz, unless that holds something that the new package would lack."""
    path = collection.folder / f"{collection.name}.wacz"
    if not path.exists():
        return path
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as old:
            held = {name.removeprefix("archive/") for name in old.namelist() if name.startswith("archive/")}
        if held <= {warc.name for warc in warcs}:
            return path
    return path.with_stem(f"{collection.name}-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}")


def _old_titles(path: Path) -> dict[str, str]:
    """Pages that this run did not fetch keep the titles that they had."""
    try:
        with zipfile.ZipFile(path) as old, old.open("pages/pages.jsonl") as lines:
            return {page["url"]: page["title"] for page in map(json.loads, lines) if "url" in page}
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return {}


def pack(collection: WarcCollection, titles: Mapping[str, str]) -> Path | None:
    """Write the package, if there is anything to put in it. `titles` are those of the pages, by URL."""
    if not (warcs := [warc for warc in collection.warcs() if index_path(warc).exists()]):
        return None
    indexes, target = [index_path(warc) for warc in warcs], _target(collection, warcs)
    titles = {**_old_titles(target), **titles}
    with atomic_path(target) as draft, zipfile.ZipFile(draft, "w") as package:
        resources = [_add(package, f"archive/{warc.name}", _content(warc), warc.stat().st_size) for warc in warcs]
        indexed = sum(index.stat().st_size for index in indexes)
        lines = heapq.merge(*(index.read_bytes().splitlines(keepends=True) for index in indexes))
        resources.append(_add(package, "indexes/index.cdxj", lines, indexed))
        resources.append(_add(package, "pages/pages.jsonl", _pages(indexes, titles), indexed))
        about = {"profile": "data-package", "wacz_version": "1.1.1", "title": collection.name, "resources": resources}
        about |= {"created": format_timestamp(time.time()), "software": f"linktrail {VERSION}"}
        entry = _add(package, "datapackage.json", [json.dumps(about, indent=1).encode()])
        _add(package, "datapackage-digest.json", [json.dumps({"path": entry["path"], "hash": entry["hash"]}).encode()])
    return target
