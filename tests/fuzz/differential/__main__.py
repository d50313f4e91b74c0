"""Runs random queries on tenon and on DuckDB, and prints each difference, shrunk.

    PYTHONPATH=build/python:tests/fuzz python -m differential --seed 0 --queries 10000

It needs DuckDB 1.5.5 and pyarrow, and runs $TENON (default: build/bin/tenon). The last line is the
tally as JSON, which also goes to standard error now and then. The exit code is 1 if any query
failed or crashed.
"""

import argparse
import json
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from multiprocessing.connection import wait

from .cases import SEEDS_FOR_EACH_SCHEMA
from .forms import BY_NAME
from .worker import Result, Worker

QUERIES_BETWEEN_TALLIES = 2000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="differential", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="of the first query; the next has +1")
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--forms", choices=(*BY_NAME, "all"), default="all")
    parser.add_argument("--jobs", type=int, default=1, help="processes; a seed's case is the same")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--max-failures", type=int, default=20, help="stop after this many")
    parser.add_argument("--shrink-seconds", type=float, default=10, help="for each case shown")
    parser.add_argument("--no-joins", action="store_true", help="skip the seeds that give joins")
    parser.add_argument(
        "--show",
        action="append",
        default=["failed"],
        metavar="VERDICT",
        help="also print these: refused, excluded, or the name of a rule",
    )
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


class Tally:
    def __init__(self) -> None:
        self.queries = 0
        self.failures = 0
        self.verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.features: Counter[str] = Counter()

    def add(self, result: Result) -> None:
        self.queries += 1
        self.failures += result.group == "failed"
        self.verdicts[result.group][result.name] += 1
        self.features.update(result.features)

    def __str__(self) -> str:
        features = dict(sorted(self.features.items()))
        return json.dumps({"queries": self.queries, **self.verdicts, "features": features})


def start_workers(arguments: argparse.Namespace) -> list[Worker]:
    """The seeds that share their tables go to one worker."""
    shares: defaultdict[int, list[int]] = defaultdict(list)
    for seed in range(arguments.seed, arguments.seed + arguments.queries):
        shares[seed // SEEDS_FOR_EACH_SCHEMA % arguments.jobs].append(seed)
    return [Worker(seeds, arguments) for seeds in shares.values()]


def next_result(worker: Worker, workers: list[Worker]) -> Result:
    """A worker leaves `workers` when it is done, and is replaced if it dies."""
    try:
        result: Result = worker.results.recv()
    except EOFError:
        worker.process.join()
        if (worker.process.exitcode or 0) >= 0:  # A fault of the fuzzer, already printed.
            print(f"stopped at seed {worker.seeds[worker.done]}", file=sys.stderr)
            sys.exit(2)
        result = worker.examine_death()
        workers.remove(worker)
        if rest := worker.seeds[worker.done + 1 :]:
            workers.append(Worker(rest, worker.arguments))
        return result
    worker.done += 1
    if worker.done == len(worker.seeds):
        workers.remove(worker)
    return result


def results_of(workers: list[Worker]) -> Iterator[Result]:
    while workers:
        ready = wait([worker.results for worker in workers])
        for worker in [worker for worker in workers if worker.results in ready]:
            yield next_result(worker, workers)


def main() -> int:
    arguments = parse_arguments()
    deadline = time.monotonic() + arguments.seconds
    workers, tally = start_workers(arguments), Tally()
    try:
        for result in results_of(workers):
            tally.add(result)
            if result.report:
                print(result.report, flush=True)
            if tally.queries % QUERIES_BETWEEN_TALLIES == 0:
                print(f"# so far: {tally}", file=sys.stderr, flush=True)
            if time.monotonic() > deadline or tally.failures >= arguments.max_failures:
                break
    finally:
        for worker in workers:
            worker.stop()
        print(tally, flush=True)
    return 1 if tally.failures else 0


if __name__ == "__main__":
    sys.exit(main())
