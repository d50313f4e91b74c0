#!/usr/bin/env python3
"""Times tenon from topic to topic, beside a plain librdkafka copy of the same topic.

tenon parses each JSON order, joins it with 100,000 users from a Debezium topic, and writes JSON.
The copy passes the bytes on unread, with the same client settings. Each time is that of the whole
process, until the last message is acknowledged, so tenon's includes compiling and loading the
users. The broker runs on the same machine. The result is a Markdown table of the best runs.

The Avro job reads the same orders as Avro, and writes Avro, with a real schema registry.

The latency is that of single orders, from their sending until their rows are read from the output.
"""

from __future__ import annotations

import argparse
import io
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import fastavro
from kafka_broker import ROOT, Broker
from schema_registry import Registry

TENON = Path(os.environ.get("TENON", ROOT / "build/bin/tenon"))
USERS = 100_000
PARTITIONS = 4
OUTPUT = "output"
SINGLE_ORDERS = 1000
JOBS = {"tenon join": True, "tenon join, catch_up = false": False}
# Both take a checkpoint each second.
GUARANTEES = {
    "tenon join, at least once": "at-least-once",
    "tenon join, exactly once": "exactly-once",
}

# What tenon sets and the copy can share, so that the two differ only in their own work.
PROPERTIES = [
    "acks=all",
    "check.crcs=true",
    "delivery.report.only.error=true",
    "enable.idempotence=true",
    "fetch.queue.backoff.ms=10",
    "fetch.wait.max.ms=100",
    "partitioner=murmur2_random",
]

SQL = """
CREATE STREAM orders (id BIGINT, user_id BIGINT, item VARCHAR, price DECIMAL(9,2), ts TIMESTAMP)
  WITH (connector = 'kafka', brokers = '{brokers}', topic = '{orders}');
CREATE STREAM users (id BIGINT, name VARCHAR, country VARCHAR, PRIMARY KEY (id))
  WITH (connector = 'kafka', brokers = '{brokers}', topic = 'users', format = 'debezium-json',
        catch_up = {catch_up});
SELECT o.*, u.name, u.country FROM orders o JOIN users u ON o.user_id = u.id LIMIT {rows};
"""

MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
ORDER_SCHEMA = {
    "type": "record",
    "name": "Order",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "user_id", "type": "long"},
        {"name": "item", "type": "string"},
        {"name": "price", "type": MONEY},
        {"name": "ts", "type": {"type": "long", "logicalType": "local-timestamp-micros"}},
    ],
}


def user(number: int) -> str:
    row = {"id": number, "name": f"user {number}", "country": ("DE", "JP", "BR")[number % 3]}
    return json.dumps({"before": None, "after": row, "op": "r"}, separators=(",", ":"))


def order(number: int) -> str:
    return (
        f'{{"id":{number},"user_id":{number * 7919 % USERS},"item":"item {number % 1009}",'
        f'"price":{number % 500}.{number % 100:02},"ts":"2026-01-01 12:00:{number % 60:02}"}}'
    )


def avro_orders(frame: bytes, rows: int) -> Iterator[bytes]:
    schema = fastavro.parse_schema(ORDER_SCHEMA)
    for number in range(rows):
        row = json.loads(order(number), parse_float=Decimal)
        message = io.BytesIO()
        fastavro.schemaless_writer(message, schema, row | {"ts": datetime.fromisoformat(row["ts"])})
        yield frame + message.getvalue()


def fill(broker: Broker, topic: str, values: Iterable[str | bytes]) -> None:
    broker.create_topic(topic, PARTITIONS)
    producer = broker.kafka.Producer(broker.config({"enable.idempotence": True}))
    for number, value in enumerate(values):
        producer.produce(topic, value, partition=number % PARTITIONS)
        if number % 50_000 == 0:
            producer.flush()
    producer.flush()


def join_command(broker: Broker, orders: str, output: str, rows: int, catch_up: bool) -> list[str]:
    sql = SQL.format(brokers=broker.address, orders=orders, rows=rows, catch_up=catch_up)
    return [str(TENON), "run", "-c", sql, "-o", f"kafka://{broker.address}/{output}"]


