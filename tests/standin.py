"""Publications that a test dictates, in place of a worker's. See forecast/publish/handover.h."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

TABLES = """
    CREATE TABLE forecasts (symbol, origin, origin_value, step INTEGER, quantile, value, time,
        status, baseline);
    CREATE TABLE risk (symbol, origin, step INTEGER, level, var, es, volatility, time, status);
    CREATE TABLE outcomes (symbol, origin, step INTEGER, value, level, unit, time);
    CREATE TABLE history (symbol, bars);
    CREATE TABLE book_risk (book, origin, step INTEGER, time, level, symbol, value, var, es, status,
        symbol_origin);
    CREATE TABLE about (kind, target, newest, fingerprint, checksum, version, data_fingerprint,
        document, next_due, interval, book_error)"""
DAYS = list(pd.bdate_range("2021-07-14", periods=400).strftime("%Y-%m-%d"))
STEPS = (1, 2)
OFFER = '[ "$1" != publish ] || [ ! -e offer.db ] || exec cp offer.db "$4"'


class StandIn:
    """Each price is 100 at every origin, with a band of `width` and a 99% VaR of 2%. The
    baseline's band is 1%. Bands widen with the root of the step."""

    def __init__(self, daemon, symbols="ABC", options=()):
        self.daemon, self.symbols, self.today, self.moves = daemon, symbols, -1, {}
        daemon.start_wrapped(OFFER, *options).train()

    def day(self, moves=None, **options):
        """Publishes from the next day, which each symbol reached by that log return."""
        self.today += 1
        self.moves[self.today] = dict.fromkeys(self.symbols, 0.0) | (moves or {})
        return self.publish(**options)

    def publish(self, width=0.01, books=None, book_status="ok", book_error=None):
        """A book has holdings of so much money, and a VaR of 2."""
        origin = DAYS[self.today]
        rows = {"forecasts": [], "risk": [], "book_risk": [], "outcomes": self.outcomes()}
        for step in STEPS:
            time = DAYS[self.today + step]
            for symbol in self.symbols:
                rows["risk"].append((symbol, origin, step, 0.99, 0.02, 0.03, 0.2, time, "ok"))
                for quantile, side in ((0.1, -1), (0.5, 0), (0.9, 1)):
                    own, baseline = (100 * (1 + side * w * step**0.5) for w in (width, 0.01))
                    rows["forecasts"].append(
                        (symbol, origin, 100.0, step, quantile, own, time, "ok", baseline)
                    )
            for book, holdings in (books or {}).items():
                for symbol, value in ({None: sum(holdings.values())} | holdings).items():
                    var = 2 / len(holdings) if symbol else 2.0
                    head = (book, origin, step, time, 0.99, symbol)
                    rows["book_risk"].append(
                        (*head, value, var, var, book_status, symbol and origin)
                    )
        fingerprint = json.dumps([origin, width, books, book_status])
        rows["about"] = [
            ("price", "close", origin, fingerprint, "", "", "", "{}", 2**40, 86400, book_error)
        ]
        Path("offer.db").unlink(missing_ok=True)
        with closing(sqlite3.connect("offer.db")) as db, db:
            db.executescript(f"PRAGMA synchronous = OFF; {TABLES}")
            for table, own in rows.items():
                for row in own:
                    db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
        return self.daemon.publish()

    def outcomes(self):
        return [
            (symbol, DAYS[at], step, None, level, 1.0, DAYS[at + step])
            for at in range(max(self.today - 5, 0), self.today)
            for step in STEPS
            if at + step <= self.today
            for symbol in self.symbols
            for level in [sum(self.moves[at + 1 + i][symbol] for i in range(step))]
        ]
