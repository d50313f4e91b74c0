"""Templates by the kind of their result.

`$name` is an argument: a kind, a key of GROUPS, or a key of WORDS. `$same` has the result's kind.
`$list` is any list, and `$item` is of the kind of its items. `$like` is any one kind.
`$leaf` is a column or a literal: given more, struct_update may corrupt DuckDB's heap.
`$bare` is such a `$list`, which has no parentheses around it.
`$to_kind` is a lambda from an `$item`, or from the items of `$same` in `$keep`.
"""

from ..catalog import calls
from ..values import options
from .data import PAIR


def _quoted(words: str) -> tuple[str, ...]:
    return tuple(f"'{word}'" for word in words.split())


GROUPS = {
    "moment": ("ts", "tz", "ns", "date"),
    # DuckDB has no common type for TIMESTAMP_NS and TIMESTAMPTZ.
    "wall": ("ts", "ns", "date"),
    "coarse": ("ts", "tz", "date"),
    # DuckDB counts each NaN as a value of its own.
    "countable": ("ints", "texts", "bools", "jsons", "grid", "pairs"),
    "number": ("int", "long", "real", "dec"),
    "nested": ("ints", "texts", "reals", "grid", "pair", "pairs", "odds", "map", "bools"),
}

UNITS = "day hour minute week month quarter year second millisecond microsecond decade day hour"
WORDS = {
    "cmp": ("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"),
    "not": ("", "NOT "),
    "index": options("0|1|2|-1|-2|5"),
    "key": ("a", "b", "c"),
    "unit": _quoted(UNITS),
    "field": _quoted(f"{UNITS} dow isodow doy isoyear yearweek century"),
    "offset": _quoted("timezone timezone_hour timezone_minute"),
    "tick": _quoted("hour minute second millisecond microsecond"),
    "direction": _quoted("ASC DESC asc"),
    "nulls": ("'NULLS FIRST'", "'NULLS LAST'"),
    "separator": ("','", "''", "'a'", "', '", "' '"),
    "regex": options(r"','|'\s+'|'[ab]'|''|'a*'|'(\w)(\w)?'|'\d+'|'^.'|'é?'"),
    "picker": _quoted("min max first last any_value"),
    "layout": options("""
        '%Y-%m-%d %H:%M:%S'|'%Y-%m-%d %H:%M:%S.%f'|'%Y-%m-%dT%H:%M:%S%z'|'%d/%m/%Y %H:%M'
        '%Y-%m-%d %H:%M:%S %Z'|'%Y-%m-%d'|'%a %j %I:%M %p'|'%H:%M:%S.%n'|'%S.%g'"""),
    "reading": options("""
        '%Y-%m-%d %H:%M:%S'|'%Y-%m-%d %H:%M:%S.%f'|'%Y-%m-%d %H:%M:%S%z'"""),
    "bucket": options("""
        INTERVAL 1 DAY|INTERVAL 1 HOUR|INTERVAL 15 MINUTE|INTERVAL 5 HOUR|INTERVAL 7 DAY
        INTERVAL 2 DAY|INTERVAL 1 MONTH|INTERVAL 5 MONTH|INTERVAL 1 YEAR"""),
    "scalar": options("""
        INTEGER|BIGINT|DOUBLE|BOOLEAN|VARCHAR|TINYINT|UBIGINT|FLOAT|DECIMAL(9,2)|DECIMAL(30,4)
        HUGEINT|DATE|TIMESTAMP|TIMESTAMPTZ|TIME|INTERVAL"""),
    "container": options(f"""
        INTEGER[]|VARCHAR[]|DOUBLE[]|JSON[]|BOOLEAN[]|INTEGER[][]|{PAIR}|{PAIR}[]|STRUCT(a JSON)
        STRUCT(b DOUBLE, a VARCHAR[])|STRUCT(a STRUCT(a BIGINT, b JSON))"""),
    "element": options("VARCHAR|BIGINT|DOUBLE|TINYINT|DECIMAL(9,2)|BOOLEAN"),
    "structure": options("""
        '{"a":"INTEGER"}'|'{"a":"VARCHAR","b":"DOUBLE"}'|'["VARCHAR"]'|'["BIGINT"]'|'"BOOLEAN"'
        '[{"a":"JSON"}]'|'{"a":["DOUBLE"],"b":{"a":"VARCHAR"}}'|'{"b":"DATE","c":"DECIMAL(9,2)"}'
        '[["UTINYINT"]]'|'"VARCHAR"'|'{"A":"JSON"}'"""),
}

