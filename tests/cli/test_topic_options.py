"""What is refused of topics before any broker is asked. Nothing listens at the address."""

import pytest

TOPIC = "kafka://127.0.0.1:1/out"
ONCE = f"{TOPIC}?guarantee=exactly-once"
QUERY = ("run", "-c", "SELECT * FROM 'o.csv'")
SAVING = ("--checkpoint", "state")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("-o", ONCE), "needs --checkpoint"),
        (("-o", f"{TOPIC}?guarantee=twice"), "takes at-least-once or exactly-once"),
        (("-o", f"{TOPIC}?name=job"), "no use without guarantee=exactly-once"),
        (("-o", f"{ONCE}&kafka.transaction.timeout.ms=10000", *SAVING), "must be longer than"),
        (("-o", ONCE, *SAVING, "--rejects", "kafka://127.0.0.1:2/bad"), "has other brokers"),
        (("-o", ONCE, *SAVING, "--misses", f"{TOPIC}2?kafka.linger.ms=1"), "or options than"),
        (("-o", TOPIC, "--rejects", TOPIC), "are the same topic"),
        (("--rejects", ONCE), "has the guarantee of --output"),
        (("--rejects", "kafka://127.0.0.1:1?kafka.sasl.password=hunter2"), "not of the form"),
        (("--misses", "kafka:/127.0.0.1:1/t?kafka.sasl.password=hunter2"), "kafka://BROKERS/TOPIC"),
    ],
)
def test_an_output_that_cannot_keep_its_word_is_refused(tenon, arguments, words):
    tenon.write("o.csv", "id\n1\n")
    error = tenon.fails("usage", *QUERY, *arguments)
    assert words in error and "hunter2" not in error


def test_a_pipe_cannot_be_written_exactly_once(tenon):
    sql = "CREATE STREAM o (id BIGINT) WITH (path = '-', format = 'csv'); SELECT * FROM o"
    assert "comes from a pipe" in tenon.fails("usage", "run", "-c", sql, "-o", ONCE, *SAVING)


def test_rejects_cannot_go_to_the_topic_that_is_read(tenon):
    source = "connector = 'kafka', brokers = '127.0.0.1:1', topic = 'out'"
    sql = f"CREATE STREAM o (id BIGINT) WITH ({source}); SELECT * FROM o"
    assert 'the topic that "o" reads' in tenon.fails("usage", "run", "-c", sql, "--rejects", TOPIC)


@pytest.mark.parametrize(
    ("place", "kind", "words"),
    [("2026-01-01", "unsupported", "only a topic takes"), ("noon", "binder", "or a timestamp")],
)
def test_only_a_topic_seeks_to_a_time(tenon, place, kind, words):
    tenon.write("o.csv", "id\n1\n")
    sql = f"CREATE STREAM o (id BIGINT) WITH (path = 'o.csv', seek_to = '{place}'); SELECT * FROM o"
    assert words in tenon.fails(kind, "run", "-c", sql)
