"""`split`: writes the sides of a cut to files, for other tools to learn from."""

from pathlib import Path
from typing import Any

from cfsql.engine.plan import step
from cfsql.errors import DataError
from cfsql.output.files import FORMULA, NUMBER, OutputFile
from cfsql.parts.log import Log
from cfsql.tasks.splits import Split, cuts
from cfsql.workspace.base import Workspace

# The optional columns, and what parts/data/contents.sql counts them as.
_DETAILS = {
    "rating": "ratings",
    "rated_at": "times",
    "basket_id": "baskets",
    "event": "kinds",
    "quantity": "quantities",
}


def write_split(workspace: Workspace, split: Split, folder: Path) -> list[dict[str, Any]]:
    """Returns a row for each file."""
    backend, log = workspace.backend, workspace.log()
    empty = [name for name, counted in _DETAILS.items() if not backend.value(log.contents[counted])]
    endings = ["csv"]
    formulas = step("tasks/evaluate/formula_ids", events=log.events, formula=FORMULA, number=NUMBER)
    if backend.value(formulas["size"]):
        endings.append("parquet")
        workspace.reporter.note(
            "Some ids start like a formula, so CSV gives them an apostrophe. The .parquet files "
            "have them unchanged: use those."
        )
    written = []
    kind = "period" if split.periods else "fold" if split.folds > 1 else None
    for number, cut in enumerate(cuts(backend, log, split), 1):
        if cut.cutoff:
            workspace.reporter.note(f"The cut-off is {cut.cutoff}.")
        place = _made(folder / f"{kind}-{number}" if kind else folder)
        without_guests = Log.of(cut.held.events.among("user_id", cut.held.pairs, "user_id"))
        sides = {"train": cut.train, "test": without_guests, "histories": cut.histories}
        files: dict[Path, Log] = {
            place / f"{name}.{end}": side for name, side in sides.items() if side for end in endings
        }
        for path in files:
            workspace.check_target("--output", path, ())
        for path, side in files.items():
            rows = step("tasks/evaluate/written_side", events=side.events).without(*empty)
            workspace.deliver(OutputFile.of(path), rows)
            [sizes] = backend.rows(step("tasks/evaluate/sizes", events=side.events))
            written.append(
                {"file": str(path)} | {n: sizes[n] for n in ("events", "users", "items")}
            )
        backend.release([cut.train.events] if split.core else [])
    return written


def _made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(
            f"Cannot make the folder {folder}: {error.strerror}. Give --output another name."
        ) from error
    return folder
