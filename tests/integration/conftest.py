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
        topic = Topic(running)
        running.insist(lambda: topic.committed("nobody") == 0)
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
