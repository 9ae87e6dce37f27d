"""Starting and ending a trial, and who is in which of its arms."""

from dataclasses import asdict, dataclass
from hashlib import sha256

from cfsql.errors import UsageError, check_range
from cfsql.serving import lists
from cfsql.serving.target import Session, Target

_CURRENT = """
    select trial_no, control_share, placement, control_placement, control_model from trials
    where trial_no = (select max(trial_no) from trials) and ended_at is null
"""
_START = """
    insert into trials (
        trial_no, control_share, placement, control_placement, control_model, started_at
    )
    values ($number, $control_share, $placement, $control_placement, $control_model, $now)
    on conflict do nothing
"""


@dataclass(frozen=True)
class Trial:
    number: int
    control_share: float
    placement: str | None  # None is the default placement, for those who were told of the trial
    # The control gets one of these, or else the placement's best-sellers.
    control_placement: str | None
    control_model: str | None  # the name of another target

    def arm(self, user_id: str | None) -> str:
        """The same lot as PostgreSQL's cfsql.arm() draws. A visitor with no id gets the model."""
        if user_id is None:
            return "model"
        lot = int(sha256(f"{self.number}:{user_id}".encode()).hexdigest()[:8], 16) / 2**32
        return "control" if lot < self.control_share else "model"


def join(
    target: Target,
    placement: str | None,
    control: float,
    control_placement: str | None,
    control_model: str | None = None,
    anew: bool = False,
) -> Trial:
    """The current trial if it has these settings, and otherwise a new one."""
    check_range("--control", control, 0.001, 0.999)
    tried = lists.placement_name(target, placement)
    if control_placement is not None and lists.placement_name(target, control_placement) == tried:
        raise UsageError(f"A trial compares two placements, but both of its arms have {tried}.")
    settings = (float(control), placement, control_placement, control_model)
    with target.writing() as session:
        current = _current(session)
        if current and not anew and current == Trial(current.number, *settings):
            return current
        trial = Trial(session.value("select coalesce(max(trial_no), 0) + 1 from trials"), *settings)
        session.run(_START, **asdict(trial), now=session.now())
    return trial


def set_standing(
    target: Target, placement: str | None, control: float, control_placement: str | None = None
) -> Trial:
    """Sets the trial that every caller follows with no option. The same settings keep it going."""
    return join(target, lists.placement_name(target, placement), control, control_placement)


def end_standing(target: Target) -> None:
    with target.writing() as session:
        if (current := _current(session)) and current.placement is not None:
            ending = "update trials set ended_at = $now where trial_no = $number"
            session.run(ending, now=session.now(), number=current.number)


def standing(target: Target) -> Trial | None:
    """A trial pauses while one of its placements is not published, as after a rollback."""
    with target.reading() as session:
        current = _current(session)
        if current is None or current.placement is None:
            return None
        published = {name for (name,) in session.run("select name from placements")}
    is_served = {current.placement, current.control_placement} <= published | {None}
    return current if is_served else None


def _current(session: Session) -> Trial | None:
    found = session.run(_CURRENT)
    return Trial(*found[0]) if found else None
