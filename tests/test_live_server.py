"""`cfsql serve`, as a real process."""

import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pytest
from postgres_support import Cluster
from prometheus_client.parser import text_string_to_metric_families
from reference_live import ANN, REVERSED, TEA
from server_support import TOKEN, behind_nginx, serving
from support import ROOT, cli

import cfsql
from cfsql.serving import target_at, trial
from cfsql.serving.console.results import results
from cfsql.serving.http.gate import COOKIE, console_pass

CLICK = {"user_id": "new", "item_id": "sencha"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    target = tmp_path_factory.mktemp("served") / "shop.sqlite"
    TEA.publish(target)
    replace(REVERSED, name="other").publish(target, keep_others=True)
    with serving(target) as running:
        yield running


def test_lists(server):
    first = {"rank": 1, "item_id": "mug", "score": 3.0, "title": "Title mug", "reason": "stored"}
    assert server.answer(user=ANN, n=1)["items"] == [first]
    assert server.ids(user="") == TEA.best_sellers
    assert server.ids(user=ANN, item=["unknown", "sencha"], exclude="mug") == ["pot", "spoon"]
    assert server.ids(**{"filter.kind": ["china", "glass"]}) == ["mug", "pot"]
    assert server.ids("/similar", item="sencha") == ["pot", "spoon"]


def test_placements_and_pages(server):
    assert server.ids(user=ANN, placement="other", n=2) == ["spoon", "mug"]
    first = server.answer(user=ANN, n=3)
    second = server.answer(user=ANN, n=3, after=first["next"])
    assert [one["item_id"] for one in first["items"] + second["items"]] == server.ids(user=ANN)
    assert (second["items"][0]["rank"], second["next"]) == (4, None)
    after = server.answer("/similar", item="sencha", n=1)["next"]
    assert server.ids("/similar", item="sencha", after=after) == ["spoon"]


def test_a_visitor_logs_in_and_ranks(server):
    visit = [CLICK | {"user_id": "v/1"}, {"user_id": "v/1", "item_id": "pot"}]
    assert server.request("POST", "/events", visit)[0] == 200
    merged = server.request("POST", "/users/v%2F1/merge", {"into": 42})
    assert merged == (200, {"merged": "v/1", "into": "42", "events": 2})
    assert server.ids("/similar", item="sencha", user=42) == ["spoon"]
    for placement, best in ((None, ["mug", "spoon"]), ("other", ["spoon", "mug"])):
        asked = {"user": ANN, "items": [7, "spoon", "mug", "spoon"], "placement": placement}
        ranked = server.request("POST", "/rank", asked)[1]["items"]
        assert [one["item_id"] for one in ranked] == [*best, "7"]


def stored(server, user):
    with cfsql.live(server.target) as live:
        query = "select time, placement, event_id from events where user_id = $user"
        return live.target.rows(query, user=user)


def test_an_event_may_have_milliseconds_and_counts_once(server):
    more = {"user_id": "ms", "time": 1_700_000_000_123, "placement": "other", "event_id": 7}
    for _ in range(2):
        assert server.request("POST", "/events", CLICK | more) == (200, {"recorded": 1})
    assert stored(server, "ms") == [("2023-11-14 22:13:20.123000", "other", "7")]


def test_a_client_that_offers_an_upgrade_keeps_its_body(server):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEA"}
    event = CLICK | {"user_id": "java\tupgrade: h2c"}
    assert server.request("POST", "/events", event, headers=offer) == (200, {"recorded": 1})
    assert len(stored(server, event["user_id"])) == 1


def test_head_is_get_without_the_body(server):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        for path in ("/health", "/", "/recommend", "/similar"):
            answers = []
            for method in ("HEAD", "GET"):  # a body after HEAD would spoil the second answer
                connection.request(method, path, headers={"Authorization": f"Bearer {TOKEN}"})
                response = connection.getresponse()
                answers.append((response.status, response.getheader("Content-Length")))
                response.read()
            assert answers[0] == answers[1]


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
        ("GET /recommend?n=ten", None, 400, "n: Input should be a valid integer"),
        ("GET /recommend?n=1001", None, 400, "less than or equal to 1000"),
        ("GET /recommend?items=a", None, 400, "Did you mean item"),
        ("GET /recommend?user=a&user=b", None, 400, "given more than once"),
        ("GET /recommend?user=%00", None, 400, "not text"),
        ("GET /recommend?filter.price=1", None, 400, "must be one of kind"),
        ("GET /recommend?" + "item=a&" * 101, None, 400, "at most 100 items"),
        ("GET /similar", None, 400, "item: Field required"),
        ("GET /recommend?placement=othre", None, 400, "Did you mean other"),
        ("GET /recommend?after=x", None, 400, "`next` of an earlier page"),
        ("POST /rank", {"items": ["a"] * 1001}, 400, "at most 1000 items"),
        ("POST /rank", {"items": "pot"}, 400, "items: Input should be a valid list"),
        ("POST /rank", {"items": [None]}, 400, "one text or number"),
        ("POST /users/a/merge", {}, 400, "into: Field required"),
        ("POST /events", None, 400, "Field required"),
        ("POST /events", CLICK | {"user_id": float("nan")}, 400, "user_id"),
        ("POST /events", CLICK | {"time": True}, 400, "time must be like"),
        ("POST /events", CLICK | {"rating": True}, 400, "rating: Input should be a valid number"),
        ("POST /events", CLICK | {"quantity": float("inf")}, 400, "finite"),
        ("POST /events", "{", 400, "not JSON"),
        ("POST /events", b"\xff", 400, "parsing the body"),
        ("POST /events", "[" * 100_000, 400, "parsing the body"),
        ("POST /events", [1], 400, "events[0]: Input should be"),
        ("POST /events", [CLICK, {"user_id": "new"}], 400, "events[1].item_id: Field required"),
        ("POST /events", CLICK | {"qty": 1}, 400, "qty: Extra inputs"),
        ("POST /events", CLICK | {"item_id": "\ud800"}, 400, "not text"),
        ("POST /events", CLICK | {"item_id": {}}, 400, "one text or number"),
        ("POST /events", CLICK | {"quantity": "two"}, 400, "quantity: Input should be a valid"),
        ("POST /events", CLICK | {"time": []}, 400, "time must be like"),
        ("POST /events", [CLICK] * 1001, 400, "at most 1000 items"),
        ("POST /events", " " * 1_000_001, 413, "at most 1,000,000 bytes"),
        ("PUT /items/pot", {"available": "no"}, 400, "available: Input should be"),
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


def test_a_token_guards_all_but_health(server):
    reads = ("/", "/recommend", "/console/search", "/console/status", "/metrics", "/openapi.json")
    for path in reads:
        for refused in (None, password("wrong"), "Basic ?"):
            assert server.request("GET", path, authorization=refused)[0] == 401
        for allowed in (f"Bearer {TOKEN}", password(TOKEN)):
            assert server.request("GET", path, authorization=allowed)[0] == 200
    assert server.request("HEAD", "/recommend", authorization=None)[0] == 401
    assert server.request("POST", "/rank", {"items": []}, None)[0] == 401
    assert server.request("GET", "/health", authorization=None)[0] == 200


def test_the_consoles_cookie_opens_the_console_alone(server):
    cookie = {"Cookie": f"{COOKIE}={console_pass(TOKEN)}"}
    assert server.request("GET", "/console/search", None, None, cookie)[0] == 200
    assert server.request("GET", "/recommend", None, None, cookie)[0] == 401
    assert server.request("POST", "/events", CLICK, None, cookie)[0] == 401
    stale = {"Cookie": f"{COOKIE}={console_pass('an earlier token')}"}
    assert server.request("GET", "/console/search", None, None, stale)[0] == 401


def test_the_description_has_the_real_statuses_and_fields(server):
    described = server.answer("/openapi.json")
    for line, body in (
        ("GET /recommend", None),
        ("GET /similar?item=sencha", None),
        ("GET /health", None),
        ("POST /rank", {"items": ["pot"]}),
        ("POST /events", CLICK | {"user_id": "x"}),
        ("PUT /items/x", {"available": True}),
        ("POST /users/x/merge", {"into": "y"}),
        ("DELETE /users/x", None),
    ):
        method, path = line.split()
        pattern = path.split("?")[0].replace("s/x", f"s/{{{path[1:5]}_id}}")
        responses = described["paths"][pattern][method.lower()]["responses"]
        assert "422" not in responses
        for status, answer in (
            server.request(method, path, body),
            server.request(method, path, body, None),
            server.request(method, f"{path}?n=0" if "?" not in path else f"{path}&n=0", "{"),
        ):
            name = responses[str(status)]["content"]["application/json"]["schema"]["$ref"]
            schema = described["components"]["schemas"][name.rpartition("/")[2]]
            assert set(schema["required"]) <= set(answer) <= set(schema["properties"])


def test_it_describes_and_measures_itself(server):
    paths = server.answer("/openapi.json")["paths"]
    assert paths["/events"]["post"]["security"] == [{"token": []}]
    assert paths["/similar"]["get"]["security"] == [{"token": []}]
    assert paths["/health"]["get"]["security"] == []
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


@pytest.mark.slow
def test_it_refuses_to_start_where_it_cannot_serve(server, monkeypatch):
    monkeypatch.delenv("CFSQL_TOKEN", raising=False)
    assert "CFSQL_TOKEN" in cli("serve", "shop.sqlite", "--host", "0.0.0.0", status=2).stderr
    assert "another --port" in cli("serve", "shop.sqlite", "--port", server.port, status=1).stderr


@pytest.mark.slow
def test_without_a_token_it_only_reads_and_workers_add_up():
    TEA.publish("shop.sqlite")
    with serving("shop.sqlite", "--workers", 2, token=None) as server:
        assert server.request("POST", "/events", CLICK, "Bearer ")[0] == 403
        assert server.request("POST", "/rank", {"items": ["pot"]}, None)[0] == 200
        for host in ("localhost", "LOCALHOST:80", "[::1]:8000"):
            assert server.request("GET", "/recommend", headers={"Host": host})[0] == 200
        forwarded = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via")
        hosts = ("shop.example", "localhost.example", "127.0.0.1.example:8000", "")
        for sign in [{name: "1"} for name in forwarded] + [{"Host": host} for host in hosts]:
            for path in ("/", "/recommend", "/console/search"):
                status, answer = server.request("GET", path, headers=sign)
                assert (status, "CFSQL_TOKEN" in answer["detail"]) == (403, True)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda _: server.ids("/similar", item="mug"), range(200)))
        assert similar_requests(server) == 200


