"""A real PostgreSQL on loopback, for the integration tests and the benchmark.

It comes from conda-forge, once, into .cache. TENON_SERVERS may name a prefix that has it already.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from kafka_broker import PATIENCE, cached, free_addresses, run

NEWEST = "postgresql=18"
SETTINGS = {
    "wal_level": "logical",
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "max_replication_slots": "50",
}
# All but this role need a password.
ACCESS = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"


def programs_of(package: str) -> Path:
    def fetch(folder: Path) -> None:
        conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
        run(
            conda, "create", "-y", "-p", folder, "--override-channels", "-c", "conda-forge", package
        )

    ready = os.environ.get("TENON_SERVERS") if package == NEWEST else None
    return Path(ready or cached(package, fetch)) / "bin"


class Server:
    """It keeps its data and its port when it is stopped and started again."""

    def __init__(self, package: str = NEWEST, **settings: str) -> None:
        self.bin = programs_of(package)
        self.settings = SETTINGS | settings
        self.port = free_addresses(1)[0].split(":")[1]

    def __enter__(self) -> Server:
        self.folder = Path(tempfile.mkdtemp())
        self.options: dict[str, Any] = {"cwd": self.folder, "stdout": subprocess.DEVNULL}
        # PostgreSQL refuses to run as root, so its programs and data must be open to another user.
        if os.getuid() == 0:
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"
        initdb = [
            str(self.bin / "initdb"),
            "-U",
            "postgres",
            "-E",
            "UTF8",
            "-A",
            "trust",
            "-N",
            "data",
        ]
        subprocess.run(initdb, check=True, **self.options)
        (self.folder / "data/pg_hba.conf").write_text(ACCESS)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def start(self) -> None:
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        command = [str(self.bin / "postgres"), "-D", "data", "-p", self.port, *settings]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, stderr=log, **self.options)
        deadline = time.monotonic() + PATIENCE
        while subprocess.call([self.bin / "pg_isready", "-q", "-d", self.url()]) != 0:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((self.folder / "log").read_text()[-4000:])
            time.sleep(0.02)

    def stop(self, crash: bool = False) -> None:
        self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.process.wait(PATIENCE)

    def url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def psql(self, database: str = "postgres") -> list[str]:
        options = ["-Xqt", "--csv", "-v", "ON_ERROR_STOP=1"]
        return [str(self.bin / "psql"), *options, self.url(database)]

    def sql(self, script: str, database: str = "postgres") -> list[str]:
        """The rows of its queries, as lines of CSV."""
        return subprocess.check_output(self.psql(database), input=script, text=True).splitlines()
