"""The fan chart."""

import datetime as dt
import math
from collections.abc import Callable
from typing import Any

from ._error import Error
from ._job import Json

HORIZONS_SHOWN = 12


def _series(rows: list[Json], time: str, value: str) -> tuple[list[Any], list[float]]:
    points = {row[time]: math.nan if row[value] is None else row[value] for row in rows}
    return [dt.datetime.fromisoformat(text) for text in points], list(points.values())


def draw_fan(rows: list[Json], past_from: Callable[[object], list[Json]], axes: Any) -> Any:
    """`rows` are one symbol's forecast. Quantiles whose levels add up to one make a band."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise Error("plotting needs matplotlib; install it") from None
    axes = axes or pyplot.subplots(figsize=(9, 4))[1]
    origin, end = (dt.datetime.fromisoformat(rows[-1][key]) for key in ("origin", "time"))
    past = past_from(str(origin - HORIZONS_SHOWN * (end - origin)))
    axes.plot(*_series(past, "origin", "origin_value"), color="black", linewidth=1)
    lines = {
        round(level, 9): _series([row for row in rows if row["quantile"] == level], "time", "value")
        for level in sorted({row["quantile"] for row in rows})
    }
    for level, (times, values) in lines.items():
        partner = round(1 - level, 9)
        if partner == level or partner not in lines:
            axes.plot(times, values, "-" if partner == level else ":", label=f"{100 * level:g}%")
        elif level < partner:
            label = f"{100 * level:g}% to {100 * partner:g}%"
            axes.fill_between(times, values, lines[partner][1], color="C0", alpha=0.2, label=label)
    axes.set_title(f"{rows[0]['symbol']} ({rows[0]['status']})", parse_math=False)
    axes.legend()
    return axes
