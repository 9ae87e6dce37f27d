"""What is checked before the work, so that a wrong call gets a message that names its cause."""

from collections.abc import Iterable, Mapping
from typing import Any

from cfsql.engine.base import Backend
from cfsql.engine.reporter import Reporter
from cfsql.errors import DataError
from cfsql.meanings import MEANINGS
from cfsql.options import checked, flag
from cfsql.parts import PARTS
from cfsql.parts.base import Neighbourly
from cfsql.parts.log import Log
from cfsql.ranking.model import MODEL_OPTIONS, SIDES, Model, has_effect

_ROLES = {
    "times": "time",
    "ratings": "rating",
    "baskets": "basket",
    "kinds": "event",
    "quantities": "quantity",
}


def check_needs(backend: Backend, log: Log, needs: Iterable[tuple[str, str]]) -> None:
    for need, asker in needs:
        if not backend.value(log.contents[need]):
            what = "kinds of event" if need == "kinds" else need
            raise DataError(
                f"{asker} needs {what}, and the data has none. Load it with "
                f"--columns {_ROLES[need]}=NAME, or do without {asker}."
            )
        if need == "times" and has_one_time(backend, log):
            backend.reporter.note(f"All times are equal, so {asker} has nothing to go by.")


def has_one_time(backend: Backend, log: Log) -> bool:
    return bool(backend.value(log.contents["earliest"]) == backend.value(log.contents["latest"]))


def check_kinds(backend: Backend, log: Log, weights: Iterable[tuple[str, float]]) -> None:
    if not (named := {kind.lower() for kind, _ in weights}):
        return
    rows = backend.rows(log.kinds)
    known = {name for row in rows for name in row.values()}
    shown = ", ".join(sorted({row["event"] for row in rows})[:20])
    if not named & known:
        raise DataError(f"--event-weights names no kind of event in the data, which has {shown}.")
    if absent := sorted(named - known):
        backend.reporter.note(f"--event-weights: the data has no {absent[0]!r}, only {shown}.")
    others = sorted(row["event"] for row in rows if named.isdisjoint(row.values()))
    if others and not named <= set(MEANINGS):
        left_out = ", ".join(others[:20])
        backend.reporter.note(f"--event-weights leaves out {left_out}: each weighs 1.")


def note_idle_options(
    reporter: Reporter, models: Iterable[Model], given: Mapping[str, Any], used: Iterable[str] = ()
) -> None:
    """Tells of the options that none of these models has a use for, but for those `used`."""
    models = list(models)
    own = [model for model in models if not model.is_stored]
    stated = [n for n in MODEL_OPTIONS if given.get(n) is not None and n not in set(used)]
    for name in dict.fromkeys(model.name for model in models if model.is_stored and stated):
        reporter.note(f"{name} keeps its own settings; only --n and the rules apply to it.")
    for name in stated if own else ():
        if not any(has_effect(name, model, given) for model in own):
            other = MODEL_OPTIONS[name].only_with
            names = " or ".join(dict.fromkeys(model.name for model in own))
            why = f"without {flag(other)}" if other and not given.get(other) else f"on {names}"
            reporter.note(f"{flag(name)} has no effect {why}.")
    for name, settings in checked(SIDES, given).items():
        part, both = name.removesuffix("_side"), {**given, **settings}
        for setting in (one for one in settings if not PARTS[part].applies(one, both)):
            reporter.note(f"{setting} has no effect in {flag(name)}.")


def note_idle_in_similar(reporter: Reporter, given: Mapping[str, Any], part: Neighbourly) -> None:
    for name in (*part.shape_votes, "damping", "trend", "mix"):
        if given.get(name) is not None:
            reporter.note(f"{flag(name)} has no effect on similar: it shapes scores.")
