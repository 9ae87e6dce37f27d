"""The live list in plain Python, and random publications to try it on."""

import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from cfsql.serving import target_at

START = datetime(2024, 1, 1, tzinfo=UTC)
IDS = ["1", "2", "10", "007", "é", "o'b", "x y", "用户", "a,b", '"q"', "%s", "$n", "<b>", "a/b"]


def day(number):
    return START + timedelta(days=number)


def stored_time(time):
    return time and f"{time:%Y-%m-%d %H:%M:%S.%f}"


@dataclass
class Shop:
    """A publication by ids, and what has been recorded since. `items` is in the order of ties."""

    items: list
    lists: dict = field(default_factory=dict)  # user: [(item, score, share)]
    history: dict = field(default_factory=dict)  # (user, item): (latest time, is barred)
    votes: dict = field(default_factory=dict)  # voter: {item: vote}
    best_sellers: list = field(default_factory=list)
    attributes: dict = field(default_factory=dict)  # (item, column): values
    weight: float = 0.4
    include_seen: bool = False
    liked: float | None = None
    event_weights: dict = field(default_factory=dict)
    step_weights: tuple = (1.0,) * 50
    model: str = "made up"
    events: list = field(default_factory=list)
    sold_out: set = field(default_factory=set)

    def tables(self):
        item = {id: number for number, id in enumerate(self.items, 1)}
        ids = sorted({*self.lists, *(user for user, _ in self.history)})
        user = {id: number for number, id in enumerate(ids, 1)}
        about = (self.model, "{}", self.weight, self.include_seen, self.liked)
        return {
            "publication": [(stored_time(START), *about)],
            "users": list(user.items()),
            "items": [(number, id, f"Title {id}", None) for id, number in item.items()],
            "attribute_names": [
                (name, name == "price") for name in {name for _, name in self.attributes}
            ],
            "attributes": [
                (item[id], name, place, value)
                for (id, name), values in self.attributes.items()
                for place, value in enumerate(values, 1)
            ],
            "candidates": [
                (user[whose], rank, item[id], score, share, 1)
                for whose, listed in self.lists.items()
                for rank, (id, score, share) in enumerate(listed, 1)
            ],
            "reasons": [(1, "stored"), (2, "selling")],
            "history": [
                (user[whose], item[id], stored_time(time), is_barred)
                for (whose, id), (time, is_barred) in self.history.items()
            ],
            "votes": [
                (item[voter], item[id], vote)
                for voter, votes in self.votes.items()
                for id, vote in votes.items()
            ],
            "event_weights": list(self.event_weights.items()),
            "step_weights": list(enumerate(self.step_weights, 1)),
            "neighbours": [
                (item[voter], rank, item[id], vote)
                for voter, votes in self.votes.items()
                for rank, (id, vote) in enumerate(votes.items(), 1)
            ],
            "best_sellers": [(rank, item[id], 2) for rank, id in enumerate(self.best_sellers, 1)],
        }

    def publish(self, address):
        tables = self.tables()
        with target_at(address) as target:
            return target.publish(lambda table: [tables[table]])

    def _voters(self, user, cart):
        new = []  # (when, item, weight)
        for event in self.events:
            if event["user_id"] != user or event["item_id"] not in self.items:
                continue
            learned, _ = self.history.get((user, event["item_id"]), (None, None))
            is_disliked = self.liked and event.get("rating") and event["rating"] < self.liked
            is_learned = learned and event["time"] <= learned
            if not (is_learned or is_disliked or (event.get("quantity") or 1) < 0):
                weight = self.event_weights.get(event.get("event"), 1)
                new.append(((0, event["time"]), event["item_id"], weight))
        new += [((1, place), item, 1) for place, item in enumerate(cart) if item in self.items]
        new = [one for one in new if one[2] > 0]
        steps = sorted({when for when, _, _ in new}, reverse=True)
        fades = dict(zip(steps, self.step_weights, strict=False))
        voters = defaultdict(float)
        for when, item, weight in new:
            if when in fades:
                voters[item] = max(voters[item], weight * fades[when])
        last = {item: steps.index(when) for when, item, _ in sorted(new)}
        latest = sorted(voters, key=lambda item: (last[item], self.items.index(item)))
        return {item: voters[item] for item in latest[:20]}

    def _passes(self, item, exclude, filter):
        cells = [(self.attributes.get((item, name), ()), wanted) for name, wanted in filter.items()]
        is_wanted = all(set(values) & set(wanted) for values, wanted in cells)
        return is_wanted and item not in self.sold_out and item not in exclude

    def recommend(self, user=None, items=(), n=10, exclude=(), filter=None, personal=True):
        """[(item, score, reason)]"""
        stored = self.lists.get(user, []) if personal else []
        ballots = defaultdict(dict)
        for voter, weight in self._voters(user, items).items() if personal else ():
            for item, vote in self.votes.get(voter, {}).items():
                ballots[item][voter] = weight * vote
        total = sum(abs(vote) for votes in ballots.values() for vote in votes.values())

        scores = {item: score for item, score, _ in stored}
        reasons = dict.fromkeys(scores, "stored")
        order = list(scores)
        if total:
            kept = {item: (1 - self.weight) * share for item, _, share in stored}
            mixed = {
                item: kept.get(item, 0) + self.weight * sum(ballots[item].values()) / total
                for item in [*order, *(one for one in self.items if one in ballots)]
            }
            order = sorted(mixed, key=lambda item: -round(mixed[item], 12))
            scores = mixed if stored else {item: sum(ballots[item].values()) for item in mixed}
            for item in (one for one in mixed if ballots[one]):
                voter = max(sorted(ballots[item], key=self.items.index), key=ballots[item].get)
                if item not in kept or ballots[item][voter] * (self.weight / total) > kept[item]:
                    is_own = voter == item
                    reasons[item] = (
                        "you chose this recently" if is_own else f"goes with Title {voter}"
                    )

        barred = {
            item for (whose, item), (_, bars) in self.history.items() if bars and whose == user
        }
        if not self.include_seen:
            barred |= {*items, *(one["item_id"] for one in self.events if one["user_id"] == user)}
        return [
            (item, scores.get(item, 0), reasons.get(item, "selling"))
            for item in dict.fromkeys([*order, *self.best_sellers])
            if item not in barred and self._passes(item, exclude, filter or {})
        ][:n]

    def similar(self, item, n=10, exclude=(), filter=None):
        return [
            (other, vote, f"goes with Title {item}")
            for other, vote in self.votes.get(item, {}).items()
            if self._passes(other, exclude, filter or {})
        ][:n]


