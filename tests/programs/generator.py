"""Seeded random programs. They share lists freely, so some of them must leave the subset."""

import random
import re

HEADER = """\
def scaled(value, by=2, *, plus=0):
    if value < 0:
        return plus
    return value * by + plus

def push(target, value):
    target.append(value)
    return len(target)

def same(value):
    return value

def f(xs: list[float], k: int, t: float):
    i, j, x, y, p = k, 1, t, 0.5, False
    a, b, m, d = list(xs), [1, 2], [[0], [1.5, 2]], {0: 1, 1: 2.5}
    def shifted(value):
        return value + j
"""
FOOTER = "    return i, j, x, y, p, {L}, {L}, {K}"

# What each capital letter in braces may become. Past the depth limit, only a leaf.
LEAVES = {
    "I": ["i", "j", "k", "0", "1", "2", "-1", "3"],
    "N": ["x", "y", "t", "i", "j", "0.5", "-1.5", "0", "2"],
    "B": ["p", "True", "x < y", "i == j"],
    "L": ["a", "b", "a", "b", "xs", "[]", "[1, 0.5]"],
    "S": ["a", "b", "xs", "range(k)", "(1, 2)"],
    "K": ["m", "d", "None"],
    "V": ["a", "b"],
}
FORMS = {
    "I": """({I} + {I}); ({I} - {I}); ({I} * {I} % 7); ({I} // {I}); ({I} % {I}); -{I}; ~{I}; +{B}
        ({I} & {I}); ({I} ^ {I}); ({I} >> {I}); len({L}); int({N}); round({N}); math.floor({N})
        dp.randrange({I} % 4 + 1); dp.discrete_laplace({I}, 1.0); dp.argmax({L}); {L}.count({N})
        [*{S}].index({N}); divmod({I}, {I})[1]; push({V}, {N}); (j := {I} % 5)
        sum({B} for x in {S})
        ({I} if {B} else {I}); ({I} or {I}); len({ {I}, {I} }); dp.select([0, *{S}], 1.0)""",
    "N": """({N} + {N}); ({N} - {N}); ({N} * 0.5); ({N} / {N}); ({N} // 2); abs({N}); float({I})
        {I}
        dp.laplace({N}, 1.0); dp.gaussian(sigma={N}, value={N}); dp.uniform(0, 1); dp.choice({L})
        {L}[{I}]; m[{I} % 2][0]; d[{I}]; d.get({I}, {N}); sum({S}); min({S}); max({N}, {N}, {N})
        max({S}, default={N}); min({S}, key=lambda y: {N}); dp.clamp({N}, -1, 2); {V}.pop()
        scaled({N}); scaled(plus={N}, value={N}); shifted({N}); ({N} if {B} else {N}); ({N} and {N})
        next((x for x in {S} if {B}), {N}); (lambda x, y={N}: {N})({N}); math.sqrt({N})""",
    "B": """({N} < {N}); ({N} >= {N}); ({N} == {N}); ({N} <= {N} < {N}); (not {N}); ({B} and {B})
        ({B} or {B}); dp.flip(0.5); ({N} in {S}); ({I} not in d); any({B} for x in {S}); all({S})
        bool({L}); ({L} == {L}); (d.get({I}) is None); ({I} in {0, 2})""",
    "L": """[{N}, {N}]; [{N} for x in {S}]; [{N} for y in {S} if {B}]; ({L} + {L})[:6]; {L}[{I}:]
        {L}[::-1]; ([{N}] * ({I} % 3)); list({S}); sorted({S}); sorted({S}, key=abs, reverse={B})
        [x - y for x, y in zip({S}, {S})]; [i * x for i, x in enumerate({S}, {I})]; {V}.copy()
        [{N} for x in (0, 1) for y in {S}][:5]; dp.laplace({L}, 2.0); m[{I} % 2]; same({L})
        ({L} if {B} else {L}); ({L} or {L}); max({L}, {L}); [*{S}, {N}][:6]""",
    "S": """{L}; {L}; range({I} % 4); range({I} % 5, -1, -2); list(reversed({L})); tuple({S})
        list(d); list(d.values()); list(map(shifted, {S})); list(filter(None, {S}))""",
    "K": "{i: {N} for i in range(2)}; dict(d); ({L}, {L}); [{L}] * 2; f'{ {I} }:{ {B} }'",
    "V": "a; b",
}
SIMPLE = """i = {I}; j += {I} % 3; x = {N}; y -= {N}; p = {B}; x, y = {N}, {N}; x, y = {S}
    x = y = {N}
    {V} = {L}; {V} = list({S}); a, b = b, a; {V}.append({N}); {V}.append({N}); {V}[{I}] = {N}
    {V}[{I}] += {N}; {V} += {L}[:2]; {V} += ({N},); {V}.extend({N} for x in (1, 2)); {V}.sort()
    {V}.insert({I}, {N}); {V}.reverse(); {V}.pop({I}); d[{I}] = {N}; d[{I} % 2] += {N}; {N}; {L}
    m[{I} % 2].append({N}); m[{I} % 2] = {L}; m[0][{I}] = {N}; m[1] += [{N}]; m.append({L})
    m = [{L}, {L}]; m = [{L}] * 2; x, *b = {S}; a[0], a[-1] = a[-1], a[0]; assert {B} or {B}, {I}"""
