"""A server before the real registry, which can ask for a password, speak TLS, fail or be away."""

import base64
import ssl
import subprocess
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kafka_broker import free_addresses


def make_certificate(folder):
    """One that signs itself, for 127.0.0.1. It serves the client too."""
    files = ["-keyout", folder / "key.pem", "-out", folder / "certificate.pem"]
    names = ["-subj", "/CN=registry", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *names]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "certificate.pem", folder / "key.pem"


class Forwarder(BaseHTTPRequestHandler):
    def answer(self):
        gate = self.server.gate
        data = self.rfile.read(int(self.headers["Content-Length"] or 0)) or None
        if gate.failure:
            return gate.failure, b"<html>not now</html>"
        if gate.authorization and self.headers["Authorization"] != gate.authorization:
            return 401, b'{"error_code":401,"message":"Unauthorized"}'
        headers = {"Content-Type": self.headers["Content-Type"]}
        try:
            request = urllib.request.Request(gate.registry.url + self.path, data, headers)
            with urllib.request.urlopen(request) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()

    def forward(self):
        status, body = self.answer()
        self.server.gate.requests += 1
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = forward  # noqa: N815

    def log_message(self, *_):
        pass


class Gate:
    def __init__(self, registry, credentials=None, certificate=None):
        self.registry, self.certificate = registry, certificate
        self.authorization = credentials and "Basic " + base64.b64encode(credentials).decode()
        (self.address,) = free_addresses(1)
        self.url = f"{'https' if certificate else 'http'}://{self.address}"
        self.failure = None
        self.requests = 0

    def __enter__(self):
        host, port = self.address.split(":")
        self.server = ThreadingHTTPServer((host, int(port)), Forwarder)
        self.server.gate = self
        if self.certificate:
            context = ssl.create_default_context(
                ssl.Purpose.CLIENT_AUTH, cafile=self.certificate[0]
            )
            context.load_cert_chain(*self.certificate)
            context.verify_mode = ssl.CERT_REQUIRED
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
