"""A made-up town's posts about its flood, and the answers of the web that they link to."""

import random
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

POSTS = 900
ARCHIVE = "http://archive.example/web"
COLUMNS = ("id", "user", "created_at", "text")
_PAGES = {
    "www.gazette.example/news/river-bursts-banks": "River bursts its banks as the old town is cleared",
    "tube.example/watch?v=drone01": "The flood from above",
    "council.example/flood/shelters": "Shelters that are open tonight",
    "www.gazette.example/news/bridge-closed": "Mill Bridge closed until spring",
    "weather.example/warnings/2024/valley": "Red warning for the valley",
    "tube.example/watch?v=rescue7": "Boat crew brings in a stranded pony",
    "www.herald.example/opinion/who-built-on-the-meadow": "Who let them build on the water meadow?",
    "relief.example/appeals/valley-flood": "Give to the valley appeal",
    "www.herald.example/news/defences-promised": "New defences promised, ten years late",
    "tube.example/watch?v=mayor03": "The mayor answers questions",
    "riverblog.example/2024/a-century-of-high-water": "A century of high water, in charts",
    "www.gazette.example/photos/clean-up": "In pictures: the clean-up begins",
}
_REMOVED = "http://www.herald.example/live/flood-updates"
_PARKED, _SOFT_404 = "http://floodwatch.example/maps/old-town", "http://relief.example/stories/the-first-night"
_ROTTEN = (
    _REMOVED,
    "http://gone.example/2024/volunteers",
    "http://council.example/flood/sandbags",
    _PARKED,
    _SOFT_404,
    "",
)
_OPENINGS = (
    "Please share:",
    "Look at this",
    "Worth reading.",
    "Stay safe, everyone",
    "Can't believe it…",
    "¡Qué desastre!",
)


class Page(NamedTuple):
    status: int
    location: str = ""
    title: str = ""
    captured: str = ""  # for an archive's answer: the URL that it is a capture of


def make_sample() -> tuple[list[tuple[str, str, str, str]], dict[str, Page]]:
    """The posts, and the answer for each URL. Any other URL is a 404."""
    rng = random.Random(7)
    web = {f"http://{address}": Page(200, title=title) for address, title in _PAGES.items()}
    web |= {_REMOVED: Page(301, "/"), "http://www.herald.example/": Page(200, title="The Herald")}
    web |= {
        _PARKED: Page(200, title="floodwatch.example is for sale"),
        _SOFT_404: Page(200, title="Page not found | Relief"),
    }
    targets = [*list(web)[:6], _ROTTEN[0], *list(web)[6 : len(_PAGES)], *_ROTTEN[1:]]
    links = [_spellings(target, number, web) for number, target in enumerate(targets)]
    posts, start = [], datetime(2024, 2, 5, tzinfo=UTC)
    for number, day in enumerate(sorted(rng.gammavariate(2, 3) for _ in range(POSTS))):
        link = rng.choice(rng.choices(links, [1 / (rank + 1.5) for rank in range(len(links))])[0])
        text = f"{rng.choice(_OPENINGS)} {link} #valleyflood" if rng.random() < 0.8 else "Still raining. #valleyflood"
        repost = f"RT @user{rng.randrange(20)}: " if rng.random() < 0.3 else ""
        when = (start + timedelta(days=day)).strftime("%Y-%m-%dT%H:%M:%SZ")
        posts.append((str(1754000000000000000 + number), f"user{int(rng.triangular(0, 260, 0))}", when, repost + text))
    return posts, web


def _spellings(target: str, number: int, web: dict[str, Page]) -> list[str]:
    """Several links to one page: plain, tracked, shortened, and shortened twice."""
    short, twice = f"http://sho.example/a{number:02}", f"http://tiny.example/b{number:02}"
    if not target:  # the shortener has dropped it, but an archive knows
        web[f"{ARCHIVE}/{short}"] = Page(301, f"http://{next(iter(_PAGES))}", captured=short)
        return [short]
    tracked = f"{target}{'&' if '?' in target else '?'}utm_source=social"
    web |= {short: Page(301, tracked), twice: Page(302, short)} | ({tracked: web[target]} if target in web else {})
    return [short, short, twice, target]
