"""Visiting a trail of paths, and writing the pages into one file."""

import itertools
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import IO

from linktrail.errors import InputError
from linktrail.fetch.handler import handle_response
from linktrail.fetch.loop import HopLoop, LocalFetcher, Task
from linktrail.files import atomic_write
from linktrail.model import HopResult, Outcome, Progress, Summary, counted
from linktrail.net.client import PAGE_BYTES
from linktrail.net.engine import Engine
from linktrail.net.messages import Response
from linktrail.net.policy import with_header_site
from linktrail.net.whole import whole_reading
from linktrail.pages.head import page_text
from linktrail.redirects.chain import HopRequest, RedirectPolicy, follow
from linktrail.redirects.classify import classify
from linktrail.settings import PagesSettings, keywords
from linktrail.terminal import strip_controls
from linktrail.urls.combine import combine_urls, get_domain
from linktrail.urls.rules import load_rules


class _LastPage:
    """Keeps only the latest response, since pages are visited one at a time."""

    response = Response()

    def get(self, ask: HopRequest) -> None:
        return None

    def refused_before(self, ask: HopRequest) -> bool:
        return False

    def put(self, ask: HopRequest, response: Response) -> HopResult:
        self.close()
        self.response = response
        return handle_response(ask, response, self.body(PAGE_BYTES))

    def body(self, limit: int = -1) -> bytes:
        if not self.response.body:
            return b""
        self.response.body.seek(0)
        return self.response.body.read(limit)

    def save(self) -> None:
        """Nothing is kept between runs."""

    def close(self) -> None:
        if self.response.body:
            self.response.body.close()


def _trail(base: str, settings: PagesSettings) -> Iterator[str]:
    if not get_domain(base):
        raise InputError(f"The first argument is a full http or https URL, such as https://example.org, not {base!r}.")
    try:
        yield from itertools.islice(itertools.accumulate(settings.paths, combine_urls, initial=base), 1, None)
    except ValueError as error:
        raise InputError(f"A path cannot be joined to the URL before it: {error}.") from None


def _write_page(file: IO[bytes], last: _LastPage) -> None:
    text = page_text(last.body(), last.response.header(b"content-type") or b"")
    if file.isatty():
        text = "\n".join(map(strip_controls, text.splitlines()))
    file.write((text if text.endswith("\n") else text + "\n").encode(errors="replace"))


def write_pages(base: str, settings: PagesSettings) -> Summary:
    urls = list(_trail(base, settings))
    settings = with_header_site(settings, urls)
    rules, progress = load_rules(settings.rules), Progress(len(urls))

    def visit_all() -> Task:
        for url in urls:
            result = classify(url, (yield from follow(url, policy)), rules)
            progress.outcomes[result.outcome] += 1
            if progress.interrupted:
                return
            if result.outcome is not Outcome.OK:
                progress.notes.append(f"Left out {url}: {result.outcome} {result.status or ''}".rstrip() + ".")
                continue
            _write_page(file, last)
            if last.response.cut:
                progress.notes.append(f"Only the start of {url} was written: it was cut by {last.response.cut}.")

    with (
        nullcontext(sys.stdout.buffer)
        if settings.output in (None, "-")
        else atomic_write(Path(settings.output)) as file,
        closing(Engine(settings, rules, reading=whole_reading(settings, Path(tempfile.gettempdir())))) as engine,
        closing(_LastPage()) as last,
    ):
        policy = RedirectPolicy(rules, settings.max_redirects, engine.policy.sends_secrets)
        HopLoop(LocalFetcher(engine, last), last, progress, None).run([visit_all()])
        if progress.interrupted:
            raise KeyboardInterrupt
        file.flush()
    counts = {str(outcome): count for outcome, count in progress.outcomes.items()}
    return Summary(f"Visited {counted(len(urls), 'page')}.", counts, progress.notes)


@keywords(PagesSettings)
def print_pages(url: str, settings: PagesSettings) -> None:
    """Visit each of `paths`, joined to the URL before it, and write the pages into the file `output`.

    Each page starts on a line of its own. One that cannot be had is left out, with a warning.
    """
    for note in write_pages(url, settings).notes:
        warnings.warn(note, RuntimeWarning, stacklevel=3)
