"""Topics on a real broker, written and read with a client that is not tenon's."""

import itertools
import json
import signal
import threading
import time
from contextlib import contextmanager

from harness import PATIENCE, wait_until

NUMBERS = itertools.count()
USERS = "id BIGINT, name VARCHAR, PRIMARY KEY (id)"
ORDERS = "id BIGINT, user_id BIGINT"
ENRICH = "SELECT o.id, o.user_id, u.name FROM orders o LEFT JOIN users u ON o.user_id = u.id"


def encoded(value):
    return json.dumps(value) if isinstance(value, dict) else value


class Topic:
    def __init__(self, broker, partitions=1, config=None, name=None):
        self.broker = broker
        self.kafka = broker.kafka
        self.name = name or f"topic-{next(NUMBERS)}"
        self.url = f"kafka://{broker.address}/{self.name}"
        self.partitions = partitions
        broker.create_topic(self.name, partitions, config)
        self.producer = self.kafka.Producer(broker.config({"enable.idempotence": True}))

    def stream(self, name, columns, options="", brokers=None):
        return (
            f"CREATE STREAM {name} ({columns}) WITH (connector = 'kafka', topic = '{self.name}', "
            f"brokers = '{brokers or self.broker.address}'{', ' if options else ''}{options});\n"
        )

    def send(self, value, key=None, partition=0):
        self.producer.produce(self.name, encoded(value), encoded(key), partition=partition)
        assert self.producer.flush(PATIENCE) == 0

    def queue(self, value, partition):
        """Sends it without waiting for the broker."""
        self.producer.produce(self.name, encoded(value), partition=partition)
        self.producer.poll(0)

    def spread(self, values):
        """Sends the values to the partitions in turn."""
        for number, value in enumerate(values):
            self.producer.produce(self.name, encoded(value), partition=number % self.partitions)
            if number % 50_000 == 49_999:
                self.producer.flush(PATIENCE)
        assert self.producer.flush(PATIENCE) == 0

    def begin(self, value, key=None):
        """A producer whose open transaction holds the value."""
        config = {"transactional.id": f"writer-{next(NUMBERS)}", "transaction.timeout.ms": 300_000}
        producer = self.kafka.Producer(self.broker.config(config))
        producer.init_transactions(PATIENCE)
        producer.begin_transaction()
        producer.produce(self.name, encoded(value), encoded(key), partition=0)
        assert producer.flush(PATIENCE) == 0
        return producer

    def grow_to(self, partitions):
        wanted = self.kafka.admin.NewPartitions(self.name, partitions)
        self.broker.admin.create_partitions([wanted])[self.name].result()
        self.broker.insist(lambda: len(self.broker.end_offsets(self.name)) == partitions)
        self.partitions = partitions
        self.producer.list_topics(self.name)

    def size(self):
        return sum(self.broker.end_offsets(self.name))

    def delete_before(self, offset):
        place = self.kafka.TopicPartition(self.name, 0, offset)
        for answer in self.broker.admin.delete_records([place]).values():
            answer.result()

    def messages(self):
        """All committed messages."""
        config = {"group.id": "checker", "enable.auto.commit": False, "fetch.wait.max.ms": 20}
        more = {"enable.partition.eof": True, "fetch.queue.backoff.ms": 10}
        consumer = self.kafka.Consumer(self.broker.config(config | more))
        first = self.kafka.OFFSET_BEGINNING
        unread = set(range(self.partitions))
        consumer.assign([self.kafka.TopicPartition(self.name, n, first) for n in unread])
        messages = []
        while unread:
            message = consumer.poll(PATIENCE)
            if not message.error():
                messages.append(message)
            elif message.error().code() == self.kafka.KafkaError._PARTITION_EOF:
                unread.discard(message.partition())
        consumer.close()
        return messages

    def rows(self):
        return [json.loads(message.value()) for message in self.messages()]

    def committed(self, group):
        """The sum of a group's offsets."""
        request = self.kafka.ConsumerGroupTopicPartitions(group)
        answer = self.broker.admin.list_consumer_group_offsets([request])[group].result()
        return sum(max(place.offset, 0) for place in answer.topic_partitions)

    def shares(self, group):
        """How many partitions each member of a group has."""
        answer = self.broker.admin.describe_consumer_groups([group])[group].result()
        return sorted(len(member.assignment.topic_partitions) for member in answer.members)


@contextmanager
def repeating(step, pause):
    """Calls `step` again and again on another thread."""
    stop = threading.Event()

    def repeat():
        while not stop.wait(pause):
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def flowing(topic, make):
    """Keeps sending `make(0)`, `make(1)`... The list that it gives holds their numbers."""
    sent = []

    def feed():
        numbers = range(len(sent), len(sent) + 100)
        topic.spread(map(make, numbers))
        sent.extend(numbers)

    with repeating(feed, 0.02):
        yield sent


def start_job(tenon, sql, *arguments, log="log"):
    with open(tenon / log, "ab") as errors:
        return tenon.start("run", "-c", sql, *arguments, stderr=errors)


def stop_job(job):
    job.send_signal(signal.SIGTERM)
    assert job.wait(PATIENCE) == 0


def while_running(job, condition):
    """Waits for a condition that is costly to look at."""

    def holds():
        assert job.poll() is None, "the job has ended"
        return condition() or time.sleep(0.05)

    return wait_until(holds)
