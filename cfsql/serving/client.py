"""`cfsql.live(TARGET)`: lists from a published model, and the events that move them."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from cfsql.errors import UsageError, check_range
from cfsql.serving import Address, erasure, lists, merging, recording, shown, target_at, values
from cfsql.serving import trial as trials
from cfsql.serving.target import Target, now
from cfsql.serving.trial import Trial

Listed = dict[str, Any]
Filter = Mapping[str, object] | None

_TRIAL_SECONDS = 1  # for which the target's own trial is not looked up again


def live(
    target: Address,
    *,
    control: float | None = None,
    control_placement: str | None = None,
    control_model: Address | None = None,
    new_trial: bool = False,
    rest_after: int | None = None,
    rest_days: float = 7,
) -> "Live":
    """Opens what `cfsql publish` wrote to a SQLite file or a postgresql:// URL.

    A share `control` of the users gets the best-sellers, the lists of `control_placement`, or those
    of the target `control_model`. Without it, the trial of cfsql.toml runs, if there is one. An
    item that a user was shown `rest_after` times in `rest_days` days, and never touched, is left
    out.
    """
    if control is None and (control_placement or control_model or new_trial):
        raise UsageError("A trial needs --control, the share of users in its control arm.")
    if control_placement and control_model:
        raise UsageError("A trial has one control: a placement, or the model of another target.")
    if rest_after is not None:
        check_range("--rest-after", rest_after, 1, 200, whole=True)
    check_range("--rest-days", rest_days, 0, shown.KEPT_DAYS)
    trial, other = None, None if control_model is None else Live(control_model)
    if control is not None:
        with target_at(target) as opened:
            opened.publication()
            other_name = other.target.name if other else None
            trial = trials.join(opened, None, control, control_placement, other_name, new_trial)
    return Live(target, trial, other, rest_after, rest_days)


@dataclass(frozen=True)
class Treatment:
    """What a user's call for a placement is answered from."""

    target: Target
    placement: str | None
    personal: bool  # False leaves only the best-sellers
    resting: list[str]
    trial: Trial | None
    arm: str | None


