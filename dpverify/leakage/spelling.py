"""Reads numbers as people and spreadsheets spell them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from unicodedata import normalize

_TIDY = str.maketrans("\N{MINUS SIGN}", "-", "$€£")
_EXPONENT = r"(?:[eE][+-]?\d{1,4})?"
_WITH_POINT = re.compile(
    rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT} ?%?", re.ASCII
)
_WITH_COMMA = re.compile(
    rf"[+-]?(?:\d+|[1-9]\d{{0,2}}(?:[. ]\d{{3}})+)(?:,\d+)?{_EXPONENT} ?%?", re.ASCII
)
_NEGATIVE = re.compile(r"\((\d+\.?\d*)\)|([\d.,]+)-")  # as accounts write them
_FRACTION = re.compile(r"(\d{1,18}) ?/ ?([1-9]\d{0,17})", re.ASCII)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "#div/0!", "#value!"}


class Unclear(Exception):
    """The cell at `place` could be either of two numbers."""

    def __init__(self, place: int, problem: str) -> None:
        super().__init__(problem)
        self.place = place


def is_number(cell: str) -> bool:
    text = _tidy(cell)
    return any(form.fullmatch(text) for form in (_WITH_POINT, _WITH_COMMA, _FRACTION))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def has_decimal_comma(cell: str) -> bool:
    """Whether the cell is a number whose comma cannot mark thousands."""
    text = _tidy(cell)
    return "," in text and bool(_WITH_COMMA.fullmatch(text)) and not _WITH_POINT.fullmatch(text)


def read_numbers(cells: Sequence[str], separator: str, commas: bool = False) -> list[float | None]:
    """The number in each cell that holds one. The cells together settle what a comma means.

    Where they do not, `commas` says that the rest of the file has decimal commas.
    """
    texts = [_tidy(cell) for cell in cells]
    with_point = [bool(_WITH_POINT.fullmatch(text)) for text in texts]
    with_comma = [bool(_WITH_COMMA.fullmatch(text)) for text in texts]
    forms = list(zip(with_point, with_comma, strict=True))
    has_point, has_comma = (True, False) in forms, (False, True) in forms
    if has_point and has_comma:
        place = max(forms.index((True, False)), forms.index((False, True)))
        raise Unclear(place, f"{cells[place]!r}: decimal points and decimal commas are mixed")
    has_comma |= commas and not has_point
    if not has_point and not has_comma and separator != ",":
        for place, text in enumerate(texts):
            if with_point[place] and "," in text:
                raise Unclear(
                    place,
                    f"the comma in {cells[place]!r} may mark decimals or thousands; write the "
                    "number with a decimal point, or without the comma",
                )
    marks = str.maketrans(",", ".", ". '%") if has_comma else str.maketrans("", "", ", '%")
    return [
        float(text.translate(marks)) / (100 if text[-1] == "%" else 1) if fits else _fraction(text)
        for text, fits in zip(texts, with_comma if has_comma else with_point, strict=True)
    ]


def _tidy(cell: str) -> str:
    text = (cell if cell.isascii() else normalize("NFKC", cell)).translate(_TIDY).strip()
    negative = _NEGATIVE.fullmatch(text) if text.endswith((")", "-")) else None
    return f"-{negative[1] or negative[2]}" if negative else text


def _fraction(text: str) -> float | None:
    match = _FRACTION.fullmatch(text)
    return int(match[1]) / int(match[2]) if match else None
