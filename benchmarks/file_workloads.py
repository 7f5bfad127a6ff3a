"""The workloads that need no network."""

import csv
import json
import random
import shlex
import string
from collections import Counter
from pathlib import Path
from urllib.parse import quote_plus

from runs import LINKTRAIL, PEERS, Run, column, expect, save_links, zipf

WORDS = str.split("election vote día madre español news watch today read this amazing story 東京 про новости ❤️ 😂")
PROSE = str.split(
    "the of to and a in is for on that we it's our this with at says new more than year, people council today: plan"
    " vote river school report after week. U.S. 3.5% 24/7 Q&amp;A &amp;"
    " “we will” — #flood #vote @mayor @gazette (live) 😂"
)


def gawk(files: str, narrow: str = "") -> Run:
    program = (
        f"{{ s = $0; {narrow} while (match(s, /http[A-Za-z0-9[:punct:]]+/))"
        ' { print substr(s, RSTART, RLENGTH) "," $0; s = substr(s, RSTART + RLENGTH) } }'
    )
    return Run(f"LC_ALL=C.UTF-8 gawk {shlex.quote(program)} {files} > gawk.csv")


def duckdb(query: str) -> Run:
    """A careless one-liner on the engine that we use ourselves: the limit, more than a peer."""
    copy = f"COPY ({query}) TO 'duck.csv'"
    return Run(f"{PEERS}/python -c {shlex.quote(f'import duckdb; duckdb.sql({copy!r})')}")


