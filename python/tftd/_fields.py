"""What a column's name says of it. The names are those of `tft import`, from the same file."""

import ast
import fnmatch
import functools
import importlib.resources
import re
import unicodedata
from collections.abc import Iterable

BAR = ("open", "high", "low", "close", "adj_close", "volume")
FIELDS = (*BAR, "tick_volume", "value")  # the last is for any other
MEANINGS = ("symbol", "time", *FIELDS, "region")
_STROKES = str.maketrans("łøđ", "lod")


def fold(name: str) -> str:
    """ "Máximo (USD)" gives "maximo_usd"."""
    parts = unicodedata.normalize("NFKD", name.casefold().translate(_STROKES))
    letters = "".join(part for part in parts if not unicodedata.category(part).startswith("M"))
    return re.sub(r"[\W_]+", "_", letters).strip("_")


@functools.cache
def _spellings() -> dict[str, list[str]]:
    text = (importlib.resources.files("tftd") / "field_names.inc").read_text("utf-8")
    lists = (words.split() for words in ast.literal_eval(f"[{text}]"))
    return {
        words[0]: [word if word.isascii() else fold(word) for word in words]
        for words in lists
        if words[0] in MEANINGS
    }


@functools.cache
def sense(name: str) -> tuple[str | None, int]:
    """The meaning, and a rank: of two columns with one meaning, the lower has the better claim."""
    folded = re.sub(r"^\d_", "", fold(name))
    if len(folded) == 1 and not name.islower():  # a ticker, such as C or V
        return None, 0
    for meaning, words in _spellings().items():
        for rank, word in enumerate(words):
            if fnmatch.fnmatchcase(folded, word):
                return meaning, rank
    return None, 0


def best(names: Iterable[str], meaning: str) -> str | None:
    """The name with the best claim to the meaning."""
    claims = [name for name in names if sense(name)[0] == meaning]
    return min(claims, key=lambda name: sense(name)[1], default=None)


def is_field(name: str) -> bool:
    return sense(name)[0] in FIELDS
