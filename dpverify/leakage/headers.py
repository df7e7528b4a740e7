"""Tells a row of names from a row of data."""

from __future__ import annotations

from dpverify.leakage.spelling import is_missing, is_number


def heads_samples(first: list[str], rows: list[list[str]]) -> bool:
    """Whether the first row is unlike the others: it has text that recurs nowhere below."""
    if is_number(first[0]):
        return False
    below = [{cell.strip() for cell in column} for column in zip(*rows, strict=True)]
    texts = [place for place, cell in enumerate(first) if not is_number(cell)]
    if not rows:
        return len(texts) > 1
    if any(is_missing(first[place]) for place in texts if place):
        return False
    if texts == [0]:  # pandas names its columns 0, 1, ...
        is_counted = len(first) > 2 and _count_up(first[1:]) and first[0] not in below[0]
        return is_counted and (len(below[0]) == len(rows) or not is_missing(first[0]))
    if any(first[place] in below[place] for place in texts):
        # Files that were joined repeat their header, with nothing but numbers in between.
        others = [cells for cells in rows if cells != first]
        is_numeric = all(is_number(cell) for cells in others for cell in cells)
        return is_numeric and len(texts) == len(first) and len(others) > 0.9 * len(rows)
    heads_numbers = any(2 * sum(map(is_number, below[n])) > len(below[n]) for n in texts)
    return heads_numbers or (len(texts) > 1 and len(below[0]) < len(rows))


def heads_matrix(cells: list[str], below: list[str]) -> bool:
    """Text for the observations, or numbers for them that are plainly no distribution.

    `below` is the rest of the first column.
    """
    entries, has_more = cells[1:] or cells, bool(below)
    if len(cells) == 2 and _are_chances(cells[:1]):  # a mistake beside a chance is no name
        return False
    is_corner = has_more and cells[0] and not is_number(cells[0]) and not is_missing(cells[0])
    if is_corner and _count_up(entries) and (all(map(is_number, below)) or _is_heading(cells[0])):
        return True
    if 2 * sum(is_number(cell) or is_missing(cell) for cell in entries) < len(entries):
        return True
    if not has_more or not cells[0] or len(cells) < 3:
        return (
            has_more
            and not cells[0]
            and len(set(entries)) == len(entries)
            and not _are_chances(entries)
        )
    if is_number(cells[0]):
        return _count_up(cells)
    is_whole = all(cell.lstrip("-").isdecimal() for cell in entries)
    return is_whole and len(set(entries)) == len(entries) and set(entries) != {"0", "1"}


def _is_heading(cell: str) -> bool:
    return cell.lower() in ("secret", "secrets", "input") or "\\" in cell  # as in "in\out"


def _are_chances(cells: list[str]) -> bool:
    return all(cell.startswith(("0.", "0,", ".")) for cell in cells)


def _count_up(cells: list[str]) -> bool:
    return cells == [str(place + (cells[0] == "1")) for place in range(len(cells))]
