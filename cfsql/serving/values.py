"""Checks the values of a request. What passes can be stored in either target, and loaded again."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from cfsql.errors import UsageError, check_choice, check_range

MAX_N = 1_000
MAX_ITEMS = 100  # in a visit, and values in a filter
MAX_EXCLUDED = 1_000
MAX_EVENTS = 1_000  # in one call
MAX_TEXT = 1_000  # bytes
MAX_BODY = 1_000_000  # bytes, of a request to the server

EVENT_FIELDS = ("user_id", "item_id", "time", "event", "quantity", "rating", "basket_id")
_UNSTORABLE = re.compile(r"[\x00-\x08\x0a-\x1f\ud800-\udfff]")
_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)


def text(name: str, given: object) -> str:
    """42, 42.0 and " 42" all mean the id 42."""
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    if isinstance(given, Iterable | bool | None) and not isinstance(given, str):
        raise UsageError(f"{name} must be one text or number, not {type(given).__name__}.")
    value = str(given).strip()
    if not value:
        raise UsageError(f"{name} is empty.")
    if _UNSTORABLE.search(value):
        raise UsageError(f"{name} has a line break or another character that is not text.")
    if len(value.encode()) > MAX_TEXT:
        raise UsageError(f"{name} is longer than {MAX_TEXT:,} bytes.")
    return value


def texts(name: str, given: object, most: int) -> list[str]:
    """From none, one or several."""
    if given is None:
        return []
    each = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(each) > most:
        raise UsageError(f"{name} has {len(each):,} values, and the limit is {most:,}.")
    return [text(name, one) for one in each]


def list_rules(n: object, exclude: object, filter: Mapping[str, object]) -> dict[str, Any]:
    """The values that recommend.sql and similar.sql share."""
    check_range("n", n, 1, MAX_N, whole=True)
    wanted = [
        f"{name}={value}"
        for name, given in filter.items()
        for value in texts(f"filter.{name}", _as_published(given), MAX_ITEMS)
    ]
    return {
        "n": int(n),  # type: ignore[call-overload]
        "exclude": texts("exclude", exclude, MAX_EXCLUDED),
        "filter": wanted,
        "filter_names": len({one.partition("=")[0] for one in wanted}),
    }


def _as_published(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def event(given: Mapping[str, Any], now: datetime) -> dict[str, Any]:
    for name in given:
        check_choice("An event's field", name, EVENT_FIELDS)
    checked: dict[str, Any] = dict.fromkeys(EVENT_FIELDS) | {"time": now}
    for name in ("user_id", "item_id"):
        if given.get(name) is None:
            raise UsageError(f"An event needs {name}.")
    for name, value in given.items():
        if value is not None:
            check = {"time": time, "quantity": _number, "rating": _number}.get(name, text)
            checked[name] = check(name, value)
    return checked


def _number(name: str, given: Any) -> float:
    check_range(name, given, -(10**12), 10**12)
    return float(given)


def time(name: str, given: Any) -> datetime:
    try:
        if isinstance(given, str):
            given = datetime.fromisoformat(given)
        elif not isinstance(given, datetime) and math.isfinite(given):
            given = datetime.fromtimestamp(given, UTC)
        moment: datetime = given if given.tzinfo else given.replace(tzinfo=UTC)
        if _EARLIEST <= moment < _LATEST:
            return moment
    except (ValueError, TypeError, AttributeError, OverflowError, OSError):
        pass
    raise UsageError(
        f"{name} must be like 2024-11-15T09:30:00Z, or Unix time in seconds, from 1970 to 2199."
    )
