"""INET in files, and the network and range indexes on streams that change."""

import json
import random
from ipaddress import ip_address, ip_interface, ip_network

import pytest

NETWORKS = "net,site\n10.0.0.0/8,corp\n10.1.1.0/24,lab\n2001:db8::/32,six\n"
BEST = "LATERAL (SELECT * FROM n WHERE {} ORDER BY masklen(n.net) DESC, n.pk LIMIT 1) n ON TRUE"
FILES = """
CREATE STREAM e (id INT, ip INET) WITH (path = 'e.csv');
CREATE TABLE n (net INET, site VARCHAR) WITH (path = 'n.csv');
"""
LIVE = """
CREATE STREAM e (id INT, ip INET) WITH (path = 'e.csv');
CREATE STREAM n (net INET, site VARCHAR, PRIMARY KEY (net)) WITH (path = 'n.csv', op_column = 'op');
SELECT id, ip, net, site FROM e LEFT JOIN LATERAL
  (SELECT * FROM n WHERE ip <<= net ORDER BY masklen(net) DESC LIMIT 1) n ON TRUE"""


def replay(tenon, sql, events):
    tenon.write("job.sql", sql)
    tenon.write("events", "".join(json.dumps(event) + "\n" for event in events))
    lines = tenon.ok("replay", "job.sql", "events").stdout.splitlines()
    return [tuple(json.loads(line)["row"].values()) for line in lines]


def test_an_address_meets_the_networks_that_hold_it(tenon):
    tenon.write("e.csv", "id,ip\n1,10.1.1.7\n2,10.9.9.9\n3,192.0.2.1\n4,2001:DB8::1\n5,\n")
    tenon.write("n.csv", NETWORKS)
    sql = "SELECT e.id, n.site FROM 'e.csv' e LEFT JOIN 'n.csv' n ON e.ip::INET <<= n.net::INET"
    assert tenon.quiet_rows("-c", sql) == ["1,corp", "1,lab", "2,corp", "3,", "4,six", "5,"]
    assert tenon.rows("-c", "SELECT '10.0.0.1'::INET <<= '10.0.0.0/8'::INET") == ["true"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "ndjson", "parquet", "arrow"])
def test_addresses_are_written_in_their_shortest_form_and_read_again(tenon, suffix):
    texts = ["0.0.0.0/0", "10.1.1.7/24", "2001:0DB8:0:0:1:0:0:1", "::/0", "255.255.255.255/32"]
    tenon.write("e.csv", "id,ip\n" + "".join(f"1,{text}\n" for text in texts) + "1,\n")
    tenon.write("n.csv", NETWORKS)
    query = "SELECT ip, [ip] AS ips, {'ip': ip} AS s FROM e"
    tenon.ok("run", "-c", FILES + query, "-o", f"o.{suffix}")
    sql = f"""CREATE TABLE o (ip INET, ips INET[], s STRUCT(ip INET)) WITH (path = 'o.{suffix}');
        SELECT ip, masklen(ips[1]), family(s.ip) FROM o"""
    assert tenon.quiet_rows("-c", sql) == [
        "0.0.0.0/0,0,4",
        "10.1.1.7/24,24,4",
        "2001:db8::1:0:0:1,128,6",
        "::/0,0,6",
        "255.255.255.255,32,4",
        ",,",
    ]


def test_an_undeclared_address_stays_text(tenon):
    tenon.write("e.csv", "ip\n10.1.1.7\n192.168.100.200\n1.100.100.100\n")
    rows = tenon.rows("-c", "SELECT ip, typeof(ip) FROM 'e.csv'")
    assert rows == ["10.1.1.7,VARCHAR", "192.168.100.200,VARCHAR", "1.100.100.100,VARCHAR"]


@pytest.mark.parametrize("bad", ["10.1.1", "10.1.1.256", "10.0.0.0/33", "1::2::3", "::/129", "-"])
def test_a_bad_address_is_named_or_rejected(tenon, bad):
    tenon.write("e.csv", f"id,ip\n1,10.9.9.9\n2,{bad}\n3,192.0.2.1\n4,\n")
    tenon.write("n.csv", NETWORKS)
    sql = FILES + "SELECT id, site FROM e JOIN n ON ip <<= net"
    error = tenon.fails("input", "run", "-c", sql)
    assert "line 3" in error and bad in error and "INET" in error
    assert tenon.rows("-c", sql, "--rejects", "rejects", "--misses", "misses") == ["1,corp"]
    assert [line["raw"] for line in tenon.json_lines("rejects")] == [f"2,{bad}"]
    assert [line["position"] for line in tenon.json_lines("misses")] == ["line 4", "line 5"]


def test_misses_show_an_address_as_text(tenon):
    tenon.write("e.csv", "id,ip\n1,10.0.0.0/8\n2,2001:0db8::7\n")
    tenon.write("n.csv", NETWORKS)
    sql = FILES + "SELECT id, site FROM e JOIN n ON ip = net"
    assert tenon.rows("-c", sql, "--misses", "misses") == ["1,corp"]
    assert [line["key"] for line in tenon.json_lines("misses")] == [["2001:db8::7"]]
    assert "2001:db8::7" in tenon.ok("explain", "--analyze", "-c", sql).stdout


