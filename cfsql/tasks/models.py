"""The model that a command names: a built-in one with its options, a stored one, or a file."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cfsql.errors import DataError, UsageError, check_choice
from cfsql.options import check_names, checked
from cfsql.output.files import replacing
from cfsql.ranking.model import BUILT_IN, MODEL_OPTIONS, MODELS, Model, built_in, restored, saved
from cfsql.store import results
from cfsql.workspace.base import Workspace
from cfsql.workspace.local import with_database


def find_model(workspace: Workspace, name: str, options: Mapping[str, Any]) -> Model:
    """Call it outside a command: a stored model's settings are read in one of their own."""
    if (name := str(name)) in BUILT_IN:
        return built_in(name, options)
    checked(MODEL_OPTIONS, options)
    # A mistyped name is a wrong call even where there is no database.
    with workspace.command(create=name not in MODELS):
        return stored_model(workspace, name)


def stored_model(workspace: Workspace, name: str) -> Model:
    if is_model_file(name):
        return _read_model(name)
    if name == "tuned":
        if (found := results.tuned(with_database(workspace).store)) is None:
            raise DataError("There is no tuned model yet. Run `cfsql tune` first.")
        return replace(restored(name, found["model"]), chosen_on=found["split"])
    fitted = workspace.named_fits()
    check_choice("The model", name, tuple(dict.fromkeys([*MODELS, *fitted])))
    return replace(restored(name, fitted[name]), chosen_on=fitted[name].get("split"))


def is_model_file(name: str | Path) -> bool:
    return str(name).lower().endswith(".json")


def write_model(model: Model, path: Path) -> None:
    """With a line for each part, feature and tree, so that it can be read and compared."""

    def written(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(f"    {written(one)}" for one in value) + "\n  ]"
        return json.dumps(value, ensure_ascii=False)

    values = saved(model) | {"split": model.chosen_on}
    lines = (f'  "{name}": {written(value)}' for name, value in values.items())
    try:
        with replacing(path) as partial:
            partial.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}. Check --export.") from error


def _read_model(name: str) -> Model:
    try:
        values = json.loads(Path(name).read_bytes())
        model = restored(name, values)
        check_names(values, {**MODEL_OPTIONS, **saved(model), "split": None})
        chosen_on = dict(values.get("split") or {}) or None
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    except (KeyError, TypeError, ValueError, UsageError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise DataError(
            f"{name} is not a model: {cause.rstrip('.')}. `cfsql tune --export` writes one."
        ) from error
    return replace(model, chosen_on=chosen_on)


def check_new_name(name: str) -> None:
    if name in MODELS:
        raise UsageError(f"--as {name} is the name of a built-in model. Choose another.")
    if not re.fullmatch(r"[a-z0-9]+([_-][a-z0-9]+)*", name) or len(name) > 40:
        raise UsageError(
            "--as takes up to 40 small letters and digits, with single dashes or underscores "
            f"between them, such as weekly-email, not {name!r}."
        )
