"""Visiting a trail of paths one after another, for the text of their pages."""

import itertools
from collections.abc import Generator
from functools import partial
from typing import NamedTuple

from linktrail.errors import InputError
from linktrail.fetch.handler import page_start, read_response
from linktrail.fetch.loop import HopStore, Task
from linktrail.fetch.session import Session
from linktrail.model import HopResult, Outcome, Resolved
from linktrail.net.messages import Response
from linktrail.pages.head import page_codec, page_text
from linktrail.redirects.chain import HopRequest, follow
from linktrail.redirects.classify import classify
from linktrail.settings import PagesSettings
from linktrail.urls.combine import combine_urls, get_domain
from linktrail.urls.rules import Rules


class _Body(NamedTuple):
    text: str = ""
    cut: str = ""


class _Visit(NamedTuple):
    row: Resolved
    body: _Body


class _NoStore(HopStore):
    pass


def _handle_response(rules: Rules, request: HopRequest, response: Response) -> HopResult:
    result = read_response(request, response, page_start(response), rules)
    if not response.body:
        return result
    with response.body:
        page = b"" if result.via else response.start(-1)
    text = page_text(page, page_codec(page, response.header(b"content-type") or b""))
    return result._replace(attachment=_Body(text, response.cut))


def _urls(base: str, settings: PagesSettings) -> list[str]:
    if not get_domain(base):
        raise InputError(f"The first argument is a full http or https URL, such as https://example.org, not {base!r}.")
    try:
        return list(itertools.accumulate(settings.paths, combine_urls, initial=base))[1:]
    except ValueError as error:
        raise InputError(f"A path cannot be joined to the URL before it: {error}.") from None


class PageTrail:
    """Iterating gives each page's text. One that cannot be fetched gets a note in `progress`."""

    def __init__(self, base: str, settings: PagesSettings) -> None:
        self._urls = _urls(base, settings)
        self._session = Session(settings, self._urls)
        self.progress = self._session.progress

    def _visit(self, url: str) -> Task[_Visit]:
        chain = yield from follow(url, self._session.redirect_policy)
        last = chain.hops[-1].result if chain.hops else None
        body = last.attachment if last and isinstance(last.attachment, _Body) else _Body()
        return _Visit(classify(url, chain, self._session.rules).row, body)

    def __iter__(self) -> Generator[str, None, None]:
        notes, waiting = self.progress.notes, map(self._visit, self._urls)
        with self._session as session:
            loop = session.loop(
                session.local_fetcher(partial(_handle_response, session.rules), strict=False), _NoStore(), None
            )
            for row, body in loop.run(list(itertools.islice(waiting, 1))):
                for task in itertools.islice(waiting, 1):
                    loop.add(task)
                self.progress.outcomes[row.outcome] += 1
                if row.outcome is not Outcome.OK:
                    notes.append(f"Left out {row.url}: {row.outcome} {row.status or ''}".rstrip() + ".")
                    continue
                if body.cut:
                    notes.append(f"Only the start of {row.url} was written: it was cut by {body.cut}.")
                yield body.text
