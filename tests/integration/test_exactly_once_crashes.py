"""200 SIGKILLs of a job, and 200 among two members of a group, across 20 broker restarts."""

import random
import signal
import time
from collections import Counter

from committed_rows import counting, feeding, ids_of, start_once
from harness import wait_until
from kafka_jobs import QUICK_GROUP, pipeline
from topics import stop_job, while_running

RESTARTS = 20
KILLS_BETWEEN = 10


class Instance:
    def __init__(self, tenon, sql, output, state):
        self.folder = tenon / state
        self.log = tenon / f"{state}.log"
        self.start = lambda: start_once(tenon, sql, output, state=state, interval="100ms")
        self.job = self.start()
        self.first_checkpoint = None

    def checkpoint(self):
        path = self.folder / "checkpoint"
        return path.stat().st_mtime_ns if path.exists() else None

    def has_committed(self):
        assert self.job.poll() is None, self.log.read_text()
        return self.checkpoint() != self.first_checkpoint

    def kill(self, tally):
        assert self.job.poll() is None, self.log.read_text()
        self.job.kill()
        self.job.wait()
        tally["kills"] += 1
        tally["after a commit"] += self.checkpoint() != self.first_checkpoint
        self.first_checkpoint = self.checkpoint()
        tally["within a commit"] += (self.folder / "checkpoint.next").exists()
        self.job.stdin.close()
        self.job.stdout.close()
        self.job = self.start()


def test_each_row_is_seen_once(tenon, broker):
    chance = random.Random(20)
    orders, output, sql = pipeline(broker)
    # With an id of its own, a member that is started again has its partitions back at once.
    member = f"group = 'crashes', {QUICK_GROUP}, kafka.group.instance.id = 'ID'"
    shared_orders, shared_output, shared_sql = pipeline(broker, member)
    alone = Instance(tenon, sql, output, "alone")
    members = [Instance(tenon, shared_sql.replace("'ID'", "'a'"), shared_output, "a")]
    dynamic = shared_sql.replace(", kafka.group.instance.id = 'ID'", "")
    members.append(Instance(tenon, dynamic, shared_output, "b"))
    tallies = Counter(), Counter()
    with counting(output) as seen, counting(shared_output) as shared_seen:
        with feeding([orders, shared_orders]) as sent:
            for restart in range(RESTARTS):
                # Kills of jobs that never got to work would prove little.
                for counts in seen, shared_seen:
                    while_running(alone.job, lambda c=counts, n=len(counts): len(c) > n)  # noqa: B008
                for _ in range(KILLS_BETWEEN):
                    member = chance.choices(members, [4, 1])[0]
                    # The other kills meet a job that is starting.
                    if chance.random() < 0.8:
                        wait_until(alone.has_committed)
                        wait_until(member.has_committed)
                    time.sleep(chance.uniform(0, 0.5))
                    alone.kill(tallies[0])
                    member.kill(tallies[1])
                wait_until(alone.has_committed)
                time.sleep(chance.uniform(0, 0.5))
                broker.kill(signal.SIGKILL if restart % 2 else signal.SIGTERM)
                broker.start()
        while_running(alone.job, lambda: len(seen) == len(shared_seen) == len(sent))
        for instance in [alone, *members]:
            stop_job(instance.job)
    print(len(sent), "rows;", tallies, "; offsets:", output.size(), shared_output.size())
    assert seen == shared_seen == Counter(sent)
    assert ids_of(output) == ids_of(shared_output) == sent
    assert all(tally["kills"] == 200 and tally["within a commit"] > 0 for tally in tallies)
