"""Strings as offsets, views and dictionaries, on the way in and on the way out."""

import gc
import struct

import numpy as np
import pyarrow as pa
import pytest
import tenon

TYPES = {
    "offsets": pa.string(),
    "views": pa.string_view(),
    "dictionary": pa.dictionary(pa.int32(), pa.string()),
}
ROWS = 3000


def words(rng, count, longest):
    """Of every length up to `longest`, with some NULLs."""
    letters = "".join(map(chr, rng.integers(97, 123, 400)))
    pool = [letters[length : 2 * length] for length in range(longest + 1)] + [None]
    return [pool[pick] for pick in rng.integers(0, len(pool), count)]


def joined(f, d, keeps_misses):
    """The rows of `SELECT s, k, t`, by a loop."""
    texts = {}
    for key, text in zip(*d.to_pydict().values(), strict=True):
        texts.setdefault(key, []).append(text)
    return [
        {"s": row["s"], "k": row["k"], "t": text}
        for row in f.to_pylist()
        for text in texts.get(row["k"], [None] * keeps_misses)
    ]


# Each way of copying ends at one of these lengths.
@pytest.mark.parametrize("longest", [0, 12, 13, 16, 17, 32, 33, 48, 49, 64, 65, 200])
@pytest.mark.parametrize("keys", [range(95), range(0, 100, 3), [*range(50)] * 2, range(100)])
def test_every_layout_gives_the_same_rows(longest, keys, monkeypatch):
    rng = np.random.default_rng(longest)
    f = pa.table({"k": rng.integers(0, 100, ROWS), "s": words(rng, ROWS, longest)})
    d = pa.table({"k": list(keys), "t": pa.array(words(rng, len(keys), longest), pa.string())})
    keeps_misses = longest % 2 == 1 and len(keys) < 90
    sql = f"SELECT s, k, t FROM f {'LEFT' * keeps_misses} JOIN d USING (k)"
    expected = joined(f[5:], d, keeps_misses)
    monkeypatch.setenv("TENON_THRESHOLDS", f"uncached_rows={1 + longest % 3 * ROWS}")

    for strings, kind in TYPES.items():
        query = tenon.compile(sql, {"d": d}, {"f": f.schema}, strings=strings)
        assert query.schema.types == [kind, pa.int64(), kind]
        for given in TYPES.values():
            rows = query.run(f.set_column(1, "s", f["s"].cast(given))[5:])
            rows.validate(full=True)
            assert rows.to_pylist() == expected, (strings, given)


def text_addresses(column):
    return {buffer.address for chunk in column.chunks for buffer in chunk.buffers()[2:]}


@pytest.mark.parametrize("given", ["offsets", "views"])
def test_views_share_the_bytes_of_the_input_and_outlive_it(given):
    texts = [f"a string too long for a view, {number}" for number in range(100)]
    f = pa.table({"k": range(100), "s": pa.array(texts, TYPES[given])})
    query = tenon.compile("SELECT s FROM f WHERE k % 2 = 0", None, {"f": f.schema}, strings="views")
    rows = query.run(f)
    assert text_addresses(rows["s"]) == text_addresses(f["s"])
    del f, query
    gc.collect()
    assert rows["s"].to_pylist() == texts[::2]


@pytest.mark.parametrize("given", ["views", "dictionary"])
def test_a_column_that_is_also_computed_on_is_read(given):
    f = pa.table({"s": pa.array(["a", None, "b" * 20, "a"]).cast(TYPES[given])})
    sql = "SELECT s, upper(s) AS u FROM f WHERE s <> 'b'"
    rows = tenon.compile(sql, None, {"f": f.schema}, strings=given).run(f)
    assert rows.to_pydict() == {"s": ["a", "b" * 20, "a"], "u": ["A", "B" * 20, "A"]}


@pytest.mark.parametrize(("most_rows", "entries"), [(4, ["x", "y", "unused"]), (3, ["y", "x"])])
def test_a_small_table_is_one_dictionary(most_rows, entries, monkeypatch):
    monkeypatch.setenv("TENON_THRESHOLDS", f"dictionary_rows={most_rows}")
    d = pa.table({"k": [1, 2, 3, 4], "t": ["x", "y", "x", "unused"]})
    f = pa.table({"k": [2, 3, 9, 1]})
    sql = "SELECT t FROM f LEFT JOIN d USING (k)"
    query = tenon.compile(sql, {"d": d}, {"f": f.schema}, strings="dictionary")
    (column,) = query.run(f)["t"].chunks
    assert column.to_pylist() == ["y", "x", None, "x"]
    assert column.dictionary.to_pylist() == entries

    query.replace_table("d", pa.table({"k": [2], "t": ["new"]}))
    assert query.run(f)["t"].to_pylist() == ["new", None, None, None]
    assert column.to_pylist() == ["y", "x", None, "x"]


def test_dictionaries_that_the_host_keeps_leave_the_budget():
    d = pa.table({"k": range(20_000), "t": [f"{number:200}" for number in range(20_000)]})
    f = pa.table({"k": [1]})
    sql = "SET memory_limit = '80MB'; SELECT t FROM f JOIN d USING (k)"
    query = tenon.compile(sql, {"d": d}, {"f": f.schema}, strings="dictionary")
    kept = []
    for _ in range(15):
        kept.append(query.run(f)["t"].chunk(0))
        query.replace_table("d", d)
    assert [len(column.dictionary) for column in kept] == [20_000] * 15


@pytest.mark.parametrize(("buffers", "shares"), [(10, True), (200, False)])
def test_views_into_very_many_buffers_are_copied(buffers, shares):
    texts = [f"a string too long for a view, {number}" for number in range(buffers)]
    f = pa.table({"s": pa.concat_arrays([pa.array([text], pa.string_view()) for text in texts])})
    rows = tenon.compile("SELECT s FROM f", None, {"f": f.schema}, strings="views").run(f)
    assert rows["s"].to_pylist() == texts
    assert (text_addresses(rows["s"]) == text_addresses(f["s"])) == shares


def test_what_points_outside_its_array_is_refused():
    view = pa.py_buffer(struct.pack("<i4sii", 20, b"aaaa", 0, 90))
    views = pa.Array.from_buffers(pa.string_view(), 1, [None, view, pa.py_buffer(b"a" * 100)])
    codes = pa.DictionaryArray.from_arrays(pa.array([2], pa.int32()), ["a", "b"], safe=False)
    query = tenon.compile("CREATE STREAM f (s VARCHAR); SELECT s FROM f")
    for column in (views, codes):
        with pytest.raises(tenon.Error, match=r"error\[input\].*points outside"):
            query.run(pa.record_batch([column], ["s"]))


def test_an_unknown_layout_is_refused():
    with pytest.raises(tenon.Error, match="strings must be offsets, views or dictionary"):
        tenon.compile("SELECT 1", strings="large")
