"""A host can compile, run and drop queries for as long as it likes."""

import json
import sys

import pytest
from hosts import run, with_tenon

CYCLES = """
import json, sys, pyarrow as pa, tenon

users = pa.table({"k": [1, 2], "name": ["ada", "grace"]})
orders = pa.record_batch({"k": [2, 3]})

def cycle(n):
    sql = f"SELECT k + {n} AS n, name AS name_{n} FROM orders JOIN users USING (k)"
    query = tenon.compile(sql, {"users": users}, {"orders": orders.schema})
    assert query.run(orders).to_pylist() == [{"n": n + 2, f"name_{n}": "grace"}]

def usage():
    pages = int(open("/proc/self/statm").read().split()[1])
    return {"kib": pages * 4, "mappings": len(open("/proc/self/maps").readlines())}

warm = int(sys.argv[1])
for n in range(warm):
    cycle(n)
before = usage()
for n in range(warm, warm + 5000):
    cycle(n)
print(json.dumps([before, usage()]))
"""


# The cache of machine code must first be full.
@pytest.mark.parametrize(("cache", "warm"), [("off", "200"), ("", "3000")])
def test_5000_cycles_leave_memory_and_mappings_flat(cache, warm):
    variables = with_tenon(TENON_CODE_CACHE=cache)
    before, after = json.loads(run(sys.executable, "-c", CYCLES, warm, env=variables))
    print(before, after)
    # A leak of 500 bytes in each cycle would show.
    assert after["kib"] - before["kib"] < 2048
    assert after["mappings"] - before["mappings"] < 10
