"""Benchmark rows as a chart. Importing this needs the `plot` extra."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from memrt.bench.report import Row
from memrt.errors import InputError
from memrt.extras import needs
from memrt.files import StrPath, atomic_write, check_output

with needs("plot"):
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

FORMATS = ("png", "svg", "pdf")


def check_path(path: StrPath) -> str:
    """The format of the chart, once it is certain that it can be written."""
    form = Path(path).suffix[1:].lower()
    if form not in FORMATS:
        raise InputError(f"cannot draw {path}: end its name in {', '.join('.' + form for form in FORMATS)}")
    check_output(path)
    return form


def draw(rows: Sequence[Row], title: str, path: StrPath) -> None:
    timed = [row for row in rows if row["status"] == "ok"]
    if not timed:
        raise InputError(f"nothing was timed, so there is nothing to draw in {path}")
    form = check_path(path)
    figure = Figure((9, 5), layout="constrained")
    axes = figure.subplots()
    (_attention if "shape" in timed[0] else _model)(figure, axes, timed)
    axes.set_title(title, fontsize="small", wrap=True)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    with atomic_write(path) as file, rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format=form, dpi=120)


def _attention(figure: Figure, axes: Axes, rows: Sequence[Row]) -> None:
    """A line of dots for each race, placed by speed: relative to the best peer, or to memrt if no peer ran."""
    varied = [key for key in ("scores", "threads") if len({row[key] for row in rows}) > 1]
    races = defaultdict(list)
    for row in rows:
        races[", ".join([row["shape"], *(f"{key}: {row[key]}" for key in varied)])].append(row)
    against_peers = all(row["speedup"] for row in rows)
    dots = defaultdict(list)
    for height, race in enumerate(races.values()):
        for row in race:
            speed = row["speedup"] if against_peers else race[0]["median_us"] / row["median_us"]
            dots[row["name"], row["kind"]].append((speed, height))
    for (name, kind), points in sorted(dots.items(), key=lambda item: item[0][1]):
        style = {"marker": "|", "markersize": 11, "markeredgewidth": 2} if kind == "peer" else {"marker": "o"}
        axes.plot(*zip(*points, strict=True), linestyle="", label=name, alpha=0.85, **style)
    figure.set_figheight(2 + 0.3 * len(races))
    axes.axvline(1, color="grey", linewidth=1, zorder=0)
    axes.set_yticks(range(len(races)), list(races))
    axes.invert_yaxis()
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(f"speed relative to {'the best peer' if against_peers else 'memrt'} (right is faster)")
    axes.set_ylabel("queries x slots x width")


def _model(figure: Figure, axes: Axes, rows: Sequence[Row]) -> None:
    several = len({row["threads"] for row in rows}) > 1
    lines = defaultdict(list)
    for row in rows:
        label = f"{row['name']}, {row['mode']}" + f", threads: {row['threads']}" * several
        lines[label].append((row["sentences"], row["median_us"]))
    for label, points in lines.items():
        axes.loglog(*zip(*sorted(points), strict=True), marker="o", label=label)
    axes.set_xlabel("sentences")
    axes.set_ylabel("median microseconds (lower is faster)")
