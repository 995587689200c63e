"""Several tables, typed cells and vendors' JSON: nothing is overwritten, scaled or left out."""

import json
import math
import resource
import zipfile
from datetime import date, time
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from importing import load, refuse, stored, write
from support import prices, sql, tft

pytestmark = pytest.mark.sanitized
FRAME = prices("AB", days=40).round(2)
A, B = (dict(FRAME[FRAME.symbol == symbol][["time", "close"]].values) for symbol in "AB")
EPOCHS = [int(pd.Timestamp(day).timestamp()) for day in A]


def rows(series, name="Close"):
    return [["Date", name], *([date.fromisoformat(day), x] for day, x in series.items())]


def records(series, **more):
    return [{"date": day, "close": x, **more} for day, x in series.items()]


def part(series, start=None, stop=None, factor=1):
    return {day: round(x * factor, 4) for day, x in list(series.items())[start:stop]}


def test_typed_numbers_have_no_decimal_mark():
    table = [["Date", "Close", "Change"], ["2024-01-02", 1.081, "0,12%"]]
    write("Y.json", [dict(zip(*table, strict=True))])
    load(write("X.xlsx", {"Sheet1": table}), "Y.json")
    assert sql("SELECT close, change FROM bars") == [(1.081, 0.0012)] * 2


def test_a_factor_of_1000_is_no_split_until_the_mark_is_given():
    series = {day: round(1 + x / 1000, 3) for day, x in A.items()}
    load(write("X.csv", rows(series)))
    update = "".join(f"{day}\t{x:.3f}\t0,12%\n" for day, x in part(series, -3).items())
    assert "--decimal" in refuse(write("X.tsv", "date\tclose\tchange\n" + update))
    load("X.tsv", "--decimal", "point")
    assert stored() == {"X": series}


def test_codes_clocks_and_errors_in_a_workbook():
    book = openpyxl.Workbook()
    book.active.append(["Code", "Date", "Time", "Close"])
    for hour in range(10, 14):
        book.active.append([1, date(2024, 1, 2), time(hour), "#DIV/0!" if hour > 10 else 5])
        book.active.cell(book.active.max_row, 1).number_format = "000000"
    book.save("X.xlsx")
    load("X.xlsx")
    assert stored() == {"000001": {"2024-01-02 10:00:00": 5}}


@pytest.mark.parametrize("result", [b"<v/>", b"<v>0</v>", b"<v>4</v>"])
def test_formulas_count_only_once_they_are_computed(result):
    write("raw.xlsx", {"Sheet1": [["Date", "Open", "Close"], ["2024-01-02", 2, "=B2*2"]]})
    with zipfile.ZipFile("raw.xlsx") as old, zipfile.ZipFile("X.xlsx", "w") as new:
        for name in old.namelist():
            before, formula, after = old.read(name).partition(b"</f>")
            new.writestr(
                name, before + formula + (formula and result + after[after.index(b"</c>") :])
            )
    if b"4" in result:
        load("X.xlsx")
        assert stored() == {"X": {"2024-01-02": 4}}
    else:
        assert "never computed" in refuse("X.xlsx")