@pytest.mark.parametrize("threads", ["1", "3"])
def test_the_most_specific_network_of_many_addresses(tenon, threads):
    rng = random.Random(1)
    networks = {
        ip_network((10 << 24 | rng.getrandbits(20), rng.randint(16, 28)), False) for _ in range(99)
    }
    addresses = [ip_address(10 << 24 | rng.getrandbits(20)) for _ in range(1000)]
    tenon.write("n.csv", "net,site\n" + "".join(f"{net},x\n" for net in networks))
    tenon.write("e.csv", "id,ip\n" + "".join(f"1,{ip}\n" for ip in addresses) * 150)
    sql = f"""{FILES} SELECT masklen(net) FROM e JOIN LATERAL
        (SELECT * FROM n WHERE net >>= ip ORDER BY masklen(net) DESC LIMIT 1) n ON TRUE"""
    best = [max((net.prefixlen for net in networks if ip in net), default=0) for ip in addresses]
    wanted = [str(length) for length in best if length]
    assert tenon.rows("-c", sql, "--threads", threads) == wanted * 150
    report = tenon.ok("explain", "--analyze", "-c", sql, "--threads", threads).stdout
    assert f"{len(wanted) / 10:.1f}%" in report


def test_networks_outlive_a_checkpoint(tenon):
    tenon.write("job.sql", LIVE)
    tenon.write("n.csv", "op,net,site\n,10.0.0.0/8,corp\n,10.1.1.0/24,lab\n,2001:db8::/32,six\n")
    tenon.write("e.csv", "id,ip\n1,10.1.1.7\n")
    job = ["run", "job.sql", "--checkpoint", "state", "-o", "out.csv"]
    tenon.ok(*job)
    tenon.append("n.csv", "-D,10.1.1.0/24,\n+U,2001:0DB8::/32,renamed\n")
    tenon.append("e.csv", "2,10.1.1.7\n3,2001:db8::1\n")
    tenon.ok(*job)
    assert tenon.read("out.csv").splitlines()[1:] == [
        "1,10.1.1.7,10.1.1.0/24,lab",
        "2,10.1.1.7,10.0.0.0/8,corp",
        "3,2001:db8::1,2001:db8::/32,renamed",
    ]


def test_a_recording_of_networks_replays(tenon):
    tenon.write("job.sql", LIVE)
    tenon.write("n.csv", "op,net,site\n,::/0,all\n,10.1.1.0/24,lab\n-D,10.1.1.0/24,\n")
    tenon.write("e.csv", "id,ip\n1,10.1.1.7\n2,::1\n")
    assert tenon.rows("job.sql", "--record", "events") == ["1,10.1.1.7,,", "2,::1,::/0,all"]
    assert tenon.ok("replay", "job.sql", "events").stdout.splitlines() == [
        '{"row":{"id":1,"ip":"10.1.1.7","net":null,"site":null}}',
        '{"row":{"id":2,"ip":"::1","net":"::/0","site":"all"}}',
    ]


def history(rng, new_row, new_probe, keyed):
    """Random events, and each probe with the rows that are stored when it comes."""
    events, probes, stored = [], [], {}

    def send(op, row):
        events.append({"stream": "n", "op": op, "row": row})

    send("+I", stored.setdefault(-1, {"pk": -1, **new_row()}))
    for step in range(4000):
        # The side grows and drains in turn, so that its index is rebuilt both ways.
        growing = step % 2000 < 1200
        draw = rng.random()
        if draw < 0.25:
            probe = {"id": step, **new_probe()}
            events.append({"stream": "e", "row": probe})
            probes.append((probe, list(stored.values())))
        elif draw < 0.253:
            events.append({"restart": True})
        elif step == 3000:
            events.append({"stream": "n", "signal": "truncate"})
            stored.clear()
        elif not stored or draw < (0.7 if growing else 0.3):
            send("+I", stored.setdefault(step, {"pk": step, **new_row()}))
        elif draw < (0.9 if growing else 0.45):
            pk = rng.choice(list(stored))
            if not keyed or rng.random() < 0.5:
                send("-U", stored[pk])
            stored[pk] = {"pk": pk, **new_row()}
            send("+U", stored[pk])
        else:
            row = stored.pop(rng.choice(list(stored)))
            send("-D", {"pk": row["pk"]} if keyed else row)
    return events, probes


def side(keyed):
    return (", PRIMARY KEY (pk)", "n") if keyed else ("", "LATERAL SNAPSHOT(input => TABLE n) n")


def assert_matches(got, wanted):
    assert [row[0] for row in got] == [row[0] for row in wanted]
    assert set(got) == set(wanted)
    assert sum(row[1] is not None for row in wanted) > 100


