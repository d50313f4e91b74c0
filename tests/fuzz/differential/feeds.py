"""Random streams, and tables to go with them, for the cases about state and reports.

A feed is a table whose rows are events. `_at` is the burst in which a row arrives: bursts are
numbered across all feeds, and those below 0 are history. `_op` is what the row does.

All feeds have the same types of key, so that no join traps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from random import Random

from .tables import KEY_FAMILIES, Column, Row, Table, random_key
from .values import FAMILIES, random_type, random_value

DRIVING = ("orders", "trades")
# Enough rows to reach the thresholds that tenon has when none is shrunk.
HUGE, HUGE_ROWS = "flood", 40_000
TABLES = ("users", "items")
APPENDING = ("quotes", "ticks", "clicks")
KEYED = ("rates", "stock")
RETRACTING = ("offers",)

START = datetime(2026, 1, 1)
LAST_BURST = 12
NOT_NUMBERS = ("x", "", "größe", 'a, "b"', "a longer value, well past twelve bytes")


@dataclass(frozen=True)
class Shape:
    """What the feeds of one schema share."""

    columns: tuple[Column, ...]
    distinct_keys: int
    share_of_words: float


def _random_shape(rng: Random) -> Shape:
    k, j = (random_type(rng, rng.choice(KEY_FAMILIES)[0]) for _ in range(2))
    payload = random_type(rng, rng.choice([family for family in FAMILIES if family != "text"]))
    types = {"id": "BIGINT", "seq": "TIMESTAMP", "k": k, "j": j, "n": "INTEGER", "s": "VARCHAR"}
    types |= {"p": payload, "_at": "INTEGER", "_op": "VARCHAR"}
    columns = tuple(Column(*pair) for pair in types.items())
    return Shape(columns, rng.choice((2, 4, 8, 20)), rng.choice((0.03, 0.2, 0.5)))


class Writer:
    def __init__(self, rng: Random, shape: Shape) -> None:
        self.rng = rng
        self.shape = shape
        self.lanes = count(1)

    def _or_null(self, value: str) -> str | None:
        return None if self.rng.random() < 0.05 else value

    def _key(self, column: Column) -> str | None:
        distinct = self.shape.distinct_keys
        key = random_key(self.rng, column.type, distinct, self.rng.randrange(distinct))
        # A record of CSV then has one line, which tells its row.
        return key and key.replace("\n", " ")

    def _values(self, second: int) -> Row:
        """All but `id`. Times tend to rise, and often tie or fall back."""
        rng, columns = self.rng, self.shape.columns
        time = START + timedelta(seconds=second - rng.choice((0, 0, 0, 1, 2, 3, 9)))
        number = str(rng.randint(0, 9) if rng.random() < 0.85 else rng.randint(100, 200))
        is_word = rng.random() < self.shape.share_of_words
        text = rng.choice(NOT_NUMBERS) if is_word else str(rng.randrange(100))
        payload = map(self._or_null, (number, text, random_value(rng, columns[6].type, 0.0)))
        return (self._or_null(str(time)), self._key(columns[2]), self._key(columns[3]), *payload)

    def _insertions(self) -> Iterator[tuple[int, str]]:
        return ((number, "+I") for number in count())

    def _upserts(self) -> Iterator[tuple[int, str]]:
        """Some retractions find nothing."""
        while True:
            number = self.rng.randrange(12)
            for op in self.rng.choice(("+I", "+I", "+I", "+U", "-D", "-U +U")).split():
                yield number, op

    def _retractions(self) -> Iterator[tuple[int, str]]:
        """No `id` is added twice, so a retraction can mean one row only."""
        for number in count():
            ops = self.rng.choice(("+I", "+I", "-D +I", "-U +U") if number else ("+I",))
            for op in ops.split():
                yield (self.rng.randrange(number) if op[0] == "-" else number), op

    def _rows(self, name: str, size: int) -> Iterator[Row]:
        changes = self._insertions()
        if name in (*KEYED, *RETRACTING):
            changes = self._upserts() if name in KEYED else self._retractions()
        first = 0 if name in (*DRIVING, HUGE) else -self.rng.choice((0, 2, 6))
        bursts = self.rng.sample(range(first, LAST_BURST), self.rng.choice((1, 3, 6, 12)))
        lane = next(self.lanes)
        added: dict[int, Row] = {}
        for index, burst in enumerate(sorted(self.rng.choices(bursts, k=size))):
            number, op = next(changes)
            values = self._values(40 * index // size)
            if name in RETRACTING:
                values = added.setdefault(number, values)
            if op != "-U" or index < size - 1:
                yield (str(number), *values, str(100 * burst + lane), op)

    def feed(self, name: str) -> Table:
        rng = self.rng
        sizes = (8, 20, 60, 150) if name in DRIVING else (1, 8, 12, 20, 30)
        rows = tuple(self._rows(name, HUGE_ROWS if name == HUGE else rng.choice(sizes)))
        if name in TABLES:
            return Table(name, self.shape.columns, rows, keyed=rng.random() < 0.5)
        is_timed = name in (*DRIVING, *APPENDING, HUGE) and rng.random() < 0.7
        delay = rng.choice((0, 2, 5)) if is_timed else None
        return Table(name, self.shape.columns, rows, name in KEYED, is_stream=True, delay=delay)


def random_feeds(rng: Random) -> tuple[Table, ...]:
    names = [*DRIVING, *TABLES, *APPENDING, *KEYED, *RETRACTING]
    if rng.random() < 0.03:
        names.append(HUGE)
    return tuple(map(Writer(rng, _random_shape(rng)).feed, names))
