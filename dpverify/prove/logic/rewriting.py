"""Rebuilds terms with parts replaced."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, Op, Sort, Term, mask_of, subterms

_UNARY: dict[Op, Callable[[Term], Term]] = {
    Op.INVERSE: a.inverse,
    Op.FLOOR: a.floor,
    Op.EXP: a.exp,
    Op.LOG: a.log,
    Op.SQRT: a.sqrt,
    Op.NOT: a.not_,
}


def rebuild(term: Term, args: list[Term]) -> Term:
    """`term` over other arguments."""
    op = term.op
    if all(new is old for new, old in zip(args, term.args, strict=True)):
        return term
    if op is Op.APPLY:
        applied: Term = term.data(*args)
        return applied
    if op is Op.SUM:
        return a.combine(zip(args, term.data, strict=True))
    if op is Op.ITE:
        return a.ite(*args)
    if op is Op.AND:
        return a.and_(*args)
    if op is Op.AT_MOST_ZERO or op is Op.IS_ZERO:
        return a.compare(op, args[0])
    if op is Op.PRODUCT:
        result = ONE
        for atom, exponent in zip(args, term.data, strict=True):
            result = a.mul(result, a.power(atom, exponent))
        return result
    return _UNARY[op](args[0])


class Rewriter:
    """Applies `rule`, from the inside out, to each application of a symbol in `mask`."""

    def __init__(self, mask: int, rule: Callable[[Term], Term]) -> None:
        self.mask = mask
        self._rule = rule
        self._done: dict[Term, Term] = {}

    def __call__(self, term: Term) -> Term:
        if not term.mask & self.mask:
            return term
        result = self._done.get(term)
        if result is None:
            result = rebuild(term, [self(arg) for arg in term.args])
            if term.op is Op.APPLY and term.data.bit & self.mask:
                result = self._rule(result)
            self._done[term] = result
        return result


def substitution(values: Mapping[Term, Term]) -> Rewriter:
    """Replaces variables, all at once."""
    changed = {old: new for old, new in values.items() if old is not new}
    return Rewriter(mask_of(changed), changed.__getitem__)


def substitute(term: Term, old: Term, new: Term) -> Term:
    return substitution({old: new})(term)


def replace(term: Term, values: Mapping[Term, Term]) -> Term:
    """`term` with any of its subterms replaced, from the outside in."""
    done = dict(values)

    def visit(part: Term) -> Term:
        if part not in done:
            done[part] = rebuild(part, [visit(arg) for arg in part.args])
        return done[part]

    return visit(term)


def decide(term: Term, condition: Term, holds: bool) -> Term:
    if condition.op is Op.NOT:
        return decide(term, condition.args[0], not holds)
    return replace(term, {condition: TRUE if holds else FALSE})


def first_condition(term: Term, mask: int = -1) -> Term | None:
    """The condition of an outermost choice in a number, of those that mention `mask`."""
    if term.op is Op.ITE and term.args[0].mask & mask:
        return term.args[0]
    if term.op is not Op.APPLY and term.sort is not Sort.BOOL:
        for arg in term.args:
            if (found := first_condition(arg, mask)) is not None:
                return found
    return None


def cases(term: Term, mask: int = -1, limit: int = 256) -> Iterator[tuple[Term, Term]]:
    """Splits a number on its choices: guards that cover all cases, each with the value there."""
    pending = [(TRUE, term)]
    while pending:
        guard, value = pending.pop()
        condition = first_condition(value, mask)
        if condition is None:
            yield guard, value
            continue
        limit -= 1
        if limit < 0:
            raise a.TooLarge
        for holds in (False, True):
            branch = a.and_(guard, condition if holds else a.not_(condition))
            if branch is not FALSE:
                pending.append((branch, decide(value, condition, holds)))


def on_leaves(function: Callable[[Term], Term], term: Term) -> Term:
    """`function(term)`, with the function moved inside the choices at the top of `term`."""
    if term.op is Op.ITE:
        condition, then, otherwise = term.args
        return a.ite(condition, on_leaves(function, then), on_leaves(function, otherwise))
    return function(term)


def solutions(terms: Iterable[Term], unknown: Term) -> Iterator[Term]:
    """Each value that a test in the terms compares the variable with, for equality."""
    for test in subterms(terms):
        if test.op is Op.IS_ZERO and abs(sign := a.monomials(test.args[0]).get(unknown, 0)) == 1:
            value = a.sub(unknown, a.times(test.args[0], sign))
            if not value.mask & unknown.mask:
                yield value
