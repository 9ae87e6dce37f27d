"""Improves a model one setting at a time, on estimates from its parts' candidates."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from cfsql.parts.base import Part
from cfsql.ranking.model import Model
from cfsql.tasks.tune.budget import Budget, SpentError
from cfsql.tasks.tune.space import (
    TRENDS,
    WEIGHTS,
    Dial,
    Space,
    around,
    changed,
    live,
    novelty_of,
    rarer,
    rungs,
    turned,
    weighed,
    with_novelty,
)
from cfsql.tasks.tune.trials import WORTH_A_MOVE, Candidates, Leader, Trial, Trials

_WORTH_A_PART = 0.003  # as a share of the metric
_WORTH_TRIALS = 0.12  # as a share of the weights
_FREE = ("again", "trending")  # these parts have no neighbours, and cost no trial
_FAR_NOVELTY = 0.25  # further from that of a part's candidates, an estimate is poor


class Climb(Leader):
    """Judges every change by the whole of `best`. It may spend `share` of the budget."""

    def __init__(
        self, trials: Trials, space: Space, budget: Budget, start: Model, share: float
    ) -> None:
        self.trials, self.space, self.budget, self._share = trials, space, budget, share
        self._tried: set[tuple[Part, ...]] = set()
        self.best = self._first(start)

    def run(self, names: Sequence[str], rounds: int) -> None:
        """Tunes the settings of these parts, and the blend of all."""
        try:
            self._climb(names, rounds)
        except SpentError:
            self._blend()

    def _first(self, model: Model) -> Trial:
        pool: dict[str, Candidates] = {}
        for name in (name for name in self.space.parts if name in model.parts):
            with suppress(SpentError):
                if pool:
                    self.budget.spend(name not in _FREE)
                else:
                    self.budget.spent += 1  # without one trial there would be no model
                pool[name] = self.trials.candidates(model, name)
                self.trials.backend.table(pool[name].rows)
        parts = {name: part for name, part in model.parts.items() if name in pool}
        return self.trials.estimate(replace(model, parts=parts), pool)

    def _climb(self, names: Sequence[str], rounds: int) -> None:
        names = [name for name in self.best.pool if name in names]
        for settings in self.space.other_items() if "item" in names else ():
            self._try(changed(self.best.model, "item", **settings), reweigh=True)
        self._settle()
        for weights in self.space.kind_weights:
            parts = {n: replace(p, event_weights=weights) for n, p in self.best.model.parts.items()}
            if not self._try(replace(self.best.model, parts=parts)):
                break
        for _ in range(rounds):
            before, spent = self.best, self.budget.spent
            for dial in self.space.dials(self.best.model):
                if dial.part in names and self._matters(dial.part):
                    self._turn(dial)
            for name in (name for name in names if name != "trending" and self._matters(name)):
                for strength in self.space.strengths:
                    self._try(changed(self.best.model, name, weight=strength))
            self._settle()
            # A second round gains little, so it is only for a budget that can pay for all of it.
            if self.best is before or 2 * self.budget.spent - spent > self.budget.trials:
                return

    def _matters(self, name: str) -> bool:
        """Whether the part has enough of the blend for its settings to be worth trials."""
        model = self.best.model
        least = 0 if name in _FREE else _WORTH_TRIALS * sum(model.weights[n] for n in model.parts)
        return model.weights[name] > least

    def _turn(self, dial: Dial) -> None:
        """Up the ladder for as long as that helps, or else down, unless it makes no difference."""
        origin = self.best
        for direction in (1, -1):
            self.lead = -1.0
            now = getattr(origin.model.parts[dial.part], dial.setting)
            for rung in rungs(dial.ladder, now, direction):
                # These change how much of a part's weight its best candidates get.
                reweigh = dial.setting in ("k", "power", "hop")
                if not self._try(turned(self.best.model, dial, rung), reweigh):
                    break
            if self.best is not origin or self.lead > -WORTH_A_MOVE:
                return

    def _try(self, model: Model, reweigh: bool = False) -> bool:
        """Finds the candidates of the parts that changed, and moves there if that is better."""
        names = [name for name, part in model.parts.items() if part != self.best.model.parts[name]]
        key = tuple(with_novelty(model.parts[name], 0.0) for name in names)
        if not names or key in self._tried:
            return False
        self._tried |= {key, tuple(with_novelty(self.best.model.parts[n], 0.0) for n in names)}
        weights = around(WEIGHTS, model.weights[names[0]], 1) if reweigh else []
        models = [model, *(weighed(model, names[0], weight) for weight in weights)]
        first = self._found(model, names)
        return self.offer(self.trials.estimate(one, first.pool) for one in models)

    def _found(self, model: Model, names: Sequence[str]) -> Trial:
        self.budget.spend(sum(name not in _FREE for name in names), self._share)
        self.trials.keep_only([self.best])
        found = {name: self.trials.candidates(model, name) for name in names}
        return self.trials.estimate(model, {**self.best.pool, **found})

    def _settle(self) -> None:
        """Tunes the blend, and finds candidates anew where it now asks for others."""
        old = self.best.model
        self._blend()
        new, pool = self.best.model, self.best.pool
        is_moved = replace(old, parts=new.parts, mix=new.mix) != new
        shifted = [
            n for n in pool if abs(pool[n].novelty - novelty_of(new.parts[n])) > _FAR_NOVELTY
        ]
        if stale := list(pool) if is_moved else shifted:
            self.best = self._found(new, stale)
            self._blend()

    def _blend(self) -> None:
        """Tries all that needs no new candidates: the trend, weights and novelty."""
        for _ in range(min(1 + self.budget.trials // 10, 3)):
            before = self.best
            if self.space.days:
                self._blend_trend()
            for name in self.best.pool:
                self._blend_part(name)
            self._estimate(rarer(self.best.model, live(self.best.model), by) for by in (-0.1, 0.1))
            if self.best is before:
                return

    def _blend_trend(self) -> None:
        model = self.best.model
        # A stronger trend also favours rare items, so it is tried with less novelty too.
        self._estimate(
            rarer(replace(model, trend=trend), live(model), slope * (model.trend - trend))
            for trend in around(TRENDS, model.trend, 2)
            for slope in (0, 0.5)
        )
        if (model := self.best.model).trend:
            lives = around(self.space.half_lives, model.half_life, 2)
            self._estimate(replace(model, half_life=days) for days in lives)
            lives = self.space.half_lives[-2:]
            self._estimate(replace(self.best.model, slow_half_life=days) for days in (None, *lives))

    def _blend_part(self, name: str) -> None:
        model = self.best.model
        if not model.weights[name]:
            revived = (weighed(model, name, weight) for weight in (0.12, 0.45))
            self._estimate(rarer(one, [name], by) for one in revived for by in (0, 0.3))
        elif len(live(model)) > 1:
            weights = around(WEIGHTS, model.weights[name], 2) + [0.0] * _can_go(model, name)
            self._estimate(weighed(model, name, weight) for weight in weights)
            self._estimate(rarer(self.best.model, [name], by) for by in (-0.1, 0.1))

    def _estimate(self, models: Iterable[Model]) -> None:
        if not self.budget.is_late():
            self.offer(self.trials.estimate(model, self.best.pool) for model in models)

    def prune(self) -> dict[str, float]:
        """Drops what adds next to nothing, and gives the share of the metric that the rest add."""
        while True:
            model, pool = self.best.model, self.best.pool
            less = {n: weighed(model, n, 0.0) for n in live(model) if len(live(model)) > 1}
            less |= {"trend": replace(model, trend=0.0)} if model.trend else {}
            without = {name: self.trials.estimate(one, pool) for name, one in less.items()}
            worths = {n: -self.trials.standing(t, self.best).lead for n, t in without.items()}
            if not self.offer((t for n, t in without.items() if _can_go(model, n)), -_WORTH_A_PART):
                return worths


def _can_go(model: Model, name: str) -> bool:
    """`fit` and `similar` need neighbours, so one part with them always stays."""
    return bool({"item", "user"} & set(live(model)) - {name})
