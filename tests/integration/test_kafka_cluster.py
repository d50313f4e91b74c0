"""On three brokers with TLS, SASL and ACLs."""

from collections import Counter

import pytest
from committed_rows import counting, feeding
from harness import PATIENCE
from kafka_broker import PASSWORD
from kafka_jobs import CHECKPOINT, order, user
from secure_cluster import SecureCluster
from topics import ENRICH, ORDERS, USERS, Topic, start_job, stop_job, while_running

# All that docs/kafka.md asks for, and what the error says without each. USER is the job's.
RIGHTS = {
    ("READ", "TOPIC", "USER-orders"): 'Read on the topic "USER-orders"',
    ("READ", "TOPIC", "USER-users"): 'Read on the topic "USER-users"',
    ("READ", "GROUP", "USER-group"): 'Read on the group "USER-group"',
    ("WRITE", "TOPIC", "USER-output"): 'Write on the topic "USER-output"',
    ("WRITE", "TOPIC", "USER-rejects"): 'Write on the topic "USER-rejects"',
    ("READ", "TOPIC", "USER-output"): 'and the topic "USER-output"',
    ("READ", "GROUP", "tenon-USER-output*"): 'Read on the group "tenon-USER-output',
    ("WRITE", "TRANSACTIONAL_ID", "tenon-USER-output*"): 'Write on the transactional id "tenon-',
}
LACKING = {f"lacks{number}": right for number, right in enumerate(RIGHTS)}
GUARANTEES = ["at-least-once", "exactly-once"]


class Job:
    """The topics and the rights of one user."""

    def __init__(self, cluster, name):
        self.cluster = cluster
        self.name = name
        rights = set(RIGHTS) - {LACKING.get(name)}
        cluster.allow(name, [(how, kind, what.replace("USER", name)) for how, kind, what in rights])
        self.orders, self.users, self.output, self.rejects = (
            Topic(cluster, 1 if name in LACKING else 3, name=f"{name}-{part}")
            for part in ["orders", "users", "output", "rejects"]
        )
        self.users.spread(map(user, range(100)))

    def start(self, tenon, guarantee):
        brokers, options = self.cluster.guarded_address, self.cluster.options(self.name)
        written = ", ".join(f"{name} = '{value}'" for name, value in options.items())
        sql = self.orders.stream(
            "orders", ORDERS, f"{written}, group = '{self.name}-group'", brokers
        )
        sql += self.users.stream("users", USERS, written, brokers) + ENRICH
        query = "&".join(f"{name}={value}" for name, value in options.items())
        output = f"kafka://{brokers}/{self.output.name}?guarantee={guarantee}&{query}"
        rejects = f"kafka://{brokers}/{self.rejects.name}?{query}"
        saving = ("--checkpoint", self.name, *CHECKPOINT[2:])
        return start_job(tenon, sql, "-o", output, "--rejects", rejects, *saving)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with SecureCluster(tmp_path_factory.mktemp("cluster"), [*LACKING, *GUARANTEES]) as running:
        yield running


@pytest.mark.parametrize("name", LACKING)
def test_a_missing_right_is_named(tenon, cluster, name):
    job = Job(cluster, name)
    job.orders.spread([order(1), "no JSON"])
    assert job.start(tenon, "exactly-once").wait(PATIENCE) == 1
    log = tenon.read("log")
    assert "error[io]" in log and RIGHTS[LACKING[name]].replace("USER", name) in log, log
    assert PASSWORD not in log
    assert job.output.rows() == []


def test_killing_the_leader_loses_nothing(tenon, cluster):
    jobs = [Job(cluster, guarantee) for guarantee in GUARANTEES]
    running = [job.start(tenon, job.name) for job in jobs]
    with counting(jobs[0].output) as plain, counting(jobs[1].output) as exact:

        def await_rows(count):
            while_running(running[0], lambda: len(plain) >= count)
            while_running(running[1], lambda: len(exact) >= count)

        with feeding([job.orders for job in jobs]) as sent:
            for topic in jobs[1].output, jobs[1].orders:
                await_rows(len(sent) + 100)
                cluster.kill_node(cluster.leader_of(topic))
                await_rows(len(sent) + 100)
                cluster.start()
                cluster.await_replicas()
        await_rows(len(sent))
        for job in running:
            stop_job(job)
    assert sorted(plain) == sent
    assert exact == Counter(sent)
