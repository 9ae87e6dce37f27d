"""Checks the values of a request. What passes can be stored in either target, and loaded again."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from numbers import Integral, Number
from typing import Any

from cfsql.errors import UsageError, check_choice, check_range

MAX_N = 1_000
MAX_ITEMS = 100  # in a visit, and values in a filter
MAX_EXCLUDED = 1_000
MAX_EVENTS = 1_000  # in one call
MAX_MERGED = 10_000  # events of a visitor. recording.postgres.sql has the same limit
MAX_TEXT = 1_000  # bytes
MAX_BODY = 1_000_000  # bytes, of a request to the server

EVENT_FIELDS = (
    *("user_id", "item_id", "time", "event", "quantity", "rating", "basket_id"),
    *("placement", "event_id"),
)
_UNSTORABLE = re.compile(r"[\x00-\x08\x0a-\x1f\ud800-\udfff]")
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECONDS = 1e11  # from here on. As seconds that is the year 5138, and as milliseconds 1973


def text(name: str, given: object) -> str:
    """42, 42.0 and " 42" all mean the id 42."""
    value = str(given if type(given) in (str, int) else _scalar(name, given)).strip()
    if not value:
        raise UsageError(f"{name} is empty.")
    if _UNSTORABLE.search(value):
        raise UsageError(f"{name} has a line break or another character that is not text.")
    if len(value.encode()) > MAX_TEXT:
        raise UsageError(f"{name} is longer than {MAX_TEXT:,} bytes.")
    return value


def _scalar(name: str, given: object) -> object:
    """These checks are slow, and the usual types do not need them."""
    if isinstance(given, Iterable | bool | None) and not isinstance(given, str):
        raise UsageError(f"{name} must be one text or number, not {type(given).__name__}.")
    if isinstance(given, Number) and not isinstance(given, Integral):
        if not math.isfinite(given):  # type: ignore[arg-type]
            raise UsageError(f"{name} must be a text or a finite number, not {given}.")
        if isinstance(given, float) and given.is_integer():
            return int(given)
    return given


def texts(name: str, given: object, most: int) -> list[str]:
    """From none, one or several."""
    if given is None:
        return []
    each = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(each) > most:
        raise UsageError(f"{name} has {len(each):,} values, and the limit is {most:,}.")
    return [text(name, one) for one in each]


def event(given: Mapping[str, Any]) -> dict[str, Any]:
    """All the fields of an event, with None for those that were not sent."""
    if not isinstance(given, Mapping):
        raise UsageError("An event is a dict with user_id and item_id.")
    for name in given:
        check_choice("An event's field", name, EVENT_FIELDS)
    checked: dict[str, Any] = dict.fromkeys(EVENT_FIELDS)
    for name in ("user_id", "item_id"):
        if given.get(name) is None:
            raise UsageError(f"An event needs {name}.")
    for name, value in given.items():
        if value is not None:
            check = {"time": time, "quantity": _number, "rating": _number}.get(name, text)
            checked[name] = check(name, value)
    return checked


def _number(name: str, given: Any) -> float:
    if isinstance(given, bool):
        raise UsageError(f"{name} must be a number, not {str(given).lower()}.")
    check_range(name, given, -(10**12), 10**12)
    return float(given)


def time(name: str, given: Any) -> datetime:
    with suppress(ValueError, TypeError, AttributeError, OverflowError, OSError):
        if isinstance(given, str):
            given = datetime.fromisoformat(given)
        elif not isinstance(given, datetime | bool):
            seconds = given / 1000 if given >= _MILLISECONDS else given
            given = datetime.fromtimestamp(seconds, UTC)
        moment: datetime = given if given.tzinfo else given.replace(tzinfo=UTC)
        if moment >= _EARLIEST:
            return moment.astimezone(UTC)
    raise UsageError(
        f"{name} must be like 2024-11-15T09:30:00Z, or Unix time in seconds or milliseconds, "
        "in 1970 or later."
    )
