import pytest
from databases import Database
from harness import tenon  # noqa: F401
from kafka_broker import Broker
from postgres_server import Server
from topics import Topic


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as running:
        # A broker sets its group coordinator up only when it is first asked for.
        # An admin client would crash at the answer that it gives meanwhile.
        place = running.kafka.TopicPartition(Topic(running).name, 0)
        consumer = running.kafka.Consumer(running.config({"group.id": "nobody"}))
        running.insist(lambda: consumer.committed([place], timeout=5))
        consumer.close()
        yield running


@pytest.fixture(scope="session")
def postgres():
    with Server() as running:
        yield running


@pytest.fixture
def db(postgres, tenon):  # noqa: F811
    database = Database(postgres)
    yield database
    tenon.close()
    database.close()