ANY_KIND = options("coalesce($same, $same)|CASE WHEN $bool THEN $same ELSE $same END")
# For the kinds that lists hold. `$many` is such a list.
ANY_ITEM = (
    *options("$many[$int]|$many[$index]|list_aggregate($many, $picker)|{'v': $same, 'w': $like}.v"),
    *calls("list_extract list_element array_extract", "$many, $int"),
    *calls("list_min list_max list_first list_last list_any_value", "$many"),
)
# `$one` is of the kind of their items.
ANY_LIST = (
    "($same || $same)",
    *options("""
        [$one]|[$one, $one, $one]|ARRAY[$one, $one]|[$one, NULL]|$same[$int:$int]|$same[$int:]
        $same[:$index]|$same[$index:$index]|list_sort($same, $direction)|list_value($one, $one)
        list_sort($same, $direction, $nulls)|list_reverse_sort($same, $nulls)
        list_concat($same, $same, $same)|flatten([$same, $same])
        list_filter($same, $keep)|list_filter($same, $keep)|list_transform($list, $to_one)
        list_transform($list, $to_one)|list_transform($list, $to_one)"""),
    *calls("list_concat array_concat list_cat array_cat", "$same, $same"),
    *calls("list_slice array_slice", "$same, $int, $int"),
    *calls("list_append array_append array_push_back", "$same, $one"),
    *calls("list_prepend array_prepend", "$one, $same"),
    *calls("list_reverse list_sort list_reverse_sort array_sort", "$same"),
    *calls("array_reverse array_reverse_sort array_pop_back array_pop_front", "$same"),
    *calls("list_apply array_apply array_transform apply", "$list, $to_one"),
    *calls("array_filter filter", "$same, $keep"),
    *("array_push_front($same, $one)", "list_pack($one)"),
)

DISTINCT = ("list_sort(list_distinct($same))", "list_sort(array_distinct($same))")

BOOL = (
    *["($like $cmp $like)", "($coarse $cmp $tz)", "($list $cmp $list)"] * 2,
    *options("""
        ($like IS $notNULL)|($bool AND $bool)|($bool OR $bool)|($item $notIN $bare)
        ($item = ANY($list))|($list && $list)|($list @> $list)|($list <@ $list)|($pair $cmp $pair)
        ($clock $notBETWEEN $clock AND $clock)|($ns $cmp $wall)|($like $notIN ($like, $like))
        json_valid($raw)|json_valid($raw)|json_valid($text)|json_exists($json, $path)
        json_contains($json, $json)|json_contains($json, ($json->$path))|map_contains($map, $text)
        TRY_CAST($json AS BOOLEAN)|(($json->>$path) = $text)"""),
    *calls("list_contains array_contains list_has array_has contains", "$list, $item"),
    *calls("list_has_any list_has_all array_has_any array_has_all", "$list, $list"),
    *calls("list_bool_and list_bool_or", "$bools"),
)
INT = (
    *options("""
        $pair.a|$pair['a']|struct_extract($pair, 'a')|$map[$text]|$map['a']|($int % 3)
        (TRY_CAST(($json->>$path) AS INTEGER) % 9)|(TRY_CAST($json AS INTEGER) % 9)"""),
    "map_extract_value($map, $text)",
    *calls("len length array_length list_count", "$list"),
    *calls("list_position list_indexof array_position array_indexof", "$list, $item"),
)
LONG = (
    *options("""
        json_array_length($json)|json_array_length($json, $path)|list_unique($countable)
        list_sum($ints)
        cardinality($map)|list_aggregate($ints, 'sum')|list_aggregate($list, 'count')
        date_part($field, $tz)|date_part($field, $tz)|date_part($offset, $tz)|date_part($field, $ns)
        date_part($tick, $clock)|date_diff($unit, $tz, $tz)|date_diff($unit, $tz, $tz)
        date_diff($unit, $wall, $wall)|date_diff($tick, $clock, $clock)|epoch_ns($ns)
        TRY_CAST(($json->$path) AS BIGINT)"""),
    *calls("year month day hour minute dayofweek week epoch_ms epoch_ns nanosecond", "$moment"),
    *calls("hour minute second millisecond microsecond epoch_us", "$clock"),
    *calls("nanosecond microsecond epoch_us", "$ns"),
    *calls("list_aggr array_aggr array_aggregate", "$ints, 'sum'"),
    "array_unique($countable)",
)
TEXT = (
    *["($json->>$path)"] * 4,
    *options("""
        ($json->> $index)|($json->>$int)|json_type($json)|json_type($json, $path)|$json::VARCHAR
        json_value($json, $path)|$pair.b|($text)[$int]|($text)[$int:$int]
        ($text)[$index:]|($text)[:$int]
        array_to_string($texts, $separator)|array_to_string($list, $separator)|$nested::VARCHAR
        $nested::VARCHAR|$like::VARCHAR|$tz::VARCHAR|$ns::VARCHAR|$clock::VARCHAR|typeof($like)
        strftime($tz, $layout)|strftime($tz, $layout)|strftime($ns, $layout)|dayname($tz)
        $printf|$printf|$printf|$printf|$format|$format|$format|$format"""),
    "list_string_agg($texts)",
    *calls("json_extract_string json_extract_path_text", "$json, $path"),
)
JSON = (
    *["($json->$path)"] * 4,
    *options("""
        ($json-> $index)|($json->$int)|($json).$key|($json)['$key']|($json)[$index]|json($json)
        TRY_CAST($raw AS JSON)|to_json($like)|to_json($like)|to_json($nested)|json_quote($like)
        $nested::JSON|$number::JSON|$moment::JSON|json_object('a', $like, 'b', $json)|json_array()
        json_object('a', $like)|json_array($like, $json, $text)|json_array($like)
        json_merge_patch($json, $json)|json_merge_patch($json, $json, $json)"""),
    *("array_to_json($list)", "row_to_json($pair)"),
    *calls("json_extract json_extract_path", "$json, $path"),
)
TS = options("""
    ($tz AT TIME ZONE $zone)|($tz AT TIME ZONE $zone)|timezone($zone, $tz)|$tz::TIMESTAMP
    $ns::TIMESTAMP|($date + $clock)|($clock + $date)|date_trunc($unit, $ns)|($ns + $span)
    TRY_CAST($stamp AS TIMESTAMP)|($ts - $span)|time_bucket($bucket, $ns)""")
