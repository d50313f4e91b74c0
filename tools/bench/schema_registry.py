"""A real schema registry on loopback: Apicurio's, through its Confluent-compatible interface.

It comes from Maven Central, once, into .cache/kafka, and keeps its schemas in memory.
"""

from __future__ import annotations

import json
import subprocess
import tarfile
import time
import urllib.request
from pathlib import Path

from kafka_broker import PATIENCE, ROOT, cached, free_addresses, maven

VERSION = "2.3.1.Final"
ARCHIVE = f"io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
POM = Path(__file__).with_name("kafka_pom.xml")


def fetch_registry(folder: Path) -> None:
    maven("-f", POM, COPY, f"-Dartifact={ARCHIVE}", f"-DoutputDirectory={folder}")
    (archive,) = folder.glob("*.tar.gz")
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    archive.unlink()


class Registry:
    def __init__(self, folder: Path) -> None:
        (self.address,) = free_addresses(1)
        self.url = f"http://{self.address}/apis/ccompat/v6"
        self.folder = folder

    def __enter__(self) -> Registry:
        host, port = self.address.split(":")
        jar = cached(ARCHIVE, fetch_registry) / f"apicurio-registry-app-{VERSION}-runner.jar"
        lean = ["-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        place = [f"-Dquarkus.http.host={host}", f"-Dquarkus.http.port={port}"]
        command = [str(ROOT / ".env/bin/java"), *lean, *place, "-jar", str(jar)]
        log = self.folder / "registry.log"
        with log.open("ab") as out:
            self.process = subprocess.Popen(command, stdout=out, stderr=out, cwd=self.folder)
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.ask("/subjects")
                return self
            except OSError:
                time.sleep(0.1)
        self.__exit__()
        raise RuntimeError(f"the registry does not answer:\n{log.read_text()[-4000:]}")

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, path: str, body: object = None, method: str | None = None) -> object:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/vnd.schemaregistry.v1+json"}
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        with urllib.request.urlopen(request, timeout=PATIENCE) as reply:
            return json.load(reply)

    def add(self, subject: str, schema: object, **more: object) -> bytes:
        """Registers a schema, and gives the bytes with which its messages begin."""
        answer = self.ask(f"/subjects/{subject}/versions", {"schema": json.dumps(schema), **more})
        assert isinstance(answer, dict)
        return b"\0" + int(answer["id"]).to_bytes(4, "big")
