"""What goes to stderr: progress, the closing summary and errors."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from linktrail.model import Progress, Summary
from linktrail.terminal import strip_controls

INTERRUPTED = 130
_LOG_EVERY = 30.0
_QUIET_START = 0.5
_RATE_WINDOW = 120  # ticks


def say(line: str) -> None:
    print(strip_controls(line), file=sys.stderr)


def finish(summary: Summary) -> None:
    counts = {name: count for name, count in summary.counts.items() if count}
    total = sum(counts.values())
    say(summary.headline)
    for name, count in counts.items():
        say(f"  {count:>{len(f'{total:,}')},}  {count / total:6.1%}  {name}")
    for note in summary.notes:
        say(note)
    if summary.interrupted:
        sys.exit(INTERRUPTED)


class _Display:
    def __init__(self) -> None:
        self._began = self._logged = time.monotonic()
        self._recent: deque[tuple[float, int]] = deque(maxlen=_RATE_WINDOW)
        self._live: Any = None

    def show(self, progress: Progress) -> None:
        now, done = time.monotonic(), progress.outcomes.total()
        self._recent.append((now, done))
        if progress.ended:
            self.close()  # before any rows reach the same terminal
        elif sys.stderr.isatty() and now - self._began > _QUIET_START:
            self._draw(progress, done)
        elif now - self._logged > _LOG_EVERY:
            self._logged = now
            say(f"{self._pace(progress.total, done)}; {_outcomes(progress)}")

    def _pace(self, total: int, done: int) -> str:
        (then, done_then), (now, _) = self._recent[0], self._recent[-1]
        rate = (done - done_then) / max(now - then, 0.001)
        left = f"{timedelta(seconds=round((total - done) / rate))} left" if rate else "waiting"
        return f"{done:,} of {total:,} links, {rate:,.{0 if rate > 10 else 1}f} a second, {left}"

    def _draw(self, progress: Progress, done: int) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        if not self._live:
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        bar = ProgressBar(progress.total, done, width=60)
        lines = Text(f"\n{self._pace(progress.total, done)}"), Text(_outcomes(progress), style="dim")
        self._live.update(Group(bar, *lines), refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


def _outcomes(progress: Progress) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in progress.outcomes.most_common(6))


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """A live display on a terminal, and a line now and then in a log."""
    display = _Display()
    try:
        yield display.show
    finally:
        display.close()
