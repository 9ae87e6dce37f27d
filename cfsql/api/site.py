"""Running a whole site from its file."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from cfsql.api.commands import ShellCall, argument, command, flagged
from cfsql.api.connection import Connection, FilePath
from cfsql.engine.resources import Resources
from cfsql.errors import DataError, check_range
from cfsql.ingest.options import Loading, Reading
from cfsql.output import status_tables
from cfsql.site.file import CONFIG_HELP, USUAL_NAME, SiteFile
from cfsql.workspace.base import Result
from cfsql.workspace.local import LocalWorkspace, with_database

Config = Annotated[FilePath | None, flagged("FILE", CONFIG_HELP, kind=Path)]
AnyTarget = Annotated[
    FilePath | None, argument("[TARGET]", "A SQLite file or a URL; the site's own by default.")
]


def _in_memory(call: ShellCall) -> None:
    """For a command that needs no database file, and so must not wait for one."""
    call.typed["db"] = ":memory:"


def _as_a_monitor(call: ShellCall) -> None:
    _in_memory(call)
    call.keywords["check"] = True


def _on_the_sites_database(call: ShellCall) -> None:
    from cfsql.site.settings import Site

    site = Site.of(SiteFile.read(call.typed["config"]))
    if "db" in site.file.values and str(call.typed["db"]) == os.environ.get("CFSQL_DB"):
        call.typed["db"] = None  # the variable may be left over from work on other data
    for name, value in {"db": site.db, **site.machine}.items():
        if call.typed[name] is None:
            call.typed[name] = value


class SiteMethods(Connection[Result]):
    @command(
        "init",
        ["init orders.csv", "init orders.csv --catalogue products.csv --to postgresql://db/shop"],
        [Loading.declared(), Reading.declared()],
        in_shell=_in_memory,
    )
    def init(
        self,
        source: Annotated[
            FilePath | Sequence[FilePath],
            argument("SOURCE...", "The shop's orders or events, as for load.", repeatable=True),
        ],
        *,
        to: Annotated[
            FilePath | None,
            flagged("TARGET", "A SQLite file or a postgresql:// URL; shop.sqlite by default."),
        ] = None,
        config: Config = None,
        **options: Any,
    ) -> Result:
        """Write cfsql.toml, with the placements that the data supports.

        It lists the lines that are no products, such as postage, and overwrites nothing.
        """
        from cfsql.site.init import Start

        events = [source] if isinstance(source, str | os.PathLike) else source
        sources = {"events": [os.fspath(one) for one in events]}
        for table in ("catalogue", "people"):
            if (given := options.pop(table, None)) is not None:
                sources[table] = [os.fspath(given)]
        options = {name: value for name, value in options.items() if value is not None}
        start = Start(Path(config or USUAL_NAME), sources, options, os.fspath(to) if to else None)
        with closing(self._beside(None)) as memory:
            placements = start.write(memory)
        return self._answered(placements)

    @command(
        "sync", ["sync", "sync --config /srv/shop/cfsql.toml"], in_shell=_on_the_sites_database
    )
    def sync(
        self,
        config: Config = None,
        *,
        force: Annotated[
            bool, flagged(None, "Publish even if the site would lose many users or items.")
        ] = False,
    ) -> Result:
        """Run the whole night: load, take the recorded events home, learn, check and publish.

        All placements change in one step. A night that is refused, fails or is killed leaves the
        site and the database as they were.

        In Python, a connection to memory uses the database that the file names.
        """
        from cfsql.site.night import sync
        from cfsql.site.settings import Site

        site, workspace = Site.of(SiteFile.read(config)), with_database(self._workspace)
        if workspace.store.path is not None:
            return self._answered(sync(site, workspace, force))
        with closing(self._beside(site.db, **site.machine)) as own:
            return self._answered(sync(site, own, force))

    @command(
        "status",
        ["status", "status --format json"],
        show=status_tables.show,
        in_shell=_as_a_monitor,
    )
    def status(
        self,
        target: AnyTarget = None,
        *,
        config: Config = None,
        days: Annotated[int, flagged("N", "Count each placement's results over N days.")] = 30,
        check: bool = False,
    ) -> Result:
        """Show how the last nights went, and how each placement does.

        The exit status is 1 if the last night failed, or none has ended for 26 hours.

        In Python, the one row names such a `problem`, and `check` raises it too.
        """
        from cfsql.serving import target_at
        from cfsql.site.status import status

        check_range("--days", days, 1, 3650, whole=True)
        with target_at(target or SiteFile.read(config).target) as opened:
            found = status(opened, days)
        result = self._answered([found])
        if check and found["problem"]:
            raise DataError(found["problem"])
        return result

    @command("rollback", ["rollback"], in_shell=_in_memory)
    def rollback(self, target: AnyTarget = None, *, config: Config = None) -> Result:
        """Serve the publication before this one, until the next sync.

        Recorded events, stock and erasures stay.
        """
        from cfsql.serving import publications, target_at

        with target_at(target or SiteFile.read(config).target) as opened:
            served = publications.roll_back(opened)
        return self._answered([{"published_at": f"{served['published_at']:%Y-%m-%d %H:%M:%S} UTC"}])

    def _answered(self, rows: list[dict[str, Any]]) -> Result:
        with self._command(create=True):
            return self._rows(rows)

    def _beside(
        self, path: Path | None, temp_dir: str | None = None, **machine: Any
    ) -> LocalWorkspace:
        """Another database, with this connection's settings unless there are others."""
        mine = self._workspace
        resources = Resources.of(**machine) if machine else mine.local.resources
        return LocalWorkspace(path, resources, mine.reporter, Path(temp_dir or mine.scratch.parent))
