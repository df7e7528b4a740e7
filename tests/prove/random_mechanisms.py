"""Seeded random mechanisms, made of parts that are private when they are put together with care."""

import random
import re

INPUTS = [
    ("list[float]", "dp.linf(1)"),
    ("list[float]", "dp.linf(1, length=3)"),
    ("list[float]", "dp.linf(1, length=2, bounds=(0, 2))"),
    ("list[float]", "dp.linf(1, monotone=True)"),
    ("list[int]", "dp.linf(1, length=3, monotone=True)"),
    ("list[float]", "dp.one_entry(1)"),
    ("list[float]", "dp.l1(1)"),
    ("list[float]", "dp.add_remove(dp.reals(0, 1))"),
    ("list[int]", "dp.add_remove(range(-1, 2))"),
    ("list[int]", "dp.add_remove(range(2), records=2)"),
    ("list[int]", "dp.replace(range(3))"),
    ("list[int]", "dp.replace(range(2), length=2)"),
]
# What each name in braces may become. Q is an entry, D is private, Y is noisy, B is a test.
PARTS = {
    "S": "1.0; 2.0; 2.0; 4.0",
    "C": "0; 1; 1; 2",
    "N": "dp.laplace; dp.laplace; dp.laplace; dp.laplace; dp.laplace; dp.exponential; dp.gumbel",
    "R": "<; <=; >; >=; >=",
    "Q": "q; q; q; q; -q; 2 * q; abs(q); min(q, 1); q + total; q - y; i * q",
    "D": """sum(xs); len(xs); sum({Q} for i, q in enumerate(xs)); max(xs, default=0); total; total
        sum(q {R} {C} for q in xs); len([q for q in xs if q {R} {C}]); (xs[0] if xs else 0)
        dp.clamp(sum(xs), 0, 2); sum(xs[1:]); sum(xs) - y; sum(xs[:2]); min([1, *xs])""",
    "Y": "{N}({Q}, {S}); {N}({Q}, {S}); {N}({Q}, {S}); {Q} + {N}(0, {S})",
    "B": "z {R} bar; z {R} bar; z {R} bar; z - bar {R} {C}; z {R} y; z {R} {C}; q {R} bar",
    "P": "0.25; 0.5; 0.75; (0.25 if q {R} {C} else 0.5); dp.clamp(q, 0.25, 0.75)",
    "G": "(q {R} {C}) != dp.flip({P}); dp.flip({P}); (q > 0 if dp.flip({P}) else dp.flip(0.5))",
    "HIT": """out.append(i); out.append(True); out.append(z - bar); out.append(z); y = z; pass
        out.append(dp.laplace(q, {S})); bar = dp.laplace(0, {S}); total = 0.0; out.append(i)""",
    "MISS": "pass; pass; pass; out.append(False); out.append(None); total += q; continue",
    "STOP": """break; break; return out; pass; hits += 1|if hits >= 2:|    break
        hits += 1|if hits == 2:|    return out; if len(out) >= 2:|    break""",
    "OVER": "enumerate(xs); enumerate(xs); enumerate(xs[:2]); enumerate(reversed(xs))",
    "NOISY": "[{Y} for i, q in {OVER}]; {N}(xs, {S})",
    "END": "out; out; out; out; (out, hits); len(out); (out, y); (out, bar); out[-1:]",
}
COMPARING = """\
for i, q in {OVER}:
    z = {Y}
    if {B}:
        {HIT}
        {STOP}
    else:
        {MISS}"""
OTHERS = """\
y = dp.laplace({D}, {S})
out.append(y)

out.append({N}({D}, {S}) {R} {C})

if dp.laplace({D}, {S}) {R} y:
    out.append(dp.laplace({D}, {S}))

for i, q in {OVER}:
    total += {Q}

for i, q in {OVER}:
    if q {R} {C}:
        total = max(total, {Q})

for i, q in {OVER}:
    out.append({Y})

for i, q in {OVER}:
    out.append({G})

q = {D}
out.append({G})

i = 0
while i < len(xs) and hits < 2:
    q = xs[i]
    z = {Y}
    if {B}:
        hits += 1
        {HIT}
    i += 1

noisy = {NOISY}
if noisy:
    out.append(dp.argmax(noisy))

noisy = {NOISY}
if noisy:
    out.append(dp.laplace(xs[dp.argmax(noisy)], {S}))

noisy = {NOISY}
out.append(sorted(range(len(noisy)), key=lambda i: -noisy[i])[:{C}])

w = -1
for i, q in {OVER}:
    z = {Y}
    if w < 0 or z {R} y:
        y, w = z, i
out.append(w)

counts = [0, 0, 0]
for q in xs:
    counts[int(dp.clamp(q, 0, 2))] += {C}
out.append(dp.laplace(counts, {S}))

out.append(dp.select([{D}, {D}, {C}], {S}))

if xs:
    out.append(dp.select(xs, {S}))

for k in range({C}):
    out.append(dp.laplace({D}, {S}))"""
STATEMENTS = 3 * [COMPARING] + OTHERS.split("\n\n")
TEMPLATE = """\
@dp.mechanism(private=dict(xs={relation}), epsilon=CLAIM, floating_point=False)
def f(xs: {annotation}):
    out, hits, total, y, i = [], 0, 0.0, 0.0, 0
    bar = {bar}(1.0, {scale})
{body}
    return {end}
"""


def random_source(seed):
    """A mechanism `f`, with the word CLAIM where its epsilon goes."""
    chance = random.Random(seed)

    def part(name):
        return chance.choice([option.strip() for option in re.split(r"[;\n]", PARTS[name])])

    def filled(line):
        while found := re.search(r"\{(\w+)\}", line):
            line = line[: found.start()] + part(found[1]) + line[found.end() :]
        indent = "    " + re.match(" *", line)[0]
        return indent + line.strip().replace("|", "\n" + indent)

    annotation, relation = chance.choice(INPUTS)
    lines = "\n".join(chance.choices(STATEMENTS, k=chance.choice([1, 1, 2, 2, 3]))).split("\n")
    return TEMPLATE.format(
        relation=relation,
        annotation=annotation,
        bar=part("N"),
        scale=part("S"),
        body="\n".join(map(filled, lines)),
        end=part("END"),
    )
