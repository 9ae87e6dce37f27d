"""`cfsql.live(TARGET)`: lists from a published model, and the events that move them."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, Self

from cfsql.errors import UsageError, check_choice, check_range
from cfsql.serving import Address, target_at, values
from cfsql.serving.target import SHOWN_DAYS, Row, now, sql
from cfsql.serving.trial import ShownRecords, Trial

Listed = dict[str, Any]

_RECORD = (
    f"insert into events ({', '.join(values.EVENT_FIELDS)}) "
    f"values (${', $'.join(values.EVENT_FIELDS)})"
)
_SET_AVAILABLE = (
    "insert into availability values ($item_id, $available) "
    "on conflict (item_id) do update set available = excluded.available"
)


def live(
    target: Address,
    *,
    control: float | None = None,
    control_model: Address | None = None,
    new_trial: bool = False,
    rest_after: int | None = None,
    rest_days: float = 7,
) -> "Live":
    """Opens what `cfsql publish` wrote to a SQLite file or a postgresql:// URL.

    A share `control` of the users gets the best-sellers, or the lists of `control_model`. An item
    that a user was shown `rest_after` times in `rest_days` days, and never touched, is left out.
    """
    if control is not None:
        check_range("--control", control, 0.001, 0.999)
    elif control_model is not None or new_trial:
        raise UsageError("A trial needs --control, the share of users in its control arm.")
    if rest_after is not None:
        check_range("--rest-after", rest_after, 1, 200, whole=True)
    check_range("--rest-days", rest_days, 0, SHOWN_DAYS)
    other = None if control_model is None else Live(control_model)
    other_name, trial = other.target.name if other else None, None
    if control is not None:
        with target_at(target) as opened:
            trial = Trial.joined(opened, float(control), other_name, new_trial)
    return Live(target, trial, other, rest_after, rest_days)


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
        self._trial, self._control_model = trial, control_model
        self._rest_after, self._rest_days = rest_after, rest_days
        self._shown = ShownRecords(self.target, trial) if trial or rest_after else None
        # A control model is told of all that happens too, or the comparison would not be fair.
        # It comes first, so that a write which fails and is repeated is in the target once.
        self._targets = [control_model.target, self.target] if control_model else [self.target]
        self.is_in_process = all(one.is_in_process for one in self._targets)

    def __reduce__(self) -> tuple[Any, ...]:
        return Live, self._arguments

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._shown:
            self._shown.close()
        for target in self._targets:
            target.close()

    def recommend(
        self,
        user: object = None,
        items: object = None,
        n: int = 10,
        exclude: object = None,
        filter: Mapping[str, object] | None = None,
    ) -> list[Listed]:
        """The list of a user, of a visit's `items` (the oldest first), of both, or of no one.

        `filter` maps a column of the catalogue to a value, or to several of which one must match.
        """
        user_id = None if user is None else values.text("user", user)
        arm = self.arm(user_id)
        source = self._control_model if arm == "control" else self
        rules = self._rules(n, exclude, filter)
        rules["exclude"] += self._resting(user_id)
        rows = (source or self).target.listed(
            "recommend",
            user_id=user_id,
            items=values.texts("items", items, values.MAX_ITEMS),
            personal=source is not None,
            **rules,
        )
        listed = _as_dicts(rows)
        if self._shown and user_id:
            self._shown.add(user_id, arm, [one["item_id"] for one in listed])
        return listed

    def arm(self, user: object) -> str | None:
        """`control` or `model`, or None without a trial. A visitor with no id gets the model."""
        if self._trial is None:
            return None
        return "model" if user is None else self._trial.arm(values.text("user", user))

    def _resting(self, user_id: str | None) -> list[str]:
        if not (self._rest_after and user_id):
            return []
        since = now() - timedelta(self._rest_days)
        rows = self.target.rows(
            sql("resting"), user_id=user_id, since=since, times=self._rest_after
        )
        return [item_id for (item_id,) in rows]

    def similar(
        self,
        item: object,
        n: int = 10,
        exclude: object = None,
        filter: Mapping[str, object] | None = None,
    ) -> list[Listed]:
        """An item's neighbours. An unknown item has none."""
        rules = self._rules(n, exclude, filter)
        return _as_dicts(self.target.listed("similar", item_id=values.text("item", item), **rules))

    def _rules(
        self, n: int, exclude: object, filter: Mapping[str, object] | None
    ) -> dict[str, Any]:
        if not isinstance(filter or {}, Mapping):
            raise UsageError('filter maps columns to values, such as {"category": "Tea"}.')
        if filter:
            names = tuple(name for (name,) in self.target.rows("select name from attribute_names"))
            if not names:
                raise UsageError("A filter needs a catalogue. Load one, and publish again.")
            for name in filter:
                check_choice("A filter's column", name, names)
        return values.list_rules(n, exclude, filter or {})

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
    ) -> None:
        """Stores an event, which counts in the user's next list. Its time is now by default."""
        details = {"quantity": quantity, "rating": rating, "basket_id": basket_id}
        self.record_all(
            [{"user_id": user, "item_id": item, "event": event, "time": time} | details]
        )

    def record_all(self, events: Iterable[Mapping[str, Any]]) -> None:
        """Stores all the events or none. Each has `user_id`, `item_id` and perhaps the others."""
        moment = now()
        checked = [values.event(one, moment) for one in events]
        self._write("events", _RECORD, checked)

    def set_available(self, item: object, available: bool) -> None:
        """An item that is not available is in no list, whatever is published later."""
        if available not in (True, False):
            raise UsageError("available must be true or false.")
        row = {"item_id": values.text("item", item), "available": bool(available)}
        self._write("availability", _SET_AVAILABLE, [row])

    def _write(self, table: str, statement: str, rows: list[dict[str, Any]]) -> None:
        for target in self._targets:
            with target.writing() as session:
                target.check_table(session, table)
                session.run_each(statement, rows)

    def erase(self, user: object) -> None:
        """Deletes all that the target has of a user, and keeps them out of later publications."""
        for target in self._targets:
            target.erase([values.text("user", user)])

    def publication(self) -> dict[str, Any]:
        """The `model` that is being served, and `published_at`."""
        return self.target.publication()


def _as_dicts(rows: list[Row]) -> list[Listed]:
    return [
        {"rank": rank, "item_id": item_id, "score": score, "title": title, "reason": reason}
        for rank, item_id, score, title, reason in rows
    ]
