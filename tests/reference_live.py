"""The live list in plain Python, and random publications to try it on."""

import random
from collections import Counter, defaultdict
from dataclasses import astuple, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import chain

from reference_ledger import ledger, meaning_of

from cfsql.serving import publications, target_at

START = datetime(2024, 1, 1, tzinfo=UTC)
IDS = ["1", "2", "10", "007", "é", "o'b", "x y", "用户", "a,b", '"q"', "%s", "$n", "<b>", "a/b"]


def day(number):
    return START + timedelta(days=number)


def stored_time(time):
    return time and f"{time:%Y-%m-%d %H:%M:%S.%f}"


@dataclass(frozen=True)
class Event:
    user: str
    item: str
    time: datetime | None
    event: str | None = None
    quantity: float | None = None
    rating: float | None = None
    basket: str | None = None
    serial: int = 0  # tells equal events apart

    @property
    def turn(self):
        return (self.time is not None, self.time)


@dataclass
class Shop:
    """A publication by ids, and what has been recorded since. `items` is in the order of ties."""

    items: list
    lists: dict = field(default_factory=dict)  # user: [(item, score, share)]
    history: dict = field(default_factory=dict)  # (user, item): (time, whether more than a view)
    learned: list = field(default_factory=list)  # further Events that the publication has
    votes: dict = field(default_factory=dict)  # voter: {item: vote}
    best_sellers: list = field(default_factory=list)
    attributes: dict = field(default_factory=dict)  # (item, column): values
    weight: float = 0.4
    agreement: float = 0
    include_seen: bool = False
    has_sales: bool = False
    liked: float | None = None
    event_weights: dict = field(default_factory=dict)
    step_weights: tuple = (1.0,) * 50
    pins: dict = field(default_factory=dict)  # item: rank
    caps: dict = field(default_factory=dict)  # column: cap
    excluded_pairs: set = field(default_factory=set)
    shelf_size: int = 20  # a value that more items have gets a shelf
    model: str = "made up"
    name: str = "default"
    events: list = field(default_factory=list)
    sold_out: set = field(default_factory=set)

    @property
    def _published(self):
        return self.learned + [
            Event(user, item, time, None if bars else "view")
            for (user, item), (time, bars) in self.history.items()
        ]

    def tables(self):
        item = {id: number for number, id in enumerate(self.items, 1)}
        ids = {*self.lists, *(one.user for one in self._published)}
        ids |= {whose for whose, _ in self.excluded_pairs}
        user = {id: number for number, id in enumerate(sorted(ids), 1)}
        shared = {
            "publication": [(stored_time(START), self.has_sales, None, None)],
            "users": [(id, number, None) for id, number in user.items()],
            "items": [(number, id, f"Title {id}", None) for id, number in item.items()],
            "attribute_names": [
                (name, name == "price", False) for name in {name for _, name in self.attributes}
            ],
            "attributes": [
                (item[id], name, place, value)
                for (id, name), values in self.attributes.items()
                for place, value in enumerate(values, 1)
            ],
            "history": list(self._history_rows(user, item)),
        }
        own = self._placement_tables(user, item)
        numbered = {name: [(1, *row) for row in rows] for name, rows in own.items()}
        return defaultdict(list, shared | numbered)

    def _history_rows(self, user, item):
        turns = Counter()
        accounts = ledger(self._published, self.has_sales)
        for one in sorted(self._published, key=lambda one: one.turn, reverse=True):
            turns[one.user, one.item] += 1
            slips = accounts[one.user, one.item].slips
            standing = sum(slip.units for slip in slips if slip.event == one)
            bars = ledger([one], self.has_sales)[one.user, one.item].is_barred
            key = (user[one.user], item[one.item], turns[one.user, one.item])
            values = (stored_time(one.time), one.event, one.quantity, one.rating, one.basket)
            times = len(accounts[one.user, one.item].hits) if key[2] == 1 else None
            yield (*key, *values, meaning_of(one)[0], standing, bars, times)

    def _placement_tables(self, user, item):
        shelves = defaultdict(list)
        for rank, id in enumerate(self.best_sellers, 1):
            for value in self._values(id, {name for _, name in self.attributes}):
                shelves[value].append(rank)
        shelves = [
            (value, blocks_of(ranks))
            for value, ranks in shelves.items()
            if len(ranks) > self.shelf_size
        ]
        capped = {id: self._values(id, self.caps) for id in self.items}
        cap_no = {value: at for at, value in enumerate(sorted({*chain(*capped.values())}))}
        about = (self.name, self.model, "{}", stored_time(START))
        return {
            "placements": [
                (*about, self.weight, self.include_seen, False, self.liked, self.agreement)
            ],
            "candidates": [
                (user[whose], rank, item[id], score, share, 1, None)
                for whose, listed in self.lists.items()
                for rank, (id, score, share) in enumerate(listed, 1)
            ],
            "reasons": [(1, "stored", None), (2, "selling", None)],
            "votes": [
                (item[voter], item[id], vote)
                for voter, votes in self.votes.items()
                for id, vote in votes.items()
            ],
            "vote_totals": [
                (item[voter], sum(map(abs, votes.values())))
                for voter, votes in self.votes.items()
                if votes
            ],
            "event_weights": list(self.event_weights.items()),
            "step_weights": list(enumerate(self.step_weights, 1)),
            "neighbours": [
                (item[voter], rank, item[id], vote)
                for voter, votes in self.votes.items()
                for rank, (id, vote) in enumerate(votes.items(), 1)
            ],
            "best_sellers": [
                (rank, item[id], 0.1 / rank, 2) for rank, id in enumerate(self.best_sellers, 1)
            ],
            "shelves": [(*value, at, len(rows)) for at, (value, rows) in enumerate(shelves)],
            "shelved": [(at, *row) for at, (_, rows) in enumerate(shelves) for row in rows],
            "excluded_pairs": [(user[whose], item[id]) for whose, id in self.excluded_pairs],
            "pins": [(item[id], rank) for id, rank in self.pins.items()],
            "caps": [
                (item[id], cap_no[one], ": ".join(one), self.caps[one[0]], marks)
                for id, values in capped.items()
                for marks in ["".join(f"<{cap_no[value]}>" for value in values)]
                for one in values
            ],
        }

    def _values(self, item, names):
        return [(name, one) for name in names for one in self.attributes.get((item, name), ())]

    def publish(self, address, force=True, **options):
        """Returns how many erased users were left out."""
        tables = self.tables()
        with target_at(address) as target:
            pages = lambda table: [tables[table]]  # noqa: E731
            return publications.publish(target, pages, force=force, **options).skipped

    def _events_of(self, user):
        """(those in the publication, the others that were recorded)"""
        published = [one for one in self._published if one.user == user]
        names = ("user_id", "item_id", "time", "event", "quantity", "rating", "basket_id")
        recorded = [
            Event(*map(one.get, names), serial)
            for serial, one in enumerate(self.events, 1000)
            if one["user_id"] == user and one["item_id"] in self.items
        ]
        return published, [one for one in recorded if not any(is_same(one, o) for o in published)]

    def _standing(self, events):
        """The events that vote, each with its act."""
        slips = []
        for pair, account in ledger(events, self.has_sales).items():
            rated = [one for one in events if (one.user, one.item) == pair and one.rating]
            if not (rated and self.liked and max(rated, key=lambda e: e.turn).rating < self.liked):
                slips += account.slips
        return {slip.event: slip.act for slip in slips}

    def _new(self, user):
        """(the events that vote live, whether the stored list rests on something undone)"""
        published, recorded = self._events_of(user)
        standing = self._standing(published + recorded)
        stood = {(one.item, act) for one, act in self._standing(published).items()}
        has_undone = bool(stood - {(one.item, act) for one, act in standing.items()})
        latest = {one.item: one.turn for one in sorted(published, key=lambda one: one.turn)}
        new = [one for one in recorded if one.turn > latest.get(one.item, (False, None))]
        return [
            one for one in new + (published if has_undone else []) if one in standing
        ], has_undone

    def _weight(self, event):
        return self.event_weights.get(event.event, self.event_weights.get(meaning_of(event)[0], 1))

    def _voters(self, events, cart):
        new = [((0, one.turn), one.item, self._weight(one)) for one in events]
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

    def _allowed(self, items, user, exclude, filter):
        accounts = ledger([*chain(*self._events_of(user))], self.has_sales)
        barred = {
            item
            for (_, item), account in accounts.items()
            if account.is_refused or (account.is_barred and not self.include_seen)
        }
        barred |= {item for whose, item in self.excluded_pairs if whose == user}
        return [
            item
            for item in items
            if item not in {*barred, *self.sold_out, *exclude}
            and all(set(self.attributes.get((item, n), ())) & set(filter[n]) for n in filter or {})
        ]

    def _mixed(self, stored, voted):
        return stored + voted + self.agreement * (stored * max(voted, 0)) ** 0.5

    def _scored(self, user, items):
        """{item: (score, reason)}, the best first."""
        events, has_undone = self._new(user)
        stored = [] if has_undone else self.lists.get(user, [])
        ballots = defaultdict(dict)
        for voter, weight in self._voters(events, items).items():
            for item, vote in self.votes.get(voter, {}).items():
                ballots[item][voter] = weight * vote
        total = sum(abs(vote) for votes in ballots.values() for vote in votes.values())
        if not total:
            return {item: (score, "stored") for item, score, _ in stored}

        kept = {item: (1 - self.weight) * share for item, _, share in stored}
        mixed = {
            item: self._mixed(kept.get(item, 0), self.weight * sum(ballots[item].values()) / total)
            for item in [*kept, *(one for one in self.items if one in ballots)]
        }
        scored = {}
        for item in sorted(mixed, key=lambda item: -round(mixed[item], 10)):
            votes, reason = ballots[item], "stored"
            voter = max(sorted(votes, key=self.items.index), key=votes.get, default=None)
            if voter and (
                item not in kept
                or min(votes[voter] * (self.weight / total), mixed[item] / 2) > kept[item]
            ):
                reason = "you chose this recently" if voter == item else f"goes with Title {voter}"
            scored[item] = (mixed[item] if stored else sum(votes.values()), reason)
        return scored

    def recommend(self, user=None, items=(), n=10, exclude=(), filter=None, personal=True):
        """[(item, score, reason)]"""
        scored = self._scored(user, items) if personal else {}
        scored |= dict.fromkeys(self.pins, (0, "pinned"))
        queue = dict.fromkeys([*sorted(self.pins, key=self.pins.get), *scored, *self.best_sellers])
        exclude = exclude if self.include_seen else [*exclude, *items]
        taken, tally = [], Counter()
        for item in self._allowed(queue, user, exclude, filter):
            if all(tally[one] < self.caps[one[0]] for one in self._values(item, self.caps)):
                taken.append(item)
                tally.update(self._values(item, self.caps))
        listed = [item for item in taken if item not in self.pins]
        for item in (one for one in taken if one in self.pins and self.pins[one] <= n):
            listed.insert(self.pins[item] - 1, item)
        return [(item, *scored.get(item, (0, "selling"))) for item in listed[:n]]

    def similar(self, item, n=10, exclude=(), filter=None, user=None):
        votes = self.votes.get(item, {})
        allowed = self._allowed(votes, user, exclude, filter)
        return [(other, votes[other], f"goes with Title {item}") for other in allowed][:n]


