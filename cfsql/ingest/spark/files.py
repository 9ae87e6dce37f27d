"""Opens CSV or Parquet on the cluster, as text by role. Only first rows come to the driver."""

import re
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from urllib.parse import unquote

from pyspark.sql import DataFrame

from cfsql.engine.spark.engine import SparkEngine
from cfsql.engine.spark.session import explaining
from cfsql.errors import DataError, UsageError
from cfsql.ingest.columns.assignment import Roles, assign
from cfsql.ingest.options import ROLES
from cfsql.ingest.sources import NothingToRead, formats, in_order
from cfsql.ingest.sources.opened import SAMPLE_ROWS, Opener, TextTable

CONVERT = (
    "Convert it with `cfsql load FILE`, which reads more, and then "
    "`cfsql sql 'from events' --output FILE.parquet`."
)
_PLACE = (
    "_metadata.file_path as file",
    "_metadata.file_block_start as block",
    "monotonically_increasing_id() as row",
)
_NANOSECONDS = "spark.sql.legacy.parquet.nanosAsLong"
_WITHOUT_HOST, _HOST_OPTIONAL = ("file", "dbfs"), ("hdfs", "viewfs", "webhdfs")
_PLAIN_TYPE = re.compile(r"string|(tiny|small|big)?int|boolean|date|timestamp(_ntz)?|void")


def location(path: "str | PathLike[str]") -> str:
    """A URL stays as it is. A path is made absolute, since workers start in other folders."""
    text = fspath(path)
    scheme, is_url, rest = text.partition(":/")
    if not is_url or len(scheme) < 2 or "/" in scheme:
        return str(Path(text).absolute())
    if isinstance(path, str) or scheme in _WITHOUT_HOST:
        return text
    # A Path folds the slashes, so hdfs:///shop/a and hdfs://shop/a have become the same.
    if scheme in _HOST_OPTIONAL and ":" not in rest.partition("/")[0]:
        raise UsageError(f"As a Path, {text} has lost its slashes. Give the URL as a string.")
    return f"{scheme}://{rest}"


