"""Filling templates. All is escaped, only http(s) is linked, and a policy forbids whatever might slip through."""

import base64
import hashlib
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from linktrail.text import counted, percent, strip_controls
from linktrail.urls.parse import parse_link
from linktrail.version import VERSION

_TEMPLATES = Path(__file__).parent / "templates"
_LONGEST_LINK = 2000


def web_link(link: str) -> str:
    """A link that is safe as an href, or "" if it is not on the web."""
    url = parse_link(link) if len(link) <= _LONGEST_LINK and not link.endswith("…") else None
    return url.href if url else ""


def wayback(link: str, timestamp: datetime | None) -> str:
    """The Wayback Machine's copy nearest to a time."""
    return (
        web_link(link)
        and f"https://web.archive.org/web/{f'{timestamp:%Y%m%d%H%M%S}/' if timestamp else ''}{web_link(link)}"
    )


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _inline(*names: str) -> tuple[Markup, str]:
    """Our own files, and the digest that lets them run."""
    text = "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names)
    return Markup(text), f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: strip_controls(value) if type(value) is str else value,
    )
    (style, style_digest), (script, script_digest) = (
        _inline("page.css"),
        _inline("facts.js", "list.js", "chart.js", "main.js"),
    )
    policy = f"default-src 'none'; style-src {style_digest}; script-src {script_digest}; img-src data:;"
    environment.globals |= {"style": style, "script": script, "policy": f"{policy} base-uri 'none'; form-action 'none'"}
    environment.globals["version"] = VERSION
    environment.filters |= {"counted": counted, "number": "{:,}".format, "percent": percent}
    return environment


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(**values).encode(errors="replace")
