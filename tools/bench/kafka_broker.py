"""A real Apache Kafka broker on loopback, for the integration tests and the benchmark.

Its jars come from Maven Central and its Python client from PyPI, once, into .cache/kafka.
"""

from __future__ import annotations

import hashlib
import importlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
POM = Path(__file__).with_name("kafka_pom.xml")
CLIENT = "confluent-kafka[avro]==2.16.1"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
CLUSTER_ID = "dGVub24tdGVzdC1icm9rZQ"
PATIENCE = 120

# Of the listener that asks for credentials.
USER = "reader"
PASSWORD = "loopback-only-password"

SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{controller}
controller.listener.names=CONTROLLER
listeners=OPEN://{open},GUARDED://{guarded},CONTROLLER://{controller}
advertised.listeners=OPEN://{open},GUARDED://{guarded}
inter.broker.listener.name=OPEN
listener.security.protocol.map=OPEN:PLAINTEXT,GUARDED:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
listener.name.guarded.sasl.enabled.mechanisms=PLAIN
listener.name.guarded.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
log.dirs={data}
auto.create.topics.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
group.initial.rebalance.delay.ms=0
group.consumer.min.heartbeat.interval.ms=500
group.consumer.heartbeat.interval.ms=500
group.min.session.timeout.ms=1000
broker.session.timeout.ms=6000
broker.heartbeat.interval.ms=500
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=4194304
num.network.threads=2
num.io.threads=2
"""


def run(*command: object, env: dict[str, str] | None = None) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=env)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")


def cached(version: str, fetch: Callable[[Path], None]) -> Path:
    folder = ROOT / ".cache/kafka" / hashlib.sha256(version.encode()).hexdigest()[:12]
    if not (folder / "ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        fetch(folder)
        (folder / "ready").touch()
    return folder


def maven(*arguments: object) -> None:
    if not shutil.which("mvn"):
        raise RuntimeError("the Kafka broker is fetched with Maven, and mvn is not on the PATH")
    # Maven keeps to the machine's own Java, which knows the machine's certificates and proxies.
    ours = (ROOT / ".env/bin").resolve()
    path = sorted(os.get_exec_path(), key=lambda entry: Path(entry).resolve() == ours)
    env = {**os.environ, "PATH": os.pathsep.join(path)}
    run("mvn", "-q", "-B", *arguments, env=env)


def fetch_jars(pom: Path, folder: Path) -> None:
    maven("-f", pom, COPY_JARS, f"-DoutputDirectory={folder}")


def client_library() -> Any:
    """The module confluent_kafka, with its `admin`."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", CLIENT, "--target"]
    sys.path.append(str(cached(CLIENT + sys.version, lambda folder: run(*pip, folder))))
    importlib.import_module("confluent_kafka.admin")
    return importlib.import_module("confluent_kafka")


def java_command() -> list[str]:
    jars = cached(POM.read_text(), lambda place: fetch_jars(POM, place))
    lean = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return [str(ROOT / ".env/bin/java"), *lean, "-cp", f"{jars}/*"]


def free_addresses(count: int) -> list[str]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [f"127.0.0.1:{one.getsockname()[1]}" for one in sockets]


class Broker:
    """One KRaft node. Its data stays in `folder`, so that it can be stopped and started again."""

    replicas = 1

    def __init__(self, folder: Path) -> None:
        self.kafka = client_library()
        self.address, self.guarded_address, controller = free_addresses(3)
        self.log = folder / "broker.log"
        self.settings = folder / "broker.properties"
        self.settings.write_text(
            SETTINGS.format(
                open=self.address,
                guarded=self.guarded_address,
                controller=controller,
                data=folder / "data",
                user=USER,
                password=PASSWORD,
            )
        )
        self.java = java_command()
        self.process: subprocess.Popen[bytes] | None = None
        run(*self.java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", self.settings)

    def __enter__(self) -> Broker:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def config(self, more: dict[str, object] | None = None) -> dict[str, object]:
        return {"bootstrap.servers": self.address, "log_level": 0, **(more or {})}

    def start(self) -> None:
        with self.log.open("ab") as log:
            command = [*self.java, "kafka.Kafka", str(self.settings)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        self.admin = self.kafka.admin.AdminClient(self.config({"reconnect.backoff.max.ms": 300}))
        self.insist(lambda: self.admin.list_topics(timeout=1).brokers)

    def kill(self, how: signal.Signals = signal.SIGKILL) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait()

    def insist(self, attempt: Callable[[], object]) -> None:
        """Repeats `attempt` until it gives something true."""
        deadline = time.monotonic() + PATIENCE
        while self.process and self.process.poll() is None and time.monotonic() < deadline:
            try:
                if attempt():
                    return
            except self.kafka.KafkaException:
                pass
            time.sleep(0.05)
        raise RuntimeError(f"the broker does not answer:\n{self.log.read_text()[-4000:]}")

    def create_topic(
        self, name: str, partitions: int = 1, config: dict[str, str] | None = None
    ) -> None:
        topic = self.kafka.admin.NewTopic(name, partitions, self.replicas, config=config or {})
        self.admin.create_topics([topic])[name].result()
        self.insist(lambda: len(self.end_offsets(name)) == partitions)

    def delete_topic(self, name: str) -> None:
        self.admin.delete_topics([name])[name].result()
        self.insist(lambda: name not in self.admin.list_topics(timeout=5).topics)

    def end_offsets(self, topic: str) -> list[int]:
        partitions = self.admin.list_topics(topic, timeout=5).topics[topic].partitions
        latest = self.kafka.admin.OffsetSpec.latest()
        asked = {self.kafka.TopicPartition(topic, number): latest for number in partitions}
        answers = self.admin.list_offsets(asked) if asked else {}
        return [answers[one].result().offset for one in sorted(answers, key=lambda p: p.partition)]
