"""Terms, stored once each, so that `is` tells whether two are the same.

Every term has a value under every assignment: `1 / 0` is 0, and the square root of a negative
number is 0. `algebra` builds them, in a normal form.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, IntEnum, auto
from fractions import Fraction
from typing import Any, TypeAlias

Rational: TypeAlias = int | Fraction


class Sort(Enum):
    BOOL = auto()
    INT = auto()
    REAL = auto()


class Sign(IntEnum):
    UNKNOWN = 0
    NONNEGATIVE = 1
    POSITIVE = 2


class Op(Enum):
    NUMBER = auto()  # data: its value
    SUM = auto()  # of monomials; data: their coefficients
    PRODUCT = auto()  # of atoms; data: their exponents, negative only on positive atoms
    UNEXPANDED = auto()  # a product that the normal form leaves alone; data as above
    APPLY = auto()  # data: the symbol
    ITE = auto()
    INVERSE = auto()
    FLOOR = auto()
    EXP = auto()
    LOG = auto()
    SQRT = auto()
    TRUE = auto()
    NOT = auto()
    AND = auto()
    AT_MOST_ZERO = auto()
    IS_ZERO = auto()


class Symbol:
    """An unknown function. Its arguments are integers unless `real_arguments`."""

    def __init__(
        self, name: str, sort: Sort, sign: Sign = Sign.UNKNOWN, real_arguments: bool = False
    ) -> None:
        self.name = name
        self.sort = sort
        self.sign = sign
        self.real_arguments = real_arguments
        self.bit = 1 << len(_symbols)
        _symbols.append(self)

    def __call__(self, *args: Term) -> Term:
        return intern(Op.APPLY, args, self, self.sort, self.sign)

    def __repr__(self) -> str:
        return self.name


class Term:
    __slots__ = ("_applications", "args", "data", "mask", "op", "serial", "sign", "sort")

    def __init__(self, op: Op, args: tuple[Term, ...], data: Any, sort: Sort, sign: Sign) -> None:
        self.op = op
        self.args = args
        self.data = data
        self.sort = sort
        self.sign = sign
        self.serial = len(_terms)
        self._applications: tuple[Term, ...] | None = None
        mask: int = data.bit if op is Op.APPLY else 0
        for arg in args:
            mask |= arg.mask
        self.mask: int = mask  # the bits of the symbols in it

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value in Python")

    def __repr__(self) -> str:
        if self.op is Op.NUMBER:
            return str(self.data)
        if self.op is Op.SUM:
            parts = zip(self.data, self.args, strict=True)
            return "(" + " + ".join(f"{factor}*{part}" for factor, part in parts) + ")"
        if self.op is Op.PRODUCT:
            return "*".join(f"{a}^{n}" for a, n in zip(self.args, self.data, strict=True))
        head = self.data.name if self.op is Op.APPLY else self.op.name.lower()
        return f"{head}({', '.join(map(repr, self.args))})" if self.args else str(head)

    @property
    def applications(self) -> tuple[Term, ...]:
        """The subterms that apply a symbol."""
        if self._applications is None:
            found = {inner: None for arg in self.args if arg.mask for inner in arg.applications}
            self._applications = (*found, self) if self.op is Op.APPLY else tuple(found)
        return self._applications


_terms: dict[tuple[int, tuple[Term, ...], Any], Term] = {}
_symbols: list[Symbol] = []
_lock = threading.Lock()
declared: list[Term] = []  # terms whose sign follows from the assumptions, not from their form
memo: dict[tuple[Any, ...], Any] = {}  # for pure functions of terms


def intern(
    op: Op, args: tuple[Term, ...], data: Any, sort: Sort, sign: Sign = Sign.UNKNOWN
) -> Term:
    key = (op._value_, args, data)
    term = _terms.get(key)
    if term is None:
        term = _terms[key] = Term(op, args, data, sort, sign)
    return term


def number(value: Rational) -> Term:
    if value.denominator == 1:
        value, sort = int(value), Sort.INT
    else:
        sort = Sort.REAL
    sign = Sign.POSITIVE if value > 0 else Sign.NONNEGATIVE if value == 0 else Sign.UNKNOWN
    return intern(Op.NUMBER, (), value, sort, sign)


def variable(name: str, sort: Sort = Sort.INT) -> Term:
    return Symbol(name, sort)()


ONE = number(1)
ZERO = number(0)
TRUE = intern(Op.TRUE, (), None, Sort.BOOL)
FALSE = intern(Op.NOT, (TRUE,), None, Sort.BOOL)
_CONSTANTS = dict(_terms)


def mask_of(terms: Iterable[Term]) -> int:
    mask = 0
    for term in terms:
        mask |= term.mask
    return mask


def symbols_in(mask: int) -> Iterator[Symbol]:
    """The symbols with these bits, oldest first."""
    while mask:
        lowest = mask & -mask
        yield _symbols[lowest.bit_length() - 1]
        mask ^= lowest


def subterms(roots: Iterable[Term]) -> Iterator[Term]:
    seen: set[Term] = set()
    stack = list(roots)[::-1]
    while stack:
        term = stack.pop()
        if term not in seen:
            seen.add(term)
            yield term
            stack.extend(term.args)


@contextmanager
def workspace() -> Iterator[None]:
    """The life of one proof's terms. Signs declared under its assumptions end with it."""
    with _lock:
        try:
            yield
        finally:
            for table in (_terms, _symbols, declared, memo):
                table.clear()
            _terms.update(_CONSTANTS)
