"""Describes a loop of any length by one iteration, and what follows it by the last."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from dpverify.lang import ir
from dpverify.lang.traversal import operands, reads, statements
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import substitute
from dpverify.prove.logic.terms import FALSE, TRUE, ZERO, Op, Sign, Sort, Term, symbols_in, variable
from dpverify.prove.model.carried import Carried, Frame, defined_by
from dpverify.prove.model.constants import MAX_ITEMS, symbolic
from dpverify.prove.model.expressions import evaluate
from dpverify.prove.model.integers import whole
from dpverify.prove.model.run import OUT, RESULT, Environment, Exit, Raised, Run, join
from dpverify.prove.model.trace import Computed, Given, Loop
from dpverify.prove.model.values import (
    Layout,
    Node,
    Sequence,
    just,
    leaves,
    number_in,
    numeric,
    transform,
)

MAX_NESTING = 4  # of lists that a loop changes
MAX_PASSES = 12
_LAST_SET = "the last step that set"
RunBlock = Callable[[Run, ir.Body, Environment], Environment | None]


def last_set(name: str, index: Term) -> str:
    """The hidden variable that holds the last iteration that assigned to `name`."""
    return f"{_LAST_SET} {name.partition('#')[0]}#{name}#{index.serial}"


@dataclass
class _Iteration:
    loop: Loop
    carried: dict[str, Carried]
    present: Term
    exits: list[tuple[Term, Exit]]


def run_loop(
    run: Run, statement: ir.Loop, variables: Environment, run_block: RunBlock
) -> Environment | None:
    binders = tuple(variable("k") for _ in range(MAX_NESTING))
    if statement.count is None:
        count = Given("fuel", Sort.INT, sign=Sign.NONNEGATIVE).term
    else:
        value = evaluate(run, statement.count, variables)
        if not value:
            return None
        count = number_in(run.lift(lambda run, x: numeric(whole(run, x)), value))[1]
        if count.op is Op.NUMBER and _is_constant(statement, count.data, variables):
            return _evaluated(run, statement, count.data, variables, run_block)
        if count.op is Op.NUMBER and count.data <= run.unroll:
            return _unrolled(run, statement, count.data, variables, run_block)
    frame = Frame(binders, variable("either", Sort.BOOL), variable("i"))
    mark = run.trace.mark()

    def iterate(count: Term, walk: Layout | None) -> _Iteration:
        run.trace.forget_since(mark)
        return _iterate(run, statement, frame, count, walk, variables, run_block)

    if statement.count is not None:
        walk = _layout_of(count, variables)
        return _after(run, iterate(walk.slots if walk else count, walk), variables, None)
    found = iterate(count, None)
    limits = [(limit, _layout_of(limit, variables)) for limit in _limits(found.loop, frame)]
    for limit, walk in limits:
        if walk is not None:
            found, limit = iterate(a.plus(walk.slots, 1), walk), walk.slots
            if found.loop.at(limit)(found.loop.continues) is FALSE:
                return _after(run, found, variables, limit)
            found = iterate(count, None)
    if limits:
        limit = a.ite(run.settle(a.lt(limits[0][0], ZERO)), ZERO, limits[0][0])
        found.loop.count = a.plus(limit, 1)
        return _after(run, found, variables, limit)
    # The claim is proved for every amount of fuel, and so in the limit.
    if _after(run, found, variables, None) is not None:
        run.leave(OUT, {RESULT: just(Node(Raised(TimeoutError, "never returns")))})
    return None


def _is_constant(statement: ir.Loop, count: int, variables: Environment) -> bool:
    """Whether the loop reads only constants, as one does that sets up a table."""
    body = list(statements(statement.body))
    if count > MAX_ITEMS or any(isinstance(x, ir.Draw | ir.Loop) for x in body):
        return False
    read = (variables.get(name, ()) for x in body for name in reads(*operands(x)))
    return not any(term.mask for value in read for _, term in leaves(value))


def _evaluated(
    run: Run, statement: ir.Loop, count: int, variables: Environment, run_block: RunBlock
) -> Environment | None:
    current = variables
    for n in range(count):
        end = run_block(run, statement.body, {**current, statement.index: symbolic(run, n)})
        if end is None:
            return None
        current = {name: end[name] for name in variables if name in end}
    return current


def _unrolled(
    run: Run, statement: ir.Loop, count: int, variables: Environment, run_block: RunBlock
) -> Environment | None:
    limit = run.unroll
    run.trace.unrolled |= count > 0
    run.unroll = min(limit, 2 * limit // max(count, 1))
    try:
        return _evaluated(run, statement, count, variables, run_block)
    finally:
        run.unroll = limit


def _assigned(body: ir.Body, nested: bool = False) -> Iterator[tuple[str, bool]]:
    """Each name that the body assigns, and whether only some iterations do."""
    for statement in body:
        if isinstance(statement, ir.Assign | ir.Draw):
            yield statement.target, nested
        elif isinstance(statement, ir.If):
            yield from _assigned((*statement.then, *statement.otherwise), True)
        elif isinstance(statement, ir.Loop | ir.Scope):
            yield from _assigned(statement.body, isinstance(statement, ir.Scope))


def _layout_of(count: Term, variables: Environment) -> Layout | None:
    """The slots of a list of this length, if it has slots. Any such list would do."""
    for value in variables.values():
        for _, variant in value:
            if isinstance(variant, Sequence) and variant.layout and variant.length is count:
                return variant.layout if len(value) == 1 else None
    return None


def _iterate(
    run: Run,
    statement: ir.Loop,
    frame: Frame,
    count: Term,
    walk: Layout | None,
    variables: Environment,
    run_block: RunBlock,
) -> _Iteration:
    index, carried = frame.index, {}
    for name, sometimes in _assigned(statement.body):
        if name in variables:
            carried[name] = Carried(name, variables[name], frame)
            if sometimes:
                marker = last_set(name, index)
                carried[marker] = Carried(marker, symbolic(run, -1), frame)
    present, done = TRUE, index
    if walk:
        present, done = (substitute(term, walk.slot, index) for term in (walk.present, walk.rank))
        if statement.count is None:
            present = a.or_(present, a.le(walk.slots, index))
    mark = run.trace.mark()
    for _ in range(MAX_PASSES):
        run.trace.forget_since(mark)
        run.position = statement.position
        loop = Loop(run.place(), index, count, count, present=present)
        if walk:
            run.walks[loop] = walk
        start = {name: each.start(loop, done) for name, each in carried.items()}
        with run.inside(loop, present):
            end = run_block(
                run, statement.body, {**variables, **start, statement.index: numeric(done)}
            )
            loop.continues = a.implies(present, FALSE if end is None else a.and_(*run.path[1:]))
            exits = run.conditions(1, 0)
        if end is None or not sum(each.learn(end[name]) for name, each in carried.items()):
            loop.states = [state for each in carried.values() for state in each.finish(present)]
            run.trace.loops.append(loop)
            run.position = statement.position
            return _Iteration(loop, carried, present, exits)
    raise ir.OutsideSubset(statement.position, "a value here grows deeper with every iteration")


def _limit(literal: Term, frame: Frame) -> Term | None:
    """`n`, if the literal says that the index is below `n`."""
    strict = literal.op is Op.NOT
    atom = literal.args[0] if strict else literal
    if atom.op is not Op.AT_MOST_ZERO:
        return None
    factor = a.monomials(atom.args[0]).get(frame.index, 0)
    if (factor < 0) != strict or not factor:
        return None
    edge = a.sub(frame.index, a.times(atom.args[0], 1 / Fraction(factor)))
    if not frame.is_fixed(edge):
        return None
    return a.neg(a.floor(a.neg(edge))) if strict else a.plus(a.floor(edge), 1)


def _limits(loop: Loop, frame: Frame) -> list[Term]:
    limits = [_limit(literal, frame) for literal in a.conjuncts(loop.continues)]
    return [limit for limit in limits if limit is not None]


def _after(
    run: Run, found: _Iteration, variables: Environment, limit: Term | None
) -> Environment | None:
    """Takes the loop's exits, and gives the variables if it runs out. It cannot pass `limit`."""
    loop, index = found.loop, found.loop.index
    if limit is not None and not run.possible(
        a.and_(a.within(index, limit), a.not_(loop.continues))
    ):
        loop.last = limit
    elif loop.continues is TRUE:
        loop.last = a.ite(run.settle(a.lt(loop.count, ZERO)), ZERO, loop.count)
    else:
        last = run.choice("the last step")
        loop.last = last.term
        leaves = a.implies(a.lt(loop.last, loop.count), a.not_(loop.at(loop.last)(loop.continues)))
        last.state(a.and_(a.le(loop.last, a.maximum(loop.count, ZERO)), leaves))
        last.state(a.implies(a.within(index, loop.last), loop.continues), index)
        plain = [
            x
            for x in a.conjuncts(loop.continues)
            if not any(isinstance(s, Computed) for s in symbols_in(x.mask))
        ]
        last.state(a.implies(a.lt(ZERO, loop.last), loop.at(a.plus(loop.last, -1))(a.and_(*plain))))
        if limit is not None:
            last.state(a.le(loop.last, a.maximum(limit, ZERO)))
    for state in loop.states:
        if state.name.startswith(_LAST_SET):
            value = loop.at(loop.last)(a.ite(state.matters, state.term, ZERO))
            run.observe("winning step", value).history = state

    at_last = loop.at(loop.last)
    for state in (x for each in found.carried.values() for x in each.changes_one_item()):
        changed = a.not_(a.eq(at_last(state.term), state.first))
        run.tally(changed, state.variables[-1], loop.last, state)
    forms = {k: v for each in found.carried.values() for k, v in each.closed_forms().items()}
    closed = defined_by(forms)
    laid_out = {name: each.laid_out(found.present) for name, each in found.carried.items()}

    def final(values: Environment) -> Environment:
        for name, each in found.carried.items():
            if values.get(name) is each.value:
                values = {**values, name: laid_out[name]}
        return {
            name: value
            if value is variables.get(name)
            else transform(transform(value, at_last), closed)
            for name, value in values.items()
        }

    early = TRUE if limit is not None else a.lt(loop.last, loop.count)
    labels = sorted({exit.label for _, exit in found.exits})
    path = outer = run.path
    for label in labels if loop.continues is not TRUE else ():
        group = [(guard, exit) for guard, exit in found.exits if exit.label == label]
        # One exit was taken, so the last label needs no condition of its own.
        taken = TRUE if label == labels[-1] else at_last(_taken(found, label))
        run.path = (*path, early, taken)
        run.position = group[0][1].position
        run.leave(label, final(join([(guard, exit.variables) for guard, exit in group]) or {}))
        path = (*path, a.not_(a.and_(early, taken)))
    if limit is not None:
        return None
    run.path = outer if loop.continues is TRUE else (*outer, a.not_(early))
    heads = {name: each.value for name, each in found.carried.items() if name in variables}
    return final({**variables, **heads})


def _taken(found: _Iteration, label: int) -> Term:
    taken = FALSE
    for guard, exit in reversed(found.exits):
        taken = a.ite(guard, a.truth(exit.label == label), taken)
    return taken
