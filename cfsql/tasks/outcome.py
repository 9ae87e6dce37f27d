"""`outcome`: what the users of each arm of a trial went on to do, and how sure that is."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from cfsql.engine.base import Backend, Row
from cfsql.engine.plan import Relation, step
from cfsql.engine.reporter import counted
from cfsql.errors import DataError, check_choice, check_range
from cfsql.serving import values
from cfsql.serving.target import Target, now, sql

_ARM_COLUMNS = ("arm", "users", "converted", "total_value", "total_squares", "unpriced")
_MOST_IMBALANCE = 3.29  # standard deviations, which chance exceeds once in a thousand trials
_FEWEST_OUTCOMES = 10  # of each kind in each arm, for the normal approximation


@dataclass(frozen=True)
class Findings:
    """All that the notes and the report say."""

    trial_no: int
    control_share: float
    control_model: str | None
    started_at: datetime
    until: datetime
    goal: str | None
    worth: str | None
    lift: float
    control: Row
    model: Row
    unpriced: int

    @property
    def users(self) -> int:
        return int(self.control["users"] + self.model["users"])

    @cached_property
    def verdict(self) -> str:
        """On conversion: `unbalanced`, `too few`, `better`, `worse`, `too small` or `level`."""
        arms, needed = (self.control, self.model), self.model["users_needed"]
        if abs(self.model["imbalance"]) > _MOST_IMBALANCE:
            return "unbalanced"
        if any(min(a["converted"], a["users"] - a["converted"]) < _FEWEST_OUTCOMES for a in arms):
            return "too few"
        if abs(self.model["conversion_diff"]) > self.model["conversion_diff_ci"]:
            return "better" if self.model["conversion_diff"] > 0 else "worse"
        return "too small" if self.users < needed else "level"

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.verdict == "unbalanced":
            found.append(
                f"The arms' sizes are off: the control has {self.control['users']:,} of "
                f"{self.users:,} users, and should have about {self.control_share:.1%}. Records of "
                "one arm were probably lost or deleted, so do not trust the comparison."
            )
        if self.verdict in ("too few", "too small"):
            needed = self.model["users_needed"]
            found.append(
                f"The trial is too small to tell. It has {self.users:,} users, and needs about "
                f"{needed:,} to show a lift of {self.lift:g}% in conversion."
                if needed and needed > self.users
                else f"The trial is too small to tell. Each arm needs at least {_FEWEST_OUTCOMES} "
                f"users who converted, and {_FEWEST_OUTCOMES} who did not."
            )
        if self.unpriced:
            found.append(
                f"The value leaves out {counted(self.unpriced, 'event')} whose item has no "
                f"{self.worth} in the published catalogue."
            )
        return found


def outcome(
    backend: Backend,
    target: Target,
    goal: str | None,
    worth: str | None,
    lift: float,
    trial: int | None,
    until: object,
) -> tuple[Relation, Findings]:
    """The answer, and what to say of it."""
    check_range("--lift", lift, 0.01, 1_000)
    end = now() if until is None else values.time("--until", until)
    trial_no, share, control_model, started_at = _trial(target, trial)
    if worth is not None:
        _check_worth(target, worth)
    rows = target.rows(
        sql("arms"), trial_no=trial_no, until=end, goal=goal or "", worth=worth or ""
    )
    arms = [dict(zip(_ARM_COLUMNS, row, strict=True)) for row in rows]
    if len(arms) < 2:
        raise DataError(
            f"Trial {trial_no} has {counted(sum(arm['users'] for arm in arms), 'user')} so far, "
            "and an arm is still empty. A user joins with their first request to /recommend."
        )
    if goal and not any(arm["converted"] for arm in arms):
        _note_other_kinds(backend, target, goal)

    estimates = step("tasks/outcome/estimates", arms=arms, control_share=share, lift=lift)
    estimates = estimates.requested()
    control, model = backend.rows(estimates)
    unpriced = sum(arm["unpriced"] for arm in arms)
    about = (trial_no, share, control_model, target.as_time(started_at), end)
    findings = Findings(*about, goal, worth, lift, control, model, unpriced)
    return estimates.without("imbalance"), findings


def _trial(target: Target, number: int | None) -> tuple[int, float, str | None, object]:
    trials = target.rows(
        "select trial_no, control_share, control_model, started_at from trials order by trial_no"
    )
    if not trials:
        raise DataError(
            f"No trial has run in {target.name}. Start one with `cfsql serve TARGET --control 0.5`."
        )
    by_number = {str(row[0]): row for row in trials}
    if number is None:
        return trials[-1]
    check_choice("--trial", str(number), tuple(by_number))
    return by_number[str(number)]


def _check_worth(target: Target, worth: str) -> None:
    names = [name for (name,) in target.rows("select name from attribute_names where is_number")]
    if worth not in names:
        choices = f"It has {', '.join(sorted(names))}." if names else "Load one, and publish again."
        raise DataError(
            f"--worth: the published catalogue has no column of numbers named {worth!r}. {choices}"
        )


def _note_other_kinds(backend: Backend, target: Target, goal: str) -> None:
    distinct = "select distinct event from events where event is not null order by event limit 20"
    kinds = [kind for (kind,) in target.rows(distinct)]
    if kinds and goal not in kinds:
        backend.reporter.note(
            f"No event is of the kind {goal!r}. The recorded kinds are {', '.join(kinds)}."
        )
