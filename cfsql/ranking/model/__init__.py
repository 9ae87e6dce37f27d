"""The models: `Single`, `Blend` and `Ranked`, behind the interface `Model`."""

from cfsql.ranking.model.base import BUILT_IN, Model
from cfsql.ranking.model.blend import Blend
from cfsql.ranking.model.naming import (
    MODEL_OPTIONS,
    MODELS,
    PART_OPTIONS,
    SIDES,
    built_in,
    has_effect,
)
from cfsql.ranking.model.ranked import Ranked
from cfsql.ranking.model.saving import as_flags, as_json, as_options, restored, saved
from cfsql.ranking.model.single import Single

__all__ = [
    "BUILT_IN",
    "MODELS",
    "MODEL_OPTIONS",
    "PART_OPTIONS",
    "SIDES",
    "Blend",
    "Model",
    "Ranked",
    "Single",
    "as_flags",
    "as_json",
    "as_options",
    "built_in",
    "has_effect",
    "restored",
    "saved",
]
