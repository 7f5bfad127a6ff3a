"""What goes to stderr, and what Ctrl-C does to a run over links."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from linktrail.model import Progress, Summary, Watcher
from linktrail.text import strip_controls

INTERRUPTED = 130
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def say(line: str) -> None:
    print(strip_controls(line), file=sys.stderr)


def finish(summary: Summary) -> None:
    for line in summary.lines():
        say(line)
    if any(step.interrupted for step in summary.steps):
        sys.exit(INTERRUPTED)


@contextmanager
def watched_run() -> Iterator[Watcher]:
    """Shows progress. While links are fetched, a first Ctrl-C ends the run with what is known, and a second at once."""
    from linktrail.api.progress import Display

    usual, display = {number: signal.getsignal(number) for number in _SIGNALS}, Display()
    watched: list[Progress] = []

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def interrupt(*_: Any) -> None:
        watched[-1].interrupted = True
        restore()

    def watch(progress: Progress) -> None:
        if not watched or progress is not watched[-1]:
            progress.interrupted = any(each.interrupted for each in watched)
            watched.append(progress)
            for number in _SIGNALS:
                signal.signal(number, interrupt)
        if progress.ended:
            restore()
        display(progress)

    try:
        yield watch
    finally:
        restore()
        display.close()
