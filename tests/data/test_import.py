import gzip
import json
import resource
import zipfile
from pathlib import Path

import pytest
from support import refusal, sql, tft

DAY = ("X", "2024-03-13", 1234.5)
MINUTE = ("X", "2024-03-13 14:30:00", 1234.5)
OHLC = "1200,1300,1100,1234.5"

FORMS = {
    "plain": (f"Date,Open,High,Low,Close,Adj Close,Volume\n2024-03-13,{OHLC},1230,10\n", DAY),
    "two header rows": (
        "Price,Close,High\nTicker,Y,Y\nDate,,\n2024-03-13 00:00:00-04:00,1234.5,1300\n",
        ("Y", *DAY[1:]),
    ),
    "tickers first": (
        "Ticker,Y,Y\nPrice,Close,High\nDate,,\n2024-03-13,1234.5,1300\n",
        ("Y", *DAY[1:]),
    ),
    "currency signs": ("Date, Close/Last, Volume\r\n03/13/2024, $1234.5, 10\r\n", DAY),
    "thousands and suffixes": (
        '\ufeff"Date","Price","Vol.","Change %"\n"03/13/2024","1,234.5","2.5K","-0.3%"\n',
        DAY,
    ),
    "spanish": ('"Fecha","Último","Máximo"\n"13.03.2024","1.234,5","1.300,00"\n', DAY),
    "german": ("Kurse\n\nDatum;Eröffnung;Schlusskurs\n13. März 2024;1.200;1.234,50 €\n", DAY),
    "french": ("Date;Ouverture;Clôture\n13/03/2024;1 200,0;1\u00a0234,5\n", DAY),
    "polish": ("Data,Otwarcie,Zamkniecie,Wolumen\n2024-03-13,1200,1234.5\n", DAY),
    "swiss": ("Datum;Kurs\n13.03.2024;1'234.5\n", DAY),
    "indian": (
        '"Date ","series ","PREV. CLOSE ","ltp ","close ","VALUE "\n'
        '"13-Mar-2024","EQ","1","2","1,234.50","6,18,98,144.50"\n',
        DAY,
    ),
    "angle brackets": ("<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>\nX,D,20240313,000000,1234.5\n", DAY),
    "tabs and a clock column": (
        "<DATE>\t<TIME>\t<CLOSE>\t<TICKVOL>\t<VOL>\n2024.03.13\t14:30:00\t1234.5\t7\t0\n",
        MINUTE,
    ),
    "no header, clock column": (f"2024.03.13,14:30,{OHLC},7\n", MINUTE),
    "no header, packed time": (f"20240313 143000;{OHLC.replace(',', ';')};0\n", MINUTE),
    "seconds": (f"1710340200,{OHLC},1,1\n", MINUTE),
    "milliseconds": (f"1710340200000,{OHLC},1,1710340259999\n", MINUTE),
    "microseconds": (
        "open_time,close,close_time\n1710340200000000,1234.5,1710340259999999\n",
        MINUTE,
    ),
    "nanoseconds": ("ticker,close,window_start\nX,1234.5,1710340200000000000\n", MINUTE),
    "before 1970": ("time,close\n-630927000,1234.5\n", ("X", "1950-01-03 14:30:00", 1234.5)),
    "title and two times": (
        "https://example.com\nunix,date,symbol,close\n1710288000,2024-03-13 00:00:00,X,1234.5\n",
        DAY,
    ),
    "zulu": (
        "ts_event,instrument_id,close,symbol\n2024-03-13T14:30:00.000000000Z,8,1234.5,X\n",
        MINUTE,
    ),
    "offset": ("time,close\n2024-03-13T23:30:00+09:00,1234.5\n", MINUTE),
    "local midnight": ("time,close\n2024-03-13T00:00:00+09:00,1234.5\n", DAY),
    "dotted with clock": ("Gmt time,Close\n13.03.2024 14:30:00.000,1234.5\n", MINUTE),
    "afternoon": ("Date,Close\n3/13/2024 2:30 PM,1234.5\n", MINUTE),
    "month first in words": ('Date,Close\n"Wed, Mar 13, 2024",1234.5\n', DAY),
    "one series": ("DATE,DCOIL\n2024-03-12,.\n2024-03-13,1234.5\n", ("DCOIL", *DAY[1:])),
    "wide": ("Date, USD, CYP, \n13 March 2024, 1234.5, N/A, \n", ("USD", *DAY[1:])),
    "row numbers and a footer": (",date,close\n0,2024-03-13,1234.5\n\nSource: somebody\n", DAY),
    "a row of units": ("date,open,close,volume\n(UTC),USD,USD,-\n2024-03-13,1,1234.5,7\n", DAY),
    "capital initials": (f"Date,O,H,L,C,V\n2024-03-13,{OHLC},7\n", DAY),
    "a ticker of one letter": ("Date,C,V\n2024-03-13,1234.5,\n", ("C", *DAY[1:])),
    "full-width digits": ("日付,終値\n２０２４/３/１３,１２３４．５\n", DAY),  # noqa: RUF001
    "a formula that keeps zeros": (
        'code,date,close\n="0700",2024-03-13,1234.5\n',
        ("0700", *DAY[1:]),
    ),
    "a research database": (
        "PERMNO,date,SHRCD,PRC\n90417,20240313,11,1234.5\n",
        ("90417", *DAY[1:]),
    ),
    "a field with a unit": ("Date,Day-ahead Price [EUR/MWh]\n2024-03-13,1234.5\n", DAY),
    "separator hint": ("sep=;\ndate;CLOSE\n2024-03-13;1234,5", DAY),
}


