"""Which of a folder's or a zip's files to read. Of an account's archive, only its posts. Pure."""

import re
from collections.abc import Collection, Sequence

from linktrail.files import plain_suffix

TABLES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods")
DOCUMENTS = (".md", ".markdown", ".html", ".htm")
FEEDS = (".xml", ".rss", ".atom")
_SLACK_DAY = re.compile(r"([^/]+)/\d{4}-\d\d-\d\d\.json")
_HIDDEN = re.compile(r"(?:^|/)(?:\.|~\$|__MACOSX)")
_NO_POSTS = re.compile(r"(?:^|/)(?:readme|licen[cs]e)[^/]*$|\.w?arc(?:\.\w+)?$", re.IGNORECASE)
# The files that show a folder to be an account's archive, and those in it that are private or hold no shares.
X_POSTS = re.compile(r"(?:^|/)(?:tweets?|like|community-tweet)(?:-part\d+)?\.js$")
X_EXTRAS = re.compile(r"(?:^|/)(?:account|note-tweet(?:-part\d+)?)\.js$")
_ARCHIVES = (
    (X_POSTS, r"(?:data|assets)/|Your archive\.html$"),
    (re.compile(r"(?:^|/)outbox\.json$"), r"media_attachments/|(?:actor|likes|bookmarks)\.json$"),
    (
        re.compile(r"(?:^|/)(?:result\.json|export_results\.html)$"),
        r"(?:chats|files|photos|stickers|video_files|lists)/|export_results\.html$",
    ),
    (re.compile(r"(?:^|/)data/js/tweet_index\.js$"), r"(?:data|css|js|lib|img)/|index\.html$"),  # Twitter's of 2013
    (re.compile(r"(?:^|/)Connections\.csv$"), r"(?!(?:Shares|Comments)\.csv$)"),  # LinkedIn's
    (re.compile(r"(?:^|/)checkfile\.csv$"), r"(?!(?:posts|comments)\.csv$)"),  # Reddit's
)
_PRIVATE = re.compile(
    r"(?:^|/)messages/(?:inbox|archived_threads|filtered_threads|message_requests|e2ee_cutover|c?\d{15,})/"
)  # Meta's and Discord's


def _in_natural_order(names: Sequence[str]) -> list[str]:
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(5), name[:-3]))


def worth_reading(names: Sequence[str], likes: bool) -> list[str]:
    visible = [name for name in names if not _HIDDEN.search(name)]
    posts = _in_natural_order([name for name in visible if X_POSTS.search(name)])
    wanted = [name for name in posts if name.rpartition("/")[2].startswith("like") == likes] or posts
    if any(not name.rpartition("/")[2].startswith("like") for name in wanted):
        wanted += filter(X_EXTRAS.search, visible)
        wanted.sort(key=lambda name: (name.rpartition("/")[0], not X_EXTRAS.search(name)))
    extras = {
        (re.sub(r"(?:data/(?:js/)?)?[^/]*$", "", name, count=1), pattern)
        for mark, pattern in _ARCHIVES
        for name in filter(mark.search, visible)
    }
    has_2013_table = any(name.endswith("tweets.csv") for name in visible)

    def is_own_file(name: str) -> bool:
        if any(name.startswith(root) and re.match(pattern, name.removeprefix(root)) for root, pattern in extras):
            return False
        if _NO_POSTS.search(name) or _PRIVATE.search(name) or (has_2013_table and name.endswith("index.html")):
            return False
        return plain_suffix(name) in (*TABLES, *DOCUMENTS, *FEEDS, ".zip", ".tar") or name.endswith(".zst")

    return wanted + sorted(filter(is_own_file, visible))


def slack_root(names: Sequence[str]) -> str | None:
    """The folder of a Slack export among these files."""
    roots = (name.removesuffix("channels.json") for name in names if re.search(r"(?:^|/)channels\.json$", name))
    return next((root for root in roots if any(_SLACK_DAY.fullmatch(name.removeprefix(root)) for name in names)), None)


def without_slacks_private(names: Sequence[str], root: str, public: Collection[str]) -> list[str]:
    """`public` are the channels that its channels.json lists."""

    def is_public(name: str) -> bool:
        day = _SLACK_DAY.fullmatch(name.removeprefix(root))
        return day is not None and day[1] in public

    return [name for name in names if not name.startswith(root) or is_public(name)]
