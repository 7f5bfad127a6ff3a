"""Reasons why a run cannot go on. A link that fails is a row, never an exception."""

import re
import sys
import warnings

_FLAG = re.compile(r"(?<![^\s(])(?:--([a-z]+(?:-[a-z]+)*)|-([co]))(?![\w-]|\.\w)")
_SHORT_FLAGS = {"c": "column", "o": "output"}
_STEP = re.compile(r"`(?:linktrail )?(extract|resolve)`")


def in_keywords(message: str) -> str:
    """Messages are written for the command. In the library, `--per-site` is `per_site`."""
    message = _FLAG.sub(lambda flag: f"`{(flag[1] or _SHORT_FLAGS[flag[2]]).replace('-', '_')}`", message)
    return _STEP.sub(r"`\1()`", message)


class LinktrailError(Exception):
    """The run could not finish. The message names the cause and the way out."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.in_flags = message

    def __str__(self) -> str:
        return in_keywords(self.in_flags)


class InputError(LinktrailError, ValueError):
    """The options or the input cannot be used as they are."""


class LinktrailWarning(RuntimeWarning):
    """Some lines, pages or answers are missing from a result."""


def warn(message: str) -> None:
    """Warn at the caller's own line, however deep in the library this is."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals["__name__"].partition(".")[0] in ("linktrail", "functools"):
        frame, level = frame.f_back, level + 1
    warnings.warn(in_keywords(message), LinktrailWarning, stacklevel=level)
