"""MaxMind DB files as tables of networks."""

import gzip
import json
import os
import random
import re
import shutil
import struct
import subprocess
import sys
from ipaddress import ip_address, ip_network
from pathlib import Path

import mmdb_writer as mmdb
import pyarrow as pa
import pytest
from mmdb_writer import EMPTY, Encoded, assemble, head, pointer

ALL = "SELECT * FROM 'geo.mmdb'"
NORWAY = {"iso_code": "NO", "names": {"en": "Norway", "de": "Norwegen"}}
PLACES = {
    "192.0.2.0/24": {"country": NORWAY, "asn": 64496},
    "198.51.100.128/25": {"country": {"iso_code": "JP", "names": {"ja": "日本"}}},
    "2001:db8::/32": {"regions": [{"code": "03"}, {"code": "46"}], "country": NORWAY},
}
RECORD = mmdb.DataSection(shares=False).encode({"site": "lab"})


def write(tenon, records, name="geo.mmdb", **options):
    pairs = [(ip_network(network), record) for network, record in records.items()]
    return tenon.write(name, mmdb.database(pairs, **options))


def write_values(tenon, values):
    """Each is the key `v` of a network of its own."""
    write(tenon, {f"10.{i}.0.0/16": {"v": value} for i, value in enumerate(values)})


def objects(tenon, sql=ALL):
    printed = tenon.ok("run", "-c", sql, "--format", "ndjson").stdout
    return [json.loads(line) for line in printed.splitlines()]


def nested_networks(rng, count):
    """Most lie within an earlier one. The record of each is its own name."""
    networks = [ip_network("10.0.0.0/8"), ip_network("2001:db8::/32")]
    while len(networks) < count:
        outer = rng.choice(networks)
        length = min(outer.prefixlen + rng.randint(1, 12), outer.max_prefixlen)
        networks.append(ip_network((outer[rng.randrange(outer.num_addresses)], length), False))
    return {str(network): {"name": str(network)} for network in networks}


def addresses_near(rng, networks, count):
    ends = [ip_network(network)[end] for network in rng.sample(networks, count) for end in (0, -1)]
    return [address + step for address in ends for step in (-1, 0, 1)]


def most_specific(networks, address):
    holding = [network for network in networks if address in network]
    return str(max(holding, key=lambda network: network.prefixlen, default=""))


@pytest.mark.parametrize("record_size", [24, 28, 32])
def test_the_writer_agrees_with_mmdblookup(tenon, record_size):
    program = shutil.which("mmdblookup") or Path(sys.base_prefix, "bin/mmdblookup")
    rng = random.Random(record_size)
    records = nested_networks(rng, 300)
    path = write(tenon, records, record_size=record_size)
    networks = [ip_network(network) for network in records]
    for address in addresses_near(rng, list(records), 10):
        command = [program, "--file", path, "--ip", str(address), "name"]
        printed = subprocess.run(command, capture_output=True, text=True).stdout
        assert "".join(re.findall('"(.*)"', printed)) == most_specific(networks, address)


@pytest.mark.parametrize("shares", [True, False])
@pytest.mark.parametrize("record_size", [24, 28, 32])
def test_columns_are_the_keys_of_all_records(tenon, record_size, shares):
    write(tenon, PLACES, record_size=record_size, shares=shares)
    norway = {"iso_code": "NO", "names": {"en": "Norway", "de": "Norwegen", "ja": None}}
    japan = {"iso_code": "JP", "names": {"en": None, "de": None, "ja": "日本"}}
    regions = [{"code": "03"}, {"code": "46"}]
    assert objects(tenon) == [
        {"network": "192.0.2.0/24", "country": norway, "asn": 64496, "regions": None},
        {"network": "198.51.100.128/25", "country": japan, "asn": None, "regions": None},
        {"network": "2001:db8::/32", "country": norway, "asn": None, "regions": regions},
    ]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT count(*) FROM 'geo.mmdb'", ["3"]),
        ("SELECT country.iso_code FROM geo.mmdb", ["NO", "JP", "NO"]),
        ("SELECT masklen(network) FROM 'geo.mmdb'", ["24", "25", "32"]),
        (
            "CREATE TABLE g (asn INTEGER, network VARCHAR) WITH (path = 'geo.mmdb'); FROM g",
            ["64496,192.0.2.0/24", ",198.51.100.128/25", ",2001:db8::/32"],
        ),
    ],
)
def test_some_columns_can_be_read_alone(tenon, sql, rows):
    write(tenon, PLACES)
    assert tenon.quiet_rows("-c", sql) == rows


def test_the_format_option_serves_any_name(tenon):
    write(tenon, PLACES, "geo.dat")
    sql = "CREATE TABLE g WITH (path = 'geo.dat', format = 'mmdb'); SELECT asn FROM g LIMIT 1"
    assert tenon.rows("-c", sql) == ["64496"]


