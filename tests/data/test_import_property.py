"""One table, saved in any format, layout and locale, gives the same bars or a refusal."""

import csv
import io
import json
import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from importing import write
from support import sql, tft

pytestmark = pytest.mark.sanitized
NAMES = [
    ("Symbol", "Date", "Close", "Volume"),
    ("ticker", "timestamp", "PX_LAST", "PX_VOLUME"),
    ("Code", "Datum", "Schlusskurs", "Stück"),
    ("Symbole", "Date", "Clôture", "Volume"),
    ("代码", "日期", "收盘", "成交量"),
]
DATES = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d/%m/%y", "%Y%m%d", "%d %b %Y"]
MARKS = [",.", ".,", " ,", "'.", "\u202f,"]  # for thousands, and for decimals


def make_bars(rng):
    step = rng.choice([timedelta(days=1), timedelta(days=7), timedelta(hours=5)])
    start = datetime(2023, rng.randint(1, 12), rng.randint(1, 28), 0 if step.days else 9)
    size, digits, count = rng.choice([2, 300, 40000]), rng.randint(2, 4), rng.choice([3, 12, 40])
    return [
        (symbol, start + n * step, round(rng.uniform(-0.1, 1) * size, digits), rng.randrange(10**6))
        for symbol in rng.sample(["Nestlé", "BRK.B", "7203", "A, Inc", "NA"], rng.randint(2, 3))
        for n in range(count)
    ]


def spell(rng, bars, kind):
    """The cells of each bar, of which any column may be text."""
    clock = " %H:%M" if bars[0][1].hour else ""
    form, marks = rng.choice(DATES) + clock, str.maketrans(",.", rng.choice(MARKS))
    grouping = rng.choice([",", ""])
    typed = [kind != "csv" and rng.random() < 0.6 for _ in range(3)]

    def time(value):
        if typed[0]:
            return (
                value
                if kind == "xlsx"
                else (value - datetime(1970, 1, 1)) // timedelta(milliseconds=1)
            )
        return value.strftime(form)

    def number(value, is_typed):
        return value if is_typed else format(value, grouping).translate(marks)

    return [[s, time(t), number(c, typed[1]), number(v, typed[2])] for s, t, c, v in bars]


def lay_out(rng, cells, kind):
    names = rng.choice(NAMES)
    if kind == "json" or rng.random() < 0.6:
        order = rng.sample(range(4), 4)
        rows = rng.choice([cells, cells[::-1], rng.sample(cells, len(cells))])
        return [[row[i] for i in order] for row in [names, *rows]]
    symbols = list(dict.fromkeys(row[0] for row in cells))
    by_time = {}
    for _, time, *values in cells:
        by_time.setdefault(time, []).extend(values)
    header = [["", *(s for s in symbols for _ in range(2))], [names[1], *names[2:] * len(symbols)]]
    return header + [[time, *values] for time, values in by_time.items()]


def save(rng, table, kind):
    """Returns the options that the file needs."""
    if kind == "json":
        names, *rows = table
        records = [dict(zip(names, row, strict=True)) for row in rows]
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        shape = rng.choice(
            [records, {"data": records}, columns, {"columns": names, "data": rows}, None]
        )
        texts = (
            [json.dumps(shape, indent=rng.choice([None, 1]))] if shape else map(json.dumps, records)
        )
        write("X.json", "\n".join(texts))
        return []
    table = (
        [["Prices"], []] * rng.randint(0, 1) + table + [[], ["Source: ours"]] * rng.randint(0, 1)
    )
    if kind == "xlsx":
        write("X.xlsx", {"Notes": [["About"]], "Data": table})
        return []
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(table)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "GB18030"])
    Path("X.csv").write_bytes(text.getvalue().encode(encoding))
    return ["--encoding", encoding] * (encoding == "GB18030")


def is_read(seed, kind):
    rng = random.Random(seed)
    bars = make_bars(rng)
    options = save(rng, lay_out(rng, spell(rng, bars, kind), kind), kind)
    Path("market.db").unlink(missing_ok=True)
    done = tft("import", f"X.{kind}", "--database", "market.db", *options, status=None)
    if done.returncode:
        assert done.returncode == 2 and "it is not clear" in done.stderr, (seed, done.stderr)
        return False
    form = "%F %T" if bars[0][1].hour else "%F"
    wanted = sorted((s, t.strftime(form), c, v) for s, t, c, v in bars)
    assert sql("SELECT symbol, time, close, volume FROM bars") == wanted, seed
    return True


@pytest.mark.parametrize("kind", ["csv", "xlsx", "json"])
@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=pytest.mark.soak)])
def test_any_saving_gives_the_same_bars_or_says_what_is_unclear(kind, count):
    assert sum(is_read(seed, kind) for seed in range(count)) > 0.7 * count