@pytest.mark.slow
def test_the_manuals_proxy_keeps_the_token_and_odd_ids():
    odd = "https://shop.example/a/../b c?d"
    replace(TEA, items=[*TEA.items, odd], best_sellers=[odd, "pot"]).publish("shop.sqlite")
    with serving("shop.sqlite") as server, behind_nginx(server) as proxy:
        for path in ("/cfsql/", "/cfsql/recommend?user=bob", "/cfsql/console/search"):
            assert proxy.request("GET", path, authorization=None)[0] == 401
        assert proxy.request("GET", "/cfsql/health", authorization=None)[0] == 200
        assert proxy.request("GET", "/cfsql")[0] == 301
        assert proxy.ids("/cfsql/recommend", user=ANN) == ["mug", "spoon", odd, "pot"]
        path = f"/cfsql/items/{quote(odd, safe='')}"
        assert proxy.request("PUT", path, {"available": False})[1]["item_id"] == odd
        assert proxy.ids("/cfsql/recommend") == ["pot"]
    assert "ann" not in Path("nginx/access.log").read_text()


@pytest.mark.slow
def test_a_client_in_javascript_makes_a_whole_visit():
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    items = [*TEA.items, "tray", "cosy", "jug"]
    for name in ("home", "similar", "search"):
        order = items[::-1] if name == "search" else items
        shop = replace(TEA, name=name, items=items, best_sellers=order, has_sales=True)
        shop.publish("shop.sqlite", keep_others=True)
    with serving("shop.sqlite") as server:
        command = ["node", ROOT / "docs/client.mjs", server.url, "C01"]
        printed = subprocess.check_output(command, env=os.environ | {"CFSQL_TOKEN": TOKEN})
    seen = json.loads(printed)
    assert (seen["first"], seen["second"]) == (items[:4], items[4:])
    assert (seen["similar"], seen["ranked"]) == (["sencha"], [*items[:3:-1], "no such id"])
    with cfsql.live("shop.sqlite") as live:
        home = results(live.target)[0]
    assert [home[name] for name in ("placement", "shown", "clicked", "sold")] == ["home", 4, 1, 1]