@pytest.mark.parametrize(
    ("values", "arrow_type", "texts"),
    [
        ([True, False], pa.bool_(), ["true", "false"]),
        ([mmdb.unsigned(mmdb.UINT16, 7), -5, 2**63 - 1], pa.int64(), ["7", "-5", str(2**63 - 1)]),
        ([-1, 2**64 - 1, 10**38 - 1], pa.decimal128(38), ["-1", str(2**64 - 1), "9" * 38]),
        ([1, 2**128 - 1], pa.utf8(), ["1", str(2**128 - 1)]),
        ([mmdb.scalar(mmdb.FLOAT, struct.pack(">f", 1.1))], pa.float32(), ["1.1"]),
        ([59, 10.75], pa.float64(), ["59.0", "10.75"]),
        ([2**53 + 1, 0.5], pa.utf8(), [str(2**53 + 1), "0.5"]),
        ([b"a\x00"], pa.binary(), ["a\\x00"]),
        (["", "x" * 300, "y" * 70_000], pa.utf8(), ["", "x" * 300, "y" * 70_000]),
        ([[], [1, 2]], pa.list_(pa.int64()), ["[]", "[1, 2]"]),
        ([[]], pa.list_(pa.utf8()), ["[]"]),
        ([{}], pa.utf8(), ["{}"]),
        (["a", 1, {"k": [True, 'q"']}], pa.utf8(), ["a", "1", '{"k":[true,"q\\""]}']),
    ],
)
def test_a_type_holds_the_values_of_all_records(tenon, values, arrow_type, texts):
    write_values(tenon, values)
    tenon.ok("run", "-c", "SELECT v, v::VARCHAR AS text FROM 'geo.mmdb'", "-o", "out.arrow")
    table = pa.ipc.open_file(tenon / "out.arrow").read_all()
    assert table["v"].type == arrow_type
    assert table["text"].to_pylist() == texts


def test_keys_that_clash_are_renamed(tenon):
    write(tenon, {"10.0.0.0/8": {"network": "corp", "id": 1, "ID": 2}})
    assert objects(tenon) == [{"network": "10.0.0.0/8", "network_1": "corp", "id": 1, "ID_1": 2}]


def test_of_a_repeated_key_the_first_counts(tenon):
    twice = Encoded(
        head(mmdb.MAP, 2) + b"".join(b"\x41" + text for text in (b"k", b"a", b"k", b"b"))
    )
    write(tenon, {"10.0.0.0/8": twice, "11.0.0.0/8": {"inner": twice}})
    assert tenon.rows("-c", "SELECT k, g.inner.k FROM 'geo.mmdb' g") == ["a,", ",a"]


def test_records_that_are_no_maps_are_one_column(tenon):
    write(tenon, {"10.0.0.0/8": "corp"})
    assert objects(tenon) == [{"network": "10.0.0.0/8", "value": "corp"}]


def test_networks_need_no_keys(tenon):
    write(tenon, {"10.0.0.0/8": {}})
    assert objects(tenon) == [{"network": "10.0.0.0/8"}]


@pytest.mark.parametrize("ip_version", [4, 6])
def test_an_inner_network_cuts_the_outer_into_pieces(tenon, ip_version):
    write(tenon, {"10.0.0.0/8": "corp", "10.64.0.0/10": "lab"}, ip_version=ip_version)
    assert tenon.rows("-c", ALL) == ["10.0.0.0/10,corp", "10.64.0.0/10,lab", "10.128.0.0/9,corp"]


def test_where_an_alias_could_be_other_networks_are_kept(tenon):
    tree = mmdb.Tree()
    tree.put(0, ip_network("::a00:0/104"), ~0)
    tree.put(0, ip_network("2002:c000::/24"), ~0)
    tenon.write("geo.mmdb", assemble(tree.sides, RECORD, 6))
    assert tenon.rows("-c", ALL) == ["10.0.0.0/8,lab", "2002:c000::/24,lab"]


def test_a_network_around_all_of_ipv4_serves_ipv4_too(tenon):
    tenon.write("geo.mmdb", assemble([~0, EMPTY], RECORD, 6))
    assert tenon.rows("-c", ALL) == ["0.0.0.0/0,lab", "::/1,lab"]


def test_a_subtree_that_is_stored_once_comes_for_each_place(tenon):
    tenon.write("geo.mmdb", assemble([1, 1, EMPTY, ~0], RECORD, 4))
    assert tenon.rows("-c", ALL) == ["64.0.0.0/2,lab", "192.0.0.0/2,lab"]


