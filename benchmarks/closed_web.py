#!/usr/bin/env python3
"""Run a command inside a closed, simulated web.

    closed_web.py [--delay SECONDS] [--http2] -- COMMAND [ARG ...]

The command gets a network namespace whose only interface is loopback, so no
packet can leave it. In there dnsmasq answers for the hosts below with addresses
in 127.0.0.0/8, and nginx (one worker, pinned to the last core) serves them over
HTTP and HTTPS. Needs root and Debian's nginx-light, dnsmasq-base, iproute2, openssl.

    SHORTENER/aKxN   301 to https://www.lab-siteK.com/story/N?utm_source=twitter
    SHORTENER/bKxN   301 to https://bit.ly/aKxN
    SHORTENER/cKxN   301 to http://lab-siteK.com/story/N, then to https://www....
    SHORTENER/gKxN   301 to https://www.lab-goneK.com/story/N   (no such host)
    SHORTENER/hKxN   301 to https://www.lab-hangK.com/story/N   (never answers)
    SHORTENER/tKxN   301 to https://twitter.com/userK/status/N, then to x.com, whose every page is alike
    www.lab-siteK.com/story/N   200, about 60 kB of HTML, different for every URL

--delay holds back every answer, standing in for distance. The command finds the
CA bundle in $SSL_CERT_FILE and the request log in $LAB_LOG, one line a request:
end time, seconds taken, connection number, host, method, path, status.
"""

import argparse
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHORTENERS = ["t.co", "bit.ly", "ow.ly", "buff.ly", "dlvr.it", "tinyurl.com", "ift.tt", "trib.al"]
SITES, HANGING, SITES_PER_CERT = 2000, 10, 20
SYSTEM_BUNDLE = Path("/etc/ssl/certs/ca-certificates.crt")
ASSETS = Path(tempfile.gettempdir()) / "closed-web-assets-2"


def host_groups() -> dict[str, list[str]]:
    """Host names, grouped by the certificate that they share."""
    groups = {"short": SHORTENERS, "x": ["twitter.com", "x.com"]}
    groups["hang"] = [f"www.lab-hang{k}.com" for k in range(HANGING)]
    for first in range(0, SITES, SITES_PER_CERT):
        sites = range(first, first + SITES_PER_CERT)
        groups[f"sites{first}"] = [f"{www}lab-site{k}.com" for k in sites for www in ("www.", "")]
    return groups


def issue(name: str, *options: str) -> None:
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650"
    files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run([*command.split(), *files, *options], cwd=ASSETS, check=True, capture_output=True)


