"""A job that writes exactly once keeps its memory flat. TENON_SOAK_MINUTES shortens the run."""

import os
import re
import statistics
import time
from pathlib import Path

from committed_rows import counting, start_once
from kafka_jobs import order, user
from topics import ENRICH, ORDERS, USERS, Topic, stop_job, while_running

SECONDS = int(float(os.environ.get("TENON_SOAK_MINUTES", "30")) * 60)
ORDERS_A_SECOND = 500


def resident_kib(job):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{job.pid}/status").read_text())[1])


def test_memory_is_flat(tenon, broker):
    orders, users, output, rejects = (Topic(broker, 2) for _ in range(4))
    users.spread(map(user, range(100)))
    sql = orders.stream("orders", ORDERS, "group = 'soak'") + users.stream("users", USERS) + ENRICH
    job = start_once(tenon, sql, output, "--rejects", rejects.url, interval="1s")
    sizes = []
    with counting(output) as seen:
        start = time.monotonic()
        for second in range(SECONDS):
            first = second * ORDERS_A_SECOND
            orders.spread([*map(order, range(first, first + ORDERS_A_SECOND)), "no JSON"])
            users.spread({"id": number, "name": f"at {second}"} for number in range(20))
            time.sleep(max(start + second + 1 - time.monotonic(), 0))
            sizes.append(resident_kib(job))
        while_running(job, lambda: len(seen) == SECONDS * ORDERS_A_SECOND)
        stop_job(job)
    assert seen.total() == len(seen)
    assert len(rejects.messages()) == SECONDS
    sixth = SECONDS // 6
    medians = [statistics.median(sizes[n * sixth : (n + 1) * sixth]) for n in range(6)]
    print("resident KiB in each sixth of the run:", medians)
    # A leak of 4 bytes for each row would exceed this in 30 minutes.
    assert medians[-1] - medians[1] < 2048
