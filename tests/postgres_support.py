"""A real PostgreSQL server of the tests' own, on a free port of the loopback address."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "correct-horse"  # of the role `shop`. The superuser `postgres` needs none


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Debian keeps the server's programs off PATH."""
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return installed[-1] if installed else shutil.which(name)


class Cluster:
    def __init__(self, folder):
        self.folder, self.port, self._serials = folder, free_port(), count(1)
        # PostgreSQL refuses to run as root.
        self._owner = "postgres" if os.geteuid() == 0 else None

    @classmethod
    @contextmanager
    def started(cls):
        if not program("initdb"):
            pytest.skip("PostgreSQL is not installed")
        with tempfile.TemporaryDirectory(prefix="cfsql-postgres-") as folder:
            cluster = cls(Path(folder))
            cluster._create()
            try:
                yield cluster
            finally:
                cluster.stop()

    def _create(self):
        if self._owner:
            shutil.chown(self.folder, self._owner)
        self._run("initdb", "-D", "data", "-U", "postgres", "-E", "UTF8", "--no-locale", "-N")
        (self.folder / "data/pg_hba.conf").write_text(
            "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        self.start()
        self.psql(f"create role shop login password '{PASSWORD}'")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "fast")

    def url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        self.psql(f"create database {(name := f'test_{next(self._serials)}')}")
        return self.url(name)

    def psql(self, statement):
        self._run("psql", self.url(), "-c", statement)

    def _run(self, name, *arguments):
        command = [program(name), *arguments]
        subprocess.run(command, user=self._owner, cwd=self.folder, check=True, capture_output=True)
