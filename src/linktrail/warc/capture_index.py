"""What the files under a prefix already hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from linktrail.urls.keys import normal_escapes
from linktrail.urls.parse import parse
from linktrail.warc.collection import OPEN, WarcCollection
from linktrail.warc.index import REVISIT, Capture
from linktrail.warc.reading import Record, record_at


def url_key(url: str) -> str:
    """URLs are compared as parsed. wget also escapes some characters that we leave."""
    parsed = parse(url.strip("<>"))
    return normal_escapes(
        (parsed.origin + parsed.target if parsed else url).replace("|", "%7C").replace("[", "%5B").replace("]", "%5D")
    )


def newest_first(captures: Iterable[Capture]) -> list[Capture]:
    return sorted(captures, key=lambda each: (each.timestamp, each.filename, each.offset), reverse=True)


class CaptureIndex:
    def __init__(self, collection: WarcCollection, max_size: int, captures: Iterable[Capture]) -> None:
        self._folder, self._max_size = collection.folder, max_size
        self._captures: defaultdict[str, list[Capture]] = defaultdict(list)
        for capture in captures:
            self._captures[url_key(capture.url)].append(capture)

    def of(self, url: str) -> list[Capture]:
        """A URL's sound captures, newest first."""
        if not (found := self._captures and self._captures.get(url_key(url))):
            return []
        return [capture for capture in newest_first(found) if not capture.record_id or self._is_as_wget_said(capture)]

    def find_complete(self, url: str) -> Capture | None:
        """The newest capture that makes fetching this URL needless."""
        for capture in self.of(url):
            whole_enough = not capture.truncated or (
                capture.truncated == "length" and (capture.size or 0) >= self._max_size
            )
            if whole_enough and capture.is_answer:
                return capture
        return None

    def originals(self, url: str) -> list[Capture]:
        """The captures that a revisit record may refer to: ours, and still at hand."""
        return [each for each in self.of(url) if each.mime != REVISIT and not each.record_id and self._path(each)]

    def payload_of(self, capture: Capture) -> Capture:
        """The capture that holds the body: for a revisit, the one that it refers to."""
        originals = self.originals(capture.url) if capture.mime == REVISIT else []
        return next((each for each in originals if each.digest == capture.digest), capture)

    def _path(self, capture: Capture) -> Path | None:
        name = Path(capture.filename).name
        return next((path for path in (self._folder / name, self._folder / (name + OPEN)) if path.is_file()), None)

    @contextmanager
    def record(self, capture: Capture) -> Iterator[Record | None]:
        """None if it is not there."""
        if not (path := self._path(capture)):
            yield None
            return
        with path.open("rb") as file, record_at(file, capture.filename, capture.offset) as record:
            yield record

    def _is_as_wget_said(self, capture: Capture) -> bool:
        """wget overwrites a WARC but appends to its CDX, and does not mark a body that was cut."""
        if not self._path(capture):
            return True  # the file was moved to storage, and its index stands for it
        with self.record(capture) as record:
            if not record or record.capture.record_id != capture.record_id:
                return False
            return bool(capture.redirect_target) or record.has_whole_body()

    def read(self, capture: Capture, limit: int) -> tuple[bytes, bytes] | None:
        """A capture's content type and the start of its body, decoded; or None if its file is gone."""
        with self.record(self.payload_of(capture)) as record:
            return (record.header("Content-Type"), record.start(limit)) if record else None
