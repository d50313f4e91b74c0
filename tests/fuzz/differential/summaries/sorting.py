"""ORDER BY and LIMIT. Rows that tie under a LIMIT are the same in every column."""

from dataclasses import replace

from .choices import Choices
from .scopes import Query, directed

LIMITS = ("1", "2", "3", "5", "0", "20", "100")


def _limit(choices: Choices) -> str:
    limit, offset = f" LIMIT {choices.pick(LIMITS)}", f" OFFSET {choices.pick(LIMITS[:-1])}"
    return choices.pick((limit, limit, limit, limit + offset, offset))


def exact_positions(query: Query) -> tuple[int, ...]:
    return tuple(i for i, column in enumerate(query.columns) if column.kind != "rounded")


def _terms(choices: Choices, query: Query, positions: tuple[int, ...]) -> list[str]:
    """An output without an alias has only its position."""
    by_name = choices.chance(50)
    return [(by_name and query.columns[i].sql) or str(i + 1) for i in positions]


def totally_sorted(choices: Choices, query: Query, first: list[str]) -> Query:
    """By the terms `first`, and then by every column that is exact."""
    positions = exact_positions(query)
    start = choices.below(len(positions))
    terms = first + _terms(choices, query, positions[start:] + positions[:start])
    if not first and len(positions) == len(query.columns) and choices.chance(15):
        terms = ["ALL"]
    sql = f"{query.sql} ORDER BY {directed(choices, terms)}"
    return replace(query, sql=sql, ordered=positions)


def partly_sorted(choices: Choices, query: Query) -> Query:
    positions = (choices.pick(exact_positions(query)),)
    sql = f"{query.sql} ORDER BY {directed(choices, _terms(choices, query, positions))}"
    return replace(query, sql=sql, ordered=positions)


def maybe_sorted(choices: Choices, query: Query, first: list[str], is_top: bool) -> Query:
    if not choices.chance(45 if is_top else 22):
        return query
    if is_top and choices.chance(20):
        return partly_sorted(choices.part(), query)
    query = totally_sorted(choices.part(), query, first)
    if len(query.ordered) == len(query.columns) and choices.chance(45 if is_top else 90):
        return replace(query, sql=query.sql + _limit(choices.part()))
    return query
