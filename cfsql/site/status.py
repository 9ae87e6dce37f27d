"""`status`: how the last nights went and how each placement does, from the target alone."""

from datetime import datetime, timedelta
from typing import Any

from cfsql.errors import DataError
from cfsql.serving import nights
from cfsql.serving.console.results import results
from cfsql.serving.nights import Night
from cfsql.serving.target import Target, as_time, now
from cfsql.site.spelling import assigned

_SHOWN = 7  # nights
_SEARCHED = 100  # nights, for the one whose publication is served
_PATIENCE = timedelta(hours=26)  # a day, a change of the clocks, and a slow night


def status(target: Target, days: int) -> dict[str, Any]:
    """One row, with a list of nights and a list of placements."""
    if not target.is_ours():
        raise DataError(f"Nothing is published in {target.name}. Run `cfsql sync`.")
    latest = nights.latest(target, _SEARCHED)
    published_at = _served_since(target)
    publishing = {one.details.get("published_at", ""): one.details for one in latest}
    described = {
        one["placement"]: one for one in publishing.get(published_at, {}).get("placements", ())
    }
    counted = results(target, days) if published_at else []
    return {
        "problem": problem(latest, now()),
        "published_at": published_at,
        "nights": [_night(one) for one in latest[:_SHOWN]],
        "placements": [_placement(one, described.get(one["placement"], {})) for one in counted],
    }


def _served_since(target: Target) -> str | None:
    """The time of the publication that is served, which also names it."""
    rows = target.rows("select published_at from publication")
    return str(as_time(rows[0][0])) if rows else None


def problem(latest: list[Night], present: datetime) -> str | None:
    """What a monitor should raise. A night that is still running does not count yet."""
    last = next((one for one in latest if one.outcome != "running"), None)
    if last is None:
        return "No night has ended yet. Run `cfsql sync`."
    if last.outcome != "published":
        ending = "failed" if last.outcome == "failed" else f"was {last.outcome}"
        return f"The last night {ending}. {last.message or 'Run `cfsql sync` again.'}"
    if last.ended_at and present - last.ended_at > _PATIENCE:
        return (
            f"No night has ended since {last.ended_at:%Y-%m-%d %H:%M} UTC. "
            "Check what starts `cfsql sync`."
        )
    return None


def _night(night: Night) -> dict[str, Any]:
    took = night.ended_at - night.started_at if night.ended_at else None
    return {
        "night": night.night_no,
        "started": f"{night.started_at:%Y-%m-%d %H:%M}",
        "seconds": None if took is None else round(took.total_seconds()),
        "outcome": night.outcome,
        **{name: night.details.get(name) for name in ("events", "users", "items")},
        "message": night.message,
    }


def _placement(figures: dict[str, Any], described: dict[str, Any]) -> dict[str, Any]:
    tuned_at = described.get("tuned_at")
    return {
        "placement": figures["placement"],
        "purpose": described.get("purpose"),
        **{name: figures[name] for name in ("shown", "clicked", "sold", "click_rate")},
        "model": described.get("model", figures["model"]),
        "tuned": tuned_at and tuned_at[:10],
        "options": assigned(described.get("options", {})),
    }
