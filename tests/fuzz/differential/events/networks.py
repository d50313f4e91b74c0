"""INET by Python's `ipaddress`, as DuckDB's package lacks the type, and tables of addresses."""

import socket
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_interface
from random import Random

from ..tables import Column, Row, Table
from ..values import options

Inet = IPv4Interface | IPv6Interface

TABLES = {"n0": 12, "n1": 25, "n2": 6, "n3": 150}
COLUMNS = (
    *(Column("id", "INTEGER"), Column("k", "INTEGER")),
    *(Column("ip", "INET"), Column("net", "INET"), Column("written", "VARCHAR")),
)
EDGES = options("""
    0.0.0.0|255.255.255.255|10.1.1.7|128.0.0.0|127.255.255.255|::|::1|::ffff:10.1.1.7|::a01:107
    ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff|2001:db8::1|8000::|1:0:0:2:0:0:0:3|1:0:0:2:3:0:0:4
    1:0:2:3:4:5:6:7|a01:107::|0:0:0:1::|::ffff:ffff:ffff:ffff""")
MASKS = {4: (0, 1, 8, 16, 23, 24, 25, 31, 32), 6: (0, 1, 24, 32, 48, 63, 64, 65, 96, 120, 127, 128)}
MALFORMED = ("",) + options("""
    a|1.2.3|1.2.3.4.5|256.1.1.1|1..2.3|1.2.3.4/33|1.2.3.4/|1.2.3.4/-1|1.2.3.4/8/8|/8|:::|1::2::3
    ::/129|12345::|g::|1:2:3:4:5:6:7|1:2:3:4:5:6:7:8:9|:1|1:|::1.2.3|1.2.3.4:80|1.2.3.4x""")


@lru_cache(maxsize=4096)
def parse(text: str) -> Inet | None:
    try:
        return ip_interface(text)
    except ValueError:
        return None


def host(inet: Inet) -> str:
    """`ipaddress` prints an IPv4 address within an IPv6 one differently in each version."""
    return socket.inet_ntop(socket.AF_INET if inet.version == 4 else socket.AF_INET6, inet.packed)


def masklen(inet: Inet) -> int:
    return inet.network.prefixlen


def shown(inet: Inet) -> str:
    return host(inet) + ("" if masklen(inet) == inet.max_prefixlen else f"/{masklen(inet)}")


def rank(inet: Inet) -> tuple[int, int, int]:
    return inet.version, int(inet.ip), masklen(inet)


def is_within(inner: Inet, outer: Inet) -> bool:
    return masklen(inner) >= masklen(outer) and inner.ip in outer.network


def with_address(inet: Inet, address: IPv4Address | IPv6Address) -> Inet:
    return ip_interface(f"{address}/{masklen(inet)}")


def _inet(rng: Random, bases: list[str], masked: float) -> Inet:
    """It is close to one of `bases`, so that networks nest, repeat and only just miss."""
    base = ip_interface(rng.choice(bases))
    bits = base.max_prefixlen
    flipped = rng.choice((0, 0, 1, 1 << rng.randrange(bits), rng.getrandbits(rng.choice((8, 20)))))
    mask = rng.choice((*MASKS[base.version][rng.random() < 0.8 :], rng.randint(0, bits)))
    inet = type(base)((int(base.ip) ^ flipped, mask if rng.random() < masked else bits))
    return with_address(inet, inet.network.network_address) if rng.random() < 0.6 else inet


def written(rng: Random) -> str:
    """Text that may cast to INET."""
    if rng.random() < 0.25:
        return rng.choice(MALFORMED)
    inet = _inet(rng, list(EDGES), 0.5)
    return rng.choice((shown(inet), shown(inet).upper(), f"{inet.ip.exploded}/{masklen(inet)}"))


def literal(rng: Random) -> str:
    return shown(_inet(rng, list(EDGES), 0.8))


def _row(rng: Random, bases: list[str], number: int) -> Row:
    ip, net = shown(_inet(rng, bases, 0.15)), shown(_inet(rng, bases, 0.95))
    cells = (str(rng.randrange(3)), ip, net, written(rng))
    return (str(number), *(None if rng.random() < 0.07 else cell for cell in cells))


def random_tables(rng: Random) -> tuple[Table, ...]:
    bases = [str(IPv4Address(rng.getrandbits(32))), str(IPv6Address(rng.getrandbits(128)))]
    bases = rng.choice((bases, bases, bases, bases[:1], bases[1:])) + rng.sample(EDGES, 3)
    return tuple(
        Table(name, COLUMNS, tuple(_row(rng, bases, number) for number in range(count)))
        for name, count in TABLES.items()
    )
