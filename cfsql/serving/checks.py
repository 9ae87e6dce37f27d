"""Whether a new publication may replace the one that is being served."""

from collections.abc import Collection
from dataclasses import dataclass

from cfsql.errors import DataError
from cfsql.serving.target import Session

_ITEM = "eligible item"


class Refused(DataError):
    """A publication is empty, or has lost so much that its data is probably at fault."""


@dataclass(frozen=True)
class _Placement:
    number: int
    model: str
    settings: str
    items: int  # that its rules allow


@dataclass(frozen=True)
class Comparison:
    users: int
    items: int  # that some placement may list
    faults: list[str]
    notes: list[str]

    def check(self, name: str) -> None:
        if self.faults:
            raise Refused(
                f"The publication is refused, and {name} stays as it was: "
                f"{', and '.join(self.faults)}. Look for a cut export, a wrong catalogue or an "
                "empty list in a rule. If the change is meant, add --force."
            )


def compare(session: Session, old: str, new: str, made: Collection[str]) -> Comparison:
    """`old` and `new` are the tables' prefixes, and `made` the placements that are not carried."""
    before, after = _placements(session, old), _placements(session, new)
    # Other rules may rightly allow fewer items, but no rule changes who the users are.
    continued = [one for one in after if one in before and before[one].model == after[one].model]
    alike = [one for one in continued if before[one].settings == after[one].settings]
    had_users, users = (session.value(f"select count(*) from {one}users") for one in (old, new))
    had_items = _eligible(session, old, [before[one] for one in alike])
    items = _eligible(session, new, [after[one] for one in alike])

    faults = []
    if not users or (continued and _has_lost_a_third(had_users, users)):
        faults.append(f"it has {_counted(users, 'user')}, where the last had {had_users:,}")
    if not any(after[one].items for one in made):
        had = _eligible(session, old, [before[one] for one in made if one in before])
        faults.append(f"it has 0 eligible items, where the last had {had:,}")
    elif _has_lost_a_third(had_items, items):
        faults.append(f"it has {_counted(items, _ITEM)}, where the last had {had_items:,}")

    notes = []
    for name in made:
        had = before[name].items if name in alike else 0
        if not after[name].items or _has_lost_a_third(had, after[name].items):
            earlier = f", where it had {had:,}" if had else ""
            has = _counted(after[name].items, _ITEM)
            notes.append(f"The placement {name} has {has}{earlier}.")
    return Comparison(users, _eligible(session, new, after.values()), faults, notes)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _has_lost_a_third(before: int, after: int) -> bool:
    return before > 0 and 3 * after <= 2 * before


def _placements(session: Session, prefix: str) -> dict[str, _Placement]:
    sizes: dict[int, int] = dict(
        session.run(
            f"select placement_no, count(*) from {prefix}best_sellers group by placement_no"
        )
    )
    return {
        name: _Placement(number, model, settings, sizes.get(number, 0))
        for number, name, model, settings in session.run(
            f"select placement_no, name, model, settings from {prefix}placements"
        )
    }


def _eligible(session: Session, prefix: str, placements: Collection[_Placement]) -> int:
    count: int = session.value(
        f"select count(distinct item_no) from {prefix}best_sellers "
        "where placement_no in (select cast(value as integer) from json_each($numbers))",
        numbers=[str(one.number) for one in placements],
    )
    return count
