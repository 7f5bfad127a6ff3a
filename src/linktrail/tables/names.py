"""The usual names of columns, most telling first, as `fold` spells them."""

import re
from collections.abc import Sequence
from functools import lru_cache

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "[deleted]", "[]")
# The object that an envelope keeps its post in. `data.text` is as good a name as `text`.
BODIES = ("data", "post", "record", "item", "node", "_source", "fields", "attributes", "snippet", "object", "doc")
_BODY = re.compile(rf"^(?:{'|'.join(BODIES)})\.")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _ranks(*ranks: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(rank.split()) for rank in ranks)


LINK = _ranks(
    "url",
    "link urls links uri href",
    "expandedurl givenurl finallink finalurl shorturl shortlink address adresse enlace lien website cleanurl longurl",
)
TEXT = _ranks(
    "fulltext",
    "text tweet tweettext posttext message content rawcontent body texte texto tekst testo",
    "post tweets posts comment selftext storytext caption desc beitrag nachricht inhalt mensaje status",
)
EXPANDED = _ranks(
    "expandedurls expandedurl urlsexpandedurl urlsexpanded unwoundurl unwoundurls urls outlinks"
    " tco1step1 tco2step1 tco3step1"
)
ID = _ranks("idstr tweetid statusid postid messageid", "id")
OWN_ADDRESS = _ranks("permalink tweeturl tweetlink posturl postlink statusurl articleurl inputurl")
AUTHOR = _ranks(
    "authorid fromuserid userid useridstr fromuseridstr",
    "user fromuser fromusername username screenname userscreenname author authorusername authorhandle handle",
    "account pagename authorname from sender autor auteur usuario benutzer",
)
REPOST = _ranks("isrepost isretweet repost retweet", "retweetedid retweetedstatusid referencedtweetsretweetedid")
DATE = _ranks(
    "createdat",
    "date datetime created createdutc postcreated creationtime timestamp timestamputc published publishedat postedat",
    "time localtime datum fecha",
)
KNOWN = frozenset().union(*LINK, *TEXT, *AUTHOR, *DATE, {"id"})


def best(columns: Sequence[str], ranks: Sequence[frozenset[str]]) -> list[int]:
    """The columns that have the most telling of these names."""
    folded = [fold(_BODY.sub("", column)) for column in columns]
    return next(filter(None, ([at for at, name in enumerate(folded) if name in rank] for rank in ranks)), [])


def distinct(names: Sequence[str]) -> list[str]:
    """Name the nameless, and number repeats. Names that differ only in case are repeats to SQL and to people."""
    taken: set[str] = set()
    result = []
    for at, given in enumerate(names, 1):
        name = stem = given.strip() or f"column{at}"
        repeat = 1
        while name.casefold() in taken:
            repeat += 1
            name = f"{stem}_{repeat}"
        taken.add(name.casefold())
        result.append(name)
    return result


def make_way(columns: Sequence[str], ours: Sequence[str]) -> list[str]:
    """The input's columns, with `input_` before any name that we need."""
    needed = {name.casefold() for name in ours}
    taken = needed | {name.casefold() for name in columns}
    result = []
    for name in columns:
        renamed = name
        while name.casefold() in needed and renamed.casefold() in taken:
            renamed = f"input_{renamed}"
        taken.add(renamed.casefold())
        result.append(renamed)
    return result