TEA = Shop(
    items=["assam", "mug", "pot", "sencha", "spoon"],
    lists={"ann@example.org": [("mug", 3.0, 0.75), ("spoon", 1.0, 0.25)], "bob": [("pot", 1.0, 1)]},
    history={("ann@example.org", "assam"): (day(1), True)},
    votes={"sencha": {"pot": 0.9, "spoon": 0.1}, "assam": {"sencha": 0.5}},
    best_sellers=["assam", "sencha", "mug", "pot", "spoon"],
    attributes={("mug", "kind"): ["china"], ("pot", "kind"): ["china"]},
    weight=0.5,
)
ANN = "ann@example.org"
REVERSED = replace(TEA, lists={ANN: [("spoon", 3.0, 0.75), ("mug", 1.0, 0.25)]}, model="reversed")


def random_shop(seed):
    """Few ids and few values, so that ties and overlaps are everywhere."""
    chance = random.Random(seed)
    items, users = [*IDS, *map(str, range(20, 36))], IDS[:7]

    def some(most):
        return chance.sample(items, chance.randint(0, most))

    def stored_list():
        listed = some(12)
        scores = sorted((chance.choice([1, 2, 2, 3.5, 7]) for _ in listed), reverse=True)
        return [(item, s, s / sum(scores)) for item, s in zip(listed, scores, strict=True)]

    include_seen = seed % 3 == 0
    return Shop(
        items,
        lists={user: stored_list() for user in users[:5]},
        history={
            (user, item): (
                chance.choice([None, day(2), day(4)]),
                not include_seen or chance.random() < 0.2,
            )
            for user in users[:6]
            for item in some(12)
        },
        votes={
            voter: {item: chance.choice([0.25, 0.5, 0.5, 0.9, -0.3]) for item in some(8)}
            for voter in items
        },
        best_sellers=chance.sample(items, 25),
        attributes={
            (item, name): chance.sample(["a", "b", "c=d"], chance.randint(1, 2))
            for item in items[2:]
            for name in ("kind", "shop's colour")
        },
        weight=chance.choice([0.3, 0.5]),
        include_seen=include_seen,
        liked=chance.choice([None, 3]),
        event_weights={"buy": 3.0, "hide": 0.0},
        step_weights=chance.choice([(1.0,) * 50, (1.0, 0.5, 0.3)]),
        events=[
            {
                "user_id": user,
                "item_id": item,
                "time": day(chance.randint(1, 6)),
                "event": chance.choice([None, "view", "buy", "hide"]),
                "quantity": chance.choice([None, 1, 2, -1]),
                "rating": chance.choice([None, 1, 5]),
            }
            for user in users[2:]
            for item in [*some(10), "unknown"]
        ],
        sold_out=set(some(5)),
    )


def random_requests(shop, seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        yield {
            "user": chance.choice([None, "stranger", *IDS[:7]]),
            "items": chance.choices([*shop.items, "unknown"], k=chance.choice([0, 0, 1, 2, 5, 60])),
            "n": chance.choice([1, 5, 10, 40]),
            "exclude": chance.sample(shop.items, chance.choice([0, 0, 4])),
            "filter": chance.choice(
                [{}, {}, {"kind": ["a"]}, {"kind": ["a", "c=d"], "shop's colour": ["b"]}]
            ),
        }
