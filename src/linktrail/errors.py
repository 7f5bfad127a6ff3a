"""Reasons why a run cannot go on. A link that fails is a row, never an exception."""


class LinktrailError(Exception):
    """The run could not finish. The message names the cause and the way out."""


class InputError(LinktrailError, ValueError):
    """The options or the input cannot be used as they are."""
