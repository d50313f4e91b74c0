"""Random tables in random dialects are read back equal, or with a message."""

import gzip
import json
import random
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

import pytest

WORDS = ["ada", "Müller", "a, b", "a;b", 'say "hi"', "two\nlines", "x|y", "it's", "back\\slash"]
CODES = [["NO"], ["F"], ["007", "042"], ["1234567890123456789012", "1234567890123456789013"]]


@dataclass
class Dialect:
    delimiter: str
    newline: str
    escape: str
    quotes_all: bool
    header: bool
    null: str
    decimal: str
    date_format: str
    encoding: str

    @staticmethod
    def pick(rng):
        return Dialect(
            delimiter=rng.choice(",;\t|"),
            newline=rng.choice(["\n", "\r\n"]),
            escape=rng.choice('"""\\'),
            quotes_all=rng.random() < 0.2,
            header=rng.random() < 0.8,
            null=rng.choice(["", "", "", "\\N"]),
            decimal=rng.choice("..,"),
            date_format=rng.choice(["%Y-%m-%d", "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"]),
            encoding=rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        )

    def options(self):
        encoding = "cp1252" if self.encoding == "cp1252" else "utf-8"
        return (
            f"delimiter = '{self.delimiter}', escape = '{self.escape}', header = {self.header}, "
            f"null = '{self.null}', decimal = '{self.decimal}', "
            f"date_format = '{self.date_format}', encoding = '{encoding}'"
        )

    def field(self, value):
        if value is None:
            return self.null
        text = value.strftime(self.date_format) if isinstance(value, date) else str(value)
        if isinstance(value, Decimal):
            text = text.replace(".", self.decimal)
        if not self.quotes_all and not set(text) & {self.delimiter, self.escape, '"', "\n"}:
            return text
        if self.escape != '"':
            text = text.replace("\\", "\\\\")
        return '"' + text.replace('"', self.escape + '"') + '"'

    def write(self, names, rows):
        lines = [self.delimiter.join(map(self.field, row)) for row in [names] * self.header + rows]
        return (self.newline.join(lines) + self.newline).encode(self.encoding)


def random_column(rng):
    """Its type, and what makes its values."""
    scale, codes, days = rng.randint(1, 4), rng.choice(CODES), rng.choice([10, 4000])
    return rng.choice(
        [
            ("BIGINT", lambda: rng.randint(-(10 ** rng.randint(0, 18)), 10**5)),
            ("DOUBLE", lambda: Decimal(rng.randint(-99_999, 999_999)).scaleb(-scale)),
            ("DATE", lambda: date(2026, 1, 1) + timedelta(rng.randint(0, days))),
            ("VARCHAR", lambda: rng.choice(WORDS)),
            ("VARCHAR", lambda: rng.choice(codes)),
            ("BOOLEAN", lambda: rng.random() < 0.5),
        ]
    )


def random_table(rng):
    columns = [random_column(rng) for _ in range(rng.randint(1, 4))]
    rows = [
        [number, *(None if rng.random() < 0.15 else make() for _, make in columns)]
        for number in range(rng.choice([1, 2, 5, 40]))
    ]
    return ["BIGINT", *(kind for kind, _ in columns)], rows


def is_equal(read, written):
    """Text that was kept as it stands is no other value."""
    value, field = written
    if isinstance(value, date):
        value = value.isoformat()
    return (type(read) is type(value) and read == value) or (value is not None and read == field)


def assert_rows(done, rows, dialect):
    read = [json.loads(line, parse_float=Decimal) for line in done.stdout.splitlines()]
    assert len(read) == len(rows)
    for got, row in zip(read, rows, strict=True):
        written = [(value, dialect.field(value).strip('"')) for value in row]
        assert len(got) == len(row) and all(map(is_equal, got.values(), written)), (got, row)


@pytest.mark.parametrize("first_seed", range(0, 240, 40))
def test_a_table_is_read_back_equal_or_with_a_message(tenon, first_seed):
    silent = 0
    for seed in range(first_seed, first_seed + 40):
        print("seed", seed)
        rng = random.Random(seed)
        (types, rows), dialect = random_table(rng), Dialect.pick(rng)
        names = ["id", *(f"c{number}" for number in range(1, len(types)))]
        data = dialect.write(names, rows)
        tenon.write("t.csv", gzip.compress(data) if rng.random() < 0.1 else data)
        declared = f"({', '.join(map(' '.join, zip(names, types, strict=True)))})"

        for columns, options in [("", ""), (declared, ""), (declared, ", " + dialect.options())]:
            sql = f"CREATE STREAM t {columns} WITH (path = 't.csv'{options}); SELECT * FROM t"
            done = tenon.call("run", "-c", sql, "--format", "ndjson")
            assert done.returncode == 0 or "error[input]: " in done.stderr
            assert not (options and done.stderr), done.stderr
            if not done.stderr:
                assert_rows(done, rows, dialect)
                silent += not options
    assert silent >= 20, "too few files were read without a word for the test to mean much"