def avro_command(broker: Broker, registry: Registry, rows: int) -> list[str]:
    """Fills the topic that it reads."""
    fill(broker, "avro", avro_orders(registry.add("avro-value", ORDER_SCHEMA), rows))
    *start, sql, flag, output = join_command(broker, "avro", OUTPUT, rows, catch_up=True)
    sql = sql.replace("'avro'", f"'avro', format = 'avro', registry = '{registry.url}'")
    return [*start, sql, flag, f"{output}?format=avro&registry={registry.url}"]


def median_latency(broker: Broker, catch_up: bool) -> float:
    orders, output = f"single-orders-{catch_up}", f"single-rows-{catch_up}"
    broker.create_topic(orders)
    broker.create_topic(output)
    producer = broker.kafka.Producer(broker.config({"linger.ms": 0}))
    consumer = broker.kafka.Consumer(broker.config({"group.id": "latency"}))
    consumer.assign([broker.kafka.TopicPartition(output, 0, 0)])
    seconds = []
    with subprocess.Popen(join_command(broker, orders, output, SINGLE_ORDERS, catch_up)):
        for number in range(SINGLE_ORDERS):
            start = time.perf_counter()
            producer.produce(orders, order(number))
            if consumer.poll(60) is None:
                raise SystemExit(f"order {number} gave no row")
            seconds.append(time.perf_counter() - start)
    consumer.close()
    return statistics.median(seconds)


def seconds_of(command: list[str], broker: Broker, rows: int, markers: int = 0) -> float:
    """Up to `markers` offsets a second may hold the ends of transactions."""
    before = sum(broker.end_offsets(OUTPUT))
    start = time.perf_counter()
    subprocess.run(command, check=True, timeout=600)
    seconds = time.perf_counter() - start
    written = sum(broker.end_offsets(OUTPUT)) - before
    if not rows <= written <= rows + markers * (seconds + 2):
        raise SystemExit(f"{command[0]} wrote {written} messages instead of {rows}")
    return seconds


def measure(broker: Broker, registry: Registry, rows: int, runs: int) -> dict[str, float]:
    fill(broker, "users", map(user, range(USERS)))
    fill(broker, "orders", map(order, range(rows)))
    broker.create_topic(OUTPUT, PARTITIONS)
    copy = [str(TENON.with_name("kafka_copy")), broker.address, "orders", OUTPUT, str(rows)]
    commands = {"plain librdkafka copy": [*copy, *PROPERTIES]}
    for name, catch_up in JOBS.items():
        commands[name] = join_command(broker, "orders", OUTPUT, rows, catch_up)
    commands["tenon join, Avro"] = avro_command(broker, registry, rows)
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(runs):
        for name, command in commands.items():
            best[name] = min(best[name], seconds_of(command, broker, rows))
    return best


def seconds_under(guarantee: str, broker: Broker, rows: int) -> float:
    *command, url = join_command(broker, "orders", OUTPUT, rows, catch_up=True)
    with tempfile.TemporaryDirectory() as folder:
        is_exact = guarantee == "exactly-once"
        url += f"?guarantee={guarantee}" + (f"&name={Path(folder).name}" if is_exact else "")
        command += [url, "--checkpoint", folder, "--checkpoint-interval", "1s"]
        return seconds_of(command, broker, rows, PARTITIONS if is_exact else 0)


def measure_guarantees(broker: Broker, rows: int, runs: int) -> dict[str, float]:
    best = dict.fromkeys(GUARANTEES, float("inf"))
    for _ in range(runs):
        for name, guarantee in GUARANTEES.items():
            best[name] = min(best[name], seconds_under(guarantee, broker, rows))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        with Registry(Path(folder)) as registry:
            best = measure(broker, registry, arguments.rows, arguments.runs)
        best |= measure_guarantees(broker, arguments.rows, arguments.runs)
        latencies = {name: median_latency(broker, catch_up) for name, catch_up in JOBS.items()}
    copy_seconds = next(iter(best.values()))
    print(f"| Topic to topic, {arguments.rows:,} rows | Seconds | Rows a second | Of the copy |")
    print("|---|---:|---:|---:|")
    for name, seconds in best.items():
        rate = arguments.rows / seconds
        print(f"| {name} | {seconds:.2f} | {rate:,.0f} | {copy_seconds / seconds:.2f} |")
    for name, seconds in latencies.items():
        print(f"{name}: median latency {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
