"""A model that adds up its parts' scores, each scaled to a weight."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cfsql.errors import UsageError, check_choice, check_range
from cfsql.options import numbers_by_name, option
from cfsql.parts import PAIR, PARTS
from cfsql.ranking.model.base import ALONE, Model


def _mix(flag: str, given: Any) -> float | tuple[tuple[str, float], ...]:
    if not isinstance(given, Mapping | tuple) and "=" not in str(given):
        with suppress(TypeError, ValueError):
            given = float(given)
        check_range(flag, given, 0, 1)
        return float(given)
    weights = {ALONE.get(n, n): x for n, x in numbers_by_name(0, 1000)(flag, given) if x}
    for name in weights:
        check_choice(f"A model in {flag}", name, tuple(PARTS))
    if not weights:
        raise UsageError(f"{flag} needs a weight above 0, as in item=1,user=0.3.")
    return tuple((name, weights[name]) for name in PARTS if name in weights)


@dataclass(frozen=True)
class Blend(Model):
    mix: Any = option(
        0.5,
        "X",
        "The parts of a blend and their weights, as in item=1,again=2. A single number is "
        "ItemCF's share beside UserCF.",
        parse=_mix,
        heading="Blends",
    )

    @property
    def kind(self) -> str:
        """A blend of one part is that part."""
        models = [part.as_model() for part in self.parts.values()]
        return models[0] if len(models) == 1 else "blend"

    @property
    def weights(self) -> dict[str, float]:
        if isinstance(self.mix, float | int):
            return {PAIR[0].name: self.mix, PAIR[1].name: 1 - self.mix}
        return dict(self.mix)
