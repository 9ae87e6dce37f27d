"""`cfsql serve`, as a real process."""

import signal
import threading
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.client import HTTPException
from itertools import count
from urllib.parse import quote

import pytest
from postgres_support import Cluster
from prometheus_client.parser import text_string_to_metric_families
from reference_live import ANN, REVERSED, TEA
from server_support import TOKEN, serving
from support import cli

import cfsql

CLICK = {"user_id": "new", "item_id": "sencha"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    target = tmp_path_factory.mktemp("served") / "shop.sqlite"
    TEA.publish(target)
    with serving(target) as running:
        yield running


def test_lists(server):
    first = {"rank": 1, "item_id": "mug", "score": 3.0, "title": "Title mug", "reason": "stored"}
    assert server.answer(user=ANN, n=1) == {"items": [first]}
    assert server.ids(user="") == TEA.best_sellers
    assert server.ids(user=ANN, item=["unknown", "sencha"], exclude="mug") == ["pot", "spoon"]
    assert server.ids(**{"filter.kind": ["china", "glass"]}) == ["mug", "pot"]
    assert server.ids("/similar", item="sencha") == ["pot", "spoon"]


@pytest.mark.parametrize("user", ["a/b?c", "o'b\"; drop table events; --", "用户 %s $n"])
def test_writes_count_at_once(server, user):
    assert server.request("POST", "/events", CLICK | {"user_id": user}) == (200, {"recorded": 1})
    assert server.ids(user=user) == ["pot", "spoon", "assam", "mug"]
    assert server.request("PUT", "/items/pot", {"available": False})[0] == 200
    assert server.ids(user=user, n=3) == ["spoon", "assam", "mug"]
    assert server.request("PUT", "/items/pot", {"available": True})[0] == 200
    assert server.request("DELETE", f"/users/{quote(user, safe='')}") == (200, {"erased": user})
    assert server.ids(user=user) == TEA.best_sellers


@pytest.mark.parametrize(
    ("request_line", "body", "status", "cause"),
    [
        ("GET /recommend?n=ten", None, 400, "n must be a whole number"),
        ("GET /recommend?n=1001", None, 400, "to 1,000"),
        ("GET /recommend?items=a", None, 400, "Did you mean item"),
        ("GET /recommend?user=a&user=b", None, 400, "given 2 times"),
        ("GET /recommend?user=%00", None, 400, "not text"),
        ("GET /recommend?filter.price=1", None, 400, "must be one of kind"),
        ("GET /recommend?" + "item=a&" * 101, None, 400, "the limit is 100"),
        ("GET /similar", None, 400, "which item"),
        ("POST /events", "{", 400, "not JSON"),
        ("POST /events", b"\xff", 400, "not JSON"),
        ("POST /events", "[" * 100_000, 400, "not JSON"),
        ("POST /events", [1], 400, "An event is an object"),
        ("POST /events", [CLICK, {"user_id": "new"}], 400, "needs item_id"),
        ("POST /events", CLICK | {"qty": 1}, 400, "not 'qty'"),
        ("POST /events", CLICK | {"item_id": "\ud800"}, 400, "not text"),
        ("POST /events", CLICK | {"item_id": {}}, 400, "one text or number"),
        ("POST /events", CLICK | {"quantity": "two"}, 400, "quantity must be a number"),
        ("POST /events", CLICK | {"time": []}, 400, "time must be like"),
        ("POST /events", [CLICK] * 1001, 400, "at most 1,000 events"),
        ("POST /events", " " * 1_000_001, 413, "at most 1,000,000 bytes"),
        ("PUT /items/pot", {"available": "no"}, 400, "The body must be"),
    ],
    ids=lambda value: str(value)[:30].encode("ascii", "replace").decode(),
)
def test_a_bad_request_names_its_cause(server, request_line, body, status, cause):
    found, answer = server.request(*request_line.split(), body)
    assert (found, cause in answer["detail"]) == (status, True), answer
    assert server.ids(user="new") == TEA.best_sellers


def password(secret):
    return f"Basic {b64encode(f'anyone:{secret}'.encode()).decode()}"


def test_writes_need_the_token(server):
    for authorization in (None, "Bearer wrong", "Bearer é", password(TOKEN)):
        assert server.request("POST", "/events", CLICK, authorization)[0] == 401
        assert server.request("PUT", "/items/pot", {"available": False}, authorization)[0] == 401
        assert server.request("DELETE", "/users/bob", None, authorization)[0] == 401
    assert server.ids(user="new") == TEA.best_sellers


def test_it_describes_and_measures_itself(server):
    paths = server.answer("/openapi.json")["paths"]
    assert paths["/events"]["post"]["security"] == [{"token": []}]
    assert "user" in [one["name"] for one in paths["/recommend"]["get"]["parameters"]]
    before = similar_requests(server)
    server.ids("/similar", item="mug")
    assert similar_requests(server) == before + 1
    assert "cfsql_published_timestamp_seconds 1.7040672e+09" in server.answer("/metrics")


def similar_requests(server):
    return sum(
        sample.value
        for family in text_string_to_metric_families(server.answer("/metrics"))
        for sample in family.samples
        if sample.name.endswith("_count")
        and sample.labels == {"route": "/similar", "status": "200"}
    )


def test_it_refuses_to_start_where_it_cannot_serve(server, monkeypatch):
    monkeypatch.delenv("CFSQL_TOKEN", raising=False)
    assert "CFSQL_TOKEN" in cli("serve", "shop.sqlite", "--host", "0.0.0.0", status=2).stderr
    assert "another --port" in cli("serve", "shop.sqlite", "--port", server.port, status=1).stderr


@pytest.mark.slow
def test_without_a_token_it_only_reads_and_workers_add_up():
    TEA.publish("shop.sqlite")
    with serving("shop.sqlite", "--workers", 2, token=None) as server:
        assert server.request("POST", "/events", CLICK, "Bearer ")[0] == 403
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda _: server.ids("/similar", item="mug"), range(200)))
        assert similar_requests(server) == 200


