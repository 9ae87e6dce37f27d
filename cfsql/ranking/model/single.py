"""A model of one part, such as itemcf."""

from dataclasses import dataclass
from typing import Any, Self

from cfsql.parts.base import Part
from cfsql.ranking.model.base import Model


@dataclass(frozen=True)
class Single(Model):
    @classmethod
    def of_part(cls, part: Part, **settings: Any) -> Self:
        return cls(part.as_model(), {part.name: part}, **settings)

    @property
    def part(self) -> Part:
        [part] = self.parts.values()
        return part

    @property
    def kind(self) -> str:
        return self.part.as_model()

    @property
    def weights(self) -> dict[str, float]:
        return {self.part.name: 1.0}
