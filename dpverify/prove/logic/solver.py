"""Asks Z3 whether formulas can hold together. Only its `unsat` counts for anything."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import z3
from z3 import z3core as core

from dpverify.prove.logic.analysis import facts_about, facts_between
from dpverify.prove.logic.terms import (
    FALSE,
    TRUE,
    Op,
    Rational,
    Sign,
    Sort,
    Symbol,
    Term,
    declared,
)

# Z3's own count of steps, which unlike time repeats from run to run.
LINEAR_STEPS = 2_000_000
NONLINEAR_STEPS = 30_000
REAL_CLOSED_STEPS = 400_000
NORM_STEPS = 8_000_000  # in their place, where there is the root of a sum
_PRODUCTS = (Op.PRODUCT, Op.UNEXPANDED)
_FUNCTIONS = (Op.INVERSE, Op.EXP, Op.LOG, Op.SQRT)


class OutOfTime(Exception):
    pass


class _Encoding:
    """Terms as Z3's. A product is an unknown function, which `definition` can tie down.

    With `relaxed`, integers are reals, products are products, and every other atom is a variable.
    That admits more models, so `unsat` still holds, and Z3 has a complete method for it.
    """

    def __init__(self, context: z3.Context, relaxed: bool) -> None:
        self._context = context.ref()
        self._relaxed = relaxed
        real = self.call(core.Z3_mk_real_sort)
        self._sorts = {
            Sort.BOOL: self.call(core.Z3_mk_bool_sort),
            Sort.INT: real if relaxed else self.call(core.Z3_mk_int_sort),
            Sort.REAL: real,
        }
        self._done: dict[Term, Any] = {}
        self._functions: dict[object, Any] = {}
        self._numerals: dict[tuple[Rational, Sort], Any] = {}

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        made = function(self._context, *args)
        core.Z3_inc_ref(self._context, made)
        return made

    def _many(self, function: Callable[..., Any], args: Sequence[Any], *head: Any) -> Any:
        return self.call(function, *head, len(args), (z3.Ast * len(args))(*args))

    def _numeral(self, value: Rational, sort: Sort) -> Any:
        if (value, sort) not in self._numerals:
            self._numerals[value, sort] = self.call(
                core.Z3_mk_numeral, str(value), self._sorts[sort]
            )
        return self._numerals[value, sort]

    def _unknown(self, key: object, args: Sequence[Any], domain: Sort, sort: Sort) -> Any:
        if key not in self._functions:
            name = core.Z3_mk_int_symbol(self._context, len(self._functions))
            sorts = (z3.Sort * len(args))(*[self._sorts[domain]] * len(args))
            self._functions[key] = self.call(
                core.Z3_mk_func_decl, name, len(args), sorts, self._sorts[sort]
            )
        return self._many(core.Z3_mk_app, args, self._functions[key])

    def _as(self, term: Term, sort: Sort) -> Any:
        if term.op is Op.NUMBER:
            return self._numeral(term.data, sort)
        if term.sort is sort or self._relaxed:
            return self(term)
        if sort is not Sort.REAL:
            raise TypeError(f"{term} is not an integer")
        return self.call(core.Z3_mk_int2real, self(term))

    def __call__(self, term: Term) -> Any:
        done = self._done.get(term)
        if done is None:
            done = self._done[term] = self._encode(term)
        return done

    def _encode(self, term: Term) -> Any:
        op, args, sort = term.op, term.args, term.sort
        if op is Op.NOT:
            return self.call(core.Z3_mk_not, self(args[0]))
        if op is Op.AND:
            return self._many(core.Z3_mk_and, [self(arg) for arg in args])
        if op is Op.AT_MOST_ZERO or op is Op.IS_ZERO:
            relation = core.Z3_mk_le if op is Op.AT_MOST_ZERO else core.Z3_mk_eq
            return self.call(relation, self(args[0]), self._numeral(0, args[0].sort))
        if op is Op.SUM:
            return self._sum(zip(args, term.data, strict=True), sort)
        if op is Op.ITE:
            branches = [self._as(arg, sort) for arg in args[1:]]
            return self.call(core.Z3_mk_ite, self(args[0]), *branches)
        if op is Op.NUMBER:
            return self._numeral(term.data, sort)
        if op is Op.TRUE:
            return self.call(core.Z3_mk_true)
        if self._relaxed:
            return self._unknown(term, [], sort, sort)
        if op is Op.FLOOR:
            return self._floor(args[0])
        symbol: Symbol | None = term.data if op is Op.APPLY else None
        domain = Sort.INT if symbol and not symbol.real_arguments else Sort.REAL
        data = term.data
        if op is Op.PRODUCT:
            # Like products get their factors in like order, so that equal factors make them equal.
            pairs = sorted(zip(args, data, strict=True), key=lambda pair: _head(pair[0]))
            args, data = zip(*pairs, strict=True)
        key = (op, data, sort, len(args))
        return self._unknown(key, [self._as(arg, domain) for arg in args], domain, sort)

    def _sum(self, parts: Iterable[tuple[Term, Rational]], sort: Sort) -> Any:
        encoded = [
            self._as(part, sort)
            if factor == 1
            else self._many(core.Z3_mk_mul, [self._numeral(factor, sort), self._as(part, sort)])
            for part, factor in parts
        ]
        return self._many(core.Z3_mk_add, encoded)

    def _floor(self, term: Term) -> Any:
        if term.op is Op.SUM and all(part.sort is Sort.INT for part in term.args):
            divisor = math.lcm(*(factor.denominator for factor in term.data))
            whole = [int(factor * divisor) for factor in term.data]
            top = self._sum(zip(term.args, whole, strict=True), Sort.INT)
            return self.call(core.Z3_mk_div, top, self._numeral(divisor, Sort.INT))
        return self.call(core.Z3_mk_real2int, self(term))

    def sign(self, term: Term) -> Any:
        relation = core.Z3_mk_gt if term.sign is Sign.POSITIVE else core.Z3_mk_ge
        return self.call(relation, self(term), self._numeral(0, term.sort))

    def definition(self, product: Term) -> Any:
        sides: tuple[list[Any], list[Any]] = [self(product)], [self._numeral(1, product.sort)]
        for atom, exponent in zip(product.args, product.data, strict=True):
            sides[exponent > 0].extend([self._as(atom, product.sort)] * abs(exponent))
        return self.call(core.Z3_mk_eq, *(self._many(core.Z3_mk_mul, side) for side in sides))

    def integrality(self, term: Term) -> Any:
        """What the reals can keep of an integer: it is 0, or at least 1 away."""
        bounds = (core.Z3_mk_le, -1), (core.Z3_mk_eq, 0), (core.Z3_mk_ge, 1)
        options = [self.call(f, self(term), self._numeral(n, Sort.INT)) for f, n in bounds]
        return self._many(core.Z3_mk_or, options)


class Model:
    """Values that satisfy the formulas, except perhaps in their products. A hint, never a fact."""

    def __init__(self, model: z3.ModelRef, encoding: _Encoding) -> None:
        self._model = model
        self._encoding = encoding
        self._values: dict[Term, Any] = {}

    def _evaluate(self, term: Term) -> Any:
        result = (z3.Ast * 1)()
        core.Z3_model_eval(
            self._model.ctx.ref(), self._model.model, self._encoding(term), True, result
        )
        return result[0]

    def holds(self, formula: Term) -> bool:
        if formula.op is Op.NOT:
            return not self.holds(formula.args[0])
        if formula not in self._values:
            answer = core.Z3_get_bool_value(self._model.ctx.ref(), self._evaluate(formula))
            self._values[formula] = answer == z3.Z3_L_TRUE
        return bool(self._values[formula])

    def value(self, term: Term) -> Rational:
        if term.op is Op.NUMBER:
            return Fraction(term.data)
        if term not in self._values:
            context, found = self._model.ctx.ref(), self._evaluate(term)
            if core.Z3_is_numeral_ast(context, found):
                text = core.Z3_get_numeral_string(context, found)
            elif core.Z3_is_algebraic_number(context, found):
                text = core.Z3_get_numeral_decimal_string(context, found, 20).rstrip("?")
            else:
                text = "0"
            self._values[term] = int(text) if text.isdigit() else Fraction(text)
        value: Rational = self._values[term]
        return value


@dataclass(frozen=True)
class Answer:
    impossible: bool
    model: Model | None = None


class Solver:
    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self._context = z3.Context()
        self._exact = _Encoding(self._context, relaxed=False)
        self._relaxed = _Encoding(self._context, relaxed=True)
        self._linear = z3.SimpleSolver(self._context)
        self._linear.set(rlimit=LINEAR_STEPS, relevancy=0)
        self._notable: dict[Term, tuple[Term, ...]] = {}
        self._facts: dict[Term, list[Term]] = {}
        self._answers: dict[tuple[frozenset[Term], bool], Answer] = {}

    def close(self) -> None:
        """Frees Z3's objects now. Left to the collector, a signal could catch that half done."""
        self._answers.clear()
        del self._linear, self._context

    def ask(self, formulas: Iterable[Term], quick: bool = False) -> Answer:
        """Whether the formulas are certainly contradictory; if not, perhaps a model.

        A quick answer knows nothing of products but their signs.
        """
        given = dict.fromkeys(formula for formula in formulas if formula is not TRUE)
        if FALSE in given:
            return Answer(True)
        key, answer = frozenset(given), None
        for effort in (True,) if quick else (True, False):
            if (key, effort) not in self._answers:
                self._answers[key, effort] = self._ask(list(given), answer)
            if (answer := self._answers[key, effort]).impossible:
                break
        assert answer is not None
        return answer

    def _ask(self, formulas: list[Term], answer: Answer | None) -> Answer:
        """The quick answer; or, given that, the best one."""
        if time.monotonic() > self._deadline:
            raise OutOfTime
        atoms = self._complete(formulas)
        products = [atom for atom in atoms if atom.op in _PRODUCTS]
        signed = [term for term in (*atoms, *declared) if term.sign]

        def constraints(encoding: _Encoding, nonlinear: bool) -> list[Any]:
            defined = products if nonlinear else []
            return [
                *map(encoding, formulas),
                *map(encoding.sign, signed),
                *map(encoding.definition, defined),
            ]

        if answer is None:
            self._linear.push()
            try:
                return self._check(self._linear, constraints(self._exact, False))
            finally:
                self._linear.pop()
        if not products:
            return answer
        if answer.model and all(_is_exact(product, answer.model) for product in products):
            return answer
        solver = self._limited(z3.SimpleSolver(self._context), NONLINEAR_STEPS)
        exact = self._check(solver, constraints(self._exact, True))
        if exact.impossible or exact.model:
            return exact
        whole = [atom.args[0] for atom in atoms if atom.sort is Sort.BOOL]
        has_norm = any(x.op is Op.SQRT and x.args[0].op is Op.SUM for x in atoms)
        steps = NORM_STEPS if has_norm else REAL_CLOSED_STEPS
        solver = self._limited(z3.Tactic("qfnra-nlsat", self._context).solver(), steps)
        relaxed = [*constraints(self._relaxed, True), *map(self._relaxed.integrality, whole)]
        return Answer(True) if self._check(solver, relaxed).impossible else answer

    def _limited(self, solver: z3.Solver, steps: int) -> z3.Solver:
        milliseconds = max(1, int(1000 * (self._deadline - time.monotonic())))
        solver.set(rlimit=steps, timeout=min(milliseconds, 2000))
        return solver

    def _check(self, solver: z3.Solver, constraints: list[Any]) -> Answer:
        context = self._context.ref()
        for constraint in constraints:
            core.Z3_solver_assert(context, solver.solver, constraint)
        result = core.Z3_solver_check(context, solver.solver)
        if result == z3.Z3_L_TRUE:
            return Answer(False, Model(solver.model(), self._exact))
        return Answer(result == z3.Z3_L_FALSE)

    def _complete(self, formulas: list[Term]) -> list[Term]:
        """Adds the facts of analysis that bear on the formulas, and lists their notable parts."""
        atoms: dict[Term, None] = {}

        def absorb(pending: list[Term]) -> None:
            while pending:
                for atom in self._notable_in(pending.pop()):
                    if atom not in atoms:
                        atoms[atom] = None
                        if atom.op in _FUNCTIONS:
                            if atom not in self._facts:
                                self._facts[atom] = list(facts_about(atom))
                            formulas.extend(self._facts[atom])
                            pending.extend(self._facts[atom])

        absorb(list(formulas))
        between = list(facts_between([atom for atom in atoms if atom.op in _FUNCTIONS]))
        formulas.extend(between)
        absorb(between)
        return list(atoms)

    def _notable_in(self, term: Term) -> tuple[Term, ...]:
        """Products, functions, atoms of known sign, and comparisons of integers."""
        found = self._notable.get(term)
        if found is None:
            inner = {part: None for arg in term.args for part in self._notable_in(arg)}
            op = term.op
            if (
                op in _PRODUCTS
                or op in _FUNCTIONS
                or (term.sign and op in (Op.APPLY, Op.FLOOR))
                or (op in (Op.AT_MOST_ZERO, Op.IS_ZERO) and term.args[0].sort is Sort.INT)
            ):
                inner[term] = None
            found = self._notable[term] = tuple(inner)
        return found


def _is_exact(product: Term, model: Model) -> bool:
    powers = zip(product.args, product.data, strict=True)
    return bool(model.value(product) == math.prod(Fraction(model.value(x)) ** n for x, n in powers))


def _head(term: Term) -> int:
    """The symbol that a term is about, whatever its arguments and its conditions."""
    if term.op is Op.APPLY:
        return int(term.data.bit)
    return max(map(_head, term.args[term.op is Op.ITE :]), default=0)
