"""Typed expressions over events.

DuckDB forgets the type of a call on a constant that works out to NULL. So the first argument of
a call reads a column, unless all of its arguments are literals and nothing reads it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from ..summaries.choices import Choices
from ..summaries.scopes import Value, Values, of_kind
from ..values import quoted
from . import documents, formats, moments
from .catalog import ANY_ITEM, ANY_KIND, ANY_LIST, DISTINCT, GROUPS, OUTERMOST, TEMPLATES, WORDS
from .data import ITEMS, KINDS, Schema, value

ARGUMENT = re.compile(r"\$(not|to_[a-z]+|[a-z]+)")
LISTS = ("ints", "texts", *ITEMS)
LIST_OF = {item: kind for kind, item in ITEMS.items()}
# How often an argument is a literal, in percent.
LITERAL_SHARES = {"path": 85, "zone": 55, "span": 50}


def _templates(kind: str) -> tuple[str, ...]:
    own = TEMPLATES.get(kind, ())
    general = (ANY_LIST if kind in ITEMS else ()) + (ANY_ITEM if kind in LIST_OF else ())
    general += DISTINCT if kind in GROUPS["countable"] else ()
    repeats = 1 + len(general) // max(len(own), 1)
    return (*own * repeats, *general, *ANY_KIND) if own or general else ()


TEMPLATES_OF = {kind: _templates(kind) for kind in KINDS}


@dataclass(frozen=True)
class Place:
    """Where an expression stands."""

    columns: Values
    # How many calls may nest.
    size: int = 1
    may_be_literal: bool = False
    # The items of a lambda or of UNNEST, which are read by preference.
    favoured: Values = ()

    def with_items(self, *items: Value) -> "Place":
        return replace(self, favoured=(*self.favoured, *items))


def _rng(choices: Choices) -> Random:
    return Random(choices.below(100_000))


class Expressions:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def of(self, choices: Choices, kind: str, place: Place) -> str:
        """It does not trap."""
        if place.size > 0 and TEMPLATES_OF[kind] and choices.chance(45):
            return self.call(choices.part(), kind, place)
        return self._leaf(choices.part(), kind, place)

    def call(self, choices: Choices, kind: str, place: Place) -> str:
        return self.fill(choices, choices.pick(TEMPLATES_OF[kind]), place, kind)

    def outermost(self, choices: Choices, place: Place) -> str:
        template = choices.pick(OUTERMOST)
        if "::" in template and template.endswith("[]"):
            # DuckDB's cast of a slice may fail on an item outside it.
            place = replace(place, size=1)
        return self.fill(choices, template, place)

    def fill(self, choices: Choices, template: str, place: Place, kind: str = "") -> str:
        kinds = self._kinds(choices.part(), kind)
        inner = replace(place, size=place.size - 1, may_be_literal=False)

        def argument(match: re.Match[str]) -> str:
            nonlocal inner
            name, part = match[1], choices.part()
            if name in WORDS:
                return part.pick(WORDS[name])
            if special := self._special(part, name, kinds, inner):
                return special
            its_kind = part.pick(GROUPS[name]) if name in GROUPS else kinds.get(name, name)
            here, inner = inner, replace(inner, may_be_literal=True)
            return self.of(part.part(), its_kind, here)

        return ARGUMENT.sub(argument, template)

    def _kinds(self, choices: Choices, kind: str) -> dict[str, str]:
        any_list = choices.pick(LISTS)
        kinds = {"like": choices.pick(KINDS), "list": any_list, "item": ITEMS[any_list]}
        return kinds | {"same": kind, "one": ITEMS.get(kind, ""), "many": LIST_OF.get(kind, "")}

    def _special(self, choices: Choices, name: str, kinds: dict[str, str], place: Place) -> str:
        """Empty for an argument that is a plain expression."""
        if name.startswith("to_"):
            return self._lambda(choices, kinds["item"], kinds[name.removeprefix("to_")], place)
        makers: dict[str, Callable[[], str]] = {
            "keep": lambda: self._lambda(choices, kinds["one"], "bool", place),
            "wild": lambda: quoted(documents.wildcard_path(_rng(choices))),
            "leaf": lambda: self._leaf(choices, kinds["like"], place),
            "bare": lambda: self._leaf(choices, kinds["list"], place),
            "paths": lambda: self._paths(choices),
            "fields": lambda: self._fields(choices, place),
            "printf": lambda: self._formatted(choices, name, place),
            "format": lambda: self._formatted(choices, name, place),
        }
        return makers[name]() if name in makers else ""

    def _paths(self, choices: Choices) -> str:
        paths = (quoted(documents.path(_rng(part))) for part in choices.several(1, 3))
        return f"[{', '.join(paths)}]"

    def _fields(self, choices: Choices, place: Place) -> str:
        wall = self._leaf(choices, "ts", place)
        fields = (f"{part}({wall})" for part in ("year", "month", "day", "hour", "minute"))
        return f"{', '.join(fields)}, {choices.pick(('0', '59.5', '1.000001'))}"

    def _formatted(self, choices: Choices, name: str, place: Place) -> str:
        text, arguments = formats.call(choices.part(), name)
        return f"{name}({quoted(text)}, {self.fill(choices.part(), arguments, place)})"

    def _lambda(self, choices: Choices, item: str, result: str, place: Place) -> str:
        depth = len(place.favoured)
        items = (Value(f"x{depth}", item), Value(f"i{depth}", "int"))[: 1 + choices.chance(25)]
        inner = replace(place.with_items(*items), size=max(place.size, 1), may_be_literal=False)
        body = self.reading(choices.part(), items[0], result, inner)
        names = ", ".join(each.sql for each in items)
        if choices.chance(50):
            return f"lambda {names}: {body}"
        return f"({names}) -> {body}" if items[1:] else f"{names} -> {body}"

    def reading(self, choices: Choices, item: Value, kind: str, place: Place) -> str:
        """It is likely to read `item`, which `place` favours."""
        suitable = [each for each in TEMPLATES_OF[kind] if re.search(rf"\${item.kind}\b", each)]
        if kind == "bool":
            suitable += [f"(${item.kind} $cmp ${item.kind})", f"(${item.kind} IS $notNULL)"] * 2
        if not suitable or choices.chance(20):
            return self.of(choices.part(), kind, replace(place, size=place.size - 1))
        return self.fill(choices.part(), choices.pick(suitable), place, kind)

    def _leaf(self, choices: Choices, kind: str, place: Place) -> str:
        columns, favoured = of_kind(place.columns, kind), of_kind(place.favoured, kind)
        is_literal = choices.chance(LITERAL_SHARES.get(kind, 25)) and place.may_be_literal
        if favoured and not is_literal and not (place.may_be_literal and choices.chance(50)):
            return choices.pick(favoured[::-1]).sql
        return (
            self.literal(choices, kind) if is_literal or not columns else choices.pick(columns).sql
        )

    def literal(self, choices: Choices, kind: str) -> str:
        type_name = self.schema.type_of(kind)
        if choices.chance(2):
            return f"CAST(NULL AS {type_name})"
        if kind == "zone" and choices.chance(25):
            return quoted(choices.pick(moments.ZONES))
        text = value(_rng(choices), self.schema, kind)
        if kind == "int":
            return f"({text})"
        return quoted(text) if kind in ("zone", "path") else f"CAST({quoted(text)} AS {type_name})"
