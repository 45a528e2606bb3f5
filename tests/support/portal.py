"""A running `jobwarden serve`, and a plain client for it."""

import contextlib
import html
import http.client
import re
import socket
import urllib.parse

from harness import PATIENCE_S, PROGRAM, strict_json, wait_for


class Answer:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.text = response.read().decode()

    @property
    def json(self):
        return strict_json(self.text)

    def links(self, start):
        found = re.findall(r'href="([^"]*)"', self.text)
        return [html.unescape(link) for link in found if link.startswith(start)]


def ask(where, path, headers=(), method="GET"):
    """`where` is a port on loopback or a socket's path. A header may come twice."""
    connection = http.client.HTTPConnection("127.0.0.1", 1, timeout=PATIENCE_S)
    with contextlib.closing(connection):
        connection.sock = connect(where)
        connection.putrequest(method, path, skip_host="Host" in dict(headers))
        for name, value in headers:
            connection.putheader(name, value)
        connection.endheaders()
        return Answer(connection.getresponse())


def connect(where):
    if isinstance(where, int):
        return socket.create_connection(("127.0.0.1", where), PATIENCE_S)
    unix = socket.socket(socket.AF_UNIX)
    unix.settimeout(PATIENCE_S)
    unix.connect(str(where))
    return unix


class OwnPortal:
    def __init__(self, jobwarden, *options):
        self.run = jobwarden.launch([PROGRAM, "serve", "--port", 0, *options])
        self.address = wait_for(lambda: self.run.stdout.strip(), "the portal's address")
        parts = urllib.parse.urlsplit(self.address)
        self.port, self.token = parts.port, parts.query.removeprefix("token=")

    def url(self, page):
        return f"http://127.0.0.1:{self.port}/{page}"

    def get(self, page, **more):
        return ask(self.port, f"/{page}", [("Authorization", f"Bearer {self.token}")], **more)


class SitePortal:
    def __init__(self, jobwarden, path, *options):
        self.socket = path
        argv = [PROGRAM, "serve", "--socket", path, "--user-header", "X-Remote-User", *options]
        self.run = jobwarden.launch(argv)
        self.run.await_message("listening")

    def get(self, user, page):
        return ask(self.socket, f"/{page}", [("X-Remote-User", user)])
