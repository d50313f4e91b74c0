#!/usr/bin/env python3
"""Writes MaxMind DB files for the tests, the examples and the benchmarks.

usage: mmdb_writer.py NETWORKS.ndjson OUTPUT.mmdb

Each line is a record, but for its key "network", which says where the record belongs.
"""

from __future__ import annotations

import json
import struct
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path

import numpy as np

Network = IPv4Network | IPv6Network

POINTER, STRING, DOUBLE, BYTES, UINT16, UINT32, MAP, INT32, UINT64, UINT128, ARRAY = range(1, 12)
BOOLEAN, FLOAT = 14, 15

METADATA_MARKER = b"\xab\xcd\xefMaxMind.com"
SEPARATOR = bytes(16)
IPV4_ALIASES = [IPv6Network(text) for text in ("::ffff:0:0/96", "2001::/32", "2002::/16")]

# A side of a node is the number of another node, EMPTY, or ~offset of a record.
EMPTY = 0


@dataclass(frozen=True)
class Encoded:
    """A value that is written as it stands: one of a type that Python lacks, or a damaged one."""

    data: bytes


def head(kind: int, size: int) -> bytes:
    """What stands before a value. The size of a map or an array is the count of its members."""
    code, more = size, b""
    for length, least in enumerate((29, 285, 65_821), 1):
        if size >= least and size - least < 256**length:
            code, more = 28 + length, (size - least).to_bytes(length)
    return bytes([kind << 5 | code] if kind <= MAP else [code, kind - MAP]) + more


def pointer(offset: int) -> bytes:
    for length, least in enumerate((0, 2048, 526_336), 1):
        if offset - least < 8 * 256**length:
            first = POINTER << 5 | (length - 1) << 3
            return ((first << 8 * length) + offset - least).to_bytes(length + 1)
    return bytes([POINTER << 5 | 3 << 3]) + offset.to_bytes(4)


def scalar(kind: int, payload: bytes) -> Encoded:
    return Encoded(head(kind, len(payload)) + payload)


def unsigned(kind: int, number: int) -> Encoded:
    return scalar(kind, number.to_bytes((number.bit_length() + 7) // 8))


class DataSection:
    """With `shares`, each longer value is stored once, and maps and arrays point to it."""

    def __init__(self, shares: bool) -> None:
        self.shares = shares
        self.data = bytearray()
        self._offsets: dict[bytes, int] = {}

    def store(self, encoded: bytes) -> int:
        if encoded not in self._offsets:
            self._offsets[encoded] = len(self.data)
            self.data += encoded
        return self._offsets[encoded]

    def encode(self, value: object) -> bytes:
        match value:
            case Encoded():
                return value.data
            case bool():
                return head(BOOLEAN, value)
            case int() if value < 0:
                return scalar(INT32, struct.pack(">i", value)).data
            case int():
                kind = UINT32 if value < 2**32 else UINT64 if value < 2**64 else UINT128
                return unsigned(kind, value).data
            case float():
                return scalar(DOUBLE, struct.pack(">d", value)).data
            case str():
                return scalar(STRING, value.encode()).data
            case bytes():
                return scalar(BYTES, value).data
            case list():
                return head(ARRAY, len(value)) + b"".join(map(self._member, value))
            case dict():
                parts = (self._member(part) for pair in value.items() for part in pair)
                return head(MAP, len(value)) + b"".join(parts)
        raise TypeError(f"a MaxMind DB cannot hold {value!r}")

    def _member(self, value: object) -> bytes:
        encoded = self.encode(value)
        return pointer(self.store(encoded)) if self.shares and len(encoded) > 5 else encoded


class Tree:
    """Node n has the sides 2n and 2n + 1."""

    def __init__(self) -> None:
        self.sides = [EMPTY, EMPTY]

    def side_at(self, node: int, path: int, depth: int) -> int:
        """The side that the `depth` bits of `path` lead to. Records on the way move down."""
        for shift in range(depth - 1, 0, -1):
            node = self.node_at(2 * node + (path >> shift & 1))
        return 2 * node + (path & 1)

    def node_at(self, side: int) -> int:
        target = self.sides[side]
        if target <= EMPTY:
            self.sides[side] = len(self.sides) // 2
            self.sides += (target, target)
        return self.sides[side]

    def put(self, root: int, network: Network, target: int) -> None:
        """The networks around it must come first."""
        if depth := network.prefixlen:
            path = int(network.network_address) >> (network.max_prefixlen - depth)
            self.sides[self.side_at(root, path, depth)] = target
        else:
            self.sides[2 * root : 2 * root + 2] = target, target


def _pack_nodes(sides: Sequence[int], record_size: int) -> bytes:
    nodes = len(sides) // 2
    given = np.array(sides, np.int64)
    records = np.where(given < 0, nodes + len(SEPARATOR) + ~given, given)
    records[given == EMPTY] = nodes
    if records.max() >> record_size:
        raise ValueError(f"records of {record_size} bits are too short")
    both = records.astype(">u4").view(np.uint8).reshape(nodes, 8)
    if record_size == 28:
        both[:, 4] |= both[:, 0] << 4
    kept = {24: [1, 2, 3, 5, 6, 7], 28: [*range(1, 8)], 32: [*range(8)]}[record_size]
    return bytes(both[:, kept].tobytes())


def assemble(sides: Sequence[int], data: bytes, ip_version: int, record_size: int = 28) -> bytes:
    """The file of any tree and data section, sound or not."""
    metadata = {
        "node_count": len(sides) // 2,
        "record_size": unsigned(UINT16, record_size),
        "ip_version": unsigned(UINT16, ip_version),
        "database_type": "tenon",
        "languages": ["en"],
        "description": {"en": "Invented networks"},
        "binary_format_major_version": unsigned(UINT16, 2),
        "binary_format_minor_version": unsigned(UINT16, 0),
        "build_epoch": unsigned(UINT64, 1_767_225_600),
    }
    end = METADATA_MARKER + DataSection(shares=False).encode(metadata)
    return _pack_nodes(sides, record_size) + SEPARATOR + data + end


def _place(pair: tuple[Network, object]) -> tuple[int, int, int]:
    """In this order nodes are numbered depth first, as in MaxMind's files, which speeds lookups."""
    network = pair[0]
    return network.version, int(network.network_address), network.prefixlen


def database(
    records: Iterable[tuple[Network, object]],
    ip_version: int = 6,
    record_size: int = 28,
    shares: bool = True,
) -> bytes:
    """Networks may nest, and the most specific then counts. None of IPv6 may hold ::/96."""
    tree, section = Tree(), DataSection(shares)
    ipv4_root = tree.node_at(tree.side_at(0, 0, 96)) if ip_version == 6 else 0
    offset_of_id: dict[int, int] = {}
    for network, record in sorted(records, key=_place):
        if id(record) not in offset_of_id:
            offset_of_id[id(record)] = section.store(section.encode(record))
        tree.put(ipv4_root if network.version == 4 else 0, network, ~offset_of_id[id(record)])
    for alias in IPV4_ALIASES if ip_version == 6 else ():
        tree.put(0, alias, ipv4_root)
    return assemble(tree.sides, bytes(section.data), ip_version, record_size)


def database_of_ndjson(text: str) -> bytes:
    records = [json.loads(line) for line in text.splitlines()]
    return database((ip_network(record.pop("network")), record) for record in records)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Path(sys.argv[2]).write_bytes(database_of_ndjson(Path(sys.argv[1]).read_text()))
