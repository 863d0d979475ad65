"""Benchmark rows as text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import geometric_mean
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]


def banner(machine: Row) -> str:
    versions = ", ".join(f"{package} {version}" for package, version in machine["versions"].items())
    return f"{machine['cpu']}, {machine['cores']} cores, {machine['isa']}; {versions}"


def _figure(value: float | None, unit: str = "") -> str:
    """About three significant digits."""
    return "-" if value is None else f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}{unit}"


def _error(row: Row) -> str:
    return "-" if row.get("error") is None else f"{row['error']:.0e}"


def _table(title: str, heads: Sequence[str], rows: Sequence[Row], cells: Sequence[Sequence[str]]) -> Iterator[str]:
    """A row that was not timed has no cells, and gives its reason instead."""
    first = max(20, *(len(row["name"]) for row in rows))
    widths = [max(9, len(head)) for head in heads]
    yield ""
    yield title
    yield "  ".join(["", " " * first, *map(str.rjust, heads, widths)])
    for row, line in zip(rows, cells, strict=True):
        rest = map(str.rjust, line, widths) if line else [f"{row['status']}: {row['reason']}"]
        yield "  ".join(["", row["name"].ljust(first), *rest])


def _threads(row: Row) -> str:
    return f"{row['threads']} thread{'s' * (row['threads'] > 1)}"


def _setting(row: Row) -> str:
    return f"{row['scores']} scores, {_threads(row)}"


def attention_table(rows: Sequence[Row]) -> Iterator[str]:
    def cells(row: Row) -> list[str]:
        key, unit = ("gb_per_s", "GB/s") if row["limited_by"] == "reading" else ("gflop_per_s", "GFLOP/s")
        return [
            *(_figure(row[time]) for time in ("median_us", "p99_us")),
            _figure(row["speedup"], "x"),
            f"{_figure(row[key])} of {_figure(row['limit_' + key])} {unit}",
            f"{row['share_of_limit']:.0%}",
            _error(row),
            _figure(row["prepare_us"]),
        ]

    heads = ["median us", "p99 us", "vs best peer", "rate and measured limit", "of limit", "error", "prepare us"]
    title = f"{rows[0]['shape']}, {_setting(rows[0])}"
    return _table(title, heads, rows, [cells(row) if row["status"] == "ok" else [] for row in rows])


def attention_summary(rows: Sequence[Row]) -> Iterator[str]:
    speedups = defaultdict(list)
    for row in rows:
        if row["kind"] != "peer" and row.get("speedup"):
            speedups[f"{row['name']}, {_setting(row)}"].append(row["speedup"])
    if speedups:
        yield ""
        yield "Against the best peer of each shape"
    for label, ratios in speedups.items():
        wins = f"faster on {sum(ratio > 1 for ratio in ratios)} of {len(ratios)}"
        yield f"  {label}: geometric mean {geometric_mean(ratios):.2f}x, lowest {min(ratios):.2f}x, {wins}"


def model_table(rows: Sequence[Row]) -> Iterator[str]:
    first = rows[0]
    batched = first["mode"] == "batch"

    def cells(row: Row) -> list[str]:
        times = (_figure(row[time]) for time in ("median_us", "p99_us"))
        return [*times, _figure(row["speedup"], "x"), _error(row), *([str(row["batch_size"])] if batched else [])]

    mode = {"single": "one question at a time", "batch": "in batches, for each question", "live": "a live memory"}
    title = f"{first['sentences']:,} sentences, {mode[first['mode']]}, {_threads(first)}"
    if first.get("pause_ms"):
        title += f", {first['pause_ms']:g} ms between calls"
    baseline = "attend" if first["mode"] == "live" else "onnxruntime"
    heads = ["median us", "p99 us", f"speed vs {baseline}", "error", *(["batch"] if batched else [])]
    return _table(title, heads, rows, [cells(row) if row["status"] == "ok" else [] for row in rows])
