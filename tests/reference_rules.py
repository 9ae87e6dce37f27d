"""The rules of docs/rules.md in plain Python. It shares no code."""

import math
import re
from collections import Counter

from reference import best
from reference_log import greedy


def cosines(features):
    """From each item's set of words and attributes."""
    holders = Counter(one for own in features.values() for one in own)
    squares = {one: math.log(len(features) / n) ** 2 for one, n in holders.items()}
    sizes = {item: sum(squares[one] for one in own) for item, own in features.items()}
    return {
        x: {
            y: shared / math.sqrt(sizes[x] * sizes[y])
            for y, theirs in features.items()
            if x != y and (shared := sum(squares[one] for one in mine & theirs))
        }
        for x, mine in features.items()
    }


def words(title):
    return set(re.findall(r"[a-z0-9]+", title.lower()))


def varied(scores, listed, likeness, variety, order):
    """All the items, each with its score at the time that it is taken."""
    left, taken = dict(scores), []

    def mark_down(item):
        for other in left:
            left[other] *= max(1 - likeness.get(item, {}).get(other, 0), 0.001) ** variety

    for item in listed:
        mark_down(item)
    while left:
        [(item, _)] = best(left, 1, order)
        taken.append((item, left.pop(item)))
        mark_down(item)
    return taken


class Shelf:
    """`values` has each item's (column, value) pairs."""

    def __init__(self, order, values, likeness):
        self.order, self.values, self.likeness = order, values, likeness

    def listed(self, scores, n, allowed, caps, boosts, variety, pins, viewed=(), spare=None):
        """(item, score) from the top. `pins` has an item for some ranks, and `spare` fills up."""
        rules = (allowed, caps, boosts, variety, viewed)
        pinned = greedy([pins[rank] for rank in sorted(pins)], 99, allowed, self.values, caps)
        others = {item: score for item, score in scores.items() if item not in pins.values()}
        ranking = self._ranking(others, pinned, *rules)
        if spare is not None:
            spares = self._ranking(spare, [], allowed, caps if variety else {}, *rules[2:])
            known = {*dict(ranking), *pins.values()}
            ranking += [(item, 0) for item, _ in spares if item not in known]
            kept = greedy([*pinned, *dict(ranking)], 99, allowed, self.values, caps)
            ranking = [row for row in ranking if row[0] in kept]
        for rank in sorted(pins):
            if rank <= n and pins[rank] in pinned:
                ranking.insert(rank - 1, (pins[rank], 0))
        return ranking[:n]

    def _ranking(self, scores, pinned, allowed, caps, boosts, variety, viewed):
        scores = {item: score * boosts.get(item, 1) for item, score in scores.items()}
        order = [item for item, _ in best(scores, 99, self.order)]
        kept = greedy([*pinned, *order], 99, allowed, self.values, caps)[len(pinned) :]
        pool = {item: scores[item] for item in kept}
        return varied(pool, [*viewed, *pinned], self.likeness, variety, self.order)
