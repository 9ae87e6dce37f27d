"""The page's charts, as SVG images. Each is narrow enough for a phone, and its axis includes 0."""

import warnings
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from io import BytesIO
from math import ceil

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cfsql.engine.base import Row
from cfsql.engine.reporter import counted
from cfsql.output.terminal import inert

# Okabe and Ito's colours, which stay apart for the colour-blind.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b7280", "#8c6d31")
_INK, _LINE = "#1f2933", "#d9dee4"
_LONGEST_NAME = 20
_MOST_DATES = 4


class Charts:
    def __init__(self, rows: Sequence[Row], period_rows: Sequence[Row], best: Row) -> None:
        self._rows = [row for row in rows if row["n"] == best["n"]]
        self.runs = [row for row in self._rows if row["segment_by"] is None]
        self.ranked = sorted(self.runs, key=lambda row: -row["ndcg"])
        self._period_rows = [
            row for row in period_rows if row["n"] == best["n"] and row["segment_by"] is None
        ]
        self._best = best

    def in_periods(self, run: Row) -> list[Row]:
        """An entrant's row of each period, the earliest first."""
        return [row for row in self._period_rows if self.name(row) == self.name(run)]

    def name(self, row: Row) -> str:
        """With its K, where there are several."""
        is_swept = Counter(run["model"] for run in self.runs)[row["model"]] > 1
        return inert(row["model"]) + f" K={row['k']}" * is_swept

    def colour(self, row: Row) -> str:
        return _COLOURS[list(map(self.name, self.runs)).index(self.name(row)) % len(_COLOURS)]

    def bars(self, metric: str, unit: str) -> str:
        """A bar for each entrant, the best first."""
        runs = [run for run in self.ranked if run[metric] is not None]
        axes = _axes(len(runs), unit)
        self._draw(axes, runs, range(len(runs)), metric, 0.62)
        names = [self.name(run) for run in runs]
        short = [n if len(n) <= _LONGEST_NAME else f"{n[:9]}…{n[-10:]}" for n in names]
        axes.set_yticks(range(len(runs)), short, parse_math=False)
        return _image(axes)

    def segments(self, by: str) -> str:
        """A group of bars for each segment."""
        rows, size = [row for row in self._rows if row["segment_by"] == by], len(self.runs)
        groups = [rows[start : start + size] for start in range(0, len(rows), size)]
        axes = _axes(len(groups) * (0.6 * size + 0.5), "NDCG, out of 100")
        order = list(map(self.name, self.ranked))
        for at, group in enumerate(groups):
            places = [at * (size + 1) + order.index(self.name(row)) for row in group]
            self._draw(axes, group, places, "ndcg", 0.85)
        axes.set_yticks(
            [at * (size + 1) + (size - 1) / 2 for at in range(len(groups))],
            [f"{first['segment']}\n{counted(first['users'], 'user')}" for first, *_ in groups],
        )
        return _image(axes)

    def course(self) -> str:
        """A line for each entrant, through the periods."""
        axes = Figure(figsize=(4.2, 2.7), layout="constrained").subplots()
        periods = [row["period"] for row in self.in_periods(self._best)]
        for run in reversed(self.ranked):
            rows, colour = self.in_periods(run), self.colour(run)
            scores, margins = ([row[name] or 0 for row in rows] for name in ("ndcg", "ndcg_ci"))
            axes.errorbar(range(len(rows)), scores, margins, fmt="o-", color=colour, elinewidth=1)
        named = range(0, len(periods), ceil(len(periods) / _MOST_DATES))
        axes.set_xticks(named, [periods[at].replace(" ", "\n") for at in named])
        axes.set_xlim(-0.5, len(periods) - 0.5)
        axes.set_ylim(0, min(100, 1.05 * axes.get_ylim()[1]))
        axes.set_ylabel("NDCG, out of 100", fontsize=9)
        axes.set_xlabel("The period's first day", fontsize=9)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0, labelsize=8.5)
        axes.grid(axis="y", color=_LINE)
        return _image(axes)

    def leads(self, rival: Row) -> str:
        """A bar for each period: by how much the best entrant was ahead of its rival."""
        rows = []
        for theirs in self.in_periods(rival):
            lead = 0 - theirs["ndcg_diff"]
            winner = self._best if lead >= 0 else rival  # whose colour the bar takes
            rows.append(theirs | {"ndcg_diff": lead, "model": winner["model"], "k": winner["k"]})
        axes = _axes(max(len(rows), 5), "NDCG points")
        self._draw(axes, rows, range(len(rows)), "ndcg_diff", 0.62)
        axes.set_yticks(range(len(rows)), [row["period"] for row in rows])
        return _image(axes)

    def _draw(
        self, axes: Axes, rows: Sequence[Row], places: Sequence[int], metric: str, height: float
    ) -> None:
        for row, place in zip(rows, places, strict=True):
            value, margin = row[metric], row.get(f"{metric}_ci") or 0
            axes.barh(place, value, height, color=self.colour(row))
            low, high = value - margin, value + margin
            if not metric.endswith("_diff"):  # a percentage, whatever the approximation says
                low, high = max(low, 0), min(high, 100)
            if margin:
                axes.plot([low, high], [place, place], "|-", color=_INK, lw=1, markersize=5)
            is_left = value < 0
            axes.annotate(
                f"{value:.{1 if abs(value) >= 10 else 2}f}".replace("-", "\N{MINUS SIGN}"),
                (low if is_left else high, place),
                (-4 if is_left else 4, 0),
                textcoords="offset points",
                ha="right" if is_left else "left",
                va="center",
                fontsize=9,
            )


def _axes(rows: float, unit: str) -> Axes:
    axes = Figure(figsize=(4.2, 0.75 + 0.34 * rows), layout="constrained").subplots()
    axes.set_xlabel(unit, fontsize=9)
    axes.invert_yaxis()
    axes.margins(x=0.22, y=0.05)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9.5)
    axes.grid(axis="x", color=_LINE)
    axes.set_axisbelow(True)
    axes.axvline(0, color=_INK, lw=0.8)
    return axes


def _image(axes: Axes) -> str:
    """A data address. Text stays text, so the browser's fonts draw what matplotlib's lack."""
    file, figure = BytesIO(), axes.get_figure(root=True)
    assert figure
    low, high = axes.get_xlim()  # past 100 there is only room for a label
    axes.set_xticks([tick for tick in axes.get_xticks() if low <= tick <= min(high, 100)])
    with rc_context({"svg.hashsalt": "cfsql", "svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(file.getvalue()).decode()}"
