from ipaddress import ip_network

import pytest
from conftest import FAST, PAGE
from scripted_web import ScriptedWeb

from linktrail.net.guard import refusal

REFUSED = """
0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.169.254 172.31.0.1 192.0.0.8 192.0.2.1 192.88.99.1 192.168.1.1
198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 ::7f00:1 ::ffff:10.0.0.1 ::ffff:0:a00:1
64:ff9b::a00:1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1::1 fc00::1 fe80::1%eth0 fec0::1 ff0e::1
"""


@pytest.mark.parametrize("address", REFUSED.split())
def test_addresses_that_are_not_public_are_refused(address):
    assert refusal(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"])
def test_public_addresses_pass(address):
    assert not refusal(address)


def test_this_machine_and_its_link_are_refused_unless_allowed():
    own = [ip_network("2a00:1:2:3::/64"), ip_network("81.2.3.4")]
    assert all(refusal(address, own=own) for address in ("2a00:1:2:3::99", "81.2.3.4", "::ffff:81.2.3.4"))
    assert not refusal("81.2.3.5", own=own)
    assert not refusal("81.2.3.4", [ip_network("81.2.3.0/24")], own)


def test_a_refused_address_gets_no_connection_by_name_number_or_redirect(run, tmp_path_factory):
    inner = ScriptedWeb(tmp_path_factory.mktemp("inner"), {})
    octets = [int(part) for part in inner.address.split(".")]
    number = int.from_bytes(octets)
    hosts = [
        inner.address,
        number,
        hex(number),
        ".".join(f"0{n:o}" for n in octets),
        f"[::ffff:{inner.address}]",
        "inner.org",
    ]
    links = [f"http://{host}/" for host in hosts]
    web = run.serve({f"http://outer.org/{n}": f"302 {link}" for n, link in enumerate(links)})
    with (web.folder / "hosts").open("a") as file:
        file.write(f"{inner.address} inner.org\n")
    result = run.resolve([*links, *web.routes], "--allow-network", web.address, "--rate", 0)
    inner.close()
    assert set(result.column("outcome")) == {"blocked"}
    assert (inner.connections, len(web.requests)) == (0, len(links))
    assert "--allow-network" in result.err


def test_the_guard_is_on_by_default(run):
    web = run.serve({"http://paper.org/": PAGE})
    assert run.resolve(web.routes).column("outcome") == ["blocked"]
    assert web.connections == 0


def test_the_socket_is_guarded_even_if_the_look_up_was_not(run):
    web = run.serve({"http://paper.org/": PAGE})
    source = f"""
from linktrail.net.client import *
from linktrail.urls.parse import parse
client = Client(1, lambda: Transfer(Reading(5), Guard([])))
client.start(Request(parse("http://{web.address}/")), Route([], ""))
while not (ended := client.poll(0.01)): pass
print(ended[0][1].failure)"""
    assert (run.python(source), web.connections) == ("blocked", 0)


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_proxy_carries_requests_but_not_to_refused_targets(run, by_variable):
    web = run.serve({"http://paper.org/a": "301 https://paper.org/b", "https://paper.org/b": PAGE})
    proxy = f"http://{web.address}:80"
    run.env |= {"http_proxy": proxy, "HTTPS_PROXY": proxy} if by_variable else {}
    options = ["--allow-network", web.address, *([] if by_variable else ["--proxy", proxy])]
    rows = run.resolve(["http://paper.org/a", "http://localhost/"], *options).rows
    assert [(row["outcome"], row["title"]) for row in rows] == [("ok", "A page"), ("blocked", "")]
    assert web.urls() == ["http://paper.org/a", "paper.org:443", "https://paper.org/b"]
    assert web.requests[0].headers[":target"] == "http://paper.org/a"


def test_no_proxy_exempts_hosts(run):
    web = run.serve({"http://www.paper.org/a": PAGE})
    run.env |= {"http_proxy": f"http://{web.address}:9", "no_proxy": "other.org,.paper.org"}
    assert run.resolve(web.routes, *FAST).column("outcome") == ["ok"]


def test_an_unknown_header_goes_everywhere_only_when_told_to(run):
    web = run.serve({"https://mine.org/a": "302 https://other.org/", "https://other.org/": PAGE})
    header = (*FAST, "--header", "X-Credentials: hush")
    assert "X-Credentials may hold" in run.resolve(web.routes, *header, code=2).err
    run.resolve(["https://mine.org/a"], *header)
    for _ in range(2):
        run.resolve(web.routes, *header, "--header-site", "*")
    assert [request.headers.get("x-credentials") for request in web.requests] == ["hush", None, "hush", "hush"]
    run("report", "links.txt", "-o", "r", *header, "--header-site", "*")
    assert "hush" not in run.read("r/index.html") + run("cache", "export", "--all").out


def test_secret_headers_go_to_one_site_and_their_answers_are_not_kept(run):
    web = run.serve({"https://mine.org/a": "302 https://other.org/signed", "https://other.org/*": PAGE})
    secret = ["--header", "Authorization: Bearer s3", "--header", "Accept-Language: fr"]
    assert "--header-site" in run.resolve(["https://mine.org/a", "https://other.org/"], *FAST, *secret, code=2).err
    run.resolve(["https://mine.org/a"], *FAST, *secret)
    assert [(r.headers.get("authorization"), r.headers["accept-language"]) for r in web.requests] == [
        ("Bearer s3", "fr"),
        (None, "fr"),
    ]
    assert run("cache", "export", "--all").rows == []


def test_secrets_do_not_follow_a_redirect_to_plain_http_or_show_in_messages(run):
    web = run.serve({"https://mine.org/a": "302 http://mine.org/b", "http://mine.org/b": PAGE})
    run.resolve(["https://mine.org/a"], *FAST, "--header", "X-Auth-Token: hush")
    assert [request.headers.get("x-auth-token") for request in web.requests] == ["hush", None]
    assert "hush" not in run.resolve(["https://mine.org/a"], "--header", "Authorization hush", code=2).err
