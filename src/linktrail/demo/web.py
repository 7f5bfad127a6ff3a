"""The sample's web, served on loopback as a proxy, since only a proxy's port can stand in for port 80."""

import html
import re
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from linktrail.demo.sample import Page

LOOPBACK = "127.0.0.1"


def lookup(host: str) -> list[str]:
    if host == "gone.example" or not host.endswith(".example"):
        raise socket.gaierror(socket.EAI_NONAME, "no such host")
    return [LOOPBACK]


@contextmanager
def serving(web: Mapping[str, Page]) -> Iterator[str]:
    """Serve these pages, and give the proxy's URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = web.get(re.sub(r"/\d{14}id_", "", self.path), Page(404))
            self.send_response(page.status)
            self.send_header(
                *("Location", page.location) if page.location else ("Content-Type", "text/html; charset=utf-8")
            )
            if page.captured:
                self.send_header("Memento-Datetime", "Mon, 12 Feb 2024 09:00:00 GMT")
                self.send_header("Link", f'<{page.captured}>; rel="original"')
            self.end_headers()
            self.wfile.write(f"<title>{html.escape(page.title)}</title>".encode())

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 128

    with Server((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_address[1]}"
        finally:
            server.shutdown()
