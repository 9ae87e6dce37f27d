"""Whether a model's settings were chosen on data that the test then asks about."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from cfsql.ranking.model import Model, restored
from cfsql.store import results
from cfsql.tasks.splits import Cut, Split, shown_time
from cfsql.workspace.base import Workspace
from cfsql.workspace.local import LocalWorkspace


def leak(workspace: Workspace, model: Model, split: Split, first: Cut) -> str | None:
    """A warning, unless `tune` kept the whole test out. `first` is the split's earliest cut."""
    saved = model.chosen_on or _split_of_twin(workspace, model)
    if saved is None or _is_kept_out(workspace, saved, split, first):
        return None
    advice = "give tune and eval the same split options"
    if split.is_by_time:
        advice = f"run `cfsql tune --split {split.split} --at '{shown_time(first.cutoff)}'` first"
    return (
        f"{model.name} was chosen under another split or on later data, so it may have seen these "
        f"test pairs. For fair figures, {advice}."
    )


def _split_of_twin(workspace: Workspace, model: Model) -> Mapping[str, Any] | None:
    """The split of `tuned`, if this model equals it. A fit of format 3 does not say its own."""
    if model.is_stored and isinstance(workspace, LocalWorkspace):
        tuned = results.tuned(workspace.store)
        if tuned and restored(model.name, tuned["model"]) == model:
            return dict(tuned["split"])
    return None


def _is_kept_out(workspace: Workspace, saved: Mapping[str, Any], split: Split, first: Cut) -> bool:
    theirs = Split.from_saved(saved)
    latest = saved.get("latest_seen") and datetime.fromisoformat(saved["latest_seen"])
    if first.cutoff:
        return bool(latest and latest < first.cutoff)
    earliest = workspace.backend.value(first.held.contents["earliest"])
    if latest and earliest and latest < earliest:  # such as a file of later events
        return True
    if (theirs.split, theirs.core) != (split.split, split.core):
        return False
    # With one seed, a smaller random test is part of a larger one.
    return split.split == "file" or (
        theirs.seed == split.seed and theirs.fraction >= split.fraction
    )
