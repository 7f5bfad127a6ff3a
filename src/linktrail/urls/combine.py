"""Small helpers for joining URLs. Unlike the rest of the package, they follow `urllib.parse`."""

from urllib.parse import urljoin, urlsplit


def get_domain(url: str) -> str:
    """A URL's scheme and host, such as `https://example.org`; or "" if it is not a full http or https URL."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc}" if parts.scheme in ("http", "https") and parts.netloc else ""


def combine_paths(url: str, path: str) -> str:
    """The full URL of a path on the same site, counted from the site's root."""
    return urljoin(url, "/" + path.lstrip("/"))


def combine_urls(base: str, url: str) -> str:
    """The full URL that a link on the page `base` leads to."""
    return urljoin(base, url)