TZ = options("""
    ($ts AT TIME ZONE $zone)|($ts AT TIME ZONE $zone)|timezone($zone, $ts)|$ts::TIMESTAMPTZ
    $date::TIMESTAMPTZ|$ns::TIMESTAMPTZ|($tz + $span)|($tz + $span)|($tz - $span)|($span + $tz)
    date_trunc($unit, $tz)|date_trunc($unit, $tz)|TRY_CAST($stamp AS TIMESTAMPTZ)
    TRY_CAST($zoned AS TIMESTAMPTZ)|time_bucket($bucket, $tz, $zone)|time_bucket($bucket, $tz)
    TRY_CAST($zoned AS TIMESTAMPTZ)|make_timestamptz($fields)
    make_timestamptz($fields, $zone)|make_timestamptz(epoch_us($tz))""")

# None of these traps on the tables' values.
TEMPLATES = {
    "bool": BOOL,
    "int": INT,
    "long": LONG,
    "real": options("""
        list_avg($ints)|list_sum($reals)|list_avg($reals)|epoch($tz)|epoch($ns)|epoch($clock)
        TRY_CAST(($json->$path) AS DOUBLE)|TRY_CAST($json AS DOUBLE)"""),
    "dec": ("TRY_CAST(($json->$path) AS DECIMAL(9,3))",),
    "text": TEXT,
    "json": JSON,
    "date": options("$tz::DATE|$ns::DATE|last_day($tz)|($tz AT TIME ZONE $zone)::DATE"),
    "ts": TS,
    "tz": TZ,
    "ns": options("""
        TRY_CAST($ts AS TIMESTAMP_NS)|$date::TIMESTAMP_NS|TRY_CAST($stamp AS TIMESTAMP_NS)
        make_timestamp_ns(epoch_ns($ns) + $int)|greatest($ns, $ns)|least($ns, $ns)
        TRY_CAST($tz AS TIMESTAMP_NS)"""),
    "clock": options("""
        TRY_CAST($ts AS TIME)|$ns::TIME|($clock + $span)|($clock - $span)|($span + $clock)
        TRY_CAST($stamp AS TIME)|greatest($clock, $clock)"""),
    "span": options("($tz - $tz)|($tz - $tz)|($ns - $ns)|($tz - $ts)"),
    "pair": options("""
        {'a': $int, 'b': $text}|struct_pack(a := $int, b := $text)
        struct_insert({'a': $int}, b := $text)|struct_concat({'a': $int}, {'b': $text})"""),
    "ints": (
        *options("flatten($grid)|map_values($map)|range($int)|generate_series($int)"),
        *calls("range generate_series", "$int, $int"),
        *calls("range generate_series", "$int, $int, $index"),
    ),
    "texts": (
        *options("""
            json_keys($json)|json_keys($json, $path)|($json->>$wild)|($json->>$wild)|map_keys($map)
            json_extract_string($json, $paths)|json_type($json, $wild)
            CAST($list AS VARCHAR[])
            regexp_extract_all($text, $regex)|regexp_extract_all($text, '(\\w)(\\w)?', 2)
            from_json($json, '["VARCHAR"]')|string_split($text, $text)"""),
        *calls("string_split str_split string_to_array split", "$text, $separator"),
        *calls("regexp_split_to_array string_split_regex str_split_regex", "$text, $regex"),
    ),
    "reals": options("""CAST($ints AS DOUBLE[])|from_json($json, '["DOUBLE"]')"""),
    "bools": options("json_exists($json, $wild)"),
    "jsons": options("""
        ($json->$wild)|($json->$wild)|json_extract($json, $paths)|from_json($json, '["JSON"]')"""),
}

