"""Random programs with odd pieces of Python put in. They compile, but few of them make sense."""

import ast
import random
import warnings

from tests.programs.generator import random_source

MODULE = """
class Point(typing.NamedTuple):
    x: float
    y: object = None
@dataclasses.dataclass(frozen=True)
class Box:
    items: list
    def size(self): return len(self.items)
class Mode(enum.Enum):
    LOW, HIGH = 1, 2
"""
# Each `_` becomes another expression of the program.
EXPRESSIONS = """None; ...; 1j; b'a'; '\\ud800'; 10**400; -0.0; (); {}; {_}; {_: _}; {**_}; [*_]
    'a'; int; list; f; dp; math; Mode; Mode.LOW; Point; Box; undefined; dp.laplace; same; print
    Point(_); Point(_, _); Point(*_); Point(y=_); Box(_); Box(_).size(); Point(_).x; Point(_)[0]
    _(); _(_); _(*_); _(**_); _(key=_); _.x; _.get; _.get(_); _.items(); _.append(_); _.pop(_)
    _.format(_); _.encode(); _.index(_); _.add(_); _.sort(key=_); _.update(_); _.to_bytes(_)
    _[_]; _[_:_:_]; _[_, _]; _[_:_, _]; _ @ _; _ ** _; _ % _; _ | _; _ is _; _ in _; -_; not _
    lambda: _; lambda *x, **y: _; (lambda x=_: x)(); (x for x in _); [x async for x in _]
    {x for x in _}; {x: _ for x in _}; [x for x.y in _]; [x for a[0] in _]; [x for *x, y in _]
    (yield); (yield from _); (x := _); f'{_!r:>5}'; f'{_:{_}}'; '{0.x}{}'.format(_); '{'.format()
    isinstance(_, _); isinstance(_, (int, Point)); isinstance(_, int | None); isinstance(*_)
    range(); range(_, _, _); zip(); zip(_, _, strict=_); enumerate(_, _); reversed(_); set(_)
    max(); max(_, key=_); min(_, _, default=_); sorted(_, reverse=_); sum(_, _); dict(_, a=_)
    dict.fromkeys(_, _); map(_, _); filter(_, _); next(_, _); int(_, _); round(_, _); len(_)
    divmod(_, _); float('x'); bytes(_, _); format(_, _); operator.itemgetter(_); math.log(_, _)
    hashlib.new(_); hashlib.blake2b(_, key=_); int.from_bytes(_, _); dp.choice(_, _); dp.flip()"""
STATEMENTS = """pass; break; continue; return; raise; raise _; raise _(_); raise ValueError(*_)
    del x; global g; nonlocal i; import os.path; import missing; from math import pi, missing
    from . import x; x: _; x: _ = _; x.y = _; x.y += _; _[_] = _; _[_] += _; a[_:_] = _; x @= _
    x, (y, *b) = _; [] = _; a += _; d |= _; assert _, _; class C: pass; with _: pass
    def g(x: _ = _, /, *y, z=_) -> _: return _; def same(): return same(); async def g(): pass
    for x in _: pass; for a[0] in _: pass; for () in _: pass; while _: pass; g = _; same = _"""


def _listed(text):
    return [form.strip() for line in text.splitlines() for form in line.split("; ")]


def mutated_source(seed):
    """None if the changes give something that Python does not compile."""
    choose, tree = random.Random(seed), ast.parse(random_source(seed))
    nodes = [node for top in tree.body[-1].body for node in ast.walk(top)]
    values = [x for x in nodes if isinstance(x, ast.expr) and not isinstance(x, ast.Slice)]
    values = [x for x in values if not isinstance(getattr(x, "ctx", None), ast.Store)]

    def filled(form):
        pieces = form.replace("to_bytes", "to-bytes").replace("from_bytes", "from-bytes").split("_")
        for piece in pieces[1:]:
            odd = choose.random() < 0.3
            inner = filled(choose.choice(_listed(EXPRESSIONS))) if odd else None
            pieces[0] += f"({inner or ast.unparse(choose.choice(values))}){piece}"
        return pieces[0].replace("-bytes", "_bytes")

    class Changer(ast.NodeTransformer):
        def visit(self, node):
            if node is not target:
                return self.generic_visit(node)
            forms = STATEMENTS if isinstance(node, ast.stmt) else EXPRESSIONS
            [made] = ast.parse(filled(choose.choice(_listed(forms)))).body
            return [made, node] if isinstance(node, ast.stmt) else made.value

    try:
        with warnings.catch_warnings(action="ignore"):
            for _ in range(choose.randint(1, 2)):
                statements = [x for x in nodes if isinstance(x, ast.stmt)]
                target = choose.choice(values if choose.random() < 0.7 else statements)
                tree = Changer().visit(tree)
            compile(source := MODULE + ast.unparse(tree), "<mutant>", "exec")
    except (SyntaxError, ValueError):  # the second from `unparse`, inside an f-string
        return None
    return source