@pytest.mark.parametrize(
    ("keyed", "best", "on"),
    [
        (True, False, "e.ip <<= n.net"),
        (False, False, "n.net >>= e.ip"),
        (False, False, "e.k = n.k AND e.ip <<= n.net"),
        (True, True, "e.ip <<= n.net"),
        (True, True, "e.k = n.k AND e.ip <<= n.net"),
        (True, True, "e.k <> n.k AND e.ip <<= n.net"),
    ],
)
def test_changing_networks_agree_with_a_search_of_all(tenon, keyed, best, on):
    rng = random.Random(on)
    spans = {}

    def inet(shortest):
        if rng.random() < 0.03:
            return None
        bits = rng.choice([32, 128])
        address = ip_address(rng.choice([1, 3]) << bits - 2 | rng.getrandbits(10))
        length = rng.choice([0, 1, 2]) if rng.random() < 0.01 else bits - rng.randint(0, shortest)
        text = f"{address}/{length}"
        net = ip_interface(text).network
        spans[text] = bits, int(net.network_address), int(net.broadcast_address), length
        return text

    def holds(probe, row):
        if not probe["ip"] or not row["net"]:
            return False
        if "e.k" in on and (probe["k"] == row["k"]) != ("e.k =" in on):
            return False
        inner, outer = spans[probe["ip"]], spans[row["net"]]
        return inner[0] == outer[0] and outer[1] <= inner[1] and inner[2] <= outer[2]

    events, probes = history(
        rng,
        lambda: {"k": rng.randrange(3), "net": inet(9)},
        lambda: {"k": rng.randrange(3), "ip": inet(2)},
        keyed,
    )
    wanted = []
    for probe, rows in probes:
        found = sorted((-spans[row["net"]][3], row["pk"]) for row in rows if holds(probe, row))
        wanted += [(probe["id"], pk) for _, pk in found[: 1 if best else None] or [(0, None)]]
    key, source = side(keyed)
    sql = f"""CREATE STREAM e (id INT, k INT, ip INET);
        CREATE STREAM n (pk INT, k INT, net INET{key});
        SELECT id, pk FROM e LEFT JOIN {BEST.format(on) if best else f"{source} ON {on}"}"""
    assert "an index finds" in tenon.ok("explain", "-c", sql).stdout
    assert_matches(replay(tenon, sql, events), wanted)


SPELLINGS = {
    "BIGINT": lambda n: n - 500,
    "DOUBLE": lambda n: (n - 500) / 4,
    "DECIMAL(30, 2)": lambda n: (n - 500) / 4,
    "VARCHAR": lambda n: f"a text of more than twelve bytes {n + 100:04}",
    "TIMESTAMP_NS": lambda n: f"2026-01-01 00:00:00.{n + 100:09}",
    "TIME": lambda n: f"12:00:00.{n + 100:06}",
    "INET": lambda n: str(ip_address((10 << 24) + n)),
}
BOUNDS = {
    "x BETWEEN lo AND hi": lambda e, n: n["lo"] <= e["x"] <= n["hi"],
    "e.k = n.k AND x > lo AND x < hi": lambda e, n: e["k"] == n["k"] and n["lo"] < e["x"] < n["hi"],
    "x < hi AND y >= lo": lambda e, n: e["x"] < n["hi"] and e["y"] >= n["lo"],
}


@pytest.mark.parametrize(
    ("kind", "on", "keyed"),
    [
        (kind, on, (i + j) % 2 == 0)
        for i, kind in enumerate(SPELLINGS)
        for j, on in enumerate(BOUNDS)
        if i == 0 or i % 3 == j
    ],
)
def test_changing_ranges_agree_with_a_search_of_all(tenon, kind, on, keyed):
    rng = random.Random(kind + on)

    def pair(first, second, widths):
        start = rng.randrange(1000)
        row = {"k": rng.randrange(3), first: start, second: start + rng.choice(widths)}
        return {**row, first: None} if rng.random() < 0.03 else row

    events, probes = history(
        rng,
        lambda: pair("lo", "hi", [-3, 0, 0, 1, 2, 5, 10, 20, 300]),
        lambda: pair("x", "y", [-2, 0, 3]),
        keyed,
    )
    wanted = []
    for probe, rows in probes:
        rows = [row for row in rows if row["lo"] is not None and probe["x"] is not None]
        found = [row["pk"] for row in rows if BOUNDS[on](probe, row)]
        wanted += [(probe["id"], pk) for pk in found or [None]]
    for event in filter(lambda event: "row" in event, events):
        event["row"] = {
            name: value if value is None or name in ("id", "pk", "k") else SPELLINGS[kind](value)
            for name, value in event["row"].items()
        }
    key, source = side(keyed)
    sql = f"""CREATE STREAM e (id INT, k INT, x {kind}, y {kind});
        CREATE STREAM n (pk INT, k INT, lo {kind}, hi {kind}{key});
        SELECT id, pk FROM e LEFT JOIN {source} ON {on}"""
    assert "an index finds" in tenon.ok("explain", "-c", sql).stdout
    assert_matches(replay(tenon, sql, events), wanted)
