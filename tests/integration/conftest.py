import pytest
from harness import tenon  # noqa: F401
from kafka_broker import Broker
from topics import Topic


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as running:
        # A broker sets its group coordinator up only when it is first asked for.
        topic = Topic(running)
        running.insist(lambda: topic.committed("nobody") == 0)
        yield running
