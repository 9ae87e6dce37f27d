"""The comparison that a report makes: beside the simple rules, and under the same rules."""

from collections.abc import Iterator

from cfsql.parts import FALLBACKS, PARTS
from cfsql.ranking.model import Model, built_in
from cfsql.tasks import checks
from cfsql.tasks.evaluate.request import Request
from cfsql.tasks.evaluate.scorecard import EVERYONE, SEGMENTS, Entrant, Scorecard
from cfsql.workspace.base import Data

_SHARED_OPTIONS = ("liked", "event_weights", "half_life")


def fair_scorecard(data: Data, request: Request, asked: Scorecard) -> Scorecard:
    """Those who were asked for score just as they do in the command's own table."""
    has_times = not checks.has_one_time(data.backend, data.log())
    named = {entrant.name for entrant in asked.entrants}
    rules = list(_simple_rules(request, has_times, asked.rules.include_seen))
    entrants = [*asked.entrants, *(rule for rule in rules if rule.name not in named)]
    return Scorecard(entrants, asked.lengths, [EVERYONE, *SEGMENTS], asked.rules)


def is_simple_rule(entrant: Entrant) -> bool:
    """Whether a shop could do it without a recommender."""
    return isinstance(entrant, Model) and len(entrant.parts) == 1 and not entrant.neighbourly


def _simple_rules(request: Request, has_times: bool, counts_repeats: bool) -> Iterator[Model]:
    options = {name: request.options.get(name) for name in _SHARED_OPTIONS}
    if not has_times:
        options["recency"] = 0
    repeaters = [part for part in PARTS.values() if part.includes_seen and counts_repeats]
    for part in (*FALLBACKS.values(), *repeaters):
        rule = built_in(part.as_model(), options)
        if has_times or "times" not in dict(rule.needs()):
            yield rule
