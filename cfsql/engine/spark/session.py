"""A Spark session of our own, which leaves the caller's Spark and its settings as they are."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import cast
from uuid import uuid4

import pyspark
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from cfsql.engine import scratch
from cfsql.engine.resources import Resources
from cfsql.errors import CfsqlError, DatabaseError

Version = tuple[int, ...]
OLDEST, OLDEST_REMOTE = (3, 5), (4, 0)

_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.variable.substitute": "false",  # ${...} in a condition is text
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    # Inferring constraints through the many joins takes longer than running them.
    "spark.sql.constraintPropagation.enabled": "false",
    # Lists look small until they are unnested, and would all be merged into one task.
    "spark.sql.adaptive.coalescePartitions.enabled": "false",
    # This rule only tidies a plan, and breaks some in which a query reads one table twice.
    "spark.sql.optimizer.excludedRules": (
        "org.apache.spark.sql.catalyst.optimizer.RemoveRedundantAliases"
    ),
    # Up to this K, each task keeps only its own best before candidates are sent anywhere.
    "spark.sql.optimizer.windowGroupLimitThreshold": "100000",
}
_STARTED_BY = "spark.cfsql.id"

_lock = threading.Lock()
_borrowers: dict[str, int] = {}  # of each Spark that cfsql started
_cleanups: dict[str, ExitStack] = {}


def version_of(text: str) -> Version:
    return tuple(int(part) for part in text.split(".")[:2])


@contextmanager
def opened(master: str, resources: Resources, temp_dir: Path | None) -> Iterator[SparkSession]:
    is_remote = master.startswith("sc://")
    _check_version("pyspark", pyspark.__version__, OLDEST_REMOTE if is_remote else OLDEST)
    if version_of(pyspark.__version__) >= (4, 1):
        # Its first query would import this, and warn of the version of pandas, which is not used.
        with warnings.catch_warnings(action="ignore"):
            import_module("pyspark.testing.utils")
    with ExitStack() as stack:
        with explaining(f"--master {master}", "Check the URL, and that Spark runs there."):
            session = stack.enter_context(
                _connected(master) if is_remote else _borrowed(master, resources, temp_dir)
            )
            _check_version(master, session.version, OLDEST_REMOTE if is_remote else OLDEST)
            for name, value in _SETTINGS.items():
                session.conf.set(name, value)
        yield session


def _check_version(what: str, version: str, oldest: Version) -> None:
    if version_of(version) < oldest:
        raise CfsqlError(
            f"cfsql needs Spark {oldest[0]}.{oldest[1]} or later, and {what} is {version}. "
            "Upgrade it, or leave out --engine spark."
        )


@contextmanager
def _borrowed(master: str, resources: Resources, temp_dir: Path | None) -> Iterator[SparkSession]:
    """A process has one Spark. If cfsql started it, its last connection stops it."""
    with _lock, ExitStack() as cleanup:
        mark, folder = str(uuid4()), scratch.new_folder(temp_dir)
        cleanup.callback(scratch.remove, folder)
        # What Java is launched with outlasts our Spark, so it is told nothing but the memory.
        memory = f"{max(resources.memory >> 20, 1024)}m"
        heap = [("spark.driver.memory", memory)] if master.startswith("local") else []
        pyspark.SparkContext._ensure_initialized(conf=pyspark.SparkConf().setAll(heap))
        # Unlike a session's builder, this applies no settings to a Spark that already runs.
        conf = _start_up(master, folder).set(_STARTED_BY, mark)
        context = pyspark.SparkContext.getOrCreate(conf)
        running = context.getConf().get(_STARTED_BY) or ""
        if running == mark:
            cleanup.callback(context.stop)
        session = SparkSession.builder.getOrCreate().newSession()
        if str(context.master).startswith("local"):
            session.conf.set("spark.sql.shuffle.partitions", context.defaultParallelism)
        if running == mark:
            _cleanups[mark] = cleanup.pop_all()
        _borrowers[running] = _borrowers.get(running, 0) + 1
    try:
        yield session
    finally:
        with _lock:
            _borrowers[running] -= 1
            if not _borrowers[running] and running in _cleanups:
                _cleanups.pop(running).close()


def _start_up(master: str, folder: Path) -> pyspark.SparkConf:
    settings = {"log.level": "OFF", "ui.showConsoleProgress": "false"}
    if master.startswith("local"):
        settings |= {
            "ui.enabled": "false",
            "driver.host": "127.0.0.1",
            "driver.bindAddress": "127.0.0.1",
            "local.dir": str(folder),
        }
    conf = pyspark.SparkConf().setMaster(master).setAppName("cfsql")
    return conf.setAll([(f"spark.{name}", value) for name, value in settings.items()])


@contextmanager
def _connected(url: str) -> Iterator[SparkSession]:
    with warnings.catch_warnings(action="ignore"):  # of pandas' version, and of each retry
        from pyspark.sql.connect.client.retries import DefaultPolicy
        from pyspark.sql.connect.session import SparkSession as RemoteSession

        # The usual builder would switch all of pyspark in this process to Spark Connect.
        session = RemoteSession(url)
        # The usual retries would wait ten minutes, in silence, on a mistyped URL.
        usual = session.client.get_retry_policies()
        session.client.set_retry_policies([DefaultPolicy(max_retries=3)])
        session.conf.get("spark.app.name")
        session.client.set_retry_policies(usual)
    try:
        yield cast(SparkSession, session)
    finally:
        session.stop()


@contextmanager
def in_use(session: SparkSession) -> Iterator[None]:
    """Spark Connect gives a checkpoint to the thread's active session, whichever made it."""
    active = getattr(session, "_active_session", None) or threading.local()
    theirs, active.session = getattr(active, "session", None), session
    try:
        yield
    finally:
        active.session = theirs


@contextmanager
def explaining(
    doing: str, remedy: str = "", kind: type[CfsqlError] = DatabaseError
) -> Iterator[None]:
    """Turns a failure of Spark, with its log and its page of Java frames, into one line."""
    thread = threading.get_ident()

    def is_anothers(record: logging.LogRecord) -> bool:
        return record.thread != thread

    loggers = [_logger(f"{source}QueryContextLogger") for source in ("SQL", "DataFrame")]
    for logger in loggers:
        logger.addFilter(is_anothers)
    try:
        yield
    except Exception as error:
        if not isinstance(error, PySparkException) and "py4j" not in type(error).__module__:
            raise
        reason = " ".join(line.strip() for line in str(error).strip().splitlines()[:2])[:400]
        raise kind(f"Spark failed at {doing}: {reason.rstrip('.')}. {remedy}".strip()) from error
    finally:
        for logger in loggers:
            logger.removeFilter(is_anothers)


def _logger(name: str) -> logging.Logger:
    """pyspark's own logger of that name. Whoever asks first decides its class."""
    if version_of(pyspark.__version__) < (4, 0):
        return logging.getLogger(name)
    from pyspark.logger import PySparkLogger

    return PySparkLogger.getLogger(name)
