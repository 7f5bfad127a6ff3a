"""The decisions behind politeness, on a clock that we move."""

import math

from linktrail.net.circuit_breaker import CircuitBreaker
from linktrail.net.hosts import HostRegistry
from linktrail.net.policy import RequestPolicy
from linktrail.net.rate_limiter import SITE, Limits, RateLimiter
from linktrail.settings import NetSettings
from linktrail.urls.parse import parse
from linktrail.urls.rules import load_rules


def drive(limiter, answers, status=200, latency=0.05):
    for _ in range(answers):
        now = limiter.turn
        limiter.sent(now)
        limiter.answered(status, now, now + latency)
    return limiter


def test_good_answers_raise_the_rate_to_its_ceiling_and_no_further():
    assert RateLimiter(SITE).rate == 2
    assert drive(RateLimiter(SITE), 100, status=301).rate == 10


def test_refusals_that_were_under_way_together_halve_the_rate_once():
    limiter = drive(RateLimiter(SITE), 100)
    for n in range(4):
        limiter.told_to_wait(f"/{n}", 3, sent_at=50, now=50.1)
    assert (limiter.rate, limiter.turn) == (5, 53.1)
    assert 5 < drive(limiter, 50).rate < 8


def test_an_unlimited_rate_is_halved_too():
    limiter = RateLimiter(Limits(4, math.inf, math.inf))
    limiter.told_to_wait("/", 1, sent_at=0, now=0.2)
    assert limiter.rate == 10


def test_a_site_that_only_ever_refuses_is_left_alone():
    limiter = RateLimiter(SITE)
    for n in range(6):
        assert not limiter.closed_until
        limiter.told_to_wait(f"/{n}", None, limiter.turn, limiter.turn + 0.1)
    assert limiter.closed_until > limiter.turn


def test_slower_answers_and_new_403s_slow_us_but_a_site_that_always_forbids_does_not():
    assert drive(drive(RateLimiter(SITE), 100), 10, latency=2).rate < 8
    assert drive(drive(RateLimiter(SITE), 100), 3, status=403).rate == 5
    assert drive(RateLimiter(SITE), 10, status=403).rate == 2


def test_a_host_is_given_up_after_five_different_urls_and_comes_back_on_a_probe():
    breaker = CircuitBreaker()
    for url in "aabbccd":
        breaker.missed(url, "timeout", 1, 2)
    assert not breaker.down
    breaker.missed("e", "timeout", 1, 2)
    assert (breaker.down, breaker.probe_at) == ("timeout", 62)
    breaker.probed(62)
    assert breaker.probe_at == 182
    breaker.reached(62)
    assert not breaker.down


def test_idle_sites_are_forgotten_but_not_one_that_told_us_to_stay_away():
    hosts = HostRegistry(load_rules(), RequestPolicy(NetSettings(), SITE), lambda: 0)
    idle, busy, closed = (hosts.origin_of(parse(f"http://{name}.example/")) for name in ("idle", "busy", "closed"))
    busy.open = 1
    closed.site.limiter.told_to_wait("/", 3600, 0, 1)
    hosts.forget_idle(1000)
    assert [state.key[0] for state in hosts.states()] == ["busy.example", "closed.example"]
    assert hosts.origin_of(parse("http://idle.example/")) is not idle
