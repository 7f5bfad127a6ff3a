"""Control characters, and numbers in sentences."""

import re

CONTROLS = "\x00-\x1f\x7f-\x9f\u2028\u2029"  # as a character class has them
CONTROL = re.compile(f"[{CONTROLS}]")
_UNSAFE = re.compile(f"[{CONTROLS}\ud800-\udfff]|(?P<direction>[\u202a-\u202e\u2066-\u2069])")


def strip_controls(text: str) -> str:
    """Text with nothing in it that a terminal would obey, and no mark that reorders what stands beside it."""
    return _UNSAFE.sub(lambda control: "" if control["direction"] else " " if control[0].isspace() else "\ufffd", text)


def counted(number: int, noun: str) -> str:
    """Give "1 link" or "2,000 links"."""
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def percent(part: float, whole: float) -> str:
    """To one decimal, but never 0% of some or 100% of less than all."""
    if not whole:
        return "unknown"
    text = f"{part / whole:.1%}"
    return "<0.1%" if part and text == "0.0%" else ">99.9%" if part < whole and text == "100.0%" else text