def test_a_workbook_with_a_wrong_sum_is_refused():
    write("raw.xlsx", {"Sheet1": [["Date", "Close"], ["2024-01-02", 1234]]})
    with zipfile.ZipFile("raw.xlsx") as old, zipfile.ZipFile("X.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    Path("X.xlsx").write_bytes(Path("X.xlsx").read_bytes().replace(b"1234", b"9234"))
    assert "damaged" in refuse("X.xlsx")


def test_notes_and_hidden_sheets_cost_no_bar_and_name_no_symbol():
    table = rows(A)
    table[3] += [None, "mean", 101.5]
    contents = [["Sheet", "Series", "Latest"], ["Data", 1, "4/30/2024"]]
    sheets = {"Contents": contents, "Data": table, "hidden Old": rows(B), "Sheet3": []}
    sheets["Log"] = [["Date", "Change", "Version"], [date(2020, 1, 2), "mended", 2]]
    assert "X.xlsx/Old: it is hidden" in load(write("X.xlsx", sheets)).stderr
    assert stored() == {"X": A}
    load("X.xlsx", "--table", "Old", "--symbol", "OLD")
    assert stored() == {"X": A, "OLD": B}


def test_sheets_are_symbols_unless_they_are_years():
    later = {"2021" + day[4:]: x for day, x in B.items()}
    load(write("X.xlsx", {"2020": rows(A), "2021": rows(later)}))
    load(write("Y.xlsx", {"LOW": rows(A), "2002": rows(B)}))
    assert stored() == {"X": A | later, "LOW": A, "2002": B}


def test_sheets_that_clash_are_refused_with_options_that_work():
    write("curves.xlsx", {"Forward": rows(A, "10Y"), "Spot": rows(B, "10Y")})
    message = refuse("curves.xlsx")
    assert "curves.xlsx/Forward" in message and "--table and --symbol" in message
    for name in ("Forward", "Spot"):
        load("curves.xlsx", "--table", name, "--symbol", name)
    assert stored() == {"Forward": A, "Spot": B}


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(("rule", "kept"), [("first", A), ("last", B)])
def test_the_rule_on_duplicates_holds_across_files(is_stored, rule, kept):
    files = write("a/X.csv", rows(A)), write("b/X.csv", rows(B))
    if is_stored:
        load(files[0])
    load(files[0], files[0], "--dry-run")
    assert "duplicate of a row of a/X.csv" in refuse(*files)
    load(*files, "--duplicates", rule)
    assert stored() == {"X": kept}


def test_files_with_other_fields_of_stored_bars_revise_them():
    load(write("X.csv", "date,close,volume\n2024-01-02,1,10\n"))
    load(
        write("a/X.csv", "date,close\n2024-01-02,2\n"),
        write("b/X.csv", "date,volume\n2024-01-02,20\n"),
    )
    assert sql("SELECT close, volume FROM bars") == [(2, 20)]


@pytest.mark.parametrize("update", [B, part(B, -3, factor=3), part(B, -2, factor=0.2)])
def test_another_series_never_replaces_a_history(update):
    load(write("X.csv", rows(A)))
    assert "another series" in refuse(write("X.csv", rows(update)))


@pytest.mark.parametrize(
    "update",
    [
        {day: x * (1 + 0.004 * (-1) ** n) for n, (day, x) in enumerate(A.items())},
        {day: x * (0.97 if n < 20 else 0.98) for n, (day, x) in enumerate(A.items())},
        {day: x - 50 for day, x in A.items()},
        {day: x * (1 + 0.03 * (-1) ** n) for n, (day, x) in enumerate(part(A, -12).items())},
    ],
    ids=["another vendor", "dividends", "a futures roll", "a revised forecast"],
)
def test_the_same_series_is_revised(update):
    load(write("X.csv", rows(A)))
    load(write("X.csv", rows(update)))
    assert stored() == {"X": A | update}


@pytest.mark.parametrize(
    "empty", ["Date,Close\n", "", "Price,Close\nTicker,Y\nDate,\n", "2024-01-02,\n"]
)
def test_an_empty_download_costs_no_other_file(empty):
    files = write("all/X.csv", rows(A)), write("all/Y.csv", empty)
    for words in (["all"], files):
        assert "passed over all/Y.csv" in load(*words).stderr
    assert stored() == {"X": A}
    assert "Y.csv" in refuse("all/Y.csv")


@pytest.mark.parametrize("mark", ["#N/A N/A", "…", "not listed"])
def test_a_vendors_mark_for_no_value_costs_no_bar(mark):
    table = [[day, A[day], B[day] if n >= 30 else mark] for n, day in enumerate(A)]
    load(write("all.csv", [["Date", "A", "B"], *table]))
    assert stored() == {"A": A, "B": part(B, 30)}


def test_a_repeated_field_goes_with_the_tickers_above_it():
    table = [["Dates", *["PX_LAST", "PX_VOLUME"] * 2], *([d, A[d], 1, B[d], 2] for d in A)]
    assert "PX_LAST" in refuse(write("X.csv", table))
    load(
        write(
            "X.xlsx",
            {"Sheet1": [[None, "A US", None, "B LN"], [None, *["Last", "Volume"] * 2], *table]},
        )
    )
    assert stored() == {"A US": A, "B LN": B} and set(stored("volume")["B LN"].values()) == {2}


def test_a_mean_price_is_not_taken_for_the_volume():
    write("X.json", [[EPOCHS[0], 2, 4, 1, 3, 2.5, 70], [EPOCHS[1], 3, 3, 3, 3, 0, 0]])
    columns = "time,open,high,low,close,vwap,volume"
    assert f"--columns {columns}" in refuse("X.json")
    load("X.json", "--columns", columns)
    assert sql("SELECT volume FROM bars") == [(70,), (0,)]


CHART = {
    "meta": {"symbol": "A", "firstTradeDate": 345479400, "dataGranularity": "1d"}
    | {"exchangeTimezoneName": "America/New_York"},
    "timestamp": [epoch + 52200 for epoch in EPOCHS],
    "indicators": {"quote": [{"close": list(A.values())}]},
}
PAIRS = [list(zip(EPOCHS, series.values(), strict=True)) for series in (A, B)]
REPLIES = {
    "arrays side by side": ({"chart": {"result": [CHART], "error": None}}, {"A": A}),
    "a list of symbols": (
        [{"symbol": s, "historical": records(x)} for s, x in (("N", {}), ("A", A), ("B", B))],
        {"A": A, "B": B},
    ),
    "quotes with histories": (
        [
            {"ticker": s, "date": "2024-01-02", "price": 1, "eod": records(x)}
            for s, x in (("A", A), ("B", B))
        ],
        {"A": A, "B": B},
    ),
    "a page of one symbol": ({"bars": {"A": records(A)}, "next": None}, {"A": A}),
    "symbols as keys": ({"A": {"values": records(A)}, "LOW": PAIRS[1]}, {"A": A, "LOW": B}),
    "fields as keys": ({"prices": PAIRS[0], "market_caps": PAIRS[1], "fees": PAIRS[1]}, {"X": A}),
    "a date beside the table": (
        {"updated": "2024-01-02", "rates": {d: {"A": x} for d, x in A.items()}},
        {"A": A},
    ),
    "named items": (
        [{"name": "A", "data": PAIRS[0]}, {"id": "B", "prices": PAIRS[1]}],
        {"A": A, "B": B},
    ),
    "one record": (
        records(A, splits=[{"date": "2020-01-01", "ratio": 2}])[0],
        {"X": part(A, stop=1)},
    ),
    "not a number": (records(A, spread=math.nan, cap=-math.inf), {"X": A}),
    "escapes": (records(A, symbol='É"\\'), {'É"\\': A}),
    "pandas' columns": (
        {"date": dict(enumerate(A)), "close": dict(enumerate(A.values()))},
        {"X": A},
    ),
    "pandas' columns by date": ({"close": A, "open": B}, {"X": A}),
    "pandas' split": (
        {"columns": ["close"], "index": EPOCHS, "data": [[x] for x in A.values()]},
        {"X": A},
    ),
}


@pytest.mark.parametrize("shape", REPLIES)
def test_each_shape_of_json_is_read(shape):
    load(write("X.json", REPLIES[shape][0]))
    assert stored() == REPLIES[shape][1]


def test_a_zone_that_a_reply_states_is_applied():
    meta = {"1. Information": "Intraday", "2. Symbol": "A", "6. Time Zone": "America/New_York"}
    load(write("X.json", {"Meta Data": meta, "Series": {"2024-07-01 10:00:00": {"4. close": "2"}}}))
    assert stored() == {"A": {"2024-07-01 14:00:00": 2}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"t": [1710340200, 1710340260], "c": [1]}', "not as long"),
        ('[{"date": "2024-01-02", "close": 1, "close": 2}]', "twice"),
        ('[{"date": "2024-01-02",\n"close": 1}', "cut short at line 2"),
        ('// prices\n[{"date": "2024-01-02", "close": 1}]', "faulty at line 1"),
    ],
)
def test_faulty_json_is_refused_with_its_cause(text, words):
    assert words in refuse(write("X.json", text))


