"""One row for each link of each post."""

from functools import partial

from linktrail.api.step import Step
from linktrail.model import Summary
from linktrail.settings import PostSettings
from linktrail.tables.cells import literal
from linktrail.tables.choose import text_column
from linktrail.tables.exports.reading import LINKS, MARK
from linktrail.tables.extended import Added, Extended, Extension
from linktrail.tables.relation import Relation
from linktrail.tables.types import text_columns
from linktrail.text import counted
from linktrail.urls.find import LINK_STRETCH, MARKUP_SIGNS, PLAIN_STRETCH, find_links
from linktrail.urls.words import PLAIN_ENDINGS

_FIRST, _LAST = (f"rtrim(split_part(key, ' ', {at}), {literal(PLAIN_ENDINGS)})" for at in (1, -1))
_PLAIN_LINKS = f"""CASE WHEN NOT regexp_full_match(key, {literal(PLAIN_STRETCH)}) THEN NULL
    WHEN NOT contains(key, ' ') THEN rtrim(key, {literal(PLAIN_ENDINGS)})
    WHEN {_FIRST} != {_LAST} THEN {_FIRST} || ' ' || {_LAST} END"""


def _links_in(base: str | None, words: str) -> Added:
    links = filter(None, words.split(MARK)) if words[0] == MARK else find_links(words, base=base)
    rows = [(link,) for link in links]
    return rows, bool(rows)


def extract_links(posts: Relation, settings: PostSettings) -> Step:
    text = text_column(posts, settings.column)
    markup = " OR ".join(f"contains({text}, {literal(sign)})" for sign in (*MARKUP_SIGNS, MARK))
    stretch = f"CASE WHEN {markup} THEN {text} ELSE regexp_extract({text}, {literal(LINK_STRETCH)}) END"
    finder = partial(_links_in, settings.base)
    links = Extended(
        posts,
        Extension(
            stretch,
            lambda: finder,
            text_columns(["url"]),
            without=[LINKS],
            skips_empty_keys=True,
            shortcut=_PLAIN_LINKS,
        ),
    )
    links.link = links.cells[0]

    def summary() -> Summary:
        with_links = links.labels[True]
        account = posts.summary(
            f"Found {counted(links.rows, 'link')} in {counted(posts.rows, 'post')}.",
            {"with links": with_links, "without": posts.rows - with_links},
        )
        if posts.rows and not with_links and text in posts.cells and LINKS not in posts.columns:
            account.notes.append(f"The column read was {posts.name_of(text)!r}. Name another with -c.")
        return account

    return Step(links, summary)
