"""Seeded random programs that do little but share lists and change them."""

import random
import re

HEADER = """\
def same(value):
    return value

def pair(first, second):
    return first, second

def push(target, value):
    target.append(value)

def f():
    a, b, m, n, d, t = [1], [2], [[3], [4]], [[5]], {0: [6]}, ([7], [8])
    deep = [[[9]]]
"""
# L is a list of numbers and M a list of those; V and W are names of each; C is a fresh number.
FORMS = {
    "V": ["a", "b"],
    "W": ["m", "n"],
    "L": """{V}; {V}; {V}; [{C}]; list({L}); {W}[0]; {W}[-1]; d[0]; d.get(1, {L}); t[0]; t[1]
        deep[0][0]; same({L}); ({L} if dp.flip(0.5) else {L}); max({M}); min({L}, {L})
        dp.choice({M}); ({L} or {L}); ({L} + {L}); next((r for r in {M}), {L})""",
    "M": """{W}; {W}; {W}; [{L}]; [{L}, {L}]; ([{L}] * 2); list({M}); {M}[:]; ({M} + {M}); list(t)
        [{L} for _ in range(2)]; [r for r in {M}]; [list(r) for r in {M}]; sorted({M}); deep[-1]
        list(d.values()); {W}.copy(); sum([{M}], []); [r for _, r in enumerate({M})]""",
    "S": """{V} = {L}; {V} = {L}; {W} = {M}; {W} = {M}; a, b = {L}, {L}; a, b = pair({L}, {L})
        a, b = t; t = {L}, {L}; a = b = {L}; d = {0: {L}}; d = dict.fromkeys((0, 1), {L})
        deep = [{M}]; deep.append({M}); d[1] = {L}; {W}.append({L}); {W}[0] = {L}; {W} += {M}
        {W} *= 2; {W}.extend({M}); {W}.insert(0, {L}); {W}.reverse(); {W}.sort(); deep[0][0] = {L}
        a, *n = [{L}, *{M}]; {V}.append({C}); {V}[0] = {C}; {V} += [{C}]; push({V}, {C})
        {W}[0].append({C}); {W}[-1][0] += {C}; {W}[0] += [{C}]; d[0].append({C}); push({W}, {L})
        deep[0][0].append({C}); deep[-1].append({L}); push({L}, {C}); d.setdefault(1, {L})""",
    "H": """if dp.flip(0.5):; for _ in range(2):; for _ in range(dp.randrange(3)):
        for a in {M}[:2]:""",
}


def sharing_source(seed):
    """The text of a module whose function `f` takes no arguments."""
    choose = random.Random(seed)

    def fill(hole):
        if hole[1] == "C":
            return str(choose.randrange(10, 100))
        forms = FORMS[hole[1]]
        listed = forms if isinstance(forms, list) else re.split("[;\n]", forms)
        return filled(choose.choice(listed).strip())

    def filled(form):
        return re.sub(r"\{([A-Z])\}", fill, form)

    lines = []
    for _ in range(choose.randint(2, 4)):
        nested = choose.random() < 0.25
        lines += ["{H}", "    {S}", "    {S}"] if nested else ["{S}"]
    shown = choose.sample(["a", "b", "m", "n", "d", "t", "deep"], choose.randint(1, 3))
    lines.append(f"return {', '.join(shown)}")
    return HEADER + "".join(f"    {filled(line)}\n" for line in lines)