# These may trap, or give a type that has no kind, so nothing reads them.
OUTERMOST = (
    *options("""
        $raw::JSON|($raw->$path)|($raw->>$path)|($raw->>$wild)|json($raw)|json_type($raw)
        json_keys($raw)|json_array_length($raw)|json_exists($raw, $path)|json_value($raw, $path)
        json_contains($json, $raw)|json_merge_patch($raw, $json)|json_object($text, $like)
        json_array_length($json, $wild)|json_keys($json, $wild)|json_value($json, $wild)
        $json::$scalar|($json->$path)::$scalar|$json::$container|($json->$path)::$container
        TRY_CAST($json AS $scalar)|TRY_CAST(($json->$path) AS $scalar)|TRY_CAST($json AS $container)
        TRY_CAST(($json->$path) AS $container)|TRY_CAST($jsons AS $scalar[])|$odd::JSON|$text::JSON
        $listing::$container|TRY_CAST($listing AS $container)|TRY_CAST($listing AS $container)
        $ints::$element[]|$texts::$element[]|TRY_CAST($texts AS $element[])|$grid::$element[][]
        $reals::FLOAT[]|$pair::STRUCT(a $element, b VARCHAR)|$pair::STRUCT(b VARCHAR)
        TRY_CAST($pairs AS STRUCT(b $element, a $element)[])|$texts::VARCHAR::VARCHAR[]
        $pairs::VARCHAR::STRUCT(a BIGINT, b VARCHAR)[]|[$number, $number]|[$moment, $moment]
        {'x': $like, 'y': {'z': $list}}|[$like, $like]|[[$like], []]|list_concat($ints, $reals)
        list_append($ints, $number)|list_contains($ints, $number)|struct_insert($pair, c := $like)
        struct_update($pair, $key := $leaf)|list_transform($list, $to_like)|list_sum($odds)
        list_avg($odds)|coalesce($moment, $moment)|$stamp::TIMESTAMPTZ|$stamp::TIME
        $stamp::TIMESTAMP_NS|make_time($int, $int, $dec)|make_time($int, $int, $int)
        make_timestamp_ns($long)|($tz AT TIME ZONE $text)|($moment AT TIME ZONE $zone)
        strptime($stamp, $reading)|try_strptime($stamp, $reading)|$zoned::TIMESTAMPTZ
        try_strptime($zoned, '%Y-%m-%d %H:%M:%S %Z')|TRY_CAST($zoned AS TIMESTAMP)"""),
    *options("""
        TRY(($json->$path) $cmp $like)|TRY($like $cmp $json)|TRY(($json->$path) $cmp $number)
        TRY($json $notIN ($number, $number))|TRY($json $notBETWEEN $like AND $like)
        ($ints = $texts)|($texts IS $notDISTINCT FROM $reals)"""),
    *("$printf", "$format") * 7,
    *calls("from_json json_transform from_json_strict json_transform_strict", "$json, $structure"),
    *calls("from_json from_json_strict", "$raw, $structure"),
)
