"""An HTTP server on loopback that can be as poor, as slow and as fickle as real ones are."""

import hashlib
import os
import re
import threading
from contextlib import contextmanager, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def direct_environment(**settings):
    """That of this process, without a proxy or any account that it may name."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("AWS_") and not name.lower().endswith("_proxy")
    }
    no_files = dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull)
    return {**kept, **no_files, "AWS_EC2_METADATA_DISABLED": "true", **settings}


def go_direct(monkeypatch, **settings):
    """Makes `direct_environment` that of one test."""
    wanted = direct_environment(**settings)
    for name in set(os.environ) - set(wanted):
        monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        # A client hangs up on a body that it does not need.
        with suppress(OSError):
            super().handle()

    def reply(self, status, headers=(), body=b"", length=None):
        """A `length` beyond the body's ends the connection early, and -1 sends none."""
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        if length != -1:
            self.send_header("Content-Length", len(body) if length is None else length)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = length is not None and self.command != "HEAD"
        return True

    def hang(self):
        self.server.is_hanging.set()
        self.server.is_closing.wait()
        self.close_connection = True
        return True


class LoopbackServer(ThreadingHTTPServer):
    """`intercept(handler)` sees each request first, and returns True if it has dealt with it."""

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.requests = []
        self.intercept = lambda handler: False
        self.is_hanging = threading.Event()
        self.is_closing = threading.Event()

    @contextmanager
    def running(self):
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        try:
            yield self
        finally:
            self.is_closing.set()
            self.shutdown()
            self.server_close()


class FileHandler(QuietHandler):
    """It knows no HEAD."""

    def do_GET(self):
        self.server.requests.append(self)
        if not self.server.intercept(self):
            self.send_file()

    def send_file(self, cut=False):
        server = self.server
        body = server.files.get(self.path, server.files.get(self.path.split("?")[0]))
        if body is None:
            return self.reply(404, body=b"no,such\nfile,here\n")
        status, headers, size = 200, server.validators(body), len(body)
        if self.headers.get("If-None-Match", "") == headers.get("ETag"):
            return self.reply(304, headers)
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if asked and server.has_ranges:
            begin = int(asked[1])
            if begin >= size:
                return self.reply(416, {"Content-Range": f"bytes */{size}"})
            status, body = 206, body[begin : min(int(asked[2]) + 1, begin + server.longest_range)]
            headers["Content-Range"] = f"bytes {begin}-{begin + len(body) - 1}/{size}"
        server.sent += len(body)
        if cut:
            return self.reply(status, headers, body[: len(body) // 2], len(body))
        return self.reply(status, headers, body, None if server.has_length else -1)


class WebServer(LoopbackServer):
    def __init__(self):
        super().__init__(FileHandler)
        self.files = {}
        self.sent = 0
        self.has_ranges = self.has_length = True
        self.longest_range = 1 << 40
        self.etag = '"{}"'
        self.modified = None

    def put(self, path, body):
        self.files[path] = body.encode() if isinstance(body, str) else body
        return self.url + path

    def validators(self, body):
        headers = {}
        if self.etag:
            headers["ETag"] = self.etag.format(hashlib.sha1(body).hexdigest())
        if self.modified:
            headers["Last-Modified"] = formatdate(self.modified(body), usegmt=True)
        return headers
