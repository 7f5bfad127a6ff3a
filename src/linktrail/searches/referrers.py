"""Which engine a visit came from, and what was searched for."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from linktrail.charsets import codec_for
from linktrail.errors import InputError
from linktrail.searches.queries import Normalizer, decode, without_log_escapes
from linktrail.settings import SearchSettings
from linktrail.urls.parse import parse
from linktrail.urls.rules import Rules, SearchEngine, load_rules

SITE_SEARCH = "Site search"
_MEMO = 1 << 16
_new = tuple.__new__
_REFERRER = re.compile(rb"(?:[A-Za-z-]++://)?([^/?#]*+)([^?#]*+)\??([^#]*+)#?(.*)", re.DOTALL)
_PARAMETER = re.compile(rb"&(?:amp;)?([^&=]++)=([^&]++)")
_CHARSET_PARAMETERS = (b"ie", b"ei", b"enc", b"encoding", b"charset", b"cs", b"_charset_", b"inputencoding")
_NESTING_PARAMETERS = (b"prev", b"back")  # image searches keep the results page here
_USUAL_PARAMETERS = (
    "q",
    "query",
    "search",
    "s",
    "keywords",
    "keyword",
    "searchterm",
    "term",
    "search_query",
    "searchTerm",
    "qry",
    "kw",
)
_SEARCHES = re.compile(rb"search|find|such|busca|recherch|cerca|szukaj|zoek|poisk|results?\b|/web\b", re.IGNORECASE)
_NOT_AN_ENGINE = re.compile(rb"mail|inbox|messages|admin|log-?in|account|research", re.IGNORECASE)
_NOT_TYPED = re.compile(r"(?:cache|related|tbn|info):\S*\s?", re.IGNORECASE)
_UTM_SOURCE = re.compile(rb"[?&]utm_source=([\w.-]++)")


class Arrival(NamedTuple):
    engine: str
    kind: str  # engine, assistant, unlisted (named by its site) or site
    search: str = ""
    charset: str = ""


class Referrer(NamedTuple):
    site: str = ""
    target: bytes = b""  # the path and query, of an engine that is not listed
    arrival: Arrival | None = None


def _parameters(query: bytes) -> dict[bytes, bytes]:
    return dict(_PARAMETER.findall(b"&" + query)[::-1])


def _declared(given: dict[bytes, bytes]) -> str:
    for name in _CHARSET_PARAMETERS:
        if name in given and codec_for(label := given[name].decode("latin-1")):
            return label
    return ""


class Referrers:
    def __init__(self, settings: SearchSettings) -> None:
        self._rules: Rules = load_rules(settings.rules)
        self._normalize = Normalizer(self._rules.spellings, settings.fold_accents)
        if settings.charset and not codec_for(settings.charset):
            raise InputError(f"--charset takes a name such as windows-1251 or gb2312, not {settings.charset!r}.")
        self._own_charset = settings.charset or ""
        path, _, names = settings.search_box.rpartition("?")
        self._own_path = path.encode()
        self._own_parameters = _USUAL_PARAMETERS if names in ("", "auto") else names.rstrip("=").split(",")
        self._fits = lru_cache(1024)(lambda pattern, path: re.match(pattern, path.decode("latin-1") or "/"))
        self._known: dict[bytes, Referrer] = {}
        self._host = lru_cache(_MEMO)(self._rules_of)
        self._search = lru_cache(_MEMO)(self._typed)

    def _rules_of(self, authority: bytes) -> tuple[str, list[SearchEngine]]:
        url = parse(f"http://{authority.decode('latin-1')}/")
        host = self._rules.host(url.host) if url else None
        return (host.site, host.engines) if host else ("", [])

    def site_of(self, authority: bytes) -> str:
        return self._host(authority)[0]

    def read_all(self, referrers: set[bytes]) -> dict[bytes, Referrer]:
        if len(self._known) > 4 * _MEMO:
            self._known.clear()
        known = self._known
        return {raw: known.get(raw) or known.setdefault(raw, self._read(raw)) for raw in referrers}

    def _read(self, raw: bytes) -> Referrer:
        match = _REFERRER.match(without_log_escapes(raw))
        assert match  # every part may be empty
        authority, path, query, fragment = match.groups()
        site, engines = self._host(authority)
        for engine in engines:
            if self._fits(engine.pattern, path):
                return _new(Referrer, (site, b"", self._from_engine(engine, site, path, query, fragment)))
        if (
            query
            and site
            and not engines
            and _SEARCHES.search(place := authority + path)
            and not _NOT_AN_ENGINE.search(place)
        ):
            found = self._found(_parameters(query), _USUAL_PARAMETERS, "", typed_urls=False)
            if found[0]:
                return Referrer(site, b"%b?%b" % (path, query), Arrival(site, "unlisted", *found))
        return _new(Referrer, (site, b"", None))

    def _from_engine(self, engine: SearchEngine, site: str, path: bytes, query: bytes, fragment: bytes) -> Arrival:
        given = _parameters(
            fragment + b"&" + query if fragment else query
        )  # a search made on the results page stands in the fragment
        for name in _NESTING_PARAMETERS:
            if name in given:
                given = _parameters(unquote_to_bytes(given[name]).partition(b"?")[2]) | given
        usual = engine.country_charsets.get(site.rpartition(".")[2], engine.charset)
        found = self._found(given, engine.parameters, usual, typed_urls=path != b"/url")
        return _new(Arrival, (engine.name, "assistant" if engine.assistant else "engine", *found))

    def _found(self, given: dict[bytes, bytes], names: Sequence[str], usual: str, typed_urls: bool) -> tuple[str, str]:
        for name in names:
            if value := given.get(name.encode()):
                search, charset = self._search(value, _declared(given), usual)
                if search and (typed_urls or not search.startswith(("http://", "https://", "/"))):
                    return search, charset
        return "", ""

    def _typed(self, value: bytes, declared: str, usual: str) -> tuple[str, str]:
        text, charset = decode(value, declared, usual)
        operator = _NOT_TYPED.match(text)  # the engine's own links, which nobody typed
        return self._normalize(text[operator.end() :] if operator else text), charset

    def assistant_named_in(self, target: bytes) -> Arrival | None:
        """Assistants' apps send no referrer, but tag the links that they give."""
        source = _UTM_SOURCE.search(target)
        name = source[1].decode().lower() if source else ""
        engine = self._rules.assistant_sources.get(name.removeprefix("www."))
        return Arrival(engine, "assistant") if engine else None

    def own_search_in(self, target: bytes) -> Arrival | None:
        path, _, query = without_log_escapes(target).partition(b"?")
        if not query or (self._own_path and path.rstrip(b"/") != self._own_path.rstrip(b"/")):
            return None
        given = _parameters(query)
        if self._own_charset:
            given[b"ie"] = self._own_charset.encode()
        found = self._found(given, self._own_parameters, self._own_charset, typed_urls=False)
        return Arrival(SITE_SEARCH, "site", *found) if found[0] else None
