"""Charset labels, read as browsers read them."""

import codecs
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


@lru_cache(maxsize=256)
def codec_for(label: str) -> str | None:
    """Python's codec for a label that a stranger wrote, or None if it names no charset."""
    label = label.strip().lower().removeprefix("x-")
    try:
        name = codecs.lookup(_SPELLINGS.get(label, label)).name
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name) if name.startswith(_FAMILIES) else None


def detect(sample: bytes) -> str:
    """The codec of unlabelled bytes, among those that people's programs really save in."""
    if not sample:
        return "utf-8"
    import chardet

    usual = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256"
    usual += " cp874 cp932 euc-jp gb18030 big5 cp949"
    return chardet.detect(sample, include_encodings=usual.split(), compat_names=False)["encoding"] or "utf-8"


def non_ascii_lines(data: bytes) -> bytes:
    return b"".join(line for line in data.splitlines(keepends=True) if not line.isascii())


def telling_part(data: bytes) -> bytes:
    """What to show `detect`: the lines that are not ASCII, less a stray byte or two among good UTF-8."""
    sample = non_ascii_lines(data)
    sound = sample.decode(errors="ignore").encode()
    strays = len(sample) - len(sound)
    return sound if 2 * strays <= len(sound) - len(sound.decode("ascii", "ignore")) else sample
