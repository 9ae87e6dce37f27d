"""Draws a sweep: accuracy against K, beside coverage."""

from collections.abc import Sequence
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from cfsql.engine.duckdb import Row
from cfsql.errors import CfsqlError, UsageError
from cfsql.output.files import replacing

_PANELS = ("recall", "precision", "user_recall", "ndcg", "coverage", "popularity")


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise UsageError(f"--plot must end in .png or .svg, and {path} does not.")
    if not find_spec("matplotlib"):
        raise CfsqlError('--plot needs matplotlib. In the cfsql checkout: pip install ".[plot]"')


def draw(rows: Sequence[Row], path: Path) -> None:
    """A row of panels for each N. A bar or a band is a 95% interval."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    lengths, models = (list(dict.fromkeys(row[name] for row in rows)) for name in ("n", "model"))
    ks = sorted({row["k"] for row in rows if row["k"]})
    figure = Figure(figsize=(3 * len(_PANELS), 0.4 + 3 * len(lengths)), layout="constrained")
    panels = figure.subplots(len(lengths), len(_PANELS), squeeze=False).flat
    for axes, (n, metric) in zip(panels, product(lengths, _PANELS), strict=True):
        for number, model in enumerate(models):
            points = sorted(
                (row["k"], row[metric], row.get(f"{metric}_ci") or 0)
                for row in rows
                if (row["model"], row["n"]) == (model, n) and row[metric] is not None
            )
            if points and points[0][0] is None:
                [(_, mean, margin)] = points
                axes.axhline(mean, color=f"C{number}", linestyle="--")
                axes.axhspan(mean - margin, mean + margin, color=f"C{number}", alpha=0.15, lw=0)
            elif points:
                axes.errorbar(*zip(*points, strict=True), fmt="o-", color=f"C{number}")
        unit = "" if metric == "popularity" else " (%)"
        axes.set(title=f"{metric} at N = {n}{unit}", xlabel="K", xscale="log")
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        axes.set_xticks(ks, [str(k) for k in ks])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    lines = [Line2D([], [], color=f"C{number}") for number in range(len(models))]
    legend = figure.legend(
        lines, models, loc="outside lower center", ncols=len(models), frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    with replacing(path) as partial, rc_context({"svg.hashsalt": "cfsql", "svg.fonttype": "none"}):
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=120, metadata={"Date": None})