def test_a_join_finds_the_most_specific_network(tenon):
    rng = random.Random(1)
    records = nested_networks(rng, 1000)
    write(tenon, records)
    addresses = addresses_near(rng, list(records), 100)
    tenon.write("e.csv", "ip\n" + "".join(f"{address}\n" for address in addresses))
    sql = "SELECT e.ip, g.name FROM 'e.csv' e LEFT JOIN 'geo.mmdb' g ON e.ip::INET <<= g.network"
    networks = [ip_network(network) for network in records]
    assert tenon.rows("-c", sql) == [f"{ip},{most_specific(networks, ip)}" for ip in addresses]


def test_large_shared_values_are_expanded_within_the_budget(tenon):
    kinds = [{"note": {"text": letter * 50_000}} for letter in "abc"]
    first = int(ip_address("10.0.0.0"))
    write(tenon, {(first + i, 32): kinds[i % 3] for i in range(6000)})
    sql = "SET memory_limit = '16MiB'; SELECT sum(length(note.text)) FROM 'geo.mmdb'"
    assert tenon.rows("-c", sql) == [str(6000 * 50_000)]


def test_only_the_columns_that_are_read_must_fit(tenon):
    write(tenon, {f"10.{i}.0.0/16": {"id": i, "note": f"{i:300000}"} for i in range(200)})
    sql = "SET memory_limit = '1MiB'; SELECT count({}) FROM 'geo.mmdb'"
    assert tenon.rows("-c", sql.format("id")) == ["200"]
    assert "geo.mmdb" in tenon.fails("limit", "run", "-c", sql.format("note"))


def chain(nodes):
    """Both sides of each node lead to the next, so the last is reached in 2^(nodes - 1) ways."""
    return [node for node in range(1, nodes) for _ in range(2)] + [~0, ~0]


def with_record(data):
    return assemble([~0, EMPTY], data, 4)


DAMAGED = {
    "empty": (b"", "it is empty"),
    "text": (b"network,site\n10.0.0.0/8,lab\n", "does not end in valid metadata"),
    "cut short": (with_record(RECORD)[:-40], "does not end in valid metadata"),
    "gzip": (gzip.compress(with_record(RECORD)), "compressed with gzip"),
    "cycle": (assemble([1, EMPTY, 2, ~0, ~0, 1], RECORD, 4), "has a cycle"),
    "cycle above IPv4": (assemble([1, EMPTY, 1, EMPTY], RECORD, 6), "has a cycle"),
    "endless tree": (assemble(chain(100), RECORD, 6), "the same nodes too many times"),
    "leaf past the end": (assemble([~9999, EMPTY], RECORD, 4), "neither a node nor a record"),
    "leaf in the separator": (assemble([2, EMPTY], RECORD, 4), "neither a node nor a record"),
    "record in itself": (with_record(head(mmdb.ARRAY, 1) + pointer(0)), "holds itself"),
    "pointer past the end": (with_record(pointer(9999)), "no valid value at byte 0"),
    "unknown type": (with_record(head(40, 0)), "no valid value at byte 0"),
    "number as a key": (with_record(head(mmdb.MAP, 1) + b"\xc0\xc0"), "key that is no string"),
    "not UTF-8": (with_record(head(mmdb.ARRAY, 1) + b"\x41\xff"), "not valid UTF-8"),
}


@pytest.mark.parametrize(("contents", "reason"), DAMAGED.values(), ids=DAMAGED)
def test_damage_is_named(tenon, contents, reason):
    tenon.write("geo.mmdb", contents)
    error = tenon.fails("input", "run", "-c", ALL)
    assert "geo.mmdb" in error and reason in error


def test_a_record_that_doubles_at_each_level_is_refused(tenon):
    section = mmdb.DataSection(shares=True)
    offset = section.store(section.encode("leaf"))
    for _ in range(50):
        offset = section.store(head(mmdb.ARRAY, 2) + 2 * pointer(offset))
    tenon.write("geo.mmdb", assemble([~offset, EMPTY], bytes(section.data), 4))
    assert "a record holds more than 64 MiB" in tenon.fails("limit", "run", "-c", ALL)


def test_keys_without_number_are_refused(tenon):
    write_values(tenon, [{f"key {i}": i for i in range(5000)}])
    assert "more than 4096 columns and fields" in tenon.fails("limit", "run", "-c", ALL)


def test_a_changed_byte_gives_rows_or_an_error(tenon):
    sound = write(tenon, PLACES, record_size=24).read_bytes()
    rng = random.Random(1)
    outcomes = set()
    for place in rng.sample(range(len(sound) - 600, len(sound)), 50):
        tenon.write("geo.mmdb", sound[:place] + rng.randbytes(1) + sound[place + 1 :])
        done = tenon.call("run", "-c", ALL)
        outcomes.add((done.returncode, done.stderr.partition(":")[0]))
    assert outcomes == {(0, ""), (1, "error[input]")}


def test_a_pipe_is_refused_without_waiting_for_it(tenon):
    os.mkfifo(tenon / "geo.mmdb")
    assert "cannot be read from a pipe" in tenon.fails("input", "run", "-c", ALL)
