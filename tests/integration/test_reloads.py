"""A table is swapped a thousand times while rows pour in."""

import random
import threading
import time
from contextlib import suppress
from pathlib import Path

from harness import PATIENCE, wait_until

SWAPS = 1000
KEYS = 5000
SQL = """
    CREATE STREAM e (k BIGINT) WITH (format = 'ndjson');
    SELECT one.v, other.v FROM e LEFT JOIN d one ON one.k = e.k
    LEFT JOIN d other ON other.k = 4999 - e.k"""


def version(number):
    return "k,v\n" + "".join(f"{key},{number}\n" for key in range(KEYS))


def swap(folder, text, way):
    if way == "rename":
        (folder / "draft").write_text(text)
    elif way == "link":
        (folder / "target").unlink(missing_ok=True)
        (folder / "target").write_text(text)
        (folder / "draft").symlink_to("target")
    else:
        with open(folder / "d.csv", "w") as file:
            file.write(text[: text.index("\n", len(text) // 2) + 1])
            file.flush()
            time.sleep(0.01)
            file.write(text[file.tell() :])
        return
    (folder / "draft").rename(folder / "d.csv")


class Load:
    """Feeds the job, and reads all that it gives."""

    def __init__(self, process):
        self.process = process
        self.seen = 0
        self.rows = 0
        self.wrong = []
        self.is_over = False
        self.threads = [threading.Thread(target=work) for work in (self.feed, self.read)]
        for thread in self.threads:
            thread.start()

    def feed(self):
        rows = b"".join(b'{"k":%d}\n' % key for key in range(0, KEYS, 7))
        with (
            suppress(BrokenPipeError),
            open(self.process.stdin.fileno(), "wb", closefd=False) as pipe,
        ):
            while not self.is_over:
                pipe.write(rows)
        self.process.stdin.close()

    def read(self):
        with open(self.process.stdout.fileno(), "rb", closefd=False) as pipe:
            pipe.readline()
            while lines := pipe.readlines(1 << 14):
                self.rows += len(lines)
                for line in dict.fromkeys(lines):
                    one, other = line.strip().split(b",")
                    if not one or one != other or int(one) < self.seen:
                        self.wrong.append(line)
                    self.seen = int(one or self.seen)

    def end(self):
        self.is_over = True
        for thread in self.threads:
            thread.join(PATIENCE)


def resident_bytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096


def test_no_row_misses_or_mixes_versions_and_memory_stays_flat(tenon):
    rng = random.Random(1)
    tenon.write("d.csv", version(0))
    options = ["--stream", "e=-", "--table", "d=d.csv", "--metrics", "metrics.json"]
    with open(tenon / "said", "wb") as said:
        process = tenon.start("run", "-c", SQL, *options, "--reload", "2ms", stderr=said)
    load = Load(process)
    memory = []
    try:
        wait_until(lambda: load.rows > 0)
        for number in range(1, SWAPS + 1):
            if rng.random() < 0.2:
                broken = [version(-1) + "x,y\n", version(-1)[:999] + '"', "", "k,w\n1,2\n"]
                swap(tenon.folder, rng.choice(broken), "rename")
                time.sleep(0.03)
            swap(tenon.folder, version(number), rng.choice(["rename", "link", "in place"]))
            wait_until(lambda wanted=number: load.seen == wanted or load.wrong)
            assert load.wrong == []
            memory.append(resident_bytes(process))
    finally:
        load.end()
    assert process.wait(PATIENCE) == 0
    status = tenon.metrics()["tables"]["d"]
    print(f"{load.rows:,} rows; {status}; {max(memory[:200]) >> 20} and {max(memory) >> 20} MiB")
    assert status["version"] > SWAPS and status["reload_failures"] > SWAPS // 20
    assert load.wrong == [] and max(memory) < max(memory[:200]) + (16 << 20)
