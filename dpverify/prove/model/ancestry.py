"""What a term depends on, through any number of steps."""

from __future__ import annotations

from collections.abc import Iterable

from dpverify.prove.logic.terms import TRUE, Symbol, Term, mask_of, memo, symbols_in
from dpverify.prove.model.trace import (
    Computed,
    Draw,
    Given,
    Observation,
    Place,
    Quantity,
    Time,
    Twin,
    before,
)


def original(symbol: Symbol) -> Symbol:
    return symbol.original if isinstance(symbol, Twin) else symbol


def ancestors(terms: Iterable[Term]) -> list[Symbol]:
    """The symbols in the terms, those in what settles them, and so on. Oldest first."""
    found, new = 0, mask_of(terms)
    while new:
        found |= new
        sources = [original(symbol) for symbol in symbols_in(new)]
        new = sum({source.bit for source in sources})
        new |= mask_of(x for s in sources if isinstance(s, Computed) for x in s.inputs())
        new &= ~found
    return list(symbols_in(found))


def is_random(term: Term) -> bool:
    return any(isinstance(symbol, Draw | Observation) for symbol in ancestors([term]))


def variables_in(term: Term) -> set[Term]:
    """The indices and positions that the term leaves open."""
    return {x for x in term.applications if not isinstance(x.data, Quantity)}


def is_public(term: Term) -> bool:
    """Whether it has one value, which the public parameters and the lengths settle."""
    return all(map(_is_public, symbols_in(term.mask)))


def _is_public(symbol: Symbol) -> bool:
    if ("public", symbol) not in memo:
        if isinstance(symbol, Computed):
            sources = [x for x in ancestors([symbol.term]) if isinstance(x, Quantity)]
            private = any(isinstance(x, Given) and not x.public for x in sources)
            memo["public", symbol] = not (private or is_random(symbol.term))
        else:
            memo["public", symbol] = isinstance(symbol, Given) and symbol.public
    return bool(memo["public", symbol])


def is_parametric(term: Term) -> bool:
    """Whether it is a formula over the public parameters and the lengths, with no loop in it."""
    return all(isinstance(symbol, Given) and symbol.public for symbol in symbols_in(term.mask))


def is_fixed(term: Term) -> bool:
    """Whether it is a formula over the public parameters alone."""
    return all(isinstance(s, Given) and s.public and not s.is_length for s in symbols_in(term.mask))


def has_length(term: Term) -> bool:
    return any(isinstance(symbol, Given) and symbol.is_length for symbol in ancestors([term]))


def time_of(application: Term) -> Time:
    """When a value of either run is settled."""
    symbol = original(application.data)
    assert isinstance(symbol, Computed)
    return tuple(map(symbol.at(application), symbol.time))


def unsettled(term: Term, place: Place) -> list[Term]:
    """The parts of the term that the draws before `place` may not settle."""

    def is_settled(application: Term) -> bool:
        if not isinstance(application.data, Quantity):
            return application in place.indices
        if isinstance(application.data, Given):
            return True
        if isinstance(original(application.data), Observation):
            return False
        earlier = before(time_of(application), place.time) is TRUE
        return earlier or not is_random(application.data.term)

    return [application for application in term.applications if not is_settled(application)]
