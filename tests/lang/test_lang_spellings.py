"""Ordinary ways to write things. Each is in the subset, and keeps Python's meaning."""

import itertools
import math
import textwrap

import pytest

from dpverify.lang.lower import lower
from tests.programs.agreement import assert_agree
from tests.programs.interpreter import interpret
from tests.programs.sources import define

MODULE = """
TABLE, ALLOWED = {"a": [1, 2], "b": []}, {0, 2}
class Mode(enum.Enum):
    LOW, HIGH = 1, 2
class Size(enum.IntEnum):
    TWO = 2
class Point(typing.NamedTuple):
    x: float
    y: float = 1.5
@dataclasses.dataclass(frozen=True)
class Budget:
    total: float
    parts: int = 2
    @property
    def each(self): return self.total / self.parts
    def scale(self, by=1): return by / self.each
    @staticmethod
    def half(x): return x / 2
    @classmethod
    def of(cls, total): return cls(total, parts=4)
BUDGET = Budget(3.0)
def total(first, *rest, by=1): return (first + sum(rest)) * by
def push(target, value): target.append(value)
def adder(n): return lambda x: x + n
def evens(values): return (v for v in values if v % 2 == 0)
def both(): return [], []
def round(x): return 7
@dp.mechanism(private={"x": dp.within(1)}, assume=lambda k: k != 2)
def inner(x, k=1, epsilon=1.0): return dp.laplace(x, k / epsilon)
def f(xs: list[float], k: int, x: float, s: str):
"""
CASES = [
    {"xs": xs, "k": k, "x": x, "s": s}
    for xs, k, (x, s) in itertools.product(
        ([], [1.5], [2.0, -1.0], [0.0, 3.0, 3.0, -2.5], [math.nan, 1.0, math.inf, -math.inf]),
        (-3, 0, 1, 2),
        ((0.0, ""), (-1.5, " Aé"), (3.0, "a\ud800\udc00b")),
    )
]
EXPRESSIONS = """
[Point(x, k), Point(0, 1) if k else None]
isinstance(x, float), isinstance(k, (str, int)), isinstance(xs, list | tuple | None)
isinstance(Point(x, k), tuple), isinstance(Size.TWO, int), isinstance(k > 0, Mode)
k // 2, k % -2, x // 2, x % 2, +(k > 0), -k, ~k, 2**k, pow(k, 2), k << 1
divmod(7, k), divmod(x, 2)
divmod(k, x)
0 < k <= 1 < x, k and x, k or x or s, not xs, x if k else None
k in (0, 2), k not in ALLOWED, k in {1, 2}, x in {k, 3}, x in xs, k in range(2), "a" in TABLE
3 in (v for v in xs), k in {1: 2}.keys(), k in {1: 2}.values(), len(TABLE.items())
xs[k], xs[k:], xs[::-1], xs[:k:2], [0] * k, [*xs, k], (*xs, *range(k))
min(xs), max(xs), max(xs, key=abs), min(x, k, 1), max(k, x, key=lambda v: -v)
max(xs, default=None), min((v for v in xs if v > 0), default=k, key=lambda v: 1 / v)
max(range(len(xs)), key=xs.__getitem__), max(enumerate(xs), key=operator.itemgetter(1))
max(TABLE, key=TABLE.get), dp.argmax(xs), dp.clamp(x, lo=0, hi=k)
sorted(xs), sorted(xs, reverse=True), sorted(range(len(xs)), key=lambda i: -xs[i]), sorted({k, 1})
sum(xs), sum(xs, k), sum(v > 0 for v in xs), math.prod(xs), sum([[k], [x]], [])
math.fsum(xs)
any(1 / v > 0 for v in xs), all(xs), next((i for i, v in enumerate(xs) if v > 2), -1)
xs.index(3), xs.count(3), (k, 1).index(1)
tuple(xs).index(x)
[xs.count(v) for v in xs], [xs.index(v) for v in xs]
list(zip(xs, range(k))), list(enumerate(reversed(xs), start=k)), list(range(k, 5, 2))
list(zip(xs, range(k), strict=True))
list(zip(range(k), xs, [1], strict=True))
list(range(3, -4, k)), list(reversed(range(k, 4))), list(enumerate(v for v in xs if v))
list(range(x))
list(map(abs, xs)), list(filter(lambda v: v > 0, xs)), list(evens(range(5)))
{v: i for i, v in enumerate(xs) if v == v}, dict(zip("ab", xs)), dict.fromkeys(range(k), 0)
dict(a=k), dict(TABLE, c=1), TABLE.get(s), TABLE.get("a", k), len({v for v in xs})
TABLE[s]
[(i, j) for i in range(k) for j in range(i) if j != i], [k for k in range(k)], k
[y for v in xs if (y := v * 2) > 0], k + (k := 5) + k
int(x), float(k), bool(xs), abs(x), float("-inf"), math.floor(x), math.ceil(x), math.trunc(x)
round(x), math.fabs(k), math.isnan(x), [math.isfinite(v) for v in xs], math.exp(k), math.pi
math.log(x), math.log(x, 2), math.sqrt(x)
math.pow(x, k), math.pow(x, 0.5)
f"{k}:{x!r} {x:.2f} {s!a:>9}", str(x), repr(s), "{} {name:03d}".format(x, name=k), format(x, "e")
s.lower(), s.strip(), s.startswith("a"), s + "!", s[:1], len(s)
hashlib.sha256(s.encode()).hexdigest(), zlib.crc32(bytes(f"{k}{s}", "utf-8"))
int(hashlib.new("md5", str(k).encode()).hexdigest()[:8], 16), zlib.adler32(b"a", k)
int.from_bytes(hashlib.blake2b(k.to_bytes(2, "little"), digest_size=4).digest(), "big")
Mode.LOW is Mode.HIGH, Mode.HIGH.value, [0] * Size.TWO, x is None, abs is not None
Point(x).y, [*Point(y=k, x=x)], Budget(x).each, BUDGET.scale(by=k), Budget.of(x).half(k)
total(k), total(k, x, 1, by=2), total(*(k, x)), adder(k)(x), (lambda a, b=k: a - b)(b=x, a=1)
inner(x, k), inner(x, epsilon=x)
dp.laplace(scale=dp.uniform(1, 2), value=dp.uniform(0, 1)), dp.flip([0.5, 0.5]), dp.choice(xs)
dp.reals(k), dp.reals(0, x, nan=True), {"a": range(k), "b": bool}
"""
BODIES = """
a, (b, c) = k, xs
return a, b, c

first, *rest, last = xs
return first, rest, last

a, b = (1 / v for v in xs)
return a, b

a, b = both()
a.append(k)
return a, b

a = b = k
a += 1
return a, b

for v in xs:
    if v > 2:
        break
    if v < 0:
        continue
    k += 1
else:
    return "none"
return k

while k < 2:
    k += 1
    if x > 1:
        break
else:
    k = None
return k

while (y := dp.laplace(x, 1)) < 0:
    k += 1
return y, k

out = list(xs)
out.extend(v for v in (1, 1, 2) if v not in out)
out += range(k)
out += (x,)
out.insert(k, 9)
out.reverse()
return out.pop(), out.pop(k), out

out = xs.copy()
out.sort(key=abs, reverse=True)
out *= 2
return out

rows = [[0] * 2 for _ in range(2)]
rows[k][1] += x
rows[0].append(k)
rows[1] += [x]
return rows

out = []
for v in xs:
    row = []
    row.append(v)
    out.append(row)
return out

counts = {"a": 0, "b": k}
for key in counts:
    counts[key] += x
for key, n in counts.items():
    counts[key] = dp.laplace(n, 1)
return counts

out = list(xs)
for i, v in enumerate(out):
    out[i] = v + out[i - 1]
return out

groups = TABLE.copy()
groups.update({"c": k})
return groups.setdefault(s, x), groups

seen = set()
for v in xs:
    if v not in seen:
        seen.add(v)
return len(seen)

out = []
push(out, k)
def more(v):
    out.append(v + k)
k += 1
more(x)
return out

hits = 0
def count():
    nonlocal hits
    hits += 1
    return hits
return hits + count() + hits, hits

late = (v + k for v in xs)
k, xs = 10, []
return list(late)

early = lambda v=k: v
k = 10
return early()

h = hashlib.sha1()
h.update(str(k).encode())
g = h.copy()
g.update(b"more")
return h.hexdigest(), g.hexdigest()

import math as m
from math import sqrt
return m.floor(sqrt(x))

1 / k
unused = xs[1]
return 0

assert k, f"no {k}"
assert x
if k < 0:
    raise ValueError(f"{k} is below {x:.1f}") from None
raise KeyError

y: float = x
z: int
if k:
    return y
"""


def function_of(body):
    return define(MODULE + textwrap.indent(body, "    "))


@pytest.mark.parametrize("line", EXPRESSIONS.strip().splitlines())
def test_expression(line):
    assert_agree(function_of(f"return {line}"), CASES, seeds=1)


@pytest.mark.parametrize("body", BODIES.strip().split("\n\n"))
def test_statements(body):
    assert_agree(function_of(body), CASES, seeds=1)


@pytest.mark.parametrize("name", ["log2", "log10", "log1p", "expm1"])
@pytest.mark.parametrize("x", [0.25, 3, 40.0])
def test_functions_that_agree_over_the_reals(name, x):
    program = lower(define(f"def f(x): return math.{name}(x)"))
    assert interpret(program, {"x": x}) == pytest.approx(getattr(math, name)(x), rel=1e-12)
