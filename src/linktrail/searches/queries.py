"""From the bytes of a query to the search that was typed."""

import codecs
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from linktrail.charsets import codec_for
from linktrail.text import CONTROLS

UNDECLARED, DETECTED = "UNDECLARED", "UNDECLARED_UTF-8_DETECTED"
_LOG_ESCAPE = re.compile(rb"\\x([0-9A-Fa-f]{2})|\\([\\\"])|%(?=%[0-9A-Fa-f]{2})")
_WIDE_ESCAPES = re.compile(rb"(?:%u[0-9A-Fa-f]{4})+")
_MULTI_BYTE = ("utf", "gb", "cp932", "cp949", "cp950", "euc", "big5", "shift", "iso2022")
_INVISIBLE = re.compile(f"[{CONTROLS}\u200b\ufeff]")
_ACCENT = re.compile("(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+")  # in other scripts a mark makes another letter


def without_log_escapes(raw: bytes) -> bytes:
    """Undo what servers do to a logged URL: \\xHH, a backslash before a quote, and doubled percent signs."""
    if raw.find(b"\\") < 0 and raw.find(b"%%") < 0:
        return raw
    return _LOG_ESCAPE.sub(lambda escape: b"%" + escape[1] if escape[1] else escape[2] or b"", raw)


def _utf8_of_wide(escapes: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escapes[0].replace(b"%u", b"").decode()).decode("utf-16-be", "replace").encode()


def _fitted(data: bytes, codec: str | None) -> str | None:
    try:
        return data.decode(codec) if codec else None
    except UnicodeError:
        return None


def decode(value: bytes, declared: str, usual: str) -> tuple[str, str]:
    """A parameter's text, and the name that its charset is counted under.

    The declared charset is taken if the bytes fit it, though valid UTF-8 beats a single-byte one, which
    any bytes fit. Then come UTF-8, the engine's usual charset and Windows-1252.
    """
    data = value.replace(b"+", b" ")
    if data.find(b"%") >= 0:
        data = unquote_to_bytes(_WIDE_ESCAPES.sub(_utf8_of_wide, data))
    codec = codec_for(declared) if declared else None
    codec = "utf-8" if codec and codec.startswith("utf-16") else codec  # browsers never send it
    as_utf8 = _fitted(data, "utf-8")
    as_declared = _fitted(data, codec)
    text = as_declared if codec and codec.startswith(_MULTI_BYTE) else None
    text = text or as_utf8 or as_declared or _fitted(data, codec_for(usual)) or data.decode("cp1252", "replace")
    return text, _usual_name(declared) if codec else DETECTED if as_utf8 and not data.isascii() else UNDECLARED


@lru_cache(maxsize=256)
def _usual_name(label: str) -> str:
    """One name for each charset, so that UTF8 and UTF-8 are one."""
    try:
        name = codecs.lookup(label.strip().removeprefix("x-")).name
    except LookupError:
        name = label.strip()
    return re.sub("^CP(?=125)", "WINDOWS-", name.upper()).replace("ISO8859", "ISO-8859").replace("EUC_", "EUC-")


def fold(text: str) -> str:
    lowered = unicodedata.normalize("NFC", text.replace("İ", "i").lower())
    return " ".join((lowered if lowered.isprintable() else _INVISIBLE.sub(" ", lowered)).split())


class Normalizer:
    """NFC, lower case and single spaces. Accents stay (año is not ano), but for spellings that are safe to mend."""

    def __init__(self, spellings: Mapping[str, str], fold_accents: bool) -> None:
        self._spellings = {fold(wrong): fold(right) for wrong, right in spellings.items() if fold(wrong)}
        words = "|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True)))
        self._misspelt = re.compile(rf"(?<![\w.])(?:{words})(?!\w|\.\w)")  # whole words, and not within a site's name
        self._fold_accents = fold_accents

    def __call__(self, text: str) -> str:
        text = self._misspelt.sub(lambda word: self._spellings[word[0]], fold(text))
        if self._fold_accents and not text.isascii():
            return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
        return text