@dataclass(frozen=True)
class ClusterFiles:
    """A file, or the files in a folder and below it."""

    engine: SparkEngine
    path: str

    def _load(self, format: str, **options: bool) -> DataFrame:
        literal = re.sub(r"[][*?{}\\]", r"\\\g<0>", self.path)  # Spark takes it for a pattern
        reader = self.engine.session.read.format(format)
        return reader.options(recursiveFileLookup=True, **options).load(literal)

    def explained(self) -> AbstractContextManager[None]:
        return explaining(f"reading {self.path}", f"Check the path. {CONVERT}", DataError)

    def fetch(self, folder: Path) -> Path:
        """Copies small files to the driver."""
        with self.explained():
            found = self._load("binaryFile").select("path", "content").collect()
        for at, file in enumerate(sorted(found, key=lambda file: in_order(unquote(file.path)))):
            (folder / f"{at}-{Path(unquote(file.path)).name}").write_bytes(file.content)
        return folder

    def open(self, opener: Opener) -> tuple[DataFrame, Roles]:
        """The input of parsed.spark.sql. The driver's `opener` gives the columns their roles."""
        if not (files := self._load("text").inputFiles()):
            raise DataError(
                f"{self.path} has nothing for Spark, which skips empty files and names that "
                "begin with _ or a dot. Check the export, or rename it."
            )
        is_parquet = re.search(r"(?im)\.(parquet|pq)/?$", "\n".join([self.path, *files]))
        return self._parquet(opener) if is_parquet else self._text(opener, len(files))

    def _parquet(self, opener: Opener) -> tuple[DataFrame, Roles]:
        # Spark shows nanoseconds only as plain numbers, so failing without them gives them away.
        types = None
        self.engine.session.conf.set(_NANOSECONDS, False)
        with suppress(DataError), self.explained():
            types = self._load("parquet", mergeSchema=True).dtypes
        self.engine.session.conf.set(_NANOSECONDS, True)
        frame = self._load("parquet", mergeSchema=True)
        names, kinds = frame.columns, [kind for _, kind in frame.dtypes]
        columns = ["`{}`".format(name.replace("`", "``")) for name in names]
        cells = (f"nullif(nullif(trim(string({column})), ''), 'NaN')" for column in columns)
        table = TextTable(self.path, names, frame.selectExpr(*cells).head(SAMPLE_ROWS))
        roles, texts, doubts = assign(table, opener.subject, opener.reading), {}, ["string(null)"]
        for role, at in roles.positions.items():
            column = columns[at - 1]
            is_nanos = role == "time" and types is None and kinds[at - 1] == "bigint"
            texts[role], doubt = _as_text(role, column, "nanos" if is_nanos else kinds[at - 1])
            if not texts[role]:
                raise DataError(
                    f"{self.path}: Spark takes no {role} from {names[at - 1]!r}, whose type is "
                    f"{kinds[at - 1]}. {CONVERT}"
                )
            doubts.append(f"if({doubt}, string({column}), null)")
        misfit = f"coalesce({', '.join(doubts)}) as misfit"
        return frame.selectExpr(*_PLACE, *_by_role(texts), misfit, "false as is_broken"), roles

    def _text(self, opener: Opener, count: int) -> tuple[DataFrame, Roles]:
        lines = self._load("text").selectExpr(*_PLACE, "value")
        heads = self._heads(lines, count)
        table, header = self._table(opener, heads)
        delimiter, quotes = (table.first.parameters[name] for name in ("delimiter", "quotes"))
        mark = re.escape(delimiter)
        cell, quoted = rf"(?:(?!{mark})[^\n])*+", '"(?:[^"]++|"")*+"'
        if quotes:
            cell = rf'(?!(?:(?!{mark})\h)*+"){cell}| ?{quoted}'
        left_open = re.compile(rf'(^|{mark}) ?"(?:[^"]|"")*+\Z')
        if quotes and any(left_open.search(line) for head in heads.values() for line in head):
            # Quoted line breaks need a file to be read in one piece, which costs parallelism.
            whole = self._load("text", wholetext=True).selectExpr(*_PLACE, "value")
            record = rf"((?:(?<=^|\n|{mark}|{mark} ){quoted}|[^\n])*+)(?:\n|\z)"
            lines = self.engine.query("ingest/spark/lines", texts=whole, record=record)
        records = self.engine.query(
            "ingest/spark/records",
            lines=lines,
            delimiter=delimiter,
            quotes=quotes,
            width=len(table.names),
            header=header,
            cell=rf"\G({cell}){mark}",
            blank=rf"^(?:{mark}|\h)*+\z",
        )
        roles = assign(table, opener.subject, opener.reading)
        texts = {role: f"get(cells, {at - 1})" for role, at in roles.positions.items()}
        place = ("file", "block", "bigint(row) as row")
        return records.selectExpr(*place, *_by_role(texts), "misfit", "is_broken"), roles

    def _heads(self, lines: DataFrame, count: int) -> dict[str, list[str]]:
        """The first lines of each file."""
        if count == 1:
            return {self.path: [f"{row.value}\n" for row in lines.head(SAMPLE_ROWS + 1)]}
        heads: dict[str, list[str]] = {}
        most = max(2 * SAMPLE_ROWS // count, 10)
        for row in self.engine.rows("ingest/spark/heads", lines=lines, most=most):
            heads.setdefault(unquote(row["file"]), []).append(f"{row['value']}\n")
        return heads

    def _table(self, opener: Opener, heads: dict[str, list[str]]) -> tuple[TextTable, str]:
        """The table that all the files must be parts of, and their header's line."""
        files, forms, header = [], set(), ""
        for label in sorted(heads, key=in_order):
            if re.search("[\0\ufffd]", start := "".join(heads[label])):
                raise DataError(f"{label} is neither UTF-8 text nor named .parquet. {CONVERT}")
            with suppress(NothingToRead):
                file = formats.of_text(opener, label, iter([start.replace("\ufeff", "")]))
                header = heads[label][0][:-1].lstrip("\ufeff") if file.lines_above else ""
                forms.add(repr((file.parameters, len(file.names), header or file.spelling)))
                is_plain = file.parameters.get("delimiter", " ") != " " and len(forms) == 1
                if not is_plain or file.lines_above != any(file.names):
                    raise DataError(f"{label} is not plain CSV like any file before it. {CONVERT}")
                files.append(file)
        if not files:
            raise DataError(f"{self.path} has no {opener.subject.noun}. Check the export.")
        return replace(opener.show(files), label=self.path), header


def _by_role(texts: dict[str, str]) -> list[str]:
    return [f"{texts.get(role, 'string(null)')} as {role}_text" for role in ROLES]


def _as_text(role: str, column: str, kind: str) -> tuple[str, str]:
    """A Parquet column as DuckDB would write it, and the condition under which that is unsure."""
    if kind == "nanos":
        micros = f"timestamp_micros({column} div 1000)"
        return f"string({micros})", f"{column} < 1e16"  # or seconds, beside a column of nanoseconds
    if kind.startswith("decimal"):
        return rf"regexp_replace(string({column}), '\\.0+$', '')", "false"
    if kind in ("float", "double"):
        if role in ("rating", "time", "quantity"):
            return f"string({column})", "false"
        is_whole = (
            f"{column} = rint({column}) and abs({column}) < {1e7 if kind == 'float' else 1e15}"
        )
        return (
            f"if({is_whole}, bigint({column}) || '.0', null)",
            f"not ({is_whole} or isnan({column}))",
        )
    return f"string({column})" if _PLAIN_TYPE.fullmatch(kind) else "", "false"
