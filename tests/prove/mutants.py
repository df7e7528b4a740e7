"""Every gallery entry that is proved, with one small change each."""

import ast
import copy

from dpverify import gallery

NOISE = {"laplace", "gaussian", "exponential", "gumbel", "select"}
ORDERS = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq]


def mutants():
    """The name of an entry, and the source of a changed copy."""
    for example in gallery.examples():
        if example.expected == "proved":
            tree = ast.parse(gallery.source_of(f"{example.module}.{example.name}"))
            yield from ((example.name, source) for source in _changed(tree))


def _changed(tree):
    bodies = [s for f in tree.body if isinstance(f, ast.FunctionDef) for s in f.body]
    inside = {node for statement in bodies for node in ast.walk(statement)}
    names = sorted({x.id for x in inside if isinstance(x, ast.Name) and type(x.ctx) is ast.Store})
    for node in ast.walk(tree):
        for other in _replacements(node, names) if node in inside else ():
            # The copy's memo puts the replacement wherever the node was.
            yield ast.unparse(copy.deepcopy(tree, {id(node): other}))


def _expression(text, *parts):
    return ast.parse(text.format(*map(ast.unparse, parts)), mode="eval").body


def _replacements(node, names):
    match node:
        case ast.Call(ast.Attribute(attr=name), [value, scale]) if name in NOISE:
            yield from (
                _expression(f"dp.{name}({{}}, ({{}}) * {x})", value, scale) for x in (0.9, 2)
            )
            yield from (
                _expression(f"dp.{x}({{}}, {{}})", value, scale)
                for x in sorted(NOISE - {name, "select"})
            )
            yield value
        case ast.Call(ast.Attribute(attr="flip"), [chance]):
            yield from (_expression(f"dp.flip(({{}}) * {x})", chance) for x in (0.5, 0.9))
        case ast.Call(ast.Attribute(attr="append") as method, [_]):
            yield from (ast.Call(method, [ast.Name(name)], []) for name in names)
        case ast.Compare(left, [order], right) if type(order) in ORDERS:
            yield from (ast.Compare(left, [x()], right) for x in ORDERS if x is not type(order))
            yield ast.Compare(left, [order], [_expression("({}) + 1", *right)])
        case ast.Assign([ast.Name()], ast.Call(ast.Attribute(attr=name))) if name in NOISE:
            # Noise that is used again, in place of a fresh draw.
            for other in names:
                yield ast.copy_location(ast.Assign(node.targets, ast.Name(other)), node)
        case ast.Return(value) if value:
            yield from (ast.Return(ast.Tuple([value, ast.Name(name)])) for name in names)
        case ast.Break() | ast.AugAssign():
            yield ast.Pass()
        case ast.Constant(int(value)) if not isinstance(value, bool):
            yield from (ast.Constant(value + step) for step in (-1, 1))
