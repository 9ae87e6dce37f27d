"""`eval`: scores what was asked for, and saves or shows the result."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from cfsql.engine.plan import Relation
from cfsql.output import html_report, sweep_plot
from cfsql.parts.baselines import Popular
from cfsql.ranking.model import Model
from cfsql.store import results
from cfsql.tasks import checks
from cfsql.tasks.evaluate import outside
from cfsql.tasks.evaluate.errors import rating_errors
from cfsql.tasks.evaluate.examiner import Examiner as Examiner
from cfsql.tasks.evaluate.findings import findings
from cfsql.tasks.evaluate.outside import OutsideLists
from cfsql.tasks.evaluate.request import Request
from cfsql.tasks.evaluate.runs import EVERYONE, SEGMENTS, Entrant, Evaluation
from cfsql.tasks.splits import Split
from cfsql.workspace.base import Workspace

_MANY_REPEATS = 1.1  # events a pair


def evaluate(workspace: Workspace, request: Request, command: str) -> Relation:
    """One row for each model, K and N, and with --segments for each segment.

    A report gives `command` as the way to make it again.
    """
    wanted, backend = request.wanted, workspace.backend
    for name, target in (("--plot", wanted.plot), ("--report", wanted.report)):
        if target is not None:
            workspace.check_target(name, Path(target), request.inputs)
    if wanted.save:
        workspace.store.check_ours("evaluations")
    if wanted.predict:
        models = _distinct(request.models)
        answer = rating_errors(backend, models, request.cuts(workspace))
        if wanted.save:
            _save(workspace, answer, models, request.split)
        return answer
    evaluation = _evaluation(workspace, request)
    for fold, cut in enumerate(request.cuts(workspace)):
        evaluation.take(cut, fold, request.split.folds)
    _suggest_rivals(workspace, request)
    answer = evaluation.answer()
    if wanted.report is not None:
        html_report.write_page(findings(evaluation, request.split, command), Path(wanted.report))
    if wanted.report is not None and not wanted.segments:
        answer = answer.where("segment_by is null").kept()
    if wanted.save:
        _save(workspace, answer, evaluation.entrants, request.split)
    if wanted.plot is not None:
        rows = [row for row in backend.rows(answer) if row["segment_by"] is None]
        sweep_plot.draw(rows, Path(wanted.plot))
    return answer if wanted.segments else answer.without("segment_by", "segment")


def _distinct(models: Sequence[Model]) -> list[Model]:
    return list({(model.name, model.k): model for model in models}.values())


def _evaluation(workspace: Workspace, request: Request) -> Evaluation:
    used = ("liked", "weight", "event_weights")
    checks.note_idle_options(workspace.reporter, request.models, request.options, used)
    models = _distinct(request.models)
    filler = Model.of_part(Popular(**vars(request.judge)), half_life=models[0].half_life)
    others = [
        OutsideLists(name, outside.read(workspace, source, request.reading), filler)
        for name, source in request.outside_lists.items()
    ]
    repeats = any(model.includes_seen for model in models)
    evaluation = Evaluation(
        workspace,
        [*models, *others],
        request.lengths,
        [EVERYONE, *SEGMENTS] if request.wanted.segments or request.wanted.report else [EVERYONE],
        replace(request.rules, include_seen=request.rules.include_seen or repeats),
        request.reading.for_companion(),
        request.judge,
    )
    if repeats and not request.rules.include_seen:
        evaluation.note("again implies --include-seen, which then holds for all models.")
    tuned = results.tuned(workspace.store) if "tuned" in {one.name for one in models} else None
    if tuned and Split.from_saved(tuned["split"]) != request.split:
        evaluation.note(
            "tuned was chosen under another split, so it may have seen these test pairs. "
            "For fair figures, give tune and eval the same split options."
        )
    if others and request.files.test is None:
        evaluation.note(
            "--lists are only fair if their tool learned from the train.csv that `cfsql split` "
            "writes for these options."
        )
    return evaluation


def _save(workspace: Workspace, answer: Relation, models: Sequence[Entrant], split: Split) -> None:
    settings = {(one.name, one.k): _settings(one) for one in models}
    results.save(
        workspace.store,
        "evaluations",
        answer=workspace.backend.table(answer),
        run_settings=[settings[row["model"], row["k"]] for row in workspace.backend.rows(answer)],
        split_settings=json.dumps({n: v for n, v in asdict(split).items() if v is not None}),
    )


def _settings(entrant: Entrant) -> str:
    if isinstance(entrant, OutsideLists):
        return json.dumps({"model": "lists"})
    return entrant.as_json() if entrant.parts else json.dumps({"model": entrant.name})


def _suggest_rivals(workspace: Workspace, request: Request) -> None:
    """The simplest things that a shop could do instead, where the data allows them."""
    backend, log = workspace.backend, workspace.log()
    names = list(dict.fromkeys(model.name for model in request.models))
    call = f"cfsql eval {' '.join(names)}"
    has_times = not checks.has_one_time(backend, log)
    is_timed = request.split.split in ("time", "file", "visits")
    how = " with the same options" if is_timed else " --split time" * has_times
    if has_times and "trending" not in names:
        backend.reporter.note(f"To compare with recent best-sellers: {call} trending{how}")
    repeats = backend.value(log.contents["events"]) / backend.value(log.pairs.count())
    if repeats > _MANY_REPEATS and "again" not in names:
        backend.reporter.note(
            f"Users often repeat. To compare with their own items: {call} again --include-seen{how}"
        )
