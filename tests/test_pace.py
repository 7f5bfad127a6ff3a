"""The decisions behind politeness, on a clock that we move."""

import math

from linktrail.net.circuit_breaker import Health
from linktrail.net.rate_limiter import SITE, Limits, Pace


def drive(pace, answers, status=200, latency=0.05):
    for _ in range(answers):
        now = pace.turn
        pace.sent(now)
        pace.answered(status, now, now + latency)
    return pace


def test_good_answers_raise_the_rate_to_its_ceiling_and_no_further():
    assert Pace(SITE).rate == 2
    assert drive(Pace(SITE), 100, status=301).rate == 10


def test_refusals_that_were_under_way_together_halve_the_rate_once():
    pace = drive(Pace(SITE), 100)
    for n in range(4):
        pace.told_to_wait(f"/{n}", 3, sent_at=50, now=50.1)
    assert (pace.rate, pace.turn) == (5, 53.1)
    assert 5 < drive(pace, 50).rate < 8


def test_an_unlimited_rate_is_halved_too():
    pace = Pace(Limits(4, math.inf, math.inf))
    pace.told_to_wait("/", 1, sent_at=0, now=0.2)
    assert pace.rate == 10


def test_a_site_that_only_ever_refuses_is_left_alone():
    pace = Pace(SITE)
    for n in range(6):
        assert not pace.closed_until
        pace.told_to_wait(f"/{n}", None, pace.turn, pace.turn + 0.1)
    assert pace.closed_until > pace.turn


def test_slower_answers_and_new_403s_slow_us_but_a_site_that_always_forbids_does_not():
    assert drive(drive(Pace(SITE), 100), 10, latency=2).rate < 8
    assert drive(drive(Pace(SITE), 100), 3, status=403).rate == 5
    assert drive(Pace(SITE), 10, status=403).rate == 2


def test_a_host_is_given_up_after_five_different_urls_and_comes_back_on_a_probe():
    health = Health()
    for url in "aabbccd":
        health.missed(url, "timeout", 1, 2)
    assert not health.down
    health.missed("e", "timeout", 1, 2)
    assert (health.down, health.probe_at) == ("timeout", 62)
    health.probed(62)
    assert health.probe_at == 182
    health.reached(62)
    assert not health.down
