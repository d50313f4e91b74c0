"""The seeded data of events.py: JSON bodies, lists of items, and addresses in nested networks."""

from __future__ import annotations

from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from mmdb_writer import Network
from numpy.random import Generator
from numpy.typing import NDArray
from workloads import DRIVING, Tables

Bits = NDArray[np.uint64]

EVENTS = 2_000_000
ADDRESSES = 10_000_000
NETWORKS = 1_000_000


def _scaled(count: int, scale: float) -> int:
    return max(100, round(count * scale))


def _joined(*parts: str | pa.Array | NDArray[np.int64], separator: str = "") -> pa.Array:
    texts = (part if isinstance(part, str) else pc.cast(part, pa.string()) for part in parts)
    return pc.binary_join_element_wise(*texts, separator)


def json_bodies(rng: Generator, scale: float) -> Tables:
    """Bodies of about 200 bytes. Nine tenths of them name one of 100,000 stores in ten regions."""
    count, stores = _scaled(EVENTS, scale), _scaled(10_000, scale)
    numbers = np.arange(10 * stores)
    body = _joined(
        '{"type":"view","at":',
        1_767_225_600_000 + np.arange(count),
        ',"user":{"id":',
        rng.integers(0, 10**7, count),
        ',"region":"region-',
        rng.integers(0, 10, count),
        '","agent":"Mozilla/5.0 (X11; Linux x86_64)"},"tags":["sale","new"],"page":{"path":"/item/',
        rng.integers(0, 10**6, count),
        '","store":',
        rng.integers(0, stores * 10 // 9, count),
        '},"millis":',
        rng.integers(1, 5000, count),
        "}",
    )
    regions = _joined("region-", numbers % 10)
    return {
        DRIVING: pa.table({"id": np.arange(count), "body": body}),
        "d": pa.table({"region": regions, "store": numbers // 10, "manager": numbers}),
    }


def item_lists(rng: Generator, scale: float) -> Tables:
    """Orders of up to eight items. Nine tenths of those are among 100,000 products."""
    count, products = _scaled(EVENTS, scale), _scaled(100_000, scale)
    offsets = np.concatenate([[0], np.cumsum(rng.integers(0, 9, count))])
    items = _joined("SKU-", rng.integers(0, products * 10 // 9, offsets[-1]))
    skus = _joined("SKU-", rng.permutation(products))
    return {
        DRIVING: pa.table(
            {"id": np.arange(count), "skus": pa.ListArray.from_arrays(offsets, items)}
        ),
        "d": pa.table({"sku": skus, "cents": rng.integers(1, 10**5, products)}),
    }


@dataclass(frozen=True)
class Prefixes:
    """Networks of up to 64 bits, which are counted from the highest."""

    starts: Bits
    lengths: Bits

    @staticmethod
    def of(starts: Bits, length: int) -> Prefixes:
        return Prefixes(starts, np.full(len(starts), length, np.uint64))

    def points(self, rng: Generator, count: int) -> Bits:
        """Each lies in any one of them."""
        chosen = rng.integers(0, len(self.starts), count)
        rest = rng.integers(0, 2**64, count, dtype=np.uint64) >> self.lengths[chosen]
        return self.starts[chosen] | rest


@dataclass(frozen=True)
class Family:
    version: int
    share: float
    space: Prefixes
    # Of the networks of each level. LEVEL_SHARES says how many each has.
    lengths: tuple[int, ...]

    def points(self, rng: Generator, networks: Prefixes, count: int) -> Bits:
        """Four fifths are drawn from `networks`, and the others from anywhere."""
        anywhere = self.space.points(rng, count)
        return np.where(rng.random(count) < 0.8, networks.points(rng, count), anywhere)

    def networks(self, rng: Generator, count: int) -> Prefixes:
        """They are distinct, and most lie within a wider one."""
        found = Prefixes.of(np.empty(0, np.uint64), 0)
        for length, share in zip(self.lengths, LEVEL_SHARES, strict=True):
            wanted, spare = max(1, round(count * share)), np.uint64(64 - length)
            points = self.points(rng, found if len(found.starts) else self.space, 3 * wanted)
            starts = rng.permutation(np.unique(points >> spare << spare))[:wanted]
            level = Prefixes.of(starts, length)
            found = Prefixes(np.r_[found.starts, level.starts], np.r_[found.lengths, level.lengths])
        return found

    def network(self, start: int, length: int) -> Network:
        if self.version == 4:
            return IPv4Network((start >> 32, length))
        return IPv6Network((start << 64, length))

    def texts(self, rng: Generator, points: Bits) -> pa.Array:
        if self.version == 4:
            octets = points.astype(">u8").view(np.uint8).reshape(-1, 8)[:, :4]
            return _joined(*octets.T.astype(np.int64), separator=".")
        upper = points.astype(">u8").view(">u2").reshape(-1, 4).T.astype(np.int64)
        groups = [*upper, *rng.integers(0, 1 << 16, (4, len(points)))]
        hexes = pa.array([f"{group:x}" for group in range(1 << 16)])
        return _joined(*map(hexes.take, groups), separator=":")


LEVEL_SHARES = (0.002, 0.03, 0.12, 0.2, 0.55, 0.098)
FAMILIES = (
    Family(4, 0.8, Prefixes.of(np.array([0], np.uint64), 0), (12, 16, 20, 22, 24, 28)),
    Family(6, 0.2, Prefixes.of(np.array([0x2A << 56], np.uint64), 12), (28, 32, 36, 40, 48, 56)),
)


@dataclass(frozen=True)
class Routes:
    networks: list[Network]
    # Of each network.
    asns: list[int]
    # As text.
    addresses: pa.Array


def routes(rng: Generator, scale: float) -> Routes:
    """Both the networks and the addresses are in random order."""
    networks: list[Network] = []
    texts = []
    for family in FAMILIES:
        prefixes = family.networks(rng, _scaled(NETWORKS, scale * family.share))
        networks += map(family.network, prefixes.starts.tolist(), prefixes.lengths.tolist())
        points = family.points(rng, prefixes, _scaled(ADDRESSES, scale * family.share))
        texts.append(family.texts(rng, points))
    addresses = pa.concat_arrays(texts)
    return Routes(
        [networks[index] for index in rng.permutation(len(networks))],
        rng.integers(1, 75_000, len(networks)).tolist(),
        addresses.take(rng.permutation(len(addresses))),
    )
