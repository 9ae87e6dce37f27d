"""Opens CSV or Parquet on the cluster, as text by role. Only first lines come to the driver."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from urllib.parse import unquote

from pyspark.sql import DataFrame

from cfsql.engine.spark.engine import SparkEngine
from cfsql.engine.spark.session import explaining
from cfsql.errors import DataError, UsageError
from cfsql.ingest import guesses, layout, roles
from cfsql.ingest.layout import SAMPLE_ROWS, Layout
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Content, Positions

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
_HEAD_LINES = 20_000  # of all the files of a folder together
_PLAIN_TYPE = re.compile(r"string|(tiny|small|big)?int|boolean|date|timestamp(_ntz)?|void")


@dataclass(frozen=True)
class Opened:
    label: str
    records: DataFrame  # file, block, row, misfit, is_broken, and what `texts` refers to
    texts: dict[str, str]  # by role, an expression
    names: list[str]
    positions: Positions
    form: object  # neighbours of one form are judged together, as DuckDB's loader does
    is_text: bool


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
class Files:
    """A file, or the files in a folder and below it."""

    engine: SparkEngine
    path: str

    def _load(self, format: str, **options: bool) -> DataFrame:
        literal = re.sub(r"[][*?{}\\]", r"\\\g<0>", self.path)  # Spark takes it for a pattern
        reader = self.engine.session.read.format(format)
        return reader.options(recursiveFileLookup=True, **options).load(literal)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with explaining(f"reading {self.path}", f"Check the path. {CONVERT}", DataError):
            yield

    def fetch(self, folder: Path) -> Path:
        """Copies small files to the driver."""
        with self._reading():
            found = self._load("binaryFile").select("path", "content").collect()
        for at, file in enumerate(sorted(found, key=lambda file: in_order(file.path))):
            (folder / f"{at}-{Path(unquote(file.path)).name}").write_bytes(file.content)
        return folder

    def open(self, content: Content, reading: Reading) -> Opened:
        with self._reading():
            files = self._load("text").inputFiles()
            if not files:
                raise DataError(
                    f"{self.path} has nothing for Spark, which skips empty files and names that "
                    "begin with _ or a dot. Check the export, or rename it."
                )
            if re.search(r"(?im)\.(parquet|pq)/?$", "\n".join([self.path, *files])):
                return self._parquet(content, reading)
            return self._text(content, reading, len(files))

    def _parquet(self, content: Content, reading: Reading) -> Opened:
        # Spark shows nanoseconds only as plain numbers, so failing without them gives them away.
        types = None
        self.engine.session.conf.set(_NANOSECONDS, False)
        with suppress(DataError), self._reading():
            types = self._load("parquet", mergeSchema=True).dtypes
        self.engine.session.conf.set(_NANOSECONDS, True)
        frame = self._load("parquet", mergeSchema=True)
        names, kinds = frame.columns, [kind for _, kind in frame.dtypes]
        positions = roles.assign(self.path, names, content, reading)
        texts, doubts = {}, ["string(null)"]
        for role, at in positions.items():
            column = "`{}`".format(names[at - 1].replace("`", "``"))
            is_nanos = role == "time" and types is None and kinds[at - 1] == "bigint"
            texts[role], doubt = _as_text(role, column, "nanos" if is_nanos else kinds[at - 1])
            if not texts[role]:
                raise DataError(
                    f"{self.path}: Spark takes no {role} from {names[at - 1]!r}, whose type is "
                    f"{kinds[at - 1]}. {CONVERT}"
                )
            doubts.append(f"if({doubt}, string({column}), null)")
        records = frame.selectExpr(
            *_PLACE,
            *(f"{text} as {role}" for role, text in _aliased(texts).items()),
            f"coalesce({', '.join(doubts)}) as misfit",
            "false as is_broken",
        )
        texts = dict(zip(texts, _aliased(texts), strict=True))
        first_rows = records.select(*texts.values()).head(SAMPLE_ROWS)
        sample = [[cell or "" for cell in row] for row in first_rows]
        places = {role: at for at, role in enumerate(texts, 1)}
        guesses.check_ids(
            self.path, [names[at - 1] for at in positions.values()], places, sample, reading
        )
        return Opened(self.path, records, texts, names, positions, (names, kinds), False)

    def _text(self, content: Content, reading: Reading, count: int) -> Opened:
        lines = self._load("text").selectExpr(*_PLACE, "value")
        heads = self._heads(lines, count)
        found, header = self._shared_layout(heads, content, reading)
        delimiter, quotes = found.dialect.delimiter, found.dialect.quotes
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
            width=len(found.names),
            header=header,
            cell=rf"\G({cell}){mark}",
            blank=rf"^(?:{mark}|\h)*+\z",
        )
        texts = {role: f"get(cells, {at - 1})" for role, at in found.positions.items()}
        return Opened(self.path, records, texts, found.names, found.positions, _form(found), True)

    def _heads(self, lines: DataFrame, count: int) -> dict[str, list[str]]:
        """The first lines of each file."""
        if count == 1:
            return {self.path: [f"{row.value}\n" for row in lines.head(2 * SAMPLE_ROWS)]}
        heads: dict[str, list[str]] = {}
        most = min(max(_HEAD_LINES // count, 10), 2 * SAMPLE_ROWS)
        for row in self.engine.rows("ingest/spark/heads", lines=lines, most=most):
            heads.setdefault(unquote(row["file"]), []).append(f"{row['value']}\n")
        return heads

    def _shared_layout(
        self, heads: dict[str, list[str]], content: Content, reading: Reading
    ) -> tuple[Layout, str]:
        """The layout that all the files must have, and their header's line."""
        layouts = {}
        for label, lines in heads.items():
            start = "".join(lines)
            if re.search("[\0\ufffd]", start):
                raise DataError(f"{label} is neither UTF-8 text nor named .parquet. {CONVERT}")
            if re.match(r"\s*(\[\s*)?\{", start):
                raise DataError(f"{label} is JSON, and Spark reads CSV or Parquet. {CONVERT}")
            if not start.strip():
                continue
            found = layout.detect(label, lines, content, reading)
            if found.lines_above != any(found.names) or found.dialect.delimiter == " ":
                raise DataError(f"{label} is not plain CSV from its first line on. {CONVERT}")
            layouts[label] = found, lines[0][:-1] if found.lines_above else ""
        if not layouts:
            raise DataError(f"{self.path} has no {content.noun}: it is empty. Check the export.")
        first, (found, header) = next(iter(layouts.items()))
        for label, (other, other_header) in layouts.items():
            if (_form(other), other_header) != (_form(found), header):
                raise DataError(f"{first} and {label} differ in their columns. {CONVERT}")
        return found, header


def in_order(file: str) -> str:
    """Sorts day 2 before day 10, as DuckDB's loader does."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), unquote(file))


def _form(found: Layout) -> object:
    return found.dialect, found.names, found.positions


def _aliased(texts: dict[str, str]) -> dict[str, str]:
    return {f"{role}_cell": text for role, text in texts.items()}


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


ClusterFiles = Files