@pytest.mark.unsanitized
def test_json_on_one_line_takes_little_more_memory_than_its_size():
    note = "x" * 1000
    items = [{"t": 10**9 + 60 * n, "c": 1, "notes": [note]} for n in range(50000)]
    size = Path(write("X.json", items)).stat().st_size

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * size, 2 * size))

    report = tft("import", "X.json", "--dry-run", "--json", preexec_fn=cap).stdout
    assert json.loads(report)[0]["added"] == len(items)


def test_a_table_beside_another_keeps_its_own_dates():
    table = [[a, A[a], b, B[b]] for a, b in zip(A, list(B)[1:], strict=False)]
    assert "-,-,time,close" in refuse(write("X.csv", [["Date", "A", "Date", "B"], *table]))
    load("X.csv", "--columns", "-,-,time,close", "--symbol", "B")
    assert stored() == {"B": part(B, 1)}


def test_a_named_file_with_figures_but_no_bars_is_refused():
    files = write("all/X.csv", rows(A)), write("all/Y.json", [{"päivä": "R6.1.2", "close": 1}])
    assert "Y.json" in refuse(*files)
    assert "passed over all/Y.json" in load("all").stderr


def test_a_later_file_on_a_new_basis_restates_an_earlier_one():
    files = (
        write("a/X.csv", rows(part(A, stop=30))),
        write("b/X.csv", rows(part(A, 25, None, 0.25))),
    )
    load(*files, "--duplicates", "last")
    assert stored()["X"] == pytest.approx(part(A, factor=0.25))