def load(text, *words, name="X.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return json.loads(tft("import", name, "--database", "market.db", "--json", *words).stdout)[0]


def refuse(text, *words):
    Path("X.csv").write_text(text)
    message = refusal("import", "X.csv", "--database", "market.db", *words)
    assert not Path("market.db").exists()
    return message


def closes():
    return sql("SELECT symbol, time, close FROM bars ORDER BY 1, 2")


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_read(form):
    load(FORMS[form][0])
    assert closes() == [FORMS[form][1]]


NESTLE = "Symbol;Date;Clôture\nNestlé;13/03/2024;1234,5 €\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
@pytest.mark.parametrize("words", [[], ["--encoding", "CP1252"]])
def test_a_byte_order_mark_names_the_encoding(encoding, words):
    load(NESTLE, *words, encoding=encoding)
    assert closes() == [("Nestlé", *DAY[1:])]


@pytest.mark.parametrize("encoding", ["UTF-16LE", "UTF-16BE", "CP1252"])
def test_other_bytes_are_refused_until_their_encoding_is_named(encoding):
    Path("X.csv").write_bytes(NESTLE.encode(encoding))
    message = refusal("import", "X.csv", "--dry-run")
    assert "line 1 " in message and "--encoding CP1252" in message
    load(NESTLE, "--encoding", encoding, encoding=encoding)
    assert closes() == [("Nestlé", *DAY[1:])]


def test_a_late_byte_that_is_not_utf8_is_found_with_its_line():
    rows = "".join(f"S{i},2024-03-13,1\r\n" for i in range(9000))
    Path("X.csv").write_bytes(f"symbol,date,close\r\n{rows}ČEZ,2024-03-13,1".encode("cp1250"))
    assert "line 9002 " in refusal("import", "X.csv", "--dry-run")


@pytest.mark.parametrize("encoding", ["CP1258", "UTF-16"])
def test_no_letter_is_lost_between_pieces_or_at_the_end(encoding):
    text = "date,close,symbol" + "".join(f"\n{1e9 + 60 * i:.0f},1,FPT" for i in range(20000))
    load(text, "--encoding", encoding, encoding=encoding)
    assert sql("SELECT symbol, count(*) FROM bars GROUP BY 1") == [("FPT", 20000)]


def test_other_columns_are_kept_and_ticks_stand_in_for_volume():
    load('date,close,tickvol,Change %,Sector,"Vol. (x)"\n2024-03-13,(5),1.5M,2%,"a, ""b""",\n')
    assert sql("SELECT close, volume, tick_volume, change, sector FROM bars") == [
        (-5, 1.5e6, 1.5e6, 0.02, 'a, "b"')
    ]


def test_symbols_side_by_side_keep_their_fields():
    load(
        "Price,Close,Close,Volume,Volume\nTicker,A,LOW,A,LOW\nDate,,,,\n2024-03-13,1,2,3,4\n2024-03-14,,5,,6\n"
    )
    assert sql("SELECT symbol, close, volume FROM bars") == [
        ("A", 1, 3),
        ("LOW", 2, 4),
        ("LOW", 5, 6),
    ]


def test_archives_folders_and_standard_input():
    text = "date,close\n2024-03-13,1234.5\n"
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/A-2024-03.csv.gz").write_bytes(gzip.compress(text.encode()))
    Path("in/notes.pdf").write_text("not a table")
    with zipfile.ZipFile("in/both.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("x/B.csv", "C.txt", "README.txt"):
            archive.writestr(name, text)
    tft("import", "in", "--database", "market.db")
    tft("import", "-", "--database", "market.db", "--symbol", "D", input=text)
    assert [row[0] for row in closes()] == list("ABCD")
    assert "--symbol" in refusal("import", "-", "--database", "market.db", input=text)


def test_the_order_of_day_and_month_is_decided_over_the_whole_file():
    load("date,close\n01/02/2024,1\n" + "".join(f"{day}/02/2024,2\n" for day in range(2, 14)))
    assert closes()[0][1] == "2024-02-01"


@pytest.mark.parametrize(
    ("text", "words", "option", "first"),
    [
        (
            "date,close\n01/02/2024,1\n01/03/2024,2\n",
            "line 2",
            ["--dates", "mdy"],
            ("2024-01-02", 1),
        ),
        (
            'date,close\n2024-03-13,"1,234"\n',
            "line 2",
            ["--decimal", "comma"],
            ("2024-03-13", 1.234),
        ),
        ("date;close\n2024-03-13;1.234\n", "line 2", ["--decimal", "comma"], ("2024-03-13", 1234)),
        (
            "date,close\n2024-03-13,1\n2024-03-14,1\n2024-03-13,2\n",
            "line 4 is a duplicate of line 2",
            ["--duplicates", "last"],
            ("2024-03-13", 2),
        ),
        ("2024-03-13,7,8\n", "no header", ["--columns", "time,-,close"], ("2024-03-13", 8)),
        (
            "2024-03-13,5,4,6,5\n",
            "no header",
            ["--columns", "time,open,low,high,close"],
            ("2024-03-13", 5),
        ),
    ],
)
def test_an_ambiguity_is_refused_with_the_option_that_settles_it(text, words, option, first):
    message = refuse(text)
    assert words in message and option[0] in message
    load(text, *option)
    assert closes()[0][1:] == first


def test_a_zone_turns_local_times_into_utc():
    load("time,close\n2024-03-08 09:30,1\n2024-03-11 09:30,2\n", "--timezone", "America/New_York")
    assert [row[1] for row in closes()] == ["2024-03-08 14:30:00", "2024-03-11 13:30:00"]


def test_a_few_bad_rows_are_set_aside_with_reasons_and_many_refuse_the_file():
    good = "date,close,volume\n" + "".join(f"2024-01-{day:02},{day},1\n" for day in range(1, 30))
    assert "more cells than" in refuse("date,close\n2024-01-01,1,5\n2024-01-02,1,6\n")
    assert "line 31" in refuse(good + "2024-02-30,1,1\n" * 9)
    report = load(
        good + "2024-02-30,1,1\n2024-02-01,12x,1\n2024-02-02,1,2,3\n2024-01-29,29,1\n2024-02-03,1"
    )
    assert report["added"] == 29 and sorted(s["first_line"] for s in report["skipped"]) == [
        31,
        32,
        33,
        34,
        35,
    ]


def test_an_import_repeats_revises_and_is_all_or_nothing():
    text = "date,close,volume\n2024-03-13,1,5\n2024-03-14,2,6\n"
    assert load(text)["added"] == 2 and load(text)["unchanged"] == 2
    assert load("date,close\n2024-03-14,3\n")["revised"] == 1
    assert sql("SELECT close, volume FROM bars") == [(1, 5), (3, 6)]
    before = Path("market.db").read_bytes()
    Path("Y.csv").write_text(text)
    refusal("import", "Y.csv", "absent.csv", "--database", "market.db")
    assert "2 added" in tft("import", "Y.csv", "--database", "market.db", "--dry-run").stdout
    Path("X.csv").write_text("time,close\n2024-03-15 10:00,1\n")
    assert "daily bars of X" in refusal("import", "X.csv", "--database", "market.db")
    assert Path("market.db").read_bytes() == before


def test_symbols_that_look_alike_stay_apart_with_a_warning():
    report = load("symbol,date,close\nBRK.B,2024-03-13,1\nbrk-b,2024-03-14,2\nBRK,2024-03-14,3\n")
    assert len(report["symbols"]) == 3
    assert len(report["warnings"]) == 1 and '"BRK.B" and "brk-b"' in report["warnings"][0]


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"date,close\n" + b"1" * (2 << 20), "longer than the limit"),
        (lambda: b"2024-03-13" + b",1" * 30000, "limit of 19999 columns"),
        (lambda: gzip.compress(b"2024-03-13,1\n" * 10**7), "unpacks to more than"),
        (
            lambda: (
                b"symbol,date,close\n" + b"".join(b"s%d,2024-03-13,1\n" % i for i in range(100001))
            ),
            "100000 symbols",
        ),
        (lambda: b'date,close\n2024-03-13,1\n"2024' + b"-03-14,1\n" * 10**6, "never closed"),
        (lambda: gzip.compress(b"2024-03-13,1\n" * 999)[:-20], "cannot be read"),
        (lambda: b"\x89PNG\0\0\0\r", "not text"),
        (lambda: b"time,close\n16799904000000000,1\n", "a time that cannot be read"),
        (lambda: b"PAR1\x15\x04", "Parquet"),
        (lambda: b"[" + b"{}," * 10**7 + b"{}]", "is empty"),
        (lambda: b"[" * 10**6, "deep"),
        (lambda: b"", "is empty"),
    ],
)
def test_what_is_past_a_limit_or_no_table_is_refused_within_a_cap(make, words):
    Path("X.csv").write_bytes(make())
    assert words in refusal("import", "X.csv", "--database", "market.db", preexec_fn=cap)
