"""When to give up on a host, and when to look again. Pure: the time is always passed in."""

import math

GIVE_UP_AFTER = 5
UNPROVEN_CONNECTIONS = 16  # to a host that has yet to answer, whatever --per-site allows
_FIRST_PROBE = 60.0
_LONGEST_GAP = 1800.0


class CircuitBreaker:
    __slots__ = ("_answered_send", "_failed", "_gap", "down", "probe_at")

    def __init__(self) -> None:
        self.down = ""  # the outcome that made us give up
        self.probe_at = math.inf
        self._gap = _FIRST_PROBE
        self._answered_send = -math.inf
        self._failed: frozenset[str] = frozenset()

    @property
    def proven(self) -> bool:
        return self._answered_send > -math.inf and not self._failed

    def shift(self, seconds: float) -> None:
        """Move to another clock."""
        self.probe_at += seconds
        self._answered_send += seconds

    def reached(self, sent_at: float) -> None:
        if sent_at > self._answered_send:
            self._answered_send = sent_at
        if self._failed:
            self._failed, self.down, self._gap, self.probe_at = frozenset(), "", _FIRST_PROBE, math.inf

    def missed(self, url: str, failure: str, sent_at: float, now: float) -> None:
        """Count a failure, unless a later request was answered.

        A few pages that hang end up holding all of a healthy host's connections, and time out together.
        """
        if self.down or sent_at < self._answered_send:
            return
        self._failed |= {url}
        if len(self._failed) >= GIVE_UP_AFTER:
            self.down, self.probe_at = failure, now + self._gap

    def probed(self, now: float) -> None:
        self._gap = min(2 * self._gap, _LONGEST_GAP)
        self.probe_at = now + self._gap
