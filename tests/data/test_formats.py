"""Workbooks, JSON, archives, and updates: nothing is dropped, merged or misdated in silence."""

import gzip
import json
import lzma
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from support import prices, refusal, sql, tft

BARS = prices("X", days=40).round(4).assign(volume=1000.0)
WANTED = list(BARS.itertuples(index=False, name=None))
TABLE = BARS.drop(columns="symbol").assign(time=pd.to_datetime(BARS.time))


def load(name, *words):
    tft("import", name, "--database", "market.db", *words)
    return sql("SELECT symbol, time, close, volume FROM bars ORDER BY 1, 2")


def refuse(name, *words):
    return refusal("import", name, "--database", "market.db", *words)


def from_1904(path):
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for row in [list(TABLE), *TABLE.values.tolist()]:
        book.active.append(row)
    book.save(path)


def as_json(encoding="utf-8", **options):
    return lambda path: Path(path).write_text(
        TABLE.to_json(date_format="iso", **options), encoding, newline="\r\n"
    )


SAVERS = {
    "xlsx": lambda path: TABLE.to_excel(path, index=False),
    "xlsx with an index": TABLE.set_index("time").to_excel,
    "xlsx below and beside empty cells": lambda path: TABLE.to_excel(
        path, index=False, startrow=3, startcol=2
    ),
    "xlsx of texts": lambda path: TABLE.astype(str).to_excel(path, index=False),
    "xlsx from 1904": from_1904,
    "json": as_json(orient="records"),
    "json lines": as_json(orient="records", lines=True),
    "json with a schema": as_json(orient="table", index=False),
    "json with a mark": as_json("utf-8-sig", orient="records", indent=2),
    "json in UTF-16": as_json("utf-16", orient="records", indent=2),
}


@pytest.mark.parametrize("form", SAVERS)
def test_each_saving_gives_the_same_bars(form):
    SAVERS[form](name := f"X.{form[:4]}")
    assert load(name) == WANTED


@pytest.mark.parametrize("shape", ["fields first", "symbols first", "long"])
def test_merged_cells_stand_for_all_that_they_cover(shape):
    long = pd.concat([TABLE.assign(symbol=symbol) for symbol in "XY"])
    wide = long.pivot(index="time", columns="symbol")
    shapes = {
        "symbols first": wide.swaplevel(axis=1).sort_index(axis=1),
        "long": long.set_index(["symbol", "time"]),
    }
    shapes.get(shape, wide).to_excel("all.xlsx")
    assert load("all.xlsx") == [(symbol, *row[1:]) for symbol in "XY" for row in WANTED]


def test_sheets_that_are_named_after_fields_are_joined():
    with pd.ExcelWriter("all.xlsx") as book:
        for field in ("close", "volume"):
            wide = pd.DataFrame({"time": TABLE.time, "X": TABLE[field], "Y": TABLE[field]})
            wide.to_excel(book, sheet_name=field.title(), index=False)
    assert load("all.xlsx") == [(symbol, *row[1:]) for symbol in "XY" for row in WANTED]


def test_an_exchanges_candles_are_read():
    Path("X.json").write_text('[[1710340200000, "2", "4", "1", "3.5", "10", 1710340259999]]')
    assert load("X.json") == [("X", "2024-03-13 14:30:00", 3.5, 10)]


def test_a_workbook_that_unpacks_too_far_is_refused():
    TABLE.to_excel("small.xlsx", index=False)
    with (
        zipfile.ZipFile("small.xlsx") as old,
        zipfile.ZipFile("X.xlsx", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"<sheetData>", b"<sheetData>" + b" " * 3 * 10**7)
            )
    assert "limit" in refuse("X.xlsx")


def test_no_member_of_an_archive_is_passed_over():
    text = TABLE.to_csv(index=False).encode()
    TABLE.to_excel("book.xlsx", index=False)
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("Åland.csv", text)
        archive.writestr("B.csv.gz", gzip.compress(text))
        archive.writestr("C.csv.xz", lzma.compress(text))
        archive.write("book.xlsx", "D.xlsx")
    assert load("all.zip") == [(s, *row[1:]) for s in ("B", "C", "D", "Åland") for row in WANTED]


def test_a_gzip_file_with_a_wrong_sum_is_refused():
    packed = gzip.compress(TABLE.to_csv(index=False).encode(), 0)
    Path("X.csv.gz").write_bytes(packed.replace(b"1000.0", b"9000.0", 1))
    assert "fetch it again" in refuse("X.csv.gz")


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        (["Date", "X.Close", "X.Volume"], "utf-8"),
        (["timestamp", "4. close", "5. volume"], "utf-8"),
        (["日期", "收盘价", "成交量"], "gbk"),
        (["日付", "終値", "出来高"], "cp932"),
        (["날짜", "종가", "거래량"], "cp949"),
    ],
)
def test_fields_are_known_by_other_names(header, encoding):
    TABLE.to_csv("X.csv", header=header, index=False, encoding=encoding)
    assert encoding == "utf-8" or "--encoding" in refuse("X.csv")
    assert load("X.csv", "--encoding", encoding) == WANTED


@pytest.mark.parametrize(
    ("stamps", "second"),
    [
        (["2023M11", "2023M12", "2024M01"], "2023-12"),
        (["202311", "202312", "202401"], "2023-12"),
        (["2023Q3", "2023Q4", "2024Q1"], "2023-10"),
        (["2022", "2023", "2024"], "2023-01"),
    ],
)
def test_periods_are_times(stamps, second):
    pd.DataFrame({"date": stamps, "close": [1.5, 2.5, 3.5]}).to_csv("X.csv", index=False)
    assert load("X.csv")[1][1:3] == (f"{second}-01", 2.5)


def test_a_column_that_tells_symbols_apart_is_never_merged_away():
    prices("PQ", days=30).rename(columns={"symbol": "gvkey_x"}).to_csv("X.csv", index=False)
    assert "gvkey_x" in refuse("X.csv", "--duplicates", "last")


def test_a_mark_in_an_unused_column_costs_no_bar():
    TABLE.assign(ratio=["1.5"] * 20 + ["k.A."] + ["2"] * 19).to_csv("X.csv", index=False)
    assert load("X.csv") == WANTED


def test_an_update_after_a_split_restates_what_came_before_and_an_older_file_is_refused():
    TABLE[:30].to_csv("old.csv", index=False)
    TABLE[20:].assign(close=TABLE.close / 5).to_csv("new.csv", index=False)
    load("old.csv", "--symbol", "X")
    closes = [row[2] for row in load("new.csv", "--symbol", "X")]
    assert closes == pytest.approx(list(TABLE.close / 5))
    assert "another basis" in refuse("old.csv", "--symbol", "X")


def test_init_remembers_the_zone_of_an_import():
    hours = pd.date_range("2024-01-02", periods=900, freq="h").astype(str)
    prices("X", times=hours).to_csv("X.csv", index=False)
    load("X.csv", "--timezone", "Asia/Tokyo")
    suggested = json.loads(tft("init", "--database", "market.db").stdout)
    assert suggested["data"]["timezone"] == "Asia/Tokyo"
