"""What the importer's tests share."""

import json
from pathlib import Path

import openpyxl
from support import refusal, sql, tft


def write(name, content):
    """Text as it is; rows as CSV, or by sheet as a workbook; anything else as JSON."""
    Path(name).parent.mkdir(exist_ok=True)
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in content.items():
            sheet = book.create_sheet(title.removeprefix("hidden "))
            sheet.sheet_state = "veryHidden" if title.startswith("hidden ") else "visible"
            for row in rows:
                sheet.append(row)
        book.save(name)
    elif isinstance(content, str):
        Path(name).write_text(content)
    elif name.endswith(".json"):
        Path(name).write_text(json.dumps(content))
    else:
        Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in content))
    return name


def load(*words):
    return tft("import", *words, "--database", "market.db")


def refuse(*words):
    """The message of an import that must change nothing."""
    database = Path("market.db")
    before = database.exists() and database.read_bytes()
    message = refusal("import", *words, "--database", database)
    assert before == (database.exists() and database.read_bytes())
    return message


def stored(field="close"):
    """By symbol and time."""
    found = {}
    for symbol, time, value in sql(f"SELECT symbol, time, {field} FROM bars"):
        found.setdefault(symbol, {})[time] = value
    return found
