"""The comparison that a report makes: beside the simple rules, and with one fallback for all."""

from collections.abc import Iterator
from dataclasses import replace

from cfsql.parts import FALLBACKS, PARTS
from cfsql.parts.baselines import Popular, Trending
from cfsql.ranking.model import Model
from cfsql.tasks import checks
from cfsql.tasks.evaluate.request import Request
from cfsql.tasks.evaluate.scorecard import EVERYONE, SEGMENTS, Entrant, Scorecard
from cfsql.workspace.base import Data

_SHARED_OPTIONS = ("liked", "event_weights", "half_life")


def fair_scorecard(data: Data, request: Request, asked: Scorecard) -> Scorecard:
    """Without a fallback, new users would get nothing even from the best-sellers."""
    has_times = not checks.has_one_time(data.backend, data.log())
    named = {entrant.name for entrant in asked.entrants}
    rules = list(_simple_rules(request, has_times, asked.rules.include_seen))
    looks_ahead = request.split.is_by_time or request.files.test is not None
    fallback = asked.rules.fallback or (Trending if has_times and looks_ahead else Popular).name
    return Scorecard(
        [*asked.entrants, *(rule for rule in rules if rule.name not in named)],
        asked.lengths,
        [EVERYONE, *SEGMENTS],
        replace(asked.rules, fallback=fallback),
        filler=rules[0],
    )


def is_simple_rule(entrant: Entrant) -> bool:
    """Whether a shop could do it without a recommender."""
    return isinstance(entrant, Model) and len(entrant.parts) == 1 and not entrant.neighbourly


def _simple_rules(request: Request, has_times: bool, counts_repeats: bool) -> Iterator[Model]:
    options = {name: request.options.get(name) for name in _SHARED_OPTIONS}
    if not has_times:
        options["recency"] = 0
    repeaters = [part for part in PARTS.values() if part.includes_seen and counts_repeats]
    for part in (*FALLBACKS.values(), *repeaters):
        rule = Model.named(part.as_model(), options)
        if has_times or "times" not in dict(rule.needs()):
            yield rule