def make_assets() -> None:
    if (ASSETS / "bundle.pem").exists():
        return
    ASSETS.mkdir(exist_ok=True)
    issue("ca", "-addext", "keyUsage=critical,keyCertSign,cRLSign")
    for group, names in host_groups().items():
        alternatives = "subjectAltName=" + ",".join(f"DNS:{name}" for name in names)
        leaf = ["-addext", "basicConstraints=CA:FALSE", "-addext", alternatives]
        issue(group, "-CA", "ca.pem", "-CAkey", "ca.key", *leaf)
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(3000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    body = "".join(f'<p class="text">{" ".join(rng.choices(words, weights, k=60))}</p>\n' for _ in range(150))
    (ASSETS / "page.html").write_text(f"<html><head><title>A story</title></head><body>{body}</body></html>")
    (ASSETS / "bundle.pem").write_text(SYSTEM_BUNDLE.read_text() + (ASSETS / "ca.pem").read_text())


def nginx_config(run: Path, delay: float, http2: bool) -> str:
    def route(pattern: str, name: str, answer: str) -> str:
        if not delay:
            return f"location ~ {pattern} {{ {answer} }}"
        held = f"location ~ {pattern} {{ echo_sleep {delay}; echo_exec @{name}; }}"
        return f"{held} location @{name} {{ {answer} }}"

    def short(kind: str, target: str) -> str:
        return route(rf"^/{kind}(?<k>\d+)x(?<n>\d+)$", kind, f"return 301 {target};")

    page = 'try_files /page.html =404; sub_filter "A story" "Story $n of $host"; '
    routes = {
        "short": short("a", "https://www.lab-site$k.com/story/$n?utm_source=twitter")
        + short("b", "https://bit.ly/a${k}x$n")
        + short("c", "http://lab-site$k.com/story/$n")
        + short("g", "https://www.lab-gone$k.com/story/$n")
        + short("h", "https://www.lab-hang$k.com/story/$n")
        + short("t", "https://twitter.com/user$k/status/$n"),
        "x": route("^/", "x", "if ($host = twitter.com) { return 301 https://x.com$uri; } return 200 '<html>';"),
        "hang": "location / { echo_sleep 3600; }",
    }
    servers = "".join(
        f"server {{ listen 443 ssl; server_name {' '.join(names)};"
        f" ssl_certificate {ASSETS}/{group}.pem; ssl_certificate_key {ASSETS}/{group}.key;"
        f" {routes.get(group) or route('^/story/(?<n>[0-9]+)$', 'page', page)} }}\n"
        for group, names in host_groups().items()
    )
    return f"""
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off; user root; pid {run}/nginx.pid; error_log {run}/error.log crit;
worker_processes 1; worker_rlimit_nofile 20000;
events {{ worker_connections 19000; }}
http {{
  root {ASSETS}; default_type text/html; log_not_found off; open_file_cache max=10;
  server_names_hash_max_size 32768; server_names_hash_bucket_size 128;
  ssl_protocols TLSv1.2 TLSv1.3; keepalive_requests 1000; tcp_nodelay on;
  log_format lab '$msec $request_time $connection $host $request_method $request_uri $status';
  access_log {run}/requests.log lab buffer=256k flush=200ms;
  add_header Cache-Control "private, max-age=300"; add_header Vary Origin;
  add_header Referrer-Policy unsafe-url; add_header X-Content-Type-Options nosniff;
  add_header Content-Security-Policy "default-src 'self'; img-src *; frame-ancestors 'none'";
  server {{ listen 443 ssl {"http2" * http2} default_server backlog=8192; ssl_reject_handshake on; }}
  server {{ listen 80 default_server backlog=8192; server_name {" ".join(SHORTENERS)}; {routes["short"]} }}
  server {{ listen 80; server_name ~^lab-site; {route("^/", "up", "return 301 https://www.$host$request_uri;")} }}
  {servers}
}}"""


def wait_for(port: int) -> None:
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    sys.exit(f"closed-web: nothing came up on port {port}")


def serve_and_run(command: list[str], delay: float, http2: bool) -> int:
    run = Path(tempfile.mkdtemp(prefix="closed-web-"))
    names = [name for group in host_groups().values() for name in group]
    (run / "hosts").write_text("".join(f"127.1.{i // 250}.{i % 250 + 1} {n}\n" for i, n in enumerate(names)))
    (run / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    (run / "nginx.conf").write_text(nginx_config(run, delay, http2))
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["mount", "--bind", run / "resolv.conf", "/etc/resolv.conf"], check=True)
    subprocess.run(["mount", "--bind", ASSETS / "bundle.pem", SYSTEM_BUNDLE], check=True)
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    dns = "dnsmasq -k -C /dev/null --no-resolv --no-hosts --local=/#/ --local-ttl=300 --user=root --pid-file="
    servers = [
        subprocess.Popen([*pin, *dns.split(), f"--addn-hosts={run}/hosts"]),
        subprocess.Popen([*pin, "nginx", "-e", run / "error.log", "-c", run / "nginx.conf"]),
    ]
    trust = dict.fromkeys(["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"], str(ASSETS / "bundle.pem"))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        wait_for(53)
        wait_for(443)
        return subprocess.run(command, env={**os.environ, **trust, "LAB_LOG": f"{run}/requests.log"}).returncode
    finally:
        for server in servers:
            server.terminate()
            server.wait()
        shutil.rmtree(run)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--delay", type=float, default=0)
    parser.add_argument("--http2", action="store_true")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    if options.inside:
        return serve_and_run(options.command, options.delay, options.http2)
    make_assets()
    os.execvp("unshare", ["unshare", "--net", "--mount", sys.executable, __file__, "--inside", *sys.argv[1:]])
    return None


if __name__ == "__main__":
    sys.exit(main())
