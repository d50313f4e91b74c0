"""Random choices that are recorded, so that a query can be made again from simpler ones.

A query is shrunk through its choices, not its text: whatever the generator makes has one answer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import TypeVar

T = TypeVar("T")


@dataclass
class Choices:
    """Without `rng` it replays, and gives 0, the simplest choice, past the end of the record."""

    rng: Random | None = None
    numbers: list[int] = field(default_factory=list)
    parts: list[Choices] = field(default_factory=list)
    numbers_read: int = 0
    parts_read: int = 0

    def below(self, limit: int) -> int:
        if self.numbers_read == len(self.numbers):
            self.numbers.append(int(self.rng.random() * limit) if self.rng else 0)
        self.numbers_read += 1
        return self.numbers[self.numbers_read - 1] % limit

    def pick(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def part(self) -> Choices:
        """A record of its own, so that simplifying one part of a query leaves the others alone."""
        if self.parts_read == len(self.parts):
            self.parts.append(Choices(self.rng))
        self.parts_read += 1
        return self.parts[self.parts_read - 1]

    def several(self, least: int, most: int) -> list[Choices]:
        items = self.part()
        return [items.part() for _ in range(least + items.below(most - least + 1))]

    def rewound(self) -> Choices:
        return Choices(None, list(self.numbers), [part.rewound() for part in self.parts])

    def simpler(self) -> Iterator[Choices]:
        """The boldest changes come first."""
        for index, part in enumerate(self.parts):
            if not part.is_simplest():
                yield self._with_part(index, Choices())
        for index, number in enumerate(self.numbers):
            for lower in {0, number - 1} if 0 < number < 5 else {0} - {number}:
                numbers = [*self.numbers[:index], lower, *self.numbers[index + 1 :]]
                yield replace(self, numbers=numbers)
        if len(self.numbers) == 1 and self.numbers[0] and self.parts:  # Drops one of `several`.
            yield Choices(None, [self.numbers[0] - 1], self.parts[1:])
        for index, part in enumerate(self.parts):
            yield from (self._with_part(index, other) for other in part.simpler())

    def is_simplest(self) -> bool:
        return not any(self.numbers) and all(part.is_simplest() for part in self.parts)

    def _with_part(self, index: int, part: Choices) -> Choices:
        return replace(self, parts=[*self.parts[:index], part, *self.parts[index + 1 :]])
