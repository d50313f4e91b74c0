"""MinIO on loopback, behind a relay that counts requests and can spoil them."""

import http.client
import os
import shutil
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from harness import wait_until
from kafka_broker import cached, free_addresses, run
from web_server import LoopbackServer, QuietHandler, direct_environment

MINIO = "minio-server=2025.01.20.14.49.07"
KEY, SECRET = "tenon-key", "tenon-hunter2"


def fetch_minio(folder):
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
    run(conda, "create", "-y", "-p", folder, "--override-channels", "-c", "conda-forge", MINIO)


def is_ready(address):
    with suppress(OSError), closing(http.client.HTTPConnection(address)) as connection:
        connection.request("GET", "/minio/health/cluster")
        return connection.getresponse().status == 200
    return False


@contextmanager
def running_minio(folder):
    """Gives its address."""
    prefix = Path(os.environ.get("TENON_SERVERS") or cached(MINIO, fetch_minio))
    address = free_addresses(1)[0]
    settings = direct_environment(
        MINIO_ROOT_USER=KEY, MINIO_ROOT_PASSWORD=SECRET, MINIO_BROWSER="off", MINIO_UPDATE="off"
    )
    places = "--address", address, "--certs-dir", folder / "certs", folder / "data"
    command = [prefix / "bin/minio", "server", "--quiet", *places]
    with subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_ready(address))
            yield address
        finally:
            server.kill()


class RelayHandler(QuietHandler):
    def relay(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(f"{self.command} {self.path}")
        if self.server.intercept(self):
            return
        del self.headers["Expect"]
        # The request keeps its Host, which is signed.
        with closing(http.client.HTTPConnection(self.server.target)) as connection:
            connection.request(self.command, self.path, self.body, dict(self.headers))
            response = connection.getresponse()
            own = ("content-length", "transfer-encoding", "date", "server", "connection")
            headers = [pair for pair in response.getheaders() if pair[0].lower() not in own]
            length = response.getheader("Content-Length") if self.command == "HEAD" else None
            self.reply(response.status, headers, response.read(), length)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


class Relay(LoopbackServer):
    def __init__(self, target):
        super().__init__(RelayHandler)
        self.target = target

    def count(self, method, part=""):
        return sum(each.startswith(method) and part in each for each in self.requests)