@pytest.mark.slow
def test_it_takes_the_target_and_the_trial_of_the_sites_file():
    Path("site").mkdir()
    for shop in (replace(TEA, name="home"), replace(REVERSED, name="sale")):
        shop.publish("site/shop.sqlite", keep_others=True)
    Path("site/cfsql.toml").write_text(
        'target = "shop.sqlite"\n[placements]\nhome = {}\nsale = {}\n'
        '[trial]\nplacement = "home"\ncontrol = 0.999\ncontrol_placement = "sale"\n'
    )
    assert "cfsql init" in cli("serve", status=2).stderr
    with target_at("site/shop.sqlite") as target:
        trial.set_standing(target, "home", 0.999, "sale")
    with serving(None, "--config", "site/cfsql.toml", "--new-trial") as server:
        answer = server.answer(user=ANN, n=1)
        assert (answer["arm"], answer["items"][0]["item_id"]) == ("control", "spoon")
        assert "arm" not in server.answer(user=ANN, placement="sale")
    assert "In trial 2, an arm" in cli("outcome", cwd="site", status=1).stderr


@pytest.mark.slow
def test_stalled_clients_do_not_keep_it_from_exiting():
    TEA.publish("shop.sqlite")
    half = f"POST /events HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 99\r\n\r\n{{"
    with serving("shop.sqlite") as server, ExitStack() as clients:
        for sent in (half, "GET /hea", ""):
            client = clients.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            client.sendall(sent.encode())
        assert server.ids(n=1) == ["assam"]
        server.process.terminate()
        assert server.process.wait(timeout=60) in (0, -signal.SIGTERM)


@pytest.mark.slow
def test_a_file_that_is_swapped_in_is_not_called_healthy():
    for name in ("shop.sqlite", "other.sqlite"):
        TEA.publish(name)
    with serving("shop.sqlite") as server:
        assert server.request("POST", "/events", CLICK)[0] == 200
        Path("other.sqlite").replace("shop.sqlite")
        assert server.request("GET", "/health") == (503, {"status": "unavailable"})
        assert server.request("POST", "/events", CLICK)[0] == 503


@pytest.mark.slow
def test_lists_and_events_go_on_while_erasures_wait(postgres):
    TEA.publish(postgres)
    with (
        serving(postgres) as server,
        ThreadPoolExecutor(45) as threads,
        cfsql.live(postgres) as nightly,
    ):
        with nightly.target.writing() as session:
            session.hold_publications()
            erasures = [threads.submit(server.request, "DELETE", f"/users/{n}") for n in range(45)]
            time.sleep(1)
            assert server.request("POST", "/events", CLICK)[0] == 200
            assert server.ids(user="new", n=1) == ["pot"]
            assert server.request("GET", "/health")[0] == 200
            assert not any(one.done() for one in erasures)
        assert {one.result()[0] for one in erasures} == {200}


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
