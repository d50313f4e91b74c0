"""Random Avro schemas, with values as fastavro takes them and as tenon's columns hold them."""

import io
import itertools
import random
import struct
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import fastavro
import pyarrow as pa

CODECS = ["null", "deflate", "bzip2"]


@dataclass
class Kind:
    schema: object
    # What a union calls it, and the field of its STRUCT.
    name: str
    # Gives a value for fastavro, and the same as it is read.
    make: Callable


def record(name, /, **fields):
    """A field is a type, or a dict with `type` and a `default` or `aliases`."""

    def spelled(field):
        is_field = isinstance(field, dict) and ("default" in field or "aliases" in field)
        return field if is_field else {"type": field}

    members = [{"name": key, **spelled(field)} for key, field in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def container(schema, rows, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, **options)
    return out.getvalue()


def encode(schema, value):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, value)
    return out.getvalue()


def arrow_rows(path):
    return pa.ipc.open_file(path).read_all().to_pylist(maps_as_pydicts="strict")


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.named = []

    def table(self, rows):
        """A schema, its rows for fastavro, and the rows that they are read as."""
        kind = self.record(depth=0)
        pairs = [kind.make() for _ in range(rows)]
        return kind.schema, [pair[0] for pair in pairs], [pair[1] for pair in pairs]

    def integer(self, bits):
        edge = 2 ** self.random.randrange(bits)
        return self.random.choice([-edge, edge - 1, self.random.randrange(-edge, edge)])

    def text(self):
        return "".join(self.random.choices('ab "\\\n\0é日😀', k=self.random.choice([0, 1, 5, 70])))

    def moment(self, micros, zone):
        count = self.random.randrange(-2 * 10**15, 4 * 10**15) // micros * micros
        return datetime(1970, 1, 1, tzinfo=zone) + timedelta(microseconds=count)

    def time_of_day(self, micros):
        moment = self.moment(micros, None)
        return time(moment.hour, moment.minute, moment.second, moment.microsecond)

    def scalar(self):
        pick = self.random
        digits = pick.randint(1, 38)
        scale = pick.randint(0, digits)
        decimal = {"logicalType": "decimal", "precision": digits, "scale": scale}
        name = f"n.N{next(self.numbers)}"

        def number():
            return Decimal(f"{pick.randrange(1 - 10**digits, 10**digits)}e-{scale}")

        schema, make = pick.choice(
            [
                ("boolean", lambda: pick.random() < 0.5),
                ("int", lambda: self.integer(32)),
                ("long", lambda: self.integer(64)),
                ("float", lambda: struct.unpack("f", struct.pack("f", pick.gauss(0, 1e9)))[0]),
                ("double", lambda: pick.choice([pick.gauss(0, 1), float("inf"), 5e-324])),
                ("bytes", lambda: pick.randbytes(pick.choice([0, 3, 200]))),
                ("string", self.text),
                ({"type": "enum", "name": name, "symbols": ["A", "B"]}, lambda: pick.choice("AB")),
                ({"type": "fixed", "name": name, "size": scale}, lambda: pick.randbytes(scale)),
                ({"type": "bytes", **decimal}, number),
                ({"type": "fixed", "name": name, "size": pick.choice([16, 20]), **decimal}, number),
                (logical("string", "uuid"), lambda: uuid.UUID(int=pick.getrandbits(128))),
                (logical("int", "date"), lambda: date.fromordinal(pick.randint(1, 3_000_000))),
                (logical("int", "time-millis"), lambda: self.time_of_day(1000)),
                (logical("long", "time-micros"), lambda: self.time_of_day(1)),
                (logical("long", "timestamp-millis"), lambda: self.moment(1000, UTC)),
                (logical("long", "timestamp-micros"), lambda: self.moment(1, UTC)),
                (logical("long", "local-timestamp-millis"), lambda: self.moment(1000, None)),
                (logical("long", "local-timestamp-micros"), lambda: self.moment(1, None)),
                (logical("long", "no-such-type"), lambda: self.integer(64)),
            ]
        )
        own = schema if isinstance(schema, str) else schema.get("name", schema["type"])
        return Kind(schema, own, lambda: (make(),) * 2)

    def record(self, depth):
        fields = {f"f{i}": self.kind(depth + 1) for i in range(self.random.randint(1, 6))}
        name = f"n.R{next(self.numbers)}"

        def make():
            pairs = {key: field.make() for key, field in fields.items()}
            return tuple({key: pair[side] for key, pair in pairs.items()} for side in (0, 1))

        schema = record(name, **{key: field.schema for key, field in fields.items()})
        self.named.append(Kind(name, name, make))
        return Kind(schema, name, make)

    def array(self, depth):
        item = self.kind(depth + 1)

        def make():
            pairs = [item.make() for _ in range(self.random.randint(0, 3))]
            return tuple([pair[side] for pair in pairs] for side in (0, 1))

        return Kind({"type": "array", "items": item.schema}, "array", make)

    def map(self, depth):
        item = self.kind(depth + 1)

        def make():
            pairs = {self.text(): item.make() for _ in range(self.random.randint(0, 3))}
            return tuple({key: pair[side] for key, pair in pairs.items()} for side in (0, 1))

        return Kind({"type": "map", "values": item.schema}, "map", make)

    def union(self, depth):
        branches = {}
        for _ in range(self.random.choice([1, 1, 2, 4])):
            known = len(self.named)
            branch = self.kind(depth + 1, may_be_union=False)
            if branches.setdefault(branch.name, branch) is not branch:
                del self.named[known:]
        choices = list(branches.values())
        if self.random.random() < 0.7:
            choices.insert(self.random.randint(0, len(choices)), Kind("null", "null", None))

        def make():
            branch = self.random.choice(choices)
            if branch.name == "null":
                return None, None
            written, read = branch.make()
            fields = {n.removeprefix("n."): read if n == branch.name else None for n in branches}
            return (branch.name, written), fields if len(branches) > 1 else read

        return Kind([choice.schema for choice in choices], "union", make)

    def kind(self, depth, may_be_union=True):
        if depth >= 4 or self.random.random() < 0.5:
            return self.scalar()
        if self.named and self.random.random() < 0.15:
            return self.random.choice(self.named)
        makers = [self.record, self.array, self.map, *[self.union] * (2 if may_be_union else 0)]
        return self.random.choice(makers)(depth)


def check_round_trip(tenon, seed):
    """From fastavro to tenon's columns, and from those to fastavro."""
    schema, written, expected = Generator(seed).table(rows=40)
    codec = CODECS[seed % len(CODECS)]
    tenon.write("in.avro", container(schema, written, codec=codec, sync_interval=500))
    for output in ["out.arrow", "out.avro"]:
        tenon.ok("run", "-c", "SELECT * FROM 'in.avro'", "-o", output)
    assert arrow_rows(tenon / "out.arrow") == expected
    with open(tenon / "out.avro", "rb") as file:
        assert list(fastavro.reader(file)) == expected
