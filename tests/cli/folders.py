"""Reads an output folder with other programs than tenon, and kills a job that writes one."""

import csv
import gzip
import io
import json
import random
import time
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
from harness import PATIENCE, wait_until

EXTENSIONS = ["csv", "tsv", "ndjson", "csv.gz", "ndjson.zst", "parquet", "arrow", "arrows"]


def visible_files(folder):
    """In the order of their names."""
    paths = (path for path in folder.glob("**/*") if path.is_file())
    return sorted(path for path in paths if "/." not in f"/{path.relative_to(folder)}")


def hidden_files(folder):
    return [path for path in folder.glob(".*/**/*") if path.is_file()]


def numbers_in(path):
    """The column `n` of a file, which must be whole."""
    if path.suffix == ".parquet":
        return pq.ParquetFile(path).read()["n"].to_pylist()
    if path.suffix in (".arrow", ".arrows"):
        reader = pa.ipc.open_file if path.suffix == ".arrow" else pa.ipc.open_stream
        return reader(path.read_bytes()).read_all()["n"].to_pylist()
    if path.suffix == ".gz":
        text = gzip.decompress(path.read_bytes()).decode()
    else:
        text = pa.input_stream(path).read().decode()
    assert text.endswith("\n")
    if ".ndjson" in path.suffixes:
        return [json.loads(line)["n"] for line in text.splitlines()]
    rows = csv.DictReader(io.StringIO(text), delimiter="\t" if path.suffix == ".tsv" else ",")
    return [int(row["n"]) for row in rows]


def numbers_under(folder):
    return [number for path in visible_files(folder) for number in numbers_in(path)]


class Consumer:
    """Takes each file away as soon as it sees it, so a row that is shown twice counts twice."""

    def __init__(self, folder):
        self.folder = folder
        self.numbers = []

    def take(self):
        for path in visible_files(self.folder):
            self.numbers += numbers_in(path)
            path.unlink()
        return len(self.numbers)


def kill_again_and_again(tenon, extension, kills, *options):
    """Checks that each row is shown once. Counts what the kills found under way."""
    rng = random.Random(extension)
    folder = tenon / f"out.{extension}"
    run = ["run", "-c", "CREATE STREAM e (n BIGINT); SELECT n, n % 40 AS k FROM e"]
    run += ["--stream", "e=e.csv", "--follow", "-o", folder.name, *options]
    run += ["--checkpoint", "state", "--roll-age", "10ms", "--roll-size", "2KB"]
    tenon.write("e.csv", "n\n")
    consumer, count, found = Consumer(folder), 0, Counter()
    for _ in range(kills):
        process = tenon.start(*run)
        for _ in range(rng.randint(1, 20)):
            more = rng.randint(1, 400)
            tenon.append("e.csv", "".join(f"{n}\n" for n in range(count, count + more)))
            count += more
            time.sleep(rng.uniform(0, 0.02))
        assert process.poll() is None, process.stderr.read()
        tenon.close()
        found["files pending" if hidden_files(folder) else "none pending"] += 1
        consumer.take()

    # A signal is a clean stop only once the job runs, which one more row shows.
    tenon.append("e.csv", f"{count}\n")
    process = tenon.start(*run)
    wait_until(lambda: consumer.take() > count or process.poll() is not None)
    process.terminate()
    assert process.wait(PATIENCE) == 0, process.stderr.read()
    consumer.take()
    assert sorted(consumer.numbers) == list(range(count + 1))
    assert hidden_files(folder) == []
    return found
