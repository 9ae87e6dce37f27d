"""Gathers what `--report` shows, beyond the figures that `eval` returns."""

from dataclasses import replace

from cfsql.engine.base import Row
from cfsql.engine.plan import step
from cfsql.output.html_report import Findings
from cfsql.ranking.model import Model
from cfsql.tasks.evaluate.examiner import Examiner
from cfsql.tasks.evaluate.runs import Evaluation
from cfsql.tasks.splits import Split

_EXAMPLE_USERS, _EXAMPLE_LENGTH = 3, 5


def findings(evaluation: Evaluation, split: Split, command: str) -> Findings:
    """The best is the entrant with the highest ndcg at the first length."""
    backend, entrants, examiner = (
        evaluation.data.backend,
        evaluation.entrants,
        evaluation.examiners[0],
    )
    runs = backend.rows(evaluation.answer())
    ranked = sorted(range(len(entrants)), key=lambda at: -runs[at]["ndcg"])
    rows = backend.rows(evaluation.answer(against=ranked[0]))
    # Another tool's lists have no reasons.
    at, model = next((at, one) for at in ranked if isinstance(one := entrants[at], Model))
    sides = {"learned from": examiner.cut.train, "hidden": examiner.cut.held}
    examples, histories = _examples(examiner, model, min(rows[at]["n"], _EXAMPLE_LENGTH))
    return Findings(
        rows=rows,
        best=rows[ranked[0]],
        settings=[
            one.as_flags() if isinstance(one, Model) else "another tool's lists" for one in entrants
        ],
        split=split,
        cutoff=examiner.cut.cutoff,
        sides={
            name: backend.rows(step("tasks/evaluate/sizes", events=side.events))[0]
            for name, side in sides.items()
        },
        notes=evaluation.notes,
        example_model=rows[at],
        examples=examples,
        histories=histories,
        command=command,
    )


def _examples(examiner: Examiner, model: Model, n: int) -> tuple[list[Row], list[Row]]:
    """Some users' lists with reasons, and their latest items."""
    backend, recommender = examiner.data.backend, examiner.recommender(model)
    earlier = examiner.cut.histories or examiner.cut.train
    known = examiner.test.among("user_id", earlier.pairs, "user_id")
    drawn = step("tasks/evaluate/drawn_users", test=known, size=_EXAMPLE_USERS).kept()
    ranking = examiner.ranking_by(recommender, drawn, "many")
    reasons = replace(ranking, rules=replace(ranking.rules, n=n)).reasons(best_only=True)
    hits, events = (x.among("user_id", drawn, "user_id") for x in (examiner.test, earlier.events))
    chosen = {(row["user_id"], row["item_id"]) for row in backend.rows(hits)}
    lines = [
        row | {"is_hit": (row["user_id"], row["item_id"]) in chosen}
        for row in backend.rows(recommender.answers.explanations(ranking, reasons, worded=True))
    ]
    latest = step(
        "tasks/evaluate/latest_items", events=events, labels=recommender.ids.labels(), size=3
    )
    return lines, backend.rows(latest)
