"""The console on a large, made-up shop: `python -m bench.live_console`."""

import random
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import cfsql
from bench.measure import show
from cfsql.serving import publications, target_at
from cfsql.serving.console.outcome import outcome
from cfsql.serving.console.results import results
from cfsql.serving.console.search import Search
from cfsql.serving.console.view import View
from cfsql.serving.console.why_not import why_not
from cfsql.serving.target import Row, Target, now

_PRODUCTS = _CUSTOMERS = 100_000
_VISITS = 20_000  # each with ten impressions and two clicks, and one in ten with a purchase
_WORDS = [f"{stem}{number}" for stem in ("Crème", "mug", "GARDEN", "tin") for number in range(500)]
_RECORD = (
    "insert into {} (user_id, item_id, time, event, placement) "
    "values ($user, $item, $time, $event, $placement)"
)


def _publish(target: Target, chance: random.Random) -> None:
    today, numbers = f"{now():%Y-%m-%d %H:%M:%S.%f}", range(1, _PRODUCTS + 1)
    tables: dict[str, list[Row]] = {
        "publication": [(today, True, None, None)],
        "placements": [(1, "home", "made up", "{}", today, 0.5, False, False, None, 0)],
        "users": [(f"customer {n}", n, None) for n in range(_CUSTOMERS)],
        "items": [(n, str(n), " ".join(chance.sample(_WORDS, 5)), None) for n in numbers],
        "best_sellers": [(1, n, n, 1 / _PRODUCTS, None) for n in numbers],
    }
    publications.publish(target, lambda name: [tables.get(name, [])], force=True)


def _record(target: Target, chance: random.Random) -> None:
    start = now() - timedelta(29)
    with target.writing() as session:
        session.run("insert into trials (trial_no, control_share) values (1, 0.5)")
        for visit in range(_VISITS):
            user, arm = f"customer {visit}", ("control", "model")[visit % 2]
            session.run("insert into assignments values ($u, 1, $a, $t)", u=user, a=arm, t=start)
            then = {"user": user, "time": start + timedelta(28 * chance.random())}
            seen = [
                then | {"item": str(item), "event": "impression", "placement": "home"}
                for item in chance.sample(range(_PRODUCTS), 10)
            ]
            deeds = [one | {"event": "click"} for one in seen[:2]]
            deeds += [seen[0] | {"event": "purchase", "placement": None}] * (chance.random() < 0.1)
            session.run_each(_RECORD.format("impressions"), seen)
            session.run_each(_RECORD.format("events"), deeds)


def _milliseconds(call: Callable[[], object]) -> float:
    started = time.process_time()
    call()
    return 1000 * (time.process_time() - started)


def main(address: Path) -> None:
    chance = random.Random(0)
    with target_at(address) as target:
        _publish(target, chance)
        _record(target, chance)
    with cfsql.live(address) as live:
        find = Search(live.target).find
        calls: dict[str, Callable[[], object]] = {
            "the first search after a publication": partial(find, "mug12"),
            "a search for two words": partial(find, "creme12 garden4"),
            "a search for a letter that all titles have": partial(find, "e"),
            "why not, for an item far down": partial(why_not, View(live, user="customer 1"), 5_000),
            "each placement's figures": partial(results, live.target),
            "the trial's outcome": partial(outcome, live.target),
        }
        rows = [[name, _milliseconds(call)] for name, call in calls.items()]
    show(f"{_PRODUCTS:,} products, and {_VISITS:,} visits", ("what", "CPU ms"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "shop.sqlite")
