"""What `tune` found, as a leaderboard and in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfsql.engine.base import Row
from cfsql.engine.reporter import counted
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules
from cfsql.tasks.tune.search import Search
from cfsql.tasks.tune.trials import Trial

_MEANINGS = {
    "item": "items that go with the user's own",
    "user": "what similar users have",
    "again": "the user's own items, once more",
    "content": "items with like attributes",
    "trending": "recent best-sellers",
    "trend": "a lift for items that are rising",
    "damping": "a mark-down for items that echo the others",
}


@dataclass(frozen=True)
class Summary:
    search: Search
    winner: Trial
    metric: str
    rules: Rules

    def leaderboard(self) -> list[Row]:
        """The winner, then the other finalists by their figures."""
        ranked = sorted(
            self.search.finalists, key=lambda t: (t is not self.winner, -self._value(t))
        )
        return [
            {
                "rank": rank,
                "model": trial.model.kind,
                self.metric: self._value(trial),
                "options": trial.model.as_flags().partition(" ")[2],
            }
            for rank, trial in enumerate(ranked, 1)
        ]

    def in_words(self) -> str:
        search, model = self.search, self.winner.model
        users = counted(search.trials.users, "validation list")
        seen = " --include-seen" * self.rules.include_seen
        return "\n".join(
            [
                f"Ran {counted(search.budget.spent, 'trial')} and stored the best as the model "
                f"tuned. Its {self.metric} on {users} is {self._value(self.winner):.2f}. It uses:",
                *self._ingredients(),
                *self._rivals(),
                "These options reproduce it:",
                f"{model.as_flags()} --n {self.rules.n}{seen}",
            ]
        )

    def _ingredients(self) -> Iterator[str]:
        model, worths = self.winner.model, self.search.worths
        extras = [name for name in ("trend", "damping") if getattr(model, name)]
        for name in (*model.parts, *extras):
            is_measured = name in worths and (name in extras or len(model.parts) > 1)
            worth = f"; {worths[name]:.1%} lower without it" if is_measured else ""
            yield f"  {name}: {_MEANINGS[name]}{worth}"

    def _rivals(self) -> Iterator[str]:
        """What a shop could do with no model at all."""
        trials, space = self.search.trials, self.search.space
        rivals = [name for name in space.parts if name in ("trending", "again")]
        for name in rivals or ["popular"]:
            lives = space.half_lives[1::2] if name == "trending" else [None]
            models = (Model.named(name, {**space.fixed, "half_life": days}) for days in lives)
            theirs = max(self._value(trials.exact(model)) for model in models)
            lead = self._value(self.winner) - theirs
            how = f"{abs(lead):.2f} {'ahead of' if lead >= 0 else 'behind'}"
            yield f"That is {how} {name} alone, which scores {theirs:.2f}."

    def _value(self, trial: Trial) -> float:
        return self.search.trials.standing(trial, trial).value