def extract(rng: random.Random, scale: float) -> dict[str, Run]:
    rows, wanted = int(1_000_000 * scale), []
    header = "text,to_user_id,from_user,id,from_user_id,iso_language_code,source,profile_image_url,created_at,time"
    with Path("posts.csv").open("w", newline="") as posts, Path("sample.csv").open("w", newline="") as sample:
        writers = [csv.writer(file, lineterminator="\n") for file in (posts, sample)]
        for writer in writers:
            writer.writerow(header.split(","))
        for n in range(rows):
            links = [
                f"https://t.co/{int(rng.paretovariate(0.2)) % 16**10:010x}"
                for _ in range(rng.choice([0, 0, 0, 1, 1, 2]))
            ]
            wanted += dict.fromkeys(links)
            text = (
                " ".join(rng.choices(WORDS, k=8))
                + rng.choice([", ", ". ", " "])
                + " ".join(links)
                + rng.choice([".", " #ausvotes", ""])
            )
            user = rng.randrange(50_000)
            row = [
                text,
                "",
                f"user{user}",
                901656910939770881 + n,
                user,
                "en",
                "web",
                f"http://a1.twimg.com/{user}/me.jpg",
                "Mon, 02 Aug 2010 07:28:07 +0000",
                1280734087 + n,
            ]
            for writer in writers[: 2 if n < rows // 4 else 1]:
                writer.writerow(row)
    return {
        "linktrail": Run(f"{LINKTRAIL} extract posts.csv -o out.csv", expect("url", wanted)),
        "gawk": gawk("posts.csv", 'sub(/,user.*/, "", s);'),
        "minet": Run(f"{PEERS}/minet url-extract text sample.csv --silent -o minet.csv", sample=0.25),
    }


def short_link(rng: random.Random) -> str:
    return f"https://t.co/{''.join(rng.choices(string.ascii_letters + string.digits, k=10))}"


def wordings(rng: random.Random) -> list[str]:
    """Texts of tweets, with `{}` for each link. Some are reposts that were cut, and some have bare names."""

    def wording() -> str:
        words = rng.choices(PROSE, k=rng.randint(8, 24))
        for link in rng.choices([[], ["{}"], ["{}", "{}"], ["({})"], ["gazette.example.org/a"]], [20, 62, 14, 2, 2])[0]:
            words.insert(rng.randint(len(words) // 2, len(words)), link)
        return f"RT @gazette: {' '.join(words)} https://t.co/Ab…" if rng.random() < 0.04 else " ".join(words)

    return [wording() for _ in range(3000)]


def tweets(rng: random.Random, scale: float, files: int = 1) -> dict[str, Run]:
    texts, links = wordings(rng), [short_link(rng)]
    Path("posts").mkdir()
    for part in range(files):
        with Path(f"posts/{part:04}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["author", "content", "region", "language", "publish_date", "followers", "retweet"])
            for n in range(int(2_000_000 * scale) // files):
                text, start = rng.choice(texts), len(links)
                links += [short_link(rng) if rng.random() < 0.8 else rng.choice(links) for _ in range(text.count("{}"))]
                rest = ["Unknown", "English", f"2016-05-25 13:{n % 60:02}:00", n, 0]
                writer.writerow([f"user{rng.randrange(3000)}", text.format(*links[start:]), *rest])

    def check() -> None:
        assert not set(links[1:]) - set(column("url")), "links are missing"

    return {
        "linktrail": Run(f"{LINKTRAIL} extract {'posts' if files > 1 else 'posts/0000.csv'} -o out.csv", check),
        "gawk": gawk("posts/*"),
        "duckdb": duckdb(
            r"SELECT unnest(regexp_extract_all(content, 'https?://\S+')), *"
            " FROM read_csv('posts/*', all_varchar = true)"
        ),
    }


def folder(rng: random.Random, scale: float) -> dict[str, Run]:
    return tweets(rng, scale, 2000)


def jsonl(rng: random.Random, scale: float) -> dict[str, Run]:
    texts, count = wordings(rng), int(200_000 * scale)

    def spans(kind: str, most: int) -> list[dict[str, object]]:
        return [{"start": 9 * at, "end": 9 * at + 8, kind: rng.choice(PROSE)} for at in range(rng.randint(1, most))]

    def metrics(*names: str) -> dict[str, int]:
        return {f"{name}_count": rng.randrange(5000) for name in names}

    authors = [
        {"id": str(n), "username": f"user{n}", "name": f"User {n}", "description": rng.choice(texts), "verified": False}
        | {"profile_image_url": f"https://pbs.twimg.com/profile_images/{10**18 + n}/me_normal.jpg", "protected": False}
        | {"created_at": "2009-05-14T11:20:26.000Z", "entities": {"description": {"hashtags": spans("tag", 6)}}}
        | {"public_metrics": metrics("followers", "following", "tweet", "listed"), "location": "By the river"}
        for n in range(500)
    ]
    with Path("posts.jsonl").open("w") as file:
        for n in range(count):
            link = {"url": short_link(rng), "expanded_url": f"https://www.lab-site{n % 999}.com/story/{n}"}
            entities = {"hashtags": spans("tag", 5), "mentions": spans("username", 4), "annotations": spans("type", 5)}
            post = {"id": str(10**18 + n), "text": rng.choice(texts).replace("{}", link["url"]), "lang": "en"}
            post |= {"created_at": "2021-09-22T16:27:33.000Z", "conversation_id": post["id"], "source": "Web App"}
            post |= {"entities": entities | {"urls": [link]}, "author": rng.choice(authors)}
            print(json.dumps(post | {"public_metrics": metrics("retweet", "reply", "like", "quote")}), file=file)

    def check() -> None:
        assert len({url for url in column("url") if "lab-site" in url}) == count, "links are missing"

    fields = ".expanded_url, $p.id, $p.author.username, $p.created_at, $p.text"
    return {
        "linktrail": Run(f"{LINKTRAIL} extract posts.jsonl -o out.csv", check),
        "jq": Run(f"jq -r '. as $p | .entities.urls[] | [{fields}] | @csv' posts.jsonl > jq.csv"),
        "duckdb": duckdb(
            "SELECT unnest(entities.urls).expanded_url, id, author.username, created_at, text FROM 'posts.jsonl'"
        ),
    }


def count(rng: random.Random, scale: float) -> dict[str, Run]:
    sites = [f"lab-site{site}.co.uk" for site in zipf(rng, 20_000, int(2_000_000 * scale))]
    tails = ["", "", "?utm_source=twitter&utm_medium=social", "?page=2"]
    save_links([f"https://www.{site}/2024/story-{rng.randrange(10**6)}{rng.choice(tails)}" for site in sites], 100_000)
    wanted = [str(number) for _, number in Counter(sites).most_common(20)]
    return {
        "linktrail": Run(f"{LINKTRAIL} top links.csv --by domain -o out.csv", expect("count", wanted)),
        "duckdb": duckdb(
            "SELECT split_part(url, '/', 3), count(*) FROM 'links.csv' GROUP BY 1 ORDER BY 2 DESC LIMIT 20"
        ),
    }


def clean(rng: random.Random, scale: float) -> dict[str, Run]:
    sites = enumerate(zipf(rng, 20_000, int(200_000 * scale)))
    wanted = [f"https://www.lab-site{site}.co.uk/2024/story-{n}?page={n % 7}" for n, site in sites]
    tails = ["", "", "&utm_source=twitter&utm_medium=social", "&fbclid=IwAR3x"]
    sample = save_links([url + rng.choice(tails) for url in wanted], 40_000)
    return {
        "linktrail": Run(f"{LINKTRAIL} clean links.csv -o out.csv", expect("clean_url", wanted)),
        "minet": Run(f"{PEERS}/minet url-parse url -i sample.csv --silent -o minet.csv", sample=sample),
    }


def searches(rng: random.Random, scale: float) -> dict[str, Run]:
    wanted: Counter[str] = Counter()
    agent = (
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36"
    )
    with Path("access.log").open("w") as log:
        for n, phrase in enumerate(zipf(rng, 50_000, int(1_000_000 * scale))):
            referrer = rng.choice(["-", "https://www.google.com/", f"https://www.example.org/page{phrase}.html"])
            if rng.random() < 0.1:
                search = f"{WORDS[phrase % 11]} {phrase}"
                wanted[search] += 1
                referrer = f"https://www.google.com/search?q={quote_plus(search)}&ie=utf-8&ei={n:x}"
            stamp = f"17/May/2015:{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02} +0000"
            log.write(
                f'192.0.2.{n % 250} - - [{stamp}] "GET /page{n % 999}.html HTTP/1.1" 200 5120 "{referrer}" "{agent}"\n'
            )

    def check() -> None:
        assert dict(zip(column("search"), map(int, column("count")), strict=True)) == wanted, "the counts are wrong"

    return {
        "linktrail": Run(f"{LINKTRAIL} searches access.log --top 0 -o out.csv", check),
        "goaccess": Run("goaccess access.log --no-global-config --log-format=COMBINED --no-progress -o goaccess.json"),
    }
