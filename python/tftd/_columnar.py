"""Parquet and Feather files, as the CSV that `tft import` reads. This needs pyarrow."""

import ast
import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._error import Error

PARQUET = b"PAR1"
FEATHER = (b"ARROW1", b"FEA1")


def _mark(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def is_columnar(path: Path) -> bool:
    return path.is_file() and _mark(path).startswith((PARQUET, *FEATHER))


def _batches(path: Path) -> tuple[Any, Iterator[Any]]:
    """The schema, and the rows in parts."""
    from pyarrow import feather, parquet

    if _mark(path).startswith(PARQUET):
        file = parquet.ParquetFile(path)
        return file.schema_arrow, file.iter_batches()
    table = feather.read_table(path, memory_map=True)
    return table.schema, iter(table.to_batches())


def _is_kept(field: Any) -> bool:
    """Not lists, structs or bytes; nor the row numbers that pandas writes."""
    from pyarrow import types

    if field.name.startswith("__index_level_") and types.is_integer(field.type):
        return _period(field) is not None
    return not (types.is_nested(field.type) or types.is_binary(field.type))


def _period(field: Any) -> bytes | None:
    """What pandas noted of a column of periods."""
    notes = field.metadata or {}
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        return bytes(notes[b"ARROW:extension:metadata"])
    if getattr(field.type, "extension_name", "") == "pandas.period":
        return bytes(field.type.__arrow_ext_serialize__())
    return None


def _plain(column: Any, field: Any) -> Any:
    import pyarrow as pa
    from pyarrow import compute

    if period := _period(field):
        import pandas

        ordinals = getattr(column, "storage", column).to_numpy()
        periods = pandas.PeriodIndex.from_ordinals(ordinals, freq=json.loads(period)["freq"])
        column = pa.array(periods.start_time)
    if pa.types.is_dictionary(column.type):
        return column.dictionary_decode()
    if pa.types.is_boolean(column.type):
        return column.cast(pa.int8())
    if pa.types.is_string_view(column.type):
        return column.cast(pa.string())
    if pa.types.is_timestamp(column.type):
        seconds = column.cast(pa.timestamp("s", column.type.tz), safe=False)
        is_whole = compute.all(compute.equal(seconds.cast(column.type), column)).as_py()
        return seconds if is_whole else column
    return column


def _heading(names: list[str], schema: Any) -> list[list[str]]:
    """One row, or two for the two levels of columns that pandas writes as "('Close', 'SPY')"."""
    names = ["time" if name.startswith("__index_level_") else name for name in names]
    if len((schema.pandas_metadata or {}).get("column_indexes", [])) != 2:
        return [names]
    pairs = [ast.literal_eval(name) if name.startswith("(") else (name, "") for name in names]
    return [list(row) for row in zip(*pairs, strict=True)]


def _convert(path: Path, target: Path, constants: dict[str, str]) -> set[str]:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    schema, batches = _batches(path)
    kept = [i for i, field in enumerate(schema) if _is_kept(field)]
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    kept.sort(key=lambda i: schema.names[i] not in index)  # pandas puts it last, and in CSV first
    constants = {name: text for name, text in constants.items() if name not in schema.names}
    names = [schema.names[i] for i in kept] + list(constants)
    heading = io.StringIO()
    csv.writer(heading, lineterminator="\n").writerows(_heading(names, schema))
    with target.open("wb") as file:
        file.write(heading.getvalue().encode())
        for batch in batches:
            columns = [_plain(batch.column(i), schema.field(i)) for i in kept]
            columns += [pa.repeat(text, len(batch)) for text in constants.values()]
            options = arrow_csv.WriteOptions(include_header=False)
            arrow_csv.write_csv(pa.table(columns, names=names), file, options)
    return {field.type.tz or "" for field in schema if pa.types.is_timestamp(field.type)}


def convert(path: Path, target: Path, constants: dict[str, str]) -> set[str]:
    """Writes `target`, with a further column for each constant. Returns the zones of its times,
    with "" for none."""
    try:
        import pyarrow
    except ImportError:
        raise Error(
            f"{path} needs pyarrow; install it, as with pip install 'tftd[parquet]'"
        ) from None
    try:
        return _convert(path, target, constants)
    except (pyarrow.ArrowException, OSError, ImportError) as cause:
        raise Error(f"cannot read {path} ({cause}); write or fetch it again") from None
