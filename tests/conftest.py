import os
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, Phase, settings
from postgres_support import Cluster
from support import EXAMPLE, SAMPLE, SAMPLE_TITLES, Recorder, clustered, frame

import cfsql

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    phases=(Phase.explicit, Phase.generate),  # shrinking would outlast the time limit
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
collect_ignore_glob = [] if find_spec("pyspark") else ["test_spark*.py"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every server and browser, so there a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("CFSQL_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Slow are the later cases of a sweep, and a test that asks for PostgreSQL in any way."""
    begun = set()
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        names = [one for one in parameters if isinstance(one, str)]
        if {"postgres_cluster", "postgres", "pooled"} & {*item.fixturenames, *names}:
            item.add_marker(pytest.mark.slow)
        elif item.get_closest_marker("sweep"):
            if item.function in begun:
                item.add_marker(pytest.mark.slow)
            begun.add(item.function)


@pytest.fixture(scope="session")
def postgres_cluster():
    with Cluster.started() as cluster:
        yield cluster


@pytest.fixture
def postgres(postgres_cluster):
    """The URL of a new, empty database."""
    return postgres_cluster.new_database()


@pytest.fixture(scope="session")
def pgbouncer(postgres_cluster):
    with postgres_cluster.pooler() as port:
        yield port


@pytest.fixture
def pooled(postgres, postgres_cluster, pgbouncer):
    """The URL of the same database, through PgBouncer in transaction mode."""
    return postgres.replace(f":{postgres_cluster.port}/", f":{pgbouncer}/")


@pytest.fixture(params=["sqlite", "postgres"])
def address(request):
    """A place for a target, of each kind."""
    return "shop.sqlite" if request.param == "sqlite" else request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CFSQL_DB", "COLUMNS", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def recorder():
    return Recorder()


@pytest.fixture
def db(recorder):
    with cfsql.connect(verbose=recorder) as database:
        yield database


@pytest.fixture
def example(recorder):
    """The worked example, in the file where the command looks for it."""
    with cfsql.connect("cfsql.duckdb", verbose=recorder) as database:
        database.load(frame(EXAMPLE))
        yield database


@pytest.fixture
def shop(db):
    db.load(frame(clustered()))
    return db


@pytest.fixture(scope="session")
def sample():
    with cfsql.connect() as database:
        database.load(SAMPLE, titles=SAMPLE_TITLES)
        yield database


@pytest.fixture(scope="module")
def spark():
    """On a few rows, compiling costs Java far more than it saves."""
    with pytest.MonkeyPatch.context() as patch:
        quick = ("sql.codegen.wholeStage=false", "sql.adaptive.enabled=false")
        options = " ".join(["-XX:TieredStopAtLevel=1", *(f"-Dspark.{one}" for one in quick)])
        patch.setenv("JAVA_TOOL_OPTIONS", options)
        database = cfsql.connect(engine="spark", master="local[1]", memory_limit="2GB")
    with database:
        yield database
