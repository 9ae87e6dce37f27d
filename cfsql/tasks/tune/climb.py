"""Improves a plain blend one setting at a time, on estimates from its parts' shortlists."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cfsql.parts.base import Neighbourly, Part
from cfsql.ranking.model import Blend
from cfsql.tasks.tune.budget import Budget, SpentError
from cfsql.tasks.tune.space import TRENDS, WEIGHTS, Space, is_valid, rungs, weighed, with_part
from cfsql.tasks.tune.trials import Standing, Trials

# All as shares of the metric. Smaller gains are noise, and tend to lead to a costly model.
WORTH_A_MOVE = 0.001
_WORTH_A_PART = 0.003
_WORTH_TRIALS = 0.12  # as a share of the weights


def is_ahead(standing: Standing) -> bool:
    return standing.lead > max(WORTH_A_MOVE, standing.error / 2)


class Climb:
    """Judges every change by the whole of `best`."""

    def __init__(self, trials: Trials, space: Space, budget: Budget) -> None:
        self.trials, self.space, self.budget = trials, space, budget
        self.tried: list[Part] = []
        self._counts_all = False  # the panel's parts without neighbours are next to free
        self._lead = 0.0  # of the latest offer
        start = space.start()
        trials.follow_trend(start)
        for part in start.parts.values():
            with suppress(SpentError):
                self._run(part)
        self.best = trials.estimate(replace(start, parts={one.name: one for one in self.tried}))

    def weigh_kinds(self) -> None:
        """Lets rarer kinds of event count more, in all parts at once."""
        for weights in self.space.kind_weights:
            parts = self.best.model.parts.values()
            if not self._try([one.taking(vars(one) | {"event_weights": weights}) for one in parts]):
                return

    def blend(self) -> None:
        """Tunes the weights and the trend, which cost no trial."""
        self._restart(self.best.model.parts.values())
        self._weigh()
        if self.space.facts.days:
            before, lives = self.best, self.space.half_lives
            self._walk_setting("trend", TRENDS)
            if self.best.model.trend:
                self._walk_setting("half_life", lives)
                self._offer(replace(self.best.model, slow_half_life=days) for days in lives[-2:])
                self._walk_setting("trend", TRENDS)
            if self.best is not before and not self.budget.is_late():
                self.trials.follow_trend(self.best.model)
                self.best = self.trials.estimate(self.best.model)
                self._weigh()

    def try_panel(self) -> list[Part]:
        """Puts each of the panel's other settings in its part's place. Returns all that ran."""
        before, kinds = self.best, self.best.model.valuation.event_weights
        panel = [
            part.taking(vars(part) | {"event_weights": kinds})
            for name in before.model.parts
            for part in self.space.panel[name]
        ]
        for part in panel:
            self._try([part])
            if part in self.tried and not isinstance(part, Neighbourly):
                # Its first setting may have lost it the weight that would show this one's worth.
                self._offer([weighed(with_part(self.best.model, part), part.name, WEIGHTS[-1])])
        ran = [part for part in panel if part in self.tried]
        if self._restart(ran):
            self.blend()
        elif self.best is not before:
            self._weigh()
        return ran

    def alone(self, part: Part) -> float:
        """The metric of a part that has run, by itself under the blend's trend."""
        model = replace(self.best.model, parts={part.name: part}, mix=((part.name, 1.0),))
        return self.trials.value(self.trials.estimate(model))

    def _restart(self, parts: Iterable[Part]) -> bool:
        """Starts anew from the best of these, if the blend is behind it.

        Weights move a rung at a time, so they can get stuck where weak parts drown a strong one.
        """
        if self.budget.is_late():
            return False
        leader, model = max(parts, key=self.alone), self.best.model
        if self.alone(leader) <= self.trials.value(self.best):
            return False
        mix = tuple((name, 1.0 if name == leader.name else WEIGHTS[0]) for name in model.weights)
        return self._offer([replace(with_part(model, leader), mix=mix)])

    def climb_ladders(self) -> None:
        """Moves each setting for as long as that helps, and then all again if the budget allows."""
        self._counts_all = True
        while self.budget.spent < self.budget.trials:
            before, spent = self.best, self.budget.spent
            for name in self._by_weight():
                self._climb_part(name)
            if self.best is before:
                return
            self.blend()
            if 2 * self.budget.spent - spent > self.budget.trials:
                return

    def _climb_part(self, name: str) -> None:
        before = self.best
        for setting in self.space.settings(before.model.parts[name]):
            self._turn(name, setting)
        for strength in self.space.facts.strengths:
            self._try([replace(self.best.model.parts[name], weight=strength)])
        if self.best is not before:
            self._weigh()

    def pruned(self) -> tuple[Blend, dict[str, float]]:
        """Without what adds next to nothing, and the share of the metric that the rest add."""
        best = self.best
        while True:
            model = best.model
            less = {name: _without(model, name) for name in model.parts if len(model.parts) > 1}
            less |= {"trend": replace(model, trend=0.0)} if model.trend else {}
            trials = {name: self.trials.estimate(one) for name, one in less.items()}
            worths = {name: -self.trials.standing(one, best).lead for name, one in trials.items()}
            # `fit` and `similar` need neighbours, so one part that shows them always stays.
            spare = [
                name
                for name, rest in less.items()
                if name not in self.space.required and any(p.is_exported for p in rest.neighbourly)
            ]
            least = min(spare, key=worths.__getitem__, default=None)
            if least is None or worths[least] >= _WORTH_A_PART:
                return model, worths
            best = trials[least]

    def _by_weight(self) -> list[str]:
        """The parts with enough of the blend for their settings to be worth trials."""
        weights = {name: self.best.model.weights[name] for name in self.best.model.parts}
        least = _WORTH_TRIALS * sum(weights.values())
        return sorted(
            (name for name in weights if weights[name] > least), key=lambda n: -weights[n]
        )

    def _turn(self, name: str, setting: str) -> None:
        def move(rung: Any) -> bool:
            self.trials.keep_only([self.best])
            return self._try([replace(self.best.model.parts[name], **{setting: rung})])

        part = self.best.model.parts[name]
        self._walk(part.ladders[setting], getattr(part, setting), move)

    def _weigh(self) -> None:
        model = self.best.model
        for name in reversed(list(model.parts)) if len(model.parts) > 1 else ():
            self._walk_weight(name)

    def _walk_weight(self, name: str) -> None:
        now = self.best.model.weights[name]
        self._walk(WEIGHTS, now, lambda rung: self._offer([weighed(self.best.model, name, rung)]))

    def _walk_setting(self, name: str, ladder: Sequence[float]) -> None:
        def move(rung: Any) -> bool:
            return self._offer([replace(self.best.model, **{name: rung})])

        self._walk(ladder, getattr(self.best.model, name), move)

    def _walk(self, ladder: Sequence[float], now: float, move: Callable[[float], bool]) -> None:
        """Up the ladder for as long as that helps, or else down. It steps over one level rung."""
        origin = self.best
        for direction in (1, -1):
            is_level = False
            for rung in rungs(ladder, now, direction):
                self._lead = -1.0
                was_level, is_level = is_level, not move(rung)
                if is_level and (was_level or self._lead < 0):
                    break
            if self.best is not origin:
                return

    def _run(self, part: Part) -> None:
        if part not in self.tried:
            if self.tried:
                self.budget.spend(self._counts_all or isinstance(part, Neighbourly))
            else:
                self.budget.spent += 1  # without one trial there would be no model
            self.tried.append(part)
        self.trials.run(part)

    def _try(self, parts: Sequence[Part]) -> bool:
        """Moves to these parts' settings if that is better."""
        model = self.best.model
        if not all(map(is_valid, parts)) or all(part in self.tried for part in parts):
            return False
        try:
            for part in parts:
                self._run(part)
                model = with_part(model, part)
        except SpentError:
            return False
        return self._offer([model])

    def _offer(self, models: Iterable[Blend]) -> bool:
        """Moves to each of these whose lead is clear of the noise."""
        before = self.best
        for model in models if not self.budget.is_late() else ():
            trial = self.trials.estimate(model)
            standing = self.trials.standing(trial, self.best)
            self._lead = standing.lead
            if is_ahead(standing):
                self.best = trial
        return self.best is not before


def _without(model: Blend, name: str) -> Blend:
    return replace(model, parts={other: one for other, one in model.parts.items() if other != name})