class Live:
    """Made by `live`, for any thread or process. Each call reads the latest publication."""

    def __init__(
        self,
        address: Address,
        trial: Trial | None = None,
        control_model: "Live | None" = None,
        rest_after: int | None = None,
        rest_days: float = 0,
    ) -> None:
        self._arguments = (address, trial, control_model, rest_after, rest_days)
        self.target = target_at(address)
        self.target.publication()
        # A control model is told of all that happens too, or the comparison would not be fair.
        # It comes first, so that a write which fails and is repeated is in the target once.
        self._targets = [control_model.target, self.target] if control_model else [self.target]
        self.is_in_process = all(one.is_in_process for one in self._targets)
        self._own_trial, self._rest_after, self._rest_days = trial, rest_after, rest_days
        self._standing_trial: Trial | None = None
        self._standing_until = 0.0
        self._shown = shown.ShownRecords(self.target)

    def __reduce__(self) -> tuple[Any, ...]:
        return Live, self._arguments

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._shown.close()
        for target in self._targets:
            target.close()

    def recommend(
        self,
        user: object = None,
        items: object = None,
        n: int = 10,
        exclude: object = None,
        filter: Filter = None,
        *,
        placement: str | None = None,
        after: str | None = None,
    ) -> lists.Page:
        """The list of a user, of a visit's `items` (the oldest first), of both, or of no one.

        `filter` maps a column of the catalogue to a value, or to several of which one must match.
        For the next page, pass the list's attribute `next` as `after`.
        """
        user_id = _user_id(user)
        given = self.treatment(user_id, placement)
        asked = (user_id, items, n, exclude, filter, given.placement, after)
        page = lists.recommend(given.target, *asked, given.personal, given.resting)
        if given.trial or self._rest_after:
            self._note(user_id, page, given)
        return page

    def similar(
        self,
        item: object,
        n: int = 10,
        exclude: object = None,
        filter: Filter = None,
        *,
        user: object = None,
        placement: str | None = None,
        after: str | None = None,
    ) -> lists.Page:
        """An item's neighbours, without those that the `user` has. An unknown item has none."""
        user_id = _user_id(user)
        given = self._treatment(user_id, placement, resting=[])
        # An item has no neighbours among the best-sellers, so those cannot be its control.
        if not (given.trial and given.trial.control_placement):
            given = Treatment(self.target, placement, True, [], None, None)
        asked = (item, n, exclude, filter, user_id, given.placement, after)
        page = lists.similar(given.target, *asked)
        if given.trial:
            self._note(user_id, [], given)
        return page

    def rank(self, user: object, items: object, *, placement: str | None = None) -> list[Listed]:
        """Each of the given items once, in the user's order. Unknown items come last."""
        user_id = _user_id(user)
        given = self._treatment(user_id, placement, resting=[])
        ranked = lists.rank(given.target, user_id, items, given.placement, given.personal)
        if given.trial:
            self._note(user_id, [], given)
        return ranked

    def arm(self, user: object, placement: str | None = None) -> str | None:
        """`control` or `model`, or None if the placement is in no trial."""
        trial = self._trial_of(placement)
        return trial.arm(_user_id(user)) if trial else None

    def treatment(self, user_id: str | None, placement: str | None = None) -> Treatment:
        """What `recommend` would give this user. Asking records nothing."""
        return self._treatment(user_id, placement, self._resting(user_id))

    def _treatment(
        self, user_id: str | None, placement: str | None, resting: list[str]
    ) -> Treatment:
        trial = self._trial_of(placement)
        arm = trial.arm(user_id) if trial else None
        if trial is None or arm == "model":
            return Treatment(self.target, placement, True, resting, trial, arm)
        if trial.control_model:
            return Treatment(self._targets[0], None, True, resting, trial, arm)
        other = trial.control_placement
        return Treatment(self.target, other or placement, bool(other), resting, trial, arm)

    def _trial_of(self, placement: str | None) -> Trial | None:
        if self._own_trial is None and time.monotonic() > self._standing_until:
            self._standing_trial = trials.standing(self.target)
            self._standing_until = time.monotonic() + _TRIAL_SECONDS
        trial = self._own_trial or self._standing_trial
        if trial is None or placement == trial.placement:
            return trial
        if placement is not None and trial.placement is not None:
            return None
        default = lists.placement_name(self.target, None)
        return trial if default == (placement or trial.placement) else None

    def _resting(self, user_id: str | None) -> list[str]:
        if not (self._rest_after and user_id):
            return []
        since = now() - timedelta(self._rest_days)
        return shown.resting(self.target, user_id, self._rest_after, since)

    def _note(self, user_id: str | None, listed: list[Listed], given: Treatment) -> None:
        if user_id is not None:
            items = [one["item_id"] for one in listed]
            self._shown.add(user_id, items, given.trial.number if given.trial else None, given.arm)

    def record(
        self,
        user: object,
        item: object,
        event: str | None = None,
        time: datetime | str | float | None = None,
        *,
        quantity: float | None = None,
        rating: float | None = None,
        basket_id: object = None,
        placement: str | None = None,
        event_id: object = None,
    ) -> None:
        """Stores an event, which counts in the user's next list. Its time is now by default.

        An event that is sent again, with the same `event_id` or the same time, counts once.
        """
        fields = (user, item, time, event, quantity, rating, basket_id, placement, event_id)
        self.record_all([dict(zip(values.EVENT_FIELDS, fields, strict=True))])

    def record_all(self, events: Iterable[Mapping[str, Any]]) -> int:
        """Stores all the events or none, and returns how many were new. Each has `user_id`,
        `item_id` and perhaps the others."""
        checked = [values.event(one) for one in events]
        return [recording.record(target, checked) for target in self._targets][-1]

    def set_available(self, item: object, available: bool) -> None:
        """An item that is not available is in no list, whatever is published later."""
        if available not in (True, False):
            raise UsageError("available must be true or false.")
        for target in self._targets:
            recording.set_available(target, values.text("item", item), bool(available))

    def merge(self, visitor: object, user: object) -> int:
        """Gives a visitor's events so far, at most 10,000, to a user. Returns how many they are."""
        ids = values.text("visitor", visitor), values.text("user", user)
        return [merging.merge(target, *ids) for target in self._targets][-1]

    def erase(self, user: object) -> None:
        """Deletes all that the target has of a user and their merged visitors. Nothing that they
        did until now is taken in again."""
        for target in self._targets:
            erasure.erase(target, [values.text("user", user)])

    def lift_erasure(self, user: object) -> bool:
        """Lets a user's earlier events in again. Returns whether the user was erased."""
        user_ids = [values.text("user", user)]
        return bool([erasure.lift(target, user_ids) for target in self._targets][-1])

    def check(self) -> None:
        """Raises DatabaseError if the target cannot be read, or has failed to take an event and
        still takes none."""
        for target in self._targets:
            target.publication()
            recording.check(target)

    def publication(self) -> dict[str, Any]:
        """The `model` of the default placement, and `published_at`."""
        return self.target.publication()


def _user_id(user: object) -> str | None:
    return None if user is None else values.text("user", user)
