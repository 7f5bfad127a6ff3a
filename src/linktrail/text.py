"""Control characters, and numbers in sentences."""

import re

CONTROLS = "\x00-\x1f\x7f-\x9f\u2028\u2029"  # as a character class has them
CONTROL = re.compile(f"[{CONTROLS}]")
_UNSAFE = re.compile(f"[{CONTROLS}\u202a-\u202e\u2066-\u2069\ud800-\udfff]")  # with the marks that reorder text


def strip_controls(text: str) -> str:
    """Text with nothing in it that a terminal would obey."""
    return _UNSAFE.sub(lambda control: " " if control[0].isspace() else "\ufffd", text)


def counted(number: int, noun: str) -> str:
    """Give "1 link" or "2,000 links"."""
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"
