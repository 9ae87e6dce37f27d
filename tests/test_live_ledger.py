"""Random days of a shop: the batch and both targets keep the same books as plain Python."""

import random
import re
from dataclasses import astuple, replace
from datetime import timedelta

import pandas as pd
import pytest
from reference_ledger import ledger
from reference_live import Event, day

import cfsql

pytestmark = pytest.mark.slow

ITEMS, USERS = list("abcde"), [f"user {number}" for number in range(24)]
FIELDS = ("user_id", "item_id", "time", "event", "quantity", "rating", "basket_id")
KINDS = 4 * ["purchase"] + 3 * ["view"] + 2 * ["return"] + ["cart", "remove_from_cart"]
KINDS += ["like", "unlike", "hide", "impression"]
# Only one person has an item's twin, and only beside that item. So a twin has a score just where
# its item votes.
TWINS = [
    Event(f"owner of {item}", one, day(0), "purchase", 1, basket=f"first {item}")
    for item in ITEMS
    for one in (item, f"twin {item}")
]


class Days:
    def __init__(self, seed):
        self.chance, self.clock = random.Random(seed), day(1)
        self.happened = list(TWINS)  # each event once, with the export's values
        self.unseen = list(TWINS)  # those that only the export has, until the night
        self.export = list(TWINS)

    def trade(self, live):
        chance, sent = self.chance, []
        for user in chance.choices(USERS, k=60):
            self.clock += timedelta(minutes=10)
            event = Event(user, chance.choice(ITEMS), self.clock, chance.choice(KINDS))
            is_sent = True
            if event.event in ("purchase", "return"):
                event = replace(event, quantity=chance.choice([1, 1, 2]), basket=str(self.clock))
                is_sent, is_exported = chance.choice([(1, 1), (1, 1), (1, 0), (0, 1)])
                if is_exported:
                    shift = timedelta(seconds=chance.choice([-30, 0, 30]))
                    self.export.append(replace(event, time=event.time + shift))
            self.happened.append(event)
            (sent if is_sent else self.unseen).append(event)
        live.record_all(map(as_fields, sent))
        live.record_all(map(as_fields, chance.sample(sent, 10)))  # as after a time-out

    def night(self, db, address, is_first=False):
        db.load(pd.DataFrame(map(as_fields, self.export)).drop(columns="rating"), append=True)
        if not is_first:
            db.load(address, append=True)
        db.publish("itemcf", address)
        db.publish("again", address, as_="again")
        self.unseen = []

    def books(self, user):
        """{item: its account}, of what the site has been told."""
        known = [one for one in self.happened if one not in self.unseen]
        return {item: one for (whose, item), one in ledger(known).items() if whose == user}


def as_fields(event):
    return dict(zip(FIELDS, astuple(event), strict=False))


def assert_votes_and_bars(listed, books):
    voting = {one["item_id"][5:] for one in listed if "twin" in one["item_id"] and one["score"] > 0}
    assert voting == {item for item, account in books.items() if account.votes}
    barred = set(ITEMS) - {one["item_id"] for one in listed}
    assert barred == {item for item, account in books.items() if account.is_barred}
    for one in listed:
        if cause := re.fullmatch(r"(?:because you [a-z ]+|goes with) ([a-e])", one["reason"]):
            assert cause[1] in voting


def assert_bought(listed, books, with_counts):
    bought = {item: one for item, one in books.items() if one.hits and not one.is_refused}
    assert {one["item_id"] for one in listed} == set(bought)
    for one in listed if with_counts else ():
        if times := bought[one["item_id"]].purchases:
            assert one["reason"] == f"you bought this {f'{times} times' if times > 1 else 'once'}"


@pytest.mark.parametrize(("seed", "kind"), [(1, "sqlite"), (2, "sqlite"), (3, "postgres")])
def test_votes_bars_and_counts_are_the_ledgers(db, request, seed, kind):
    address = "shop.sqlite" if kind == "sqlite" else request.getfixturevalue("postgres")
    days = Days(seed)
    days.night(db, address, is_first=True)
    with cfsql.live(address) as live:

        def check_live(with_counts):
            for user in USERS:
                books = days.books(user)
                assert_votes_and_bars(live.recommend(user, n=20), books)
                assert_bought(live.recommend(user, n=20, placement="again"), books, with_counts)

        for _ in range(3):
            for _ in range(2):
                days.trade(live)
                check_live(with_counts=False)
            days.night(db, address)
            check_live(with_counts=True)
            lists = db.recommend("itemcf", USERS, n=20, reasons=True, fallback="popular")
            again = db.recommend("again", all=True, n=20, reasons=True)
            for user in USERS:
                theirs = [one[one.user_id == user].to_dict("records") for one in (lists, again)]
                assert_votes_and_bars(theirs[0], days.books(user))
                assert_bought(theirs[1], days.books(user), with_counts=True)
