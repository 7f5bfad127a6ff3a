"""A web on loopback that answers from a script, and notes what it is asked.

A route maps a URL to an answer, or to a list of answers given in turn (the last one repeats). A URL
that ends in `*` covers all that start so.

    "301 LOCATION"     a redirect            "200 <html>..."   a page with that status
    "raw:BYTES"        sent as it stands (Latin-1), then the connection is closed
    "hang"  "drop"     no answer, ever / the connection is closed at once
    {cookie = "a=1", with = ANSWER, without = ANSWER}     or any other header in place of cookie

Further lines of an answer are headers. An answer can also be a function that takes the Request and
gives an answer, or an iterable of bytes to send before closing. A host with no route has no address,
and one whose name starts with "badcert" has no valid certificate.
"""

import itertools
import os
import socketserver
import ssl
import threading
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

import trustme

_serial = itertools.count()


@dataclass
class Request:
    url: str
    method: str
    headers: dict
    at: float


def render(answer, method):
    first, *headers = answer.split("\n")
    status, _, rest = first.partition(" ")
    body = b"" if status.startswith("3") else rest.encode()
    if status.startswith("3") and rest:
        headers.append(f"Location: {rest}")
    if not any(header.lower().startswith("content-type") for header in headers):
        headers.append("Content-Type: text/html; charset=utf-8")
    head = "\r\n".join([f"HTTP/1.1 {status} Scripted", *headers, f"Content-Length: {len(body)}", "", ""])
    return head.encode() + (b"" if method == "HEAD" else body)


def new_address():
    """A loopback address that no other test has, in this process or another."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    number = next(_serial)
    return f"127.{worker + 1}.{number // 250}.{number % 250 + 1}"


class ScriptedWeb:
    def __init__(self, folder, routes):
        self.folder, self.routes, self.requests, self.connections = folder, routes, [], 0
        self.address = new_address()
        hosts = sorted({urlsplit(url).hostname for url in routes})
        self.name_hosts(hosts)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        self.certificate = authority.issue_cert("localhost", *(host for host in hosts if "badcert" not in host))
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.certificate.configure_cert(self.tls)
        self.servers = [self.listen(port) for port in (80, 443)]

    def name_hosts(self, hosts):
        (self.folder / "hosts").write_text("127.0.0.1 localhost\n" + "".join(f"{self.address} {h}\n" for h in hosts))

    def asked(self, prefix=""):
        return [request for request in self.requests if request.url.startswith(prefix)]

    def urls(self, prefix=""):
        return [request.url for request in self.asked(prefix)]

    def close(self):
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def listen(self, port):
        web = self

        class Server(socketserver.ThreadingTCPServer):
            daemon_threads, allow_reuse_address, request_queue_size = True, True, 1024

            def finish_request(self, connection, _):
                web.connections += 1
                try:
                    if port == 443:
                        connection = web.tls.wrap_socket(connection, server_side=True)
                        if connection.selected_alpn_protocol() == "h2":
                            return web.serve_http2(connection)
                    with connection, connection.makefile("rb") as reader:
                        while web.serve(reader, connection, "https" if port == 443 else "http"):
                            pass
                except (OSError, ValueError):
                    pass  # the client hung up, as it may
                return None

        server = Server((self.address, port), socketserver.BaseRequestHandler)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return server

    def answer_to(self, request):
        self.requests.append(request)
        answer = self.routes.get(request.url)
        if answer is None:
            wide = (self.routes[url] for url in self.routes if url.endswith("*") and request.url.startswith(url[:-1]))
            answer = next(wide, "404 Not here")
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        if isinstance(answer, dict):
            name = next(name for name in answer if not name.startswith("with"))
            answer = answer["with" if answer[name] in request.headers.get(name, "") else "without"]
        if isinstance(answer, str) and "{random}" in answer:
            answer = answer.replace("{random}", os.urandom(4).hex())
        return answer(request) if callable(answer) else answer

    def serve(self, reader, connection, scheme):
        """Answer one request, and say whether the connection stays open."""
        method, target, _ = reader.readline().decode("latin-1").split(" ")
        headers = {}
        while line := reader.readline().decode("latin-1").strip():
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        if method == "CONNECT":  # as a proxy, it is also every host behind it
            self.requests.append(Request(target, method, headers, time.monotonic()))
            connection.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            with self.tls.wrap_socket(connection, server_side=True) as tunnel, tunnel.makefile("rb") as inner:
                while self.serve(inner, tunnel, "https"):
                    pass
            return False
        headers[":target"] = target
        url = f"{scheme}://{headers.get('host')}{target}" if target.startswith("/") else target
        answer = self.answer_to(Request(url, method, headers, time.monotonic()))
        if not isinstance(answer, str):
            for piece in answer:
                connection.sendall(piece)
        elif answer.startswith("raw:"):
            connection.sendall(answer[4:].encode("latin-1"))
        elif answer == "hang":
            reader.read(1)
        elif answer != "drop":
            connection.sendall(render(answer, method))
            return True
        return False

    def serve_http2(self, connection):
        import h2.config
        import h2.connection
        import h2.events

        peer = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False, header_encoding="utf-8"))
        peer.initiate_connection()
        while data := connection.recv(65536):
            for event in peer.receive_data(data):
                if isinstance(event, h2.events.RequestReceived):
                    headers = dict(event.headers)
                    url = f"https://{headers[':authority']}{headers[':path']}"
                    head, _, body = render(self.answer_to(Request(url, "GET", headers, 0)), "GET").partition(
                        b"\r\n\r\n"
                    )
                    first, *lines = head.decode().split("\r\n")
                    peer.send_headers(event.stream_id, [(":status", first[9:12]), *(x.split(": ", 1) for x in lines)])
                    peer.send_data(event.stream_id, body, end_stream=True)
            connection.sendall(peer.data_to_send())


class LocalWeb(ScriptedWeb):
    """One plain-http site at `url`, which needs no name and no namespace, and so works on every system."""

    def __init__(self, routes):
        self.requests, self.connections, self.address = [], 0, "127.0.0.1"
        self.servers = [self.listen(0)]
        self.url = f"http://127.0.0.1:{self.servers[0].server_address[1]}"
        self.routes = {self.url + path: answer for path, answer in routes.items()}
