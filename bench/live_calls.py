"""Times live calls, and prints each kind's median in milliseconds of CPU, as JSON.

It imports nothing of the benchmark, so that an earlier release's Python can run it too:
python bench/live_calls.py TARGET USERS ITEMS SEED KIND...
"""

import json
import random
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cfsql

_CALLS, _SECONDS = 200, 0.3  # of one kind, at most

_TWENTY_BRANDS = [f"b{number}" for number in range(20)]
# The columns are those of `made_up_catalogue` in live_speed.py.
FILTERS: dict[str, dict[str, Any]] = {
    "a category, 1 in 20": {"category": "c3"},
    "a brand, 1 in 500": {"brand": "b3"},
    "a series, 1 in 8,000": {"series": "s3"},
    "a value that nothing has": {"brand": "none"},
    "only unsold items": {"is_new": "true"},
    "twenty brands": {"brand": _TWENTY_BRANDS},
    "a category and a brand": {"category": "c3", "brand": "b7"},
    "a category's unsold items": {"category": "c3", "is_new": "true"},
    "a category's twenty brands": {"category": "c3", "brand": _TWENTY_BRANDS},
    "two broad values that never meet": {"category": "c3", "department": "d0"},
}


def calls(live: Any) -> dict[str, Callable[[int, list[str]], object]]:
    def filtered(wanted: dict[str, Any]) -> Callable[[int, list[str]], object]:
        return lambda user, items: live.recommend(user, filter=wanted)

    return {
        "plain": lambda user, items: live.recommend(user),
        "three new items": lambda user, items: live.recommend(user, items[:3]),
        "three recorded events": lambda user, items: live.recommend(f"visitor {user % 1000}"),
        "20,000 recorded events": lambda user, items: live.recommend("robot"),
        "three new items and a brand": lambda user, items: live.recommend(
            user, items[:3], filter={"brand": "b3"}
        ),
        "rank 300 items": lambda user, items: live.rank(user, items),
        **{name: filtered(wanted) for name, wanted in FILTERS.items()},
    }


def main(target: str, users: str, items: str, seed: str, *kinds: str) -> None:
    chance, medians = random.Random(seed), {}
    with cfsql.live(target) as live:
        for kind in kinds:
            call, times = calls(live)[kind], list[float]()
            while len(times) < _CALLS and sum(times[1:]) < _SECONDS:
                user, ids = chance.randrange(int(users)), chance.sample(range(int(items)), 300)
                texts, started = list(map(str, ids)), time.process_time()
                call(user, texts)
                times.append(time.process_time() - started)
            medians[kind] = 1e3 * statistics.median(times[1:])  # the first call compiles
    print(json.dumps(medians))


if __name__ == "__main__":
    main(*sys.argv[1:])
