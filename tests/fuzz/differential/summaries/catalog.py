"""Templates by the kind of their result. `$kind` is an argument, and all `$like` are of one kind.

None of them traps on the tables' values, or makes -0.0.
"""

from ..catalog import calls
from ..values import options

LITERALS = {
    "int": options("1|0|2|3|5|(-1)|NULL::INTEGER"),
    "text": options("'a'|'b'|''|'a long text, the first'|NULL::VARCHAR"),
    "dec": options("0.5|1.0|2.50"),
    "real": options("0.5::DOUBLE|1::DOUBLE"),
    "bool": options("true|false|NULL::BOOLEAN"),
    "time": options("DATE '1969-01-02'|DATE '1969-01-05'"),
}
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
WORDS = {
    "cmp": (*COMPARISONS, "IS DISTINCT FROM", "IS NOT DISTINCT FROM"),
    "not": ("", "NOT "),
    "share": options("0.5|0|0.25|0.9|1"),
}

ANY_KIND = options("coalesce($same, $same)|CASE WHEN $bool THEN $same ELSE $same END")
SCALARS = {
    "int": options("($int % 3)|($int::BIGINT + $int)|($int // 2)|length($text)|nullif($int, 1)"),
    "text": ("upper($text)", "($text || $text)", "left($text, 1)", "$int::VARCHAR"),
    "dec": options("abs($dec)|($dec + 1.5)"),
    "real": options("abs($real)|($real + $real)"),
    "bool": options("""
        ($like $cmp $like)|($like $cmp $like)|($int $cmp $int)|($like IS $notNULL)|(NOT $bool)
        ($bool OR $bool)|($bool AND $bool)|($int $notIN (1, 2, $int))"""),
    "time": options("greatest($time, $time)"),
    "odd": options("least($odd, $odd)"),
}
# `{}` is a column. These are never constant, so they are fit to group and to sort by.
KEYS = {
    "int": options("({} % 3)|({} // 2)|coalesce({}, 0)"),
    "text": ("upper({})", "left({}, 1)", "({} || ' and a long tail')"),
    "bool": ("(NOT {})",),
}

ANY_AGGREGATES = (
    *calls("min max", "$same"),
    *calls("min max", "$same"),
    "quantile_disc($same, $share)",
)
AGGREGATES = {
    "int": (
        *("count(*)", "sum($int)", "count($like)") * 4,
        *calls("bit_and bit_or bit_xor", "$int::BIGINT"),
        *("count_if($bool)", "sum($bool)"),
    ),
    "dec": ("sum($dec)",) * 4,
    "real": (*["sum($real)"] * 3, "fsum($real)", "median($int)", "quantile_cont($real, 0.25)"),
    "bool": calls("bool_and bool_or", "$bool") * 2,
}
# Their last digits depend on the order of the arithmetic, so nothing else may read them.
ROUNDED_AGGREGATES = (
    *("avg($int)", "avg($dec)", "avg($real)") * 4,
    *calls("var_pop var_samp stddev_pop stddev_samp sem favg", "$int"),
    *calls("skewness kurtosis kurtosis_pop", "$int"),
    *calls("covar_pop covar_samp corr regr_slope regr_intercept regr_r2", "$int, $real"),
    *calls("regr_avgx regr_avgy regr_sxx regr_syy regr_sxy", "$real, $int"),
    *("entropy($like)", "mad($real)", "product(sign($int) + 1.5)", "quantile_cont($int, $share)"),
    *("median($dec)", "avg($time)"),
    # It is exact, but in a correlated subquery DuckDB makes its 0 for no rows a NULL.
    "regr_count($int, $real)",
)
PICKING_AGGREGATES = ("first", "last", "any_value", "arbitrary")
PICKING_BY_AGGREGATES = ("arg_min", "arg_max", "min_by", "max_by", "arg_min_null", "arg_max_null")
