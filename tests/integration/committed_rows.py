"""What the tests of guarantee=exactly-once share."""

import json
from collections import Counter
from contextlib import closing, contextmanager

from harness import PATIENCE
from kafka_jobs import order
from topics import repeating, start_job, while_running


def once(output, more=""):
    return f"{output.url}?guarantee=exactly-once{more}"


def start_once(tenon, sql, output, *arguments, state="state", interval="200ms", more=""):
    saving = ("--checkpoint", state, "--checkpoint-interval", interval)
    return start_job(tenon, sql, "-o", once(output, more), *saving, *arguments, log=f"{state}.log")


def ids_of(topic):
    return sorted(row["id"] for row in topic.rows())


def await_rows(job, topic, count):
    while_running(job, lambda: len(topic.messages()) >= count)


@contextmanager
def counting(topic):
    """Counts each id as a read_committed consumer that runs all the while sees it."""
    seen = Counter()
    config = {"group.id": "counter", "enable.auto.commit": False, "reconnect.backoff.max.ms": 500}
    consumer = topic.kafka.Consumer(
        topic.broker.config(config | {"isolation.level": "read_committed"})
    )
    consumer.assign([topic.kafka.TopicPartition(topic.name, n, 0) for n in range(topic.partitions)])

    def count():
        messages = consumer.consume(10_000, 0.1)
        seen.update([json.loads(one.value())["id"] for one in messages if not one.error()])

    with closing(consumer), repeating(count, 0):
        yield seen


@contextmanager
def feeding(topics):
    """Keeps sending orders to each topic, also while the broker is away."""
    sent = []

    def feed():
        for number in range(len(sent), len(sent) + 20):
            for topic in topics:
                topic.queue(order(number), number % topic.partitions)
            sent.append(number)

    with repeating(feed, 0.05):
        yield sent
    assert all(topic.producer.flush(PATIENCE) == 0 for topic in topics)
