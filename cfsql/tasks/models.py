"""The model that a command names: a built-in one with the command's options, or a stored one."""

import re
from collections.abc import Mapping
from typing import Any

from cfsql.errors import DataError, UsageError, check_choice
from cfsql.options import checked
from cfsql.ranking.model import BUILT_IN, MODEL_OPTIONS, MODELS, Model
from cfsql.store import results
from cfsql.workspace.base import Workspace


def find_model(workspace: Workspace, name: str, options: Mapping[str, Any]) -> Model:
    """Call it outside a command: a stored model's settings are read in one of their own."""
    if name in BUILT_IN:
        return Model.named(name, options)
    checked(MODEL_OPTIONS, options)
    # A mistyped name is a wrong call even where there is no database.
    with workspace.command(create=name not in MODELS):
        return stored_model(workspace, name)


def stored_model(workspace: Workspace, name: str) -> Model:
    if name == "tuned":
        if (found := results.tuned(workspace.store)) is None:
            raise DataError("There is no tuned model yet. Run `cfsql tune` first.")
        return Model.from_saved(name, found["model"])
    fitted = workspace.named_fits()
    check_choice("The model", name, tuple(dict.fromkeys([*MODELS, *fitted])))
    return Model.from_saved(name, fitted[name])


def check_new_name(name: str) -> None:
    if name in MODELS:
        raise UsageError(f"--as {name} is the name of a built-in model. Choose another.")
    if not re.fullmatch(r"[a-z0-9]+([_-][a-z0-9]+)*", name) or len(name) > 40:
        raise UsageError(
            "--as takes up to 40 small letters and digits, with single dashes or underscores "
            f"between them, such as weekly-email, not {name!r}."
        )
