"""Thirty nights of a small shop on PostgreSQL, with all that can go wrong."""

import csv
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
import pytest
from postgres_support import program
from support import Recorder

import cfsql
from cfsql.serving import nights, target_at
from cfsql.serving.publications import Refused

pytestmark = pytest.mark.slow

ERASED = "zq-customer-who-leaves-7f3a9c41"
USERS, ITEMS = [ERASED, *(f"C{n}" for n in range(39))], range(100, 130)
FIRST_DAY = datetime(2024, 3, 1, tzinfo=UTC)
CUT, KILLED, OVERLAPPING, ERASURE, ROLLBACK = 6, 11, 15, 19, 24
SITE = """\
target = "{url}"
threads = 1
[events]
source = "../exports/orders.csv"
[catalogue]
source = "../exports/products.csv"
[rules]
where = "is_listed"
[placements]
home = {{ purpose = "for-you" }}
together = {{ purpose = "bought-together" }}
"""


def is_listed(item, night):
    return (item + night) % 10 != 0


class Shop:
    """The shop's own books: what it exports, and what it has sent to the site."""

    def __init__(self, live):
        self.live, self.chance, self.lines, self.recorded = live, random.Random(0), [], []

    def trade(self, day, is_live):
        """Half of the orders are recorded live too, and every event is sent twice."""
        users = USERS if day < ERASURE else USERS[1:]
        for at, user in enumerate([users[0], *self.chance.sample(users, 4)]):
            moment, order = FIRST_DAY + timedelta(days=day, hours=at), f"o{day}-{at}"
            group = [item for item in ITEMS if item % 3 == USERS.index(user) % 3]
            bought = [(user, str(item), moment, order) for item in self.chance.sample(group, 3)]
            self.lines += bought
            viewed = (user, str(self.chance.choice(ITEMS)), moment, None)
            for event in [viewed, *bought * (at % 2)] * is_live:
                self.recorded.append(event)
                details = {"time": moment, "basket_id": event[3], "placement": "home"}
                for _ in range(2):
                    self.live.record(*event[:2], "purchase" if event[3] else "view", **details)

    def export(self, night, is_cut=False):
        """Each title names its night, so that a list shows which publications it came from."""
        lines = self.lines[:30] if is_cut else self.lines
        products = [(n, f"Thing {n} of night{night}", is_listed(n, night)) for n in ITEMS]
        for name, rows in {
            "orders": [("customer", "sku", "time", "order_id"), *lines],
            "products": [("sku", "title", "is_listed"), *products],
        }.items():
            with Path(f"exports/{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(rows)

    def kept(self, events, night):
        pairs = ((user, item, order) for user, item, _, order in events)
        return Counter(one for one in pairs if one[0] != ERASED or night < ERASURE)

    def everything(self, night):
        return self.kept([*self.lines, *(one for one in self.recorded if not one[3])], night)


def night_of(rows):
    """The one night that a list is from."""
    [night] = {int(n) for row in rows for n in re.findall(r"night(\d+)", str(row))}
    assert all(is_listed(int(row["item_id"]), night) for row in rows)
    return night


class Visitors(threading.Thread):
    def __init__(self, url):
        super().__init__(daemon=True)
        self.url, self.nights, self.failures, self.done = url, set(), [], threading.Event()

    def run(self):
        with cfsql.live(self.url) as live:
            while not self.done.wait(0.05):
                try:
                    self.nights.add(night_of(live.recommend("C1", items=["101"])))
                    self.nights.add(night_of(live.similar("104", placement="together")))
                except Exception as error:
                    self.failures.append(repr(error))


def started():
    command = [sys.executable, "-m", "cfsql", "sync", "--config", "site/cfsql.toml"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def kill_while_publishing(url, target):
    """Another's lock on a table holds the run half-way through changing the lists."""
    waits = "select count(*) from pg_locks where not granted"
    with psycopg.connect(url) as holder:
        holder.execute("lock table cfsql.best_sellers in share mode")
        run = started()
        while not target.rows(waits)[0][0]:
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.05)
        run.kill()
        run.communicate()


def test_thirty_nights(postgres):
    for folder in ("site", "exports"):
        Path(folder).mkdir()
    Path("site/cfsql.toml").write_text(SITE.format(url=postgres))
    recorder, visitors, tuned_on = Recorder(), Visitors(postgres), []
    with (
        cfsql.connect("site/cfsql.duckdb", verbose=recorder, threads=1) as db,
        target_at(postgres) as target,
    ):

        def stored():
            rows = db.sql("select user_id, item_id, coalesce(basket_id, '') from events").values
            return Counter((user, item, order or None) for user, item, order in rows)

        shop = Shop(None)
        for day in range(-30, 1):
            shop.trade(day, is_live=False)
        shop.export(1)
        db.sync("site/cfsql.toml")
        assert "Tuning home." in recorder.notes
        live = shop.live = cfsql.live(postgres)
        visitors.start()

        for night in range(2, 31):
            shop.trade(night - 1, is_live=True)
            shop.export(night, is_cut=night == CUT)
            before, served = stored(), night_of(live.recommend("C2"))
            recorder.notes.clear()
            if night == CUT:
                with pytest.raises(Refused):
                    db.sync("site/cfsql.toml")
            elif night == KILLED:
                kill_while_publishing(postgres, target)
            elif night == OVERLAPPING:
                runs = [started(), started()]
                said = [run.communicate()[1] for run in runs]
                assert [run.returncode for run in runs] == [0, 0], said
                assert sum("Another sync is running" in text for text in said) == 1
            else:
                if night == ERASURE:
                    assert any(user == ERASED for user, *_ in before)
                    live.erase(ERASED)
                db.sync("site/cfsql.toml")
            if night == ROLLBACK:
                db.rollback(config="site/cfsql.toml")
            tuned_on += [night] * ("Tuning home." in recorder.notes)

            is_lost = night in (CUT, KILLED)
            assert stored() == (before if is_lost else shop.everything(night)), night
            expected = served if is_lost or night == ROLLBACK else night
            assert night_of(live.recommend("C2")) == expected
            recorded = Counter(
                map(tuple, target.rows("select user_id, item_id, basket_id from events"))
            )
            assert recorded == shop.kept(shop.recorded, night)
            if night != KILLED:
                assert isinstance(db.status(postgres).problem[0], str) == (night == CUT)

        visitors.done.set()
        visitors.join()
        live.close()
        outcomes = Counter(one.outcome for one in nights.latest(target, 100))

    assert outcomes == {"published": 29, "refused": 1, "killed": 1}
    assert tuned_on == [29]
    assert not visitors.failures
    assert len(visitors.nights) > 20
    assert not {CUT, KILLED} & visitors.nights
    assert sorted(path.name for path in Path("site").iterdir()) == ["cfsql.duckdb", "cfsql.toml"]
    dump = subprocess.run([program("pg_dump"), postgres], capture_output=True, check=True).stdout
    for content in (dump, Path("site/cfsql.duckdb").read_bytes()):
        assert b"C17" in content
        assert ERASED.encode() not in content
    assert ERASED in Path("exports/orders.csv").read_text()
