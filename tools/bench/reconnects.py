#!/usr/bin/env python3
"""Restarts a broker under many consumers, and counts those that do not read on.

Each job looks one key up in several build streams, all on one topic. The broker is shut down and
killed by turns. After each restart the key gets a new value, and a stream that does not show it
within the time has stalled.
"""

from __future__ import annotations

import argparse
import json
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from kafka_bench import TENON
from kafka_broker import Broker

TOPIC = "rounds"
STREAMS = 10
PATIENCE = 60


def script(brokers: str) -> str:
    names = [f"s{number}" for number in range(STREAMS)]
    source = f"connector = 'kafka', brokers = '{brokers}', topic = '{TOPIC}'"
    streams = [f"CREATE STREAM {s} (k INT, v INT, PRIMARY KEY (k)) WITH ({source});" for s in names]
    values = ", ".join(f"{name}.v AS {name}" for name in names)
    joins = " ".join(f"LEFT JOIN {name} USING (k)" for name in names)
    return f"{''.join(streams)} CREATE STREAM o (k INT); SELECT {values} FROM o {joins}"


class Job:
    def __init__(self, program: Path, broker: Broker, log: Path) -> None:
        self.command = [str(program), "run", "-c", script(broker.address)]
        self.command += ["--stream", "o=-", "--format", "ndjson"]
        self.log = log
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(self.command, 0, stdin=pipe, stdout=pipe, stderr=log)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stale_streams(self, value: int, deadline: float) -> int:
        """All count as stale in a job that has ended, or that does not answer."""
        assert self.process.stdin and self.process.stdout
        while self.process.poll() is None:
            self.process.stdin.write(b'{"k":1}\n')
            seconds = max(deadline - time.monotonic(), 5)
            if not select.select([self.process.stdout], [], [], seconds)[0]:
                break
            if not (line := self.process.stdout.readline()):
                break
            stale: int = sum(seen != value for seen in json.loads(line).values())
            if stale == 0 or time.monotonic() > deadline:
                return stale
            time.sleep(0.2)
        return STREAMS


def count_stalls(broker: Broker, jobs: list[Job], value: int) -> list[int]:
    """Writes the value, and gives each job's stalls. A job that has any is started anew."""
    producer = broker.kafka.Producer(broker.config())
    producer.produce(TOPIC, json.dumps({"k": 1, "v": value}))
    if producer.flush(PATIENCE) != 0:
        raise SystemExit("the broker takes no message")
    deadline = time.monotonic() + PATIENCE
    stalls = [job.stale_streams(value, deadline) for job in jobs]
    for job, count in zip(jobs, stalls, strict=True):
        if count:
            job.kill()
            job.start()
            job.stale_streams(value, time.monotonic() + PATIENCE)
    return stalls


def measure(broker: Broker, jobs: list[Job], restarts: int) -> list[int]:
    if any(count_stalls(broker, jobs, 0)):
        raise SystemExit(f"a job did not start:\n{jobs[0].log.read_text()[-2000:]}")
    rounds = []
    for value in range(1, restarts + 1):
        broker.kill(signal.SIGTERM if value % 2 else signal.SIGKILL)
        broker.start()
        rounds.append(count_stalls(broker, jobs, value))
    return [sum(stalls) for stalls in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=[TENON], help="builds of tenon")
    parser.add_argument("--jobs", type=int, default=10, help=f"of {STREAMS} consumers each")
    parser.add_argument("--restarts", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        broker.create_topic(TOPIC)
        logs = {program: Path(folder, f"{n}.log") for n, program in enumerate(arguments.programs)}
        jobs = [Job(p, broker, log) for p, log in logs.items() for _ in range(arguments.jobs)]
        try:
            stalls = measure(broker, jobs, arguments.restarts)
        finally:
            for job in jobs:
                job.kill()
        reconnects = arguments.jobs * STREAMS * arguments.restarts
        for program, log in logs.items():
            stalled = sum(n for job, n in zip(jobs, stalls, strict=True) if job.log == log)
            rebuilt = log.read_text().count("connecting anew")
            print(f"{program}: {reconnects:,} reconnects, {stalled} stalled, {rebuilt} rebuilt")


if __name__ == "__main__":
    main()
