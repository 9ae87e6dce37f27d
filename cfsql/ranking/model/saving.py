"""A model as plain values: for a fit, a file or a publication, and as the flags that give it."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfsql.errors import check_choice, check_range
from cfsql.options import check_names, checked, flag
from cfsql.parts import PAIR, PARTS
from cfsql.parts.base import Neighbourly, Part
from cfsql.parts.settings import Similarity
from cfsql.ranking.model.base import Model
from cfsql.ranking.model.blend import Blend
from cfsql.ranking.model.naming import PART_OPTIONS, built_in
from cfsql.ranking.model.ranked import RANKED, Ranked
from cfsql.ranking.ranker import Ranker

_OF_A_RANKER = ("trend", "half_life", "slow_half_life", "learn_from")
# The saved settings of ItemCF and UserCF always list these, and others where they are not usual.
_ALWAYS_SAVED = (*Similarity.declared(), "power", "novelty")


def saved(model: Model) -> dict[str, Any]:
    """The model's kind and options, from which `restored` makes it again."""
    if isinstance(model, Ranked):
        members = [
            {"part": part.name, "share": model.weights[name], **_plain(part.differences({}))}
            for name, part in model.parts.items()
        ]
        own = {name: getattr(model, name) for name in _OF_A_RANKER}
        return {"model": model.kind, "parts": members, **own, **model.ranker.saved()}
    parts = [*model.parts.values()]
    usual = {name: getattr(parts[0], name) for name in _ALWAYS_SAVED if type(parts[0]) in PAIR}
    options = as_options(model, **usual)
    if tuple(map(type, parts)) == PAIR:
        options.setdefault(f"{PAIR[1].name}_side", {})
    return {"model": model.kind, **_plain(options)}


def restored(name: str, values: Mapping[str, Any]) -> Model:
    """The model that `saved` gave these values for, under this name."""
    if values["model"] != RANKED:
        return replace(built_in(values["model"], values), name=name)
    members = [_member(one) for one in values["parts"]]
    ranker = Ranker.from_saved(values, [part for part, _ in members])
    own = Ranked.checked({option: values.get(option) for option in _OF_A_RANKER})
    return replace(Ranked.over(members, ranker, **own), name=name)


def as_json(model: Model) -> str:
    return json.dumps(saved(model))


def as_options(model: Model, **shared: Any) -> dict[str, Any]:
    """The fewest keywords that give this model again, with those that are passed."""
    sides: dict[str, Any] = {}
    # Parts that have no flag of their own get the first say in what is shared.
    order = sorted(model.parts.values(), key=lambda part: part.has_own_flag)
    for at, part in enumerate(order):
        for setting, value in part.differences(shared).items():
            if any(other.applies(setting, shared) for other in order[:at]):
                sides.setdefault(f"{part.name}_side", {})[setting] = value
            else:
                shared[setting] = value
    own = {
        name: getattr(model, name)
        for name, declared in model.declared().items()
        if getattr(model, name) != declared.default and name != "mix"
    }
    mix = {"mix": model.mix} if isinstance(model, Blend) and len(model.parts) > 1 else {}
    return shared | own | mix | sides


def as_flags(model: Model) -> str:
    """The model and its options as they are typed after a command, or a ranker's summary."""
    if isinstance(model, Ranked):
        features = ", ".join(dict.fromkeys(one.name for one in model.ranker.features))
        return f"{model.kind} over {', '.join(model.parts)}, with {features}"
    words, [first, *_] = [model.kind], model.parts.values()
    usual = {"k": first.k} if isinstance(first, Neighbourly) else {}
    for name, value in _plain(usual | as_options(model)).items():
        words += [flag(name)] if value is True else [flag(name), _typed(value)]
    return shlex.join(words)


def _member(values: Mapping[str, Any]) -> tuple[Part, float]:
    """One part of a saved ranker, and its weight."""
    check_choice("A part", values["part"], tuple(PARTS))
    check_range("A part's share", values["share"], 0, 16)
    check_names(values, PART_OPTIONS, dict.fromkeys(("part", "share")))
    part = PARTS[values["part"]].taking(checked(PART_OPTIONS, values))
    part.check()
    return part, float(values["share"])


def _plain(value: Any) -> Any:
    """Pairs as a mapping, and other tuples as lists."""
    if isinstance(value, dict):
        return {name: _plain(one) for name, one in value.items()}
    if isinstance(value, tuple):
        return dict(value) if value and isinstance(value[0], tuple) else list(value)
    return value


def _typed(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={_typed(setting)}" for name, setting in value.items())
    if isinstance(value, list):
        return ",".join(value)
    return str(value)