BLOCKS = """if {B}:; if {B}:; if {L}:; for x in {S}:; for i in range({I} % 4):
    for i, y in d.items():
    for i, x in enumerate({V}):; for x, y in zip({S}, reversed({L})):; for b in m:
    for y in ({N} for x in {S} if {B}):; while dp.flip(0.6) and {B}:"""
EXITS = ["return {N}, {L}", "raise ValueError(f'at { {I} }')"]
_HOLE = re.compile(r"\{([A-Z])\}")


def _listed(text):
    return [form.strip() for form in re.split("[;\n]", text)]


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def filled(self, form, depth, walrus=True):
        # Python takes no `:=` in a comprehension's iterable.
        walrus = walrus and " for " not in form

        def fill(hole):
            kind = hole[1]
            if depth == 0 or self.random.random() < 0.35:
                leaf = self.random.choice(LEAVES[kind])
                return f"({leaf})" if " " in leaf and leaf[0] not in "[(" else leaf
            forms = [form for form in _listed(FORMS[kind]) if walrus or ":=" not in form]
            return self.filled(self.random.choice(forms), depth - 1, walrus)

        return _HOLE.sub(fill, form)

    def block(self, depth, in_loop):
        lines = []
        for _ in range(self.random.randint(1, 4 if depth == 0 else 2)):
            if depth < 3 and self.random.random() < 0.35:
                lines += self.compound(depth, in_loop)
            else:
                lines.append(self.filled(self.random.choice(_listed(SIMPLE)), 2))
        return lines

    def compound(self, depth, in_loop):
        head = self.filled(self.random.choice(_listed(BLOCKS)), 2)
        is_loop = not head.startswith("if")
        body = self.block(depth + 1, in_loop or is_loop)
        if not is_loop and self.random.random() < 0.5:
            exits = EXITS + ["break", "continue"] * (2 * in_loop)
            body.append(self.filled(self.random.choice(exits), 1))
        lines = [head, *_indented(body)]
        if self.random.random() < 0.25:
            lines += ["else:", *_indented(self.block(depth + 1, in_loop))]
        return lines


def _indented(lines):
    return [f"    {line}" for line in lines]


def random_source(seed):
    """The text of a module whose function `f` takes `random_arguments`."""
    writer = _Writer(seed)
    body = _indented(writer.block(0, False))
    header = HEADER if seed % 4 else HEADER.replace("xs: list[float], k: int", "xs, k")
    return header + "\n".join([*body, writer.filled(FOOTER, 1)]) + "\n"


def random_arguments(seed):
    choose = random.Random(seed)
    xs = [choose.choice([0.0, 1.0, -2.5, 0.25, 3.0]) for _ in range(choose.choice([0, 2, 2, 3, 4]))]
    return {"xs": xs, "k": choose.randint(0, 3), "t": choose.choice([0.0, 1.5, -1.0])}
