"""python -m bench [SUITE] [DATA ...]. docs/benchmarks.md says what each suite measures."""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import (
    accuracy,
    cuts,
    latency,
    logs,
    new_items,
    nightly,
    outside,
    publishing,
    ratings,
    reasons,
    refresh,
    reorder,
    shop,
    site,
    speed,
)
from bench.data import DataSet, long_tailed, prepared
from bench.live_accuracy import live_accuracy
from bench.live_speed import live_speed


@dataclass(frozen=True)
class Run:
    given: argparse.Namespace
    folder: Path  # for scratch files

    def paths(self, what: str) -> list[Path]:
        if not self.given.data:
            raise SystemExit(f"{self.given.suite} needs {what}.")
        return [Path(one) for one in self.given.data]

    @property
    def ratings(self) -> Path:
        return self.paths("a file of ratings")[0]

    @property
    def logs(self) -> list[Path]:
        return self.paths("a folder that `cut` has written")

    @property
    def sets(self) -> list[DataSet]:
        generated = self.folder / "generated.csv"
        files = self.given.data or [str(long_tailed(generated, 10**6, 25_000, 20_000))]
        return [prepared(one, self.folder, self.given.layout) for one in files]


def _cut(run: Run) -> None:
    usage = f"a checkout, and a folder named {' or '.join(cuts.CUTS)}"
    paths = run.paths(usage)
    if len(paths) != 2 or paths[1].name not in cuts.CUTS:
        raise SystemExit(f"cut needs {usage}.")
    cuts.cut(*paths)


def _logs(run: Run) -> None:
    other = logs.Question(run.given.n, run.given.validate, run.given.include_seen)
    for data in run.logs:
        logs.logs(data, logs.QUESTIONS.get(data.name, other), run.folder, run.given.release)


def _purposes(run: Run) -> None:
    for data in run.logs:
        site.accuracy(data, run.folder, run.given.tuned)


def _nightly(run: Run) -> None:
    nightly.append_lock()
    if run.given.postgres:
        nightly.postgres_load(run.given.postgres)


SUITES: dict[str, Callable[[Run], object]] = {
    "speed": lambda r: speed.speed(r.sets, r.given.repeats, r.given.release, r.given.peer),
    "copies": lambda r: speed.copies(r.sets, r.given.repeats),
    "growth": lambda r: speed.growth(r.sets, r.given.repeats, r.given.release),
    "windows": lambda r: speed.windows(r.folder, r.given.repeats),
    "loading": lambda r: speed.loading(r.folder, r.given.repeats),
    "large": lambda r: speed.large(r.folder, r.given.repeats),
    "nightly": _nightly,
    "latency": lambda r: latency.latency(r.sets, r.given.repeats, r.given.release, r.given.tuned),
    "refresh": lambda r: refresh.refresh(r.sets),
    "reasons": lambda r: reasons.reasons(r.logs, r.folder, r.given.repeats, r.given.release),
    "publish": lambda r: publishing.publishing(
        r.ratings, r.folder, r.given.release, r.given.tuned, r.given.sample
    ),
    "publish-tenfold": lambda r: publishing.ten_times_the_users(r.ratings, r.folder),
    "live": lambda r: live_speed(
        r.sets[0].train, r.folder, r.given.release, r.given.postgres, r.given.sample
    ),
    "live-accuracy": lambda r: live_accuracy(
        r.logs[0], r.folder, r.given.late_share, r.given.tuned
    ),
    "site": lambda r: site.night(r.ratings, r.folder, r.given.release, r.given.repeats),
    "purposes": _purposes,
    "reorder": lambda r: reorder.reorder(r.logs[0], r.folder),
    "cut": _cut,
    "logs": _logs,
    "accuracy": lambda r: accuracy.accuracy(r.sets, r.given.n, peers=not r.given.no_peers),
    "published": lambda r: accuracy.published(r.ratings),
    "ratings": lambda r: ratings.ratings(r.ratings, r.folder),
    "outside": lambda r: outside.outside(r.ratings, r.folder),
    "new-items": lambda r: new_items.new_items(),
    "titles": lambda r: shop.by_titles(r.logs[0]),
    "variety": lambda r: shop.variety(r.logs[0]),
    "audiences": lambda r: shop.audiences(r.logs[0]),
    "caps": lambda r: shop.caps(r.folder),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench")
    parser.add_argument("suite", nargs="?", choices=SUITES, default="speed")
    parser.add_argument("data", nargs="*", help="FILE or TRAIN,TEST; generated if none is given")
    parser.add_argument("--layout", default="table", help="as for cfsql load")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--n", type=int, default=10, help="for accuracy, and other logs")
    parser.add_argument("--validate", default="time", help="for logs that the docs do not list")
    parser.add_argument("--include-seen", action="store_true", help="for those too")
    parser.add_argument("--no-peers", action="store_true", help="for accuracy")
    parser.add_argument("--release", type=Path, help="the venv of an earlier cfsql, to run beside")
    parser.add_argument("--peer", type=Path, help="for speed: a script to time as similaripy")
    parser.add_argument("--tuned", help="for suites of a model: a file from tune --export")
    parser.add_argument("--sample", type=int, help="for publish and live: store so many lists")
    parser.add_argument("--postgres", help="for live and nightly: the URL of a scratch database")
    parser.add_argument("--late-share", type=float, default=1.0, help="for live-accuracy")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cfsql-bench-") as name:
        SUITES[given.suite](Run(given, Path(name)))


if __name__ == "__main__":
    main()
