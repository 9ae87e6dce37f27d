"""What the users of each arm of a trial went on to do, and how sure that is."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from cfsql.errors import DataError, check_choice, check_range
from cfsql.serving import values
from cfsql.serving.console.queries import query
from cfsql.serving.target import Target, now

# The columns of estimates.sql: those that `outcome` gives, and those that only decide its words.
COLUMNS = (
    *("arm", "users", "conversion", "conversion_diff", "conversion_diff_ci", "conversion_ci"),
    *("converted", "value", "value_diff", "value_diff_ci", "value_ci", "users_needed"),
)
_FURTHER_COLUMNS = ("lead_percent", "imbalance", "valued", "unpriced", "has_sales")
_MOST_IMBALANCE = 3.29  # standard deviations, which chance exceeds once in a thousand trials
_FEWEST_OUTCOMES = 10  # of each kind in each arm, for the normal approximation

_TRIALS = """
    select trial_no, control_share, control_model, placement, control_placement, started_at,
        coalesce(ended_at, lead(started_at) over (order by trial_no))
    from trials order by trial_no
"""
_KINDS = "select distinct lower(event) from events where event is not null order by 1 limit 20"

Arm = dict[str, Any]


@dataclass(frozen=True)
class TrialRecord:
    number: int
    control_share: float
    control_model: str | None
    placement: str | None
    control_placement: str | None
    started_at: datetime
    ended_at: datetime | None  # at the latest when the next one started

    @property
    def subject(self) -> str:
        return f"“{self.placement}”" if self.placement else "the model"

    @property
    def rival(self) -> str:
        if self.control_placement:
            return f"“{self.control_placement}”"
        return "the control model" if self.control_model else "the best-sellers"


def trials(target: Target) -> list[TrialRecord]:
    """The oldest first."""
    at = target.as_time
    return [
        TrialRecord(number, share, model, name, rival, at(start), end and at(end))
        for number, share, model, name, rival, start, end in target.rows(_TRIALS)
    ]


@dataclass(frozen=True)
class Outcome:
    """All that the table, the notes, the report and the console say of a trial."""

    trial: TrialRecord
    until: datetime
    goal: str | None
    worth: str | None
    lift: float
    control: Arm
    model: Arm
    other_kinds: list[str]  # the recorded kinds of event, if the goal is not among them

    @property
    def users(self) -> int:
        return int(self.control["users"] + self.model["users"])

    @property
    def measure(self) -> str:
        """The column by which the trial is judged."""
        return "value" if self.worth else "conversion"

    @property
    def goal_in_words(self) -> str:
        if self.goal:
            return f"a “{self.goal}” event"
        return "a purchase" if self.model["has_sales"] else "a click or another choice"

    @cached_property
    def verdict(self) -> str:
        """`unbalanced`, `too few`, `better`, `worse`, `too small` or `level`."""
        if abs(self.model["imbalance"]) > _MOST_IMBALANCE:
            return "unbalanced"
        if min(map(self._fewest, (self.control, self.model))) < _FEWEST_OUTCOMES:
            return "too few"
        lead = self.model[f"{self.measure}_diff"]
        if abs(lead) > self.model[f"{self.measure}_diff_ci"]:
            return "better" if lead > 0 else "worse"
        return "too small" if self.users < (self.model["users_needed"] or 0) else "level"

    def _fewest(self, arm: Arm) -> int:
        unconverted = arm["users"] - arm["converted"]
        return int(arm["valued"] if self.worth else min(arm["converted"], unconverted))

    @property
    def headline(self) -> tuple[str, str, str]:
        """A sentence in three parts, of which the second is to be stressed."""
        subject, rival = self.trial.subject, self.trial.rival
        measure = "value for each user" if self.worth else "conversion"
        if self.verdict == "unbalanced":
            why = ": its two groups are not the sizes that they should be."
            return "", "This trial cannot be trusted", why
        if self.verdict in ("too few", "too small"):
            return "", "It is too early to tell", f" whether {subject} does better than {rival}."
        if self.verdict == "level":
            return f"With {subject} and with {rival}, ", f"{measure} was about the same", "."
        way = "higher" if self.verdict == "better" else "lower"
        change = f"{measure} was {abs(self.model['lead_percent']):.1f}% {way}"
        return (
            f"With {subject}, ",
            change,
            f" than with {rival}, and that is unlikely to be chance.",
        )

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.other_kinds:
            kinds = ", ".join(self.other_kinds)
            found.append(f"No event is of the kind {self.goal!r}. The recorded kinds are {kinds}.")
        if self.verdict == "unbalanced":
            found.append(
                f"The arms' sizes are off: the control has {self.control['users']:,} of "
                f"{self.users:,} users, and should have about {self.trial.control_share:.1%}. "
                "Records of one arm were probably lost or deleted, so do not trust the comparison."
            )
        if self.verdict in ("too few", "too small"):
            found.append(f"The trial is too small to tell. {self._what_it_needs}")
        if unpriced := self.control["unpriced"] + self.model["unpriced"]:
            found.append(
                f"The value leaves out the sales of items that have no {self.worth} in the "
                f"published catalogue: {unpriced:,} in all."
            )
        return found

    @property
    def _what_it_needs(self) -> str:
        if (needed := self.model["users_needed"] or 0) > self.users:
            return (
                f"It has {self.users:,} users, and needs about {needed:,} to show a lift of "
                f"{self.lift:g}% in {self.measure}."
            )
        whom = "bought" if self.worth else f"converted, and {_FEWEST_OUTCOMES} who did not"
        return f"Each arm needs at least {_FEWEST_OUTCOMES} users who {whom}."


def outcome(
    target: Target,
    goal: str | None = None,
    worth: str | None = None,
    lift: float = 10,
    number: int | None = None,
    until: object = None,
) -> Outcome:
    """The outcome of the trial with that number, or else of the latest."""
    check_range("--lift", lift, 0.01, 1_000)
    end = now() if until is None else values.time("--until", until)
    trial = _chosen(target, number)
    end = min(end, trial.ended_at or end)
    if worth is not None:
        _check_worth(target, worth)
    rows = target.rows(
        query(target, "estimates"),
        trial_no=trial.number,
        until=end,
        goal=goal or "",
        worth=worth or "",
        control_share=trial.control_share,
        lift=float(lift),
    )
    arms = [dict(zip(COLUMNS + _FURTHER_COLUMNS, row, strict=True)) for row in rows]
    if len(arms) < 2:
        raise DataError(
            f"In trial {trial.number}, an arm is still empty. A user joins with their first list "
            "from the trial's placement."
        )
    is_unmet = goal and not any(arm["converted"] for arm in arms)
    kinds = [kind for (kind,) in target.rows(_KINDS)] if is_unmet else []
    other_kinds = [] if (goal or "").lower() in kinds else kinds
    return Outcome(trial, end, goal, worth, lift, arms[0], arms[1], other_kinds)


def _chosen(target: Target, number: int | None) -> TrialRecord:
    by_number = {str(trial.number): trial for trial in trials(target)}
    if not by_number:
        raise DataError(
            f"No trial has run in {target.name}. Add a [trial] to cfsql.toml, or start one with "
            "`cfsql serve --control 0.5`."
        )
    name = list(by_number)[-1] if number is None else str(number)
    check_choice("--trial", name, tuple(by_number))
    return by_number[name]


def _check_worth(target: Target, worth: str) -> None:
    names = [name for (name,) in target.rows("select name from attribute_names where is_number")]
    if worth not in names:
        choices = f"It has {', '.join(sorted(names))}." if names else "Load one, and publish again."
        raise DataError(
            f"--worth: the published catalogue has no column of numbers named {worth!r}. {choices}"
        )
