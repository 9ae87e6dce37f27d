"""A real PostgreSQL and PgBouncer of the tests' own, on free ports of the loopback address."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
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
    return (
        installed[-1] if installed else shutil.which(name) or shutil.which(name, path="/usr/sbin")
    )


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
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off -c wal_level=logical"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "fast")

    def url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        self.psql(f"create database {(name := f'test_{next(self._serials)}')} {options}")
        return self.url(name)

    @contextmanager
    def pooler(self):
        """Gives the port of a PgBouncer that hands each transaction to the next connection."""
        if not program("pgbouncer"):
            pytest.skip("PgBouncer is not installed")
        port = free_port()
        (self.folder / "users.txt").write_text('"postgres" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users.txt\npool_mode = transaction\n"
            "default_pool_size = 4\nserver_round_robin = 1\nserver_idle_timeout = 5\n"
        )
        command = [program("pgbouncer"), "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, user=self._owner, cwd=self.folder) as process:
            try:
                while process.poll() is None:
                    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.05)
                yield port
            finally:
                process.kill()

    def psql(self, statement):
        self._run("psql", self.url(), "-c", statement)

    def _run(self, name, *arguments):
        command = [program(name), *arguments]
        subprocess.run(command, user=self._owner, cwd=self.folder, check=True, capture_output=True)


def dump(url):
    command = [program("pg_dump"), "--schema=cfsql", url]
    return subprocess.run(command, check=True, capture_output=True).stdout
