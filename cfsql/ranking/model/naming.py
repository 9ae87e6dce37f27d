"""The models that have a name of their own, and the options that shape them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cfsql.errors import UsageError, check_choice
from cfsql.options import Option, assignments, check_names, checked
from cfsql.parts import FALLBACKS, PARTS
from cfsql.ranking.model.base import ALONE, BUILT_IN, Model
from cfsql.ranking.model.blend import Blend
from cfsql.ranking.model.single import Single

MODELS = (*BUILT_IN, "tuned")
PART_OPTIONS = {name: one for part in PARTS.values() for name, one in part.declared().items()}


def _side(flag: str, given: Any) -> dict[str, Any]:
    options = {name.replace("-", "_"): value for name, value in assignments(flag, given).items()}
    check_names(options, PART_OPTIONS)
    return checked(PART_OPTIONS, options)


# Where one part of a blend differs from the options that all share.
SIDES = {
    f"{name}_side": Option(
        None,
        "NAME=X,...",
        f"Settings for the {name} part of a blend alone, such as weight=count.",
        parse=_side,
        heading="Blends",
        kind=str,
    )
    for name, part in PARTS.items()
    if part.has_own_flag
}
MODEL_OPTIONS = PART_OPTIONS | Blend.declared() | SIDES


def built_in(name: str, given: Mapping[str, Any]) -> Model:
    """The model of this name, under the options among `given`."""
    check_choice("The model", name, BUILT_IN)
    blend = Blend(name, {}, **Blend.checked(given))
    shared, sides = checked(PART_OPTIONS, given), checked(SIDES, given)
    parts = {
        part: PARTS[part].taking(shared | sides.get(f"{part}_side", {}))
        for part in (blend.weights if name == "blend" else [ALONE[name]])
    }
    for part in parts.values():
        part.check()
    model: Model = replace(blend, parts=parts)
    if name != "blend":
        model = Single(name, parts, **Single.checked(given))
    if model.damping and not model.echoing:
        if model.is_personal:
            raise UsageError("--damping needs item neighbours. Use it with itemcf or blend.")
        return replace(model, damping=0.0)
    return model


def has_effect(name: str, model: Model, given: Mapping[str, Any]) -> bool:
    """Whether an option that was given changes this built-in model."""
    parts = model.parts.values()
    if name in PART_OPTIONS:
        return any(part.applies(name, given) for part in parts)
    if name in SIDES:
        return name.removesuffix("_side") in model.parts
    readers = [*parts, FALLBACKS.get(given.get("fallback", ""))]
    return {
        "half_life": bool(model.trend) or any(one and one.reads_half_life for one in readers),
        "slow_half_life": bool(model.trend),
        "damping": model.echoing is not None,
    }.get(name, name in model.declared())
