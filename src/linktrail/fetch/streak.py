"""Answers that wait until it is clear that they are no refusals. Pure.

A refusal can look like anything, but it is the same for every URL. So an answer is cleared by a different one to a
request that went out after it came. Answers that stay alike are cleared, or not, by a control request.
"""

from collections import deque
from enum import Enum, auto

from linktrail.fetch.replies import Control, Reply

FEW = 3  # answers alike that are worth a control, when no more are coming
MANY = 8  # and that always are
_MOST_HELD = 64
_USUAL_HOLD, _DOUBTFUL_HOLD = 2.0, 10.0  # seconds


class Due(Enum):
    NOTHING = auto()
    RELEASE = auto()
    CONTROL = auto()


class Streak:
    __slots__ = ("_enough", "checking", "held", "last", "length", "open", "other", "refusal", "refused_at")

    def __init__(self) -> None:
        self.held: deque[Reply] = deque()
        self.open = 0  # requests that are still out
        self.last: Control | None = None
        self.other: Control | None = None  # the latest that was answered otherwise than `last`
        self.length = 0  # answers alike, since the last control
        self.checking = False
        self.refusal, self.refused_at = "", 0.0
        self._enough = MANY

    def add(self, reply: Reply) -> list[Reply]:
        """Hold a reply, and give those that it clears."""
        held, cleared, signature = self.held, [], reply.signature
        if self.last and self.last.signature == signature:
            self.length += 1
        else:
            self.other, self.last = self.last, Control(reply.request, signature)
            self.length, self._enough = 1, MANY
        while held and held[0].at <= reply.sent_at and held[0].signature != signature:
            cleared.append(held.popleft())
        held.append(reply)
        return cleared

    def due(self, now: float, run_is_idle: bool) -> Due:
        if self.checking or not self.held:
            return Due.NOTHING
        if self.length >= self._enough:
            return Due.CONTROL
        few = self.length >= (FEW if self._enough == MANY else self._enough // 2)
        is_error = self.held[-1].result.status >= 400  # it ends its chain, and so can wait for the next answer
        doubtful = self.length > 1 or is_error
        waited = now - self.held[0].at > (_DOUBTFUL_HOLD if doubtful else _USUAL_HOLD) and not (is_error and self.open)
        if run_is_idle or waited or (not self.open and (few or not doubtful)):
            return Due.CONTROL if few else Due.RELEASE
        return Due.NOTHING

    def take(self, signature: str | None = None, before: float = float("inf")) -> list[Reply]:
        """Stop holding the replies that came before a time, or only those with a signature."""
        taken = [each for each in self.held if each.at <= before and signature in (None, each.signature)]
        self.held = deque(each for each in self.held if each not in taken) if len(taken) < len(self.held) else deque()
        return taken

    def passed_control(self, sent_at: float) -> list[Reply]:
        """The next control comes after twice as many."""
        cleared = self.take(before=sent_at)
        self.length, self._enough = min(self.length, len(self.held)), min(2 * self._enough, _MOST_HELD)
        return cleared
