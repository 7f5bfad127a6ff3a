"""Showing how far a long call has come: in a terminal, in a notebook or in a log."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import Any

from linktrail.model import Progress, Watcher
from linktrail.system import Clock
from linktrail.text import percent, strip_controls

_LOG_EVERY = 30.0
_QUIET_START = 0.5
_RATE_WINDOW = 40  # ticks


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith(("ipykernel", "marimo"))


class Display:
    """Redraws itself where it can, and else writes a line now and then."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self._clock = clock
        self._began = self._logged = clock()
        self._recent: deque[tuple[float, int]] = deque(maxlen=_RATE_WINDOW)
        self._live: Any = None
        self._line = ""
        self._notice = ""

    def __call__(self, progress: Progress) -> None:
        now = self._clock()
        self._recent.append((now, progress.outcomes.total()))
        if progress.ended:
            self.close()  # before any rows reach the same terminal
        elif now - self._began <= _QUIET_START:
            return
        elif _in_notebook():
            self._overwrite(self._sentence(progress))
        elif sys.stderr.isatty():
            self._draw(progress)
        elif now - self._logged > _LOG_EVERY or progress.notice != self._notice:
            self._logged, self._notice = now, progress.notice
            print(self._sentence(progress), file=sys.stderr)

    def _sentence(self, progress: Progress) -> str:
        return strip_controls("; ".join(filter(None, (self._pace(progress), _outcomes(progress), progress.notice))))

    def _pace(self, progress: Progress) -> str:
        (then, done_then), (now, done) = self._recent[0], self._recent[-1]
        rate = (done - done_then) / max(now - then, 0.001)
        seconds, site = progress.seconds_left, progress.slowest_site
        left = (
            "waiting" if seconds is None else f"{timedelta(seconds=round(seconds))} left{f' for {site}' * bool(site)}"
        )
        shares = (
            f" ({percent(progress.shares_done, progress.shares)} of shares)" if progress.shares > progress.total else ""
        )
        return f"{done:,} of {progress.total:,} links{shares}, {rate:,.{0 if rate > 10 else 1}f} a second, {left}"

    def _overwrite(self, line: str) -> None:
        print(f"\r{line.ljust(len(self._line))}", end="", file=sys.stderr, flush=True)
        self._line = line

    def _draw(self, progress: Progress) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        if not self._live:
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        lines = [Text(f"\n{strip_controls(self._pace(progress))}"), Text(_outcomes(progress), style="dim")]
        lines += [Text(strip_controls(progress.notice), style="yellow")] if progress.notice else []
        self._live.update(Group(ProgressBar(progress.total, progress.outcomes.total(), width=60), *lines), refresh=True)

    def close(self) -> None:
        if self._line:
            self._overwrite("")
        if self._live:
            self._live.stop()
            self._live = None


def _outcomes(progress: Progress) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in progress.outcomes.most_common(6))


@contextmanager
def watching(progress: bool | Watcher | None) -> Iterator[Watcher | None]:
    """The watcher that the keyword `progress` asks for. Left out, it asks for a display where a person may see it."""
    if callable(progress):
        yield progress
    elif progress or (progress is None and sys.stderr and (_in_notebook() or sys.stderr.isatty())):
        with closing(Display()) as display:
            yield display
    else:
        yield None
