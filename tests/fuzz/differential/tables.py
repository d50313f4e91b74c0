"""Random tables that are worth joining with each other."""

from dataclasses import dataclass
from random import Random

from .values import FAMILIES, FAMILY_OF, family_of, nth_value, quoted, random_type, random_value

Row = tuple[str | None, ...]

# Every table has these. `id` and `seq` are unique and never NULL; `k` and `j` repeat.
SHARED_COLUMNS = ("id", "seq", "k", "j")
SEQUENCE_TYPES = ("INTEGER", "BIGINT", "DOUBLE", "DECIMAL(12,2)", "DATE", "TIMESTAMP", "VARCHAR")
KEY_FAMILIES = (
    *[("int",)] * 4,
    *[("text",)] * 2,
    ("int", "dec", "real"),
    ("date", "ts", "tz"),
    *[(family,) for family in FAMILIES],
)
LARGE = 1000


@dataclass(frozen=True)
class Column:
    name: str
    type: str


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    keyed: bool = False
    is_stream: bool = False
    # Of a stream with a watermark on `seq`, in seconds.
    delay: int | None = None

    @property
    def is_feed(self) -> bool:
        return self.columns[-1].name == "_op"

    @property
    def is_large(self) -> bool:
        return len(self.rows) >= LARGE

    def create(self, options: str = "") -> str:
        """For tenon, which is not told of the columns that begin with `_`."""
        parts = [f"{c.name} {c.type}" for c in self.columns if not c.name.startswith("_")]
        if self.keyed:
            parts.append("PRIMARY KEY (id)")
        if self.delay is not None:
            parts.append(f"WATERMARK FOR seq AS seq - INTERVAL '{self.delay}' SECOND")
        kind = "STREAM" if self.is_stream else "TABLE"
        return f"CREATE {kind} {self.name} ({', '.join(parts)}){options};\n"

    def insert(self) -> str:
        rows = [f"  ({', '.join(map(quoted, row))})" for row in self.rows]
        return f"INSERT INTO {self.name} VALUES\n" + ",\n".join(rows) + ";\n" if rows else ""


def random_key(rng: Random, type_name: str, distinct: int, usual: int) -> str | None:
    if rng.random() < 0.1:
        return None
    if rng.random() < 0.15 and distinct < 100:
        return random_value(rng, type_name, 1.0)
    return nth_value(type_name, usual % distinct if rng.random() < 0.6 else rng.randrange(distinct))


def _rows(rng: Random, columns: list[Column], count: int, stride: int) -> tuple[Row, ...]:
    """Rows of one `id` tend to agree in all shared columns, so that compound keys match too."""
    edginess = rng.choice((0.0, 0.05) if count >= LARGE else (0.0, 0.2, 0.5, 0.9))
    nulls = [rng.choice((0.0, 0.1, 0.3)) for _ in columns]
    distinct = rng.choice((100, count)) if count >= LARGE else rng.choice((2, 4, 4, 12))
    numbers = rng.sample(range(count + rng.choice((0, 3))), count)
    if rng.random() < 0.5:
        numbers.sort()

    def row(number: int) -> Row:
        keys = [random_key(rng, columns[i].type, distinct, number // (i - 1)) for i in (2, 3)]
        payload = [
            None if rng.random() < share else random_value(rng, column.type, edginess)
            for column, share in zip(columns[4:], nulls, strict=False)
        ]
        seq = nth_value(columns[1].type, 2 * number + (rng.random() < 0.3))
        return (str(number * stride), seq, *keys, *payload)

    return tuple(map(row, numbers))


def random_tables(rng: Random) -> tuple[Table, ...]:
    """The first has a column of every type, for expressions. Now and then two are large."""
    sequence_type = rng.choice(SEQUENCE_TYPES)
    key_families = [rng.choice(KEY_FAMILIES) for _ in range(2)]
    usual_keys = [random_type(rng, families[0]) for families in key_families]
    stride = rng.choice((1, 1, 100_003))  # Dense and sparse keys get different indexes.
    counts = [rng.randint(4, 10), *(rng.choice((4, 8, 12, 20, 30)) for _ in range(4))]
    counts.append(rng.choice((0, 1, 1, 3)))
    if rng.random() < 0.15:
        counts[3:5] = rng.choice((1024, 1025, 2500)), rng.randint(LARGE, 3000)

    tables = []
    for number, count in enumerate(counts):
        keys = [
            usual if rng.random() < 0.6 else random_type(rng, rng.choice(families))
            for usual, families in zip(usual_keys, key_families, strict=True)
        ]
        payload = [random_type(rng, rng.choice((*FAMILIES, "int", "text"))) for _ in range(4)]
        if number == 0:
            payload = [name for name in FAMILY_OF if name != "DECIMAL"]
            payload += [random_type(rng, family) for family in (*FAMILIES, "dec", "dec", "text")]
        shared_types = (rng.choice(("INTEGER", "BIGINT")), sequence_type, *keys)
        columns = [Column(*pair) for pair in zip(SHARED_COLUMNS, shared_types, strict=True)]
        columns += [Column(f"{family_of(t)}{number}_{i}", t) for i, t in enumerate(payload)]
        rows = _rows(rng, columns, count, stride)
        tables.append(Table(f"t{number}", tuple(columns), rows, rng.random() < 0.3))
    return tuple(tables)