def blocks_of(ranks):
    bits = Counter()
    for rank in ranks:
        bits[rank // 62] += 2 ** (rank % 62)
    return list(bits.items())


def is_same(recorded, exported):
    """Whether the two are one event."""
    if (recorded.user, recorded.item) != (exported.user, exported.item):
        return False
    has_baskets = recorded.basket and exported.basket
    is_one = recorded.basket == exported.basket if has_baskets else recorded.time == exported.time
    return is_one and meaning_of(recorded)[0] == meaning_of(exported)[0]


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

    hours = iter(chance.sample(range(10_000), 10_000))  # no two events of a user tie

    def events(user, first_day):
        kinds = [None, "view", "view", "buy", "buy", "buy", "cart", "remove_from_cart", "hide"]
        for item in chance.choices(items[:16], k=chance.randint(0, 14)):
            kind, time = chance.choice(kinds), day(first_day) + timedelta(minutes=next(hours))
            quantity = chance.choice([None, 1, 2, -1]) if kind == "buy" else None
            rating = chance.choice([None, 1, 5, 5]) if kind is None else None
            yield Event(user, item, time, kind, quantity, rating)

    learned = [one for user in users[:6] for one in events(user, 0)]
    recorded = [one for user in users[2:] for one in events(user, 10)]
    recorded += [*chance.sample(learned, len(learned) // 3), Event(users[3], "unknown", day(9))]
    names = ("user_id", "item_id", "time", "event", "quantity", "rating", "basket_id")
    return Shop(
        items,
        lists={user: stored_list() for user in users[:5]},
        learned=learned,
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
        include_seen=seed % 3 == 0,
        has_sales=seed % 4 > 0,
        agreement=4 * (seed % 2),
        liked=chance.choice([None, 3]),
        event_weights={"buy": 3.0, "cart": 0.0, "look": 0.25},
        step_weights=chance.choice([(1.0,) * 50, (1.0, 0.5, 0.3)]),
        pins=dict(zip(some(3), chance.sample(range(1, 8), 3), strict=False)),
        caps=chance.choice([{}, {}, {"kind": 2}, {"kind": 3, "shop's colour": 4}]),
        excluded_pairs={(user, item) for user in users for item in some(2)},
        shelf_size=chance.choice([0, 11, 20]),
        events=[dict(zip(names, astuple(one), strict=False)) for one in recorded],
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
