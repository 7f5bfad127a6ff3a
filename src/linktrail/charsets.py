"""Charset labels, read as browsers read them."""

import codecs
import re
from collections.abc import Iterable
from functools import lru_cache

# The web uses each of these names for a larger charset (WHATWG Encoding, section 4.2).
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_SPELLINGS = {"windows-874": "cp874", "windows-31j": "cp932", "windows-949": "cp949", "iso-8859-8-i": "iso8859-8"}
# Python also has codecs that are no charsets (zlib, punycode, unicode_escape), and UTF-7, which the web forbids.
_FAMILIES = ("utf-8", "utf-16", "cp", "iso", "koi8", "gb", "big5", "euc", "shift_jis", "mac", "tis", "ascii")
_SAVED_IN = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256
    cp874 cp932 euc-jp gb18030 big5 cp949"""
_NOT_ASCII = re.compile(rb"(?:[\x01-\x7f]{0,12}+[^\x01-\x7f]){1,500}+[\x01-\x7f]{0,12}+")
_LONGEST_LABEL = 20
_EVIDENCE = 512  # bytes. With more, a stray byte is more likely among them, and one is enough to rule UTF-8 out.


@lru_cache(maxsize=256)
def codec_for(label: str) -> str | None:
    """Python's codec for a label that a stranger wrote, or None if it names no charset."""
    label = label.strip().lower().removeprefix("x-")
    if len(label) > _LONGEST_LABEL:  # such as an id in a parameter of the same name; a failed look-up is slow
        return None
    try:
        name = codecs.lookup(_SPELLINGS.get(label, label)).name
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name) if name.startswith(_FAMILIES) else None


def detect(blocks: Iterable[bytes]) -> str:
    """The codec of unlabelled bytes. The detector is shown what is not ASCII, since it scores only a file's start."""
    sample = b""
    for stretch in (
        each for block in blocks if b"\0" in block or not block.isascii() for each in _NOT_ASCII.finditer(block)
    ):
        if len(sample := sample + stretch[0]) > _EVIDENCE:
            break
    if not sample:
        return "utf-8"
    import chardet

    found = chardet.detect(
        sample, max_bytes=_EVIDENCE, include_encodings=_SAVED_IN.split(), no_match_encoding="utf-8", compat_names=False
    )
    return found["encoding"] or "utf-8"