@pytest.mark.slow
def test_on_a_public_address_reads_need_the_token():
    TEA.publish("shop.sqlite")
    with serving("shop.sqlite", "--host", "0.0.0.0") as server:
        for path in ("/", "/recommend", "/preview/search", "/metrics", "/openapi.json"):
            for refused in (None, password("wrong"), "Basic ?"):
                assert server.request("GET", path, authorization=refused)[0] == 401
            for allowed in (f"Bearer {TOKEN}", password(TOKEN)):
                assert server.request("GET", path, authorization=allowed)[0] == 200
        assert server.request("GET", "/health", authorization=None)[0] == 200


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_nothing_is_torn_or_lost_through_publications_and_kills(kind, request):
    target = "shop.sqlite" if kind == "sqlite" else request.getfixturevalue("postgres")
    versions = [TEA, replace(REVERSED, items=TEA.items[::-1])]
    TEA.publish(target)
    lists, acknowledged, failures, outages = set(), set(), [], []
    done, serials = threading.Event(), count()

    def shop():
        while not done.wait(0.002):
            serial, started = next(serials), time.monotonic()
            try:
                if serial % 20:
                    lists.add(tuple(server.ids(user=ANN)))
                else:
                    assert server.request("POST", "/events", CLICK | {"user_id": serial})[0] == 200
                    acknowledged.add(str(serial))
            except (OSError, HTTPException):
                failures.append((started, time.monotonic()))

    with serving(target) as server, ThreadPoolExecutor(3) as threads:
        shoppers = [threads.submit(shop) for _ in range(3)]
        try:
            for round in range(1, 11):
                versions[round % 2].publish(target)
                time.sleep(0.1)
                if round % 2:
                    killed = time.monotonic()
                    server.stop(signal.SIGKILL)
                    server.start()
                    outages.append((killed, time.monotonic()))
        finally:
            done.set()
        assert [one.result() for one in shoppers] == [None] * 3

    assert lists == {tuple(item for item, _, _ in one.recommend(ANN)) for one in versions}
    for start, end in failures:
        assert any(start <= back and end >= killed for killed, back in outages)
    with cfsql.live(target) as live:
        stored = {user for (user,) in live.target.rows("select user_id from events")}
    assert acknowledged and acknowledged <= stored


@pytest.mark.slow
def test_servers_share_postgresql_and_outlast_its_restart():
    with Cluster.started() as cluster:
        TEA.publish(cluster.url())
        with serving(cluster.url()) as one, serving(cluster.url()) as other:
            assert one.request("POST", "/events", CLICK)[0] == 200
            assert other.ids(user="new", n=1) == ["pot"]
            cluster.stop()
            for request in (("GET", "/recommend"), ("GET", "/health"), ("POST", "/events", CLICK)):
                assert one.request(*request)[0] == 503
            cluster.start()
            # The other one has not noticed yet that its connection is gone.
            assert one.ids(user="new", n=1) == other.ids(user="new", n=1) == ["pot"]
