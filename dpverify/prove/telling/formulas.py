"""Writes a term as Python."""

from __future__ import annotations

from fractions import Fraction

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import reduced
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, Op, Rational, Term
from dpverify.prove.model.trace import Computed, Given, Twin

_INFIX = ("//", "%", "**", ">>", "&", "|", "^")


def formula(term: Term) -> str:
    if term.op in (Op.SUM, Op.PRODUCT):
        term = reduced(term)
    return _text(term)


def _text(term: Term) -> str:
    op, args = term.op, term.args
    if op is Op.NUMBER:
        return _number(term.data)
    if op in (Op.SUM, Op.PRODUCT, Op.INVERSE):
        return _factored(term)
    if op is Op.APPLY:
        return _application(term)
    if op is Op.ITE:
        return _choice(*args)
    if term is TRUE or term is FALSE:
        return str(term is TRUE)
    if op is Op.AND:
        return " and ".join(map(_operand, args))
    if op is Op.NOT and args[0].op is Op.AND:
        return " or ".join(_operand(a.not_(arg)) for arg in args[0].args)
    if op is Op.NOT and args[0].op in (Op.AT_MOST_ZERO, Op.IS_ZERO):
        return _comparison(args[0].args[0], "!=" if args[0].op is Op.IS_ZERO else ">")
    if op in (Op.AT_MOST_ZERO, Op.IS_ZERO):
        return _comparison(args[0], "==" if op is Op.IS_ZERO else "<=")
    return f"not {_operand(args[0])}" if op is Op.NOT else f"{op.name.lower()}({_text(args[0])})"


def _operand(term: Term) -> str:
    text = _text(term)
    return f"({text})" if " and " in text or " or " in text or " if " in text else text


def _number(value: Rational) -> str:
    if value.denominator == 1:
        return str(value)
    return str(value) if value.denominator <= 12 and -10 < value < 10 else repr(float(value))


def _comparison(difference: Term, relation: str) -> str:
    parts = a.monomials(difference).items()
    left = a.combine((x, f) for x, f in parts if f > 0)
    return f"{_operand(left)} {relation} {_operand(a.sub(left, difference))}"


def _application(term: Term) -> str:
    symbol, args = term.data, [_text(arg) for arg in term.args]
    if isinstance(symbol, Given) and symbol.name in _INFIX:
        return "(" + f" {symbol.name} ".join(map(_factor, term.args)) + ")"
    if "{}" in symbol.name:
        return str(symbol.name.format(*args))
    source = symbol.original if isinstance(symbol, Twin) else symbol
    if isinstance(source, Computed):
        # The current iteration goes without saying.
        args = [
            text
            for text, x, own in zip(args, term.args, source.variables, strict=True)
            if x is not own or x.data.name != "i"
        ]
    return str(symbol.name) + "".join(f"[{arg}]" for arg in args)


def _choice(condition: Term, x: Term, y: Term) -> str:
    if condition.op is Op.AT_MOST_ZERO:
        for low, high in (x, y), (y, x):
            if a.le(low, high) is condition or a.lt(high, low) is a.not_(condition):
                if low is a.neg(high) and high is x:
                    return f"abs({_text(high if a.monomials(high).popitem()[1] > 0 else low)})"
                return f"{'max' if high is x else 'min'}({_text(x)}, {_text(y)})"
    return f"{_operand(x)} if {_text(condition)} else {_text(y)}"


def _factor(term: Term) -> str:
    text = _text(term)
    is_bare = term.op not in (Op.SUM, Op.PRODUCT, Op.INVERSE) and " if " not in text
    return text if is_bare and not (term.op is Op.NUMBER and "/" in text) else f"({text})"


def _factored(term: Term) -> str:
    """What the parts have in common is taken out: `(1 + 6*cutoff) * epsilon / 4`."""
    if len(a.monomials(term)) == 1:
        [(monomial, size)] = a.monomials(term).items()
        return _monomial(monomial, size, " ")
    content, rest = a.split_content(term, any_sign=True)
    if not content.mask or len(a.monomials(content)) != 1:
        return _sum(term)
    [(monomial, size)] = a.monomials(content).items()
    text = _monomial(monomial, size, " ")
    return f"({_sum(rest)}){text[1:]}" if text.startswith("1 /") else f"({_sum(rest)}) * {text}"


def _sum(term: Term) -> str:
    parts = sorted(a.monomials(term).items(), key=lambda part: part[1] < 0)
    text = " ".join(f"{'-' if f < 0 else '+'} {_monomial(x, max(f, -f), '')}" for x, f in parts)
    return text.removeprefix("+ ")


def _monomial(monomial: Term, size: Rational, space: str) -> str:
    if monomial is ONE:
        return _number(size)
    above: list[str] = []
    below: list[str] = []
    for atom, exponent in a.factors(monomial).items():
        atom, exponent = (atom.args[0], -exponent) if atom.op is Op.INVERSE else (atom, exponent)
        text = _factor(atom) + (f"**{abs(exponent)}" if abs(exponent) > 1 else "")
        (above if exponent > 0 else below).append(text)
    size = Fraction(size)
    top, bottom = (
        (size.numerator, size.denominator) if size.denominator < 1000 else (float(size), 1)
    )
    above = ([str(abs(top))] if abs(top) != 1 or not above else []) + above
    below = ([str(bottom)] if bottom != 1 else []) + below
    times = f"{space}*{space}"
    text = "-" * (top < 0) + times.join(above)
    under = f"({times.join(below)})" if len(below) > 1 else "".join(below)
    return f"{text}{space}/{space}{under}" if below else text
