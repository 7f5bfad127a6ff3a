"""Markdown and HTML files."""

from collections.abc import Iterator
from dataclasses import replace

from linktrail.errors import InputError
from linktrail.files import Source
from linktrail.tables.exports.reading import LINKS, links_cell
from linktrail.tables.relation import Part, staged
from linktrail.tables.workspace import Workspace
from linktrail.urls.find import find_links, link_of_target
from linktrail.urls.parse import absolute

MAX_PAGE = 64 << 20
_NOT_LINKS = "is a web page. Get its links with `linktrail extract` first."


def is_html(source: Source) -> bool:
    with source.text() as file:
        start = file.read(200).lstrip().lower()
    return source.suffix in (".html", ".htm", ".xhtml") or start.startswith(("<!doctype", "<html"))


def read_markdown(source: Source, workspace: Workspace) -> Part:
    """Each line is a post."""
    return staged(workspace, ["text"], ([line.rstrip("\r\n")] for line in source.lines()))


def read_html(source: Source, workspace: Workspace, base: str | None) -> Part:
    """A row for each anchor, and each stretch of text, that has a link which is new to the page."""
    from selectolax.lexbor import LexborHTMLParser

    with source.text() as file:
        if len(text := file.read(MAX_PAGE)) == MAX_PAGE:
            raise InputError(f"{source.name} is over {MAX_PAGE >> 20} MB, which is the limit for HTML. Split it.")
    tree = LexborHTMLParser(text)
    tree.strip_tags(["script", "style", "template"])
    if declared := tree.css_first("base[href]"):
        base = absolute(declared.attributes["href"] or "", base) or base

    def rows() -> Iterator[tuple[str, str]]:
        seen: set[str] = set()
        labels = {node.mem_id for anchor in tree.css("a[href]") for node in anchor.traverse(include_text=True)}
        for node in tree.body.traverse(include_text=True) if tree.body else ():
            if node.tag in ("a", "area"):
                found = link_of_target((node.attributes.get("href") or "").strip(), base)
            else:
                found = find_links(node.text()) if node.tag == "-text" and node.mem_id not in labels else []
            if new := [link for link in found if link not in seen]:
                seen.update(new)
                yield links_cell(new), " ".join(node.text().split())

    return replace(staged(workspace, [LINKS, "text"], rows()), not_links=_NOT_LINKS)
