"""Random small priors, queries and things to guess."""

import dpverify as dp
from tests.beliefs import enumeration

WORDS = ["red", "green", "blue"]


def domain(rng):
    start, count = rng.randint(-12, 8), rng.randint(1, 13)
    if rng.random() < 0.15:
        return rng.sample(range(-9, 12), min(count, 5))
    step = rng.choice([1, 1, 1, 2, 3, -1])
    return range(start, start + step * count, step)


def prior(rng):
    """A belief, and its states with their masses."""
    parts, states = [], []
    for _ in range(rng.choice([1, 1, 2, 3])):
        fields = {"x": domain(rng), "y": domain(rng), "s": rng.sample(WORDS, rng.randint(1, 2))}
        weight = rng.randint(1, 5)
        parts.append((weight, dp.Belief.uniform(**fields)))
        states += [(state, mass * weight) for state, mass in enumeration.uniform(**fields)]
    return dp.Belief.mixture(parts) if parts[1:] else parts[0][1], states


def _filled(rng, forms, depth, random):
    parts = {
        "N": lambda: number(rng, depth - 1, random),
        "F": lambda: real(rng, depth - 1, random),
        "C": lambda: condition(rng, depth - 1, random),
        "K": lambda: f"({rng.randint(-9, 9)})",
        "P": lambda: str(rng.randint(1, 7)),
        "O": lambda: rng.choice(["<", "<=", ">", ">=", "==", "!="]),
    }
    return "(" + "".join(parts[c]() if c in parts else c for c in rng.choice(forms)) + ")"


def number(rng, depth, random):
    if depth <= 0:
        return rng.choice(["x", "y", "x", "y", "(x-y)", "(2*y+x)", f"({rng.randint(-9, 9)})"])
    forms = "N+N; N-N; N*K; N*N; N//P; N//K; N%P; N%K; N//N; N%N; -N; abs(N); min(N, N); max(N, N)"
    forms += "; N**2; N**3; N if C else N; N>>1; N<<1; N&P; N^N; round(F); int(F); math.floor(F)"
    forms += "; dp.clamp(N, -2, P); N+C; x; y; x+y; x-y; [3, 1, 4][N%3]; N//P*P; round(N, -1)"
    forms += "; N&K; N|P; divmod(N, K)[1]; math.ceil(F); K-N; K//N; ~N"
    draws = "; N+dp.randrange(3); N-2*dp.randrange(2); dp.choice([N, K], [1, 2])" * 2
    return _filled(rng, (forms + draws * random).split("; "), depth, random)


def real(rng, depth, random):
    forms = "N/P; N*0.1; N/N; math.sqrt(abs(N)); math.sqrt(N); float(N); N*-0.0; math.log(1+abs(N))"
    forms += "; F+F; F*F; F-N; abs(F); F**2; F//0.5; abs(N)**0.5; math.hypot(N, N)" * (depth > 0)
    forms += "; N/K; round(F, 1); math.exp(N/64); math.fabs(N); math.pow(N, 3); K/F" * (depth > 0)
    return _filled(rng, forms.split("; "), depth, random)


def condition(rng, depth, random):
    forms = "N O N; N O K; N O K; N O 2.5; N in (1, 3, 8); N in {K, 2}; N in range(K, 9, P)"
    forms += "; s == 'red'; x O y"
    forms += "; C and C; C or C; not C; F O K; F O F; K O N O N; (N, N) O (K, K)" * (depth > 0)
    draws = "; dp.flip(0.25); dp.flip(abs(x)/64); dp.randrange(4) O N"
    return _filled(rng, (forms + draws * random).split("; "), depth, random)


_BODIES = (
    "return {C}",
    "return {C}",
    "return {N}",
    "return {F}",
    "return {C}, {N}",
    "return {N}, {N}",
    "return s if {C} else {N}",
    "if {C}:\n        raise ValueError('no')\n    return {C}",
    "n = {N}\n    return 'low' if n < 0 else 'high' if n > 4 else f'{{n}}'",
    "n = 0\n    for _ in range(3):\n        n += {C}\n    return n",
    "n = 0\n    while n < 3 and {C}:\n        n += 1\n    return n",
)


def query(rng):
    random, depth, pieces = rng.random() < 0.5, rng.randint(1, 2), rng.choice(_BODIES)
    makers = {"C": condition, "N": number, "F": real}
    for name, make in makers.items():
        while f"{{{name}}}" in pieces:
            pieces = pieces.replace(f"{{{name}}}", make(rng, depth, random), 1)
    pieces = pieces.replace("{{n}}", "{n}")
    return f"def query(x, y, s):\n    {pieces}\n"


_GUESSES = (
    *(
        "x",
        "(x, y)",
        "(x, x)",
        "x + y",
        "x // 3",
        "(x // 2, y)",
        "x // 4 * 4 + 1",
        "x * y",
        "x > y",
    ),
    *("(x + y, x - y)", "abs(x - y)", "x if y > 0 else 2.0", "(s, x % 2)", "x / 2", "max(x, y)"),
)


def guess(rng):
    if rng.random() < 0.4:
        source = f"def query(x, y, s):\n    return {rng.choice(_GUESSES)}\n"
        return enumeration.defined(source, with_source=rng.random() < 0.5)
    return rng.choice([None, None, ["x"], ["y"], ["x", "y"], ["s"], ["y", "s"]])
