"""What `tune` found, as a leaderboard and in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfsql.engine.base import Row
from cfsql.engine.reporter import counted
from cfsql.parts import PARTS
from cfsql.parts.base import Part
from cfsql.ranking.model import Model, Ranked, Single, as_flags
from cfsql.ranking.rules import Rules
from cfsql.tasks.tune.search import Search
from cfsql.tasks.tune.trials import Trial


@dataclass(frozen=True)
class Summary:
    search: Search
    winner: Trial[Model]
    metric: str
    rules: Rules

    def leaderboard(self) -> list[Row]:
        """The winner, then the other finalists by their figures."""
        value = self.search.trials.value
        ranked = sorted(
            self.search.finalists, key=lambda one: (one is not self.winner, -value(one))
        )
        return [
            {
                "rank": rank,
                "model": trial.model.kind,
                self.metric: value(trial),
                "options": as_flags(trial.model).partition(" ")[2],
            }
            for rank, trial in enumerate(ranked, 1)
        ]

    def in_words(self) -> str:
        search, model = self.search, self.winner.model
        opening = (
            f"Ran {counted(search.budget.spent, 'trial')} and stored the best as the model tuned. "
            f"Its {self.metric} on {counted(search.trials.users, 'validation list')} is "
            f"{search.trials.value(self.winner):.2f}."
        )
        if isinstance(model, Ranked):
            lines = [
                opening,
                "It is a learned ranker, and leans on these, by what each adds to all the others:",
                *self._leanings(),
                *self._rivals(),
                "Options cannot describe a ranker. `tune --export FILE.json` writes it to a file.",
            ]
        else:
            flags = f"{as_flags(model)} --n {self.rules.n}"
            lines = [
                f"{opening} It uses:",
                *self._ingredients(),
                *self._rivals(),
                "These options reproduce it:",
                flags + " --include-seen" * self.rules.include_seen,
            ]
        return "\n".join(lines)

    def _ingredients(self) -> Iterator[str]:
        model, worths = self.winner.model, self.search.worths
        meanings = {name: part.summary for name, part in model.parts.items()}
        meanings |= {"trend": "a lift for items that are rising"} if model.trend else {}
        for name, meaning in meanings.items():
            is_measured = name in worths and (name not in model.parts or len(model.parts) > 1)
            worth = f"; {worths[name]:.1%} lower without it" if is_measured else ""
            yield f"  {name}: {meaning}{worth}"

    def _leanings(self) -> Iterator[str]:
        """By what each adds that the others cannot stand in for."""
        leanings = self.search.leanings
        names = {part: name for name, part in self.winner.model.parts.items()}
        total = sum(leanings.values()) or 1.0
        for source in sorted(leanings, key=lambda source: -leanings[source]):
            share = f"  {max(leanings[source], 0) / total:6.1%}"
            if isinstance(source, Part):
                flags = as_flags(Single.of_part(source))
                yield f"{share} {names[source]}: {source.summary} ({flags})"
            elif not source.is_context:
                yield f"{share} {source.name}: {source.in_words()}"

    def _rivals(self) -> Iterator[str]:
        """What a shop could do with no model at all."""
        trials, space = self.search.trials, self.search.space
        for kind in (kind for kind in PARTS.values() if kind.is_rival(space.facts)):
            part = kind.taking(space.fixed)
            lives = space.half_lives[1::2] if kind.reads_half_life else [Model.half_life]
            models = (Single.of_part(part, half_life=days) for days in lives)
            theirs = max(trials.value(trials.exact(model)) for model in models)
            lead = trials.value(self.winner) - theirs
            how = f"{abs(lead):.2f} {'ahead of' if lead >= 0 else 'behind'}"
            yield f"That is {how} {kind.name} alone, which scores {theirs:.2f}."
