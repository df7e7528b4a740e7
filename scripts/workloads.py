"""Inputs for scripts/bench.py, each at any size. None of them is in the gallery or the tests."""

import numpy as np

HELPER = """\
import dpverify as dp


def noisy(value, sensitivity, epsilon):
    return dp.laplace(value, {factor} * sensitivity / epsilon)
"""
HEADER = "import dpverify as dp\n\nfrom .helper import noisy\n"
KINDS = [
    """
@dp.mechanism(private=dict(xs=dp.add_remove(dp.reals())))
def total_{n}(xs: list[float], epsilon: float = 1.0):
    return noisy(sum(dp.clamp(x, -1, {n}) for x in xs), {n}, epsilon)
""",
    """
@dp.mechanism(private=dict(qs=dp.linf(1)), assume=lambda c: c >= 1)
def above_{n}(qs: list[float], c: int = 2, epsilon: float = 1.0):
    bar, found = noisy({n}, 2, epsilon), []
    for i, q in enumerate(qs):
        if len(found) < c and noisy(q, 4 * c, epsilon) >= bar:
            found.append(i)
    return found
""",
    """
@dp.mechanism(private=dict(xs=dp.add_remove(range({n} + 1))))
def commonest_{n}(xs: list[int], epsilon: float = 1.0):
    counts = [0] * ({n} + 1)
    for x in xs:
        counts[x] += 1
    return dp.argmax(dp.gumbel(counts, 1 / epsilon))
""",
]


SPARSE = """
@dp.mechanism(private=dict(loads=dp.linf(2, length={n})), assume=lambda alarms: alarms >= 1)
def alarms_{n}(loads: list[float], limit: float = 50.0, alarms: int = 3, epsilon: float = 1.0):
    level = dp.laplace(limit, 6 / epsilon)
    raised = []
    for hour in range(len(loads)):
        if dp.laplace(loads[hour], 6 * alarms / epsilon) > level:
            raised.append(hour)
        if len(raised) >= alarms:
            return raised
    return raised


@dp.mechanism(private=dict(loads=dp.linf(2, length={n})))
def wrong_alarms_{n}(loads: list[float], limit: float = 50.0, epsilon: float = 1.0):
    level = dp.laplace(limit, 4 / epsilon)
    return [dp.laplace(load, 8 / epsilon) > level for load in loads]
"""
HISTOGRAM = """
@dp.mechanism(private=dict(codes=dp.replace(range({n}))))
def bins_{n}(codes: list[int], epsilon: float = 1.0):
    counts = [0] * {n}
    for code in codes:
        counts[code] += 1
    return [max(dp.discrete_laplace(count, 2 / epsilon), 0) for count in counts]


@dp.mechanism(private=dict(codes=dp.replace(range({n}))))
def wrong_bins_{n}(codes: list[int], epsilon: float = 1.0):
    counts = [0] * {n}
    for code in codes:
        counts[code] += 1
    return dp.laplace(counts, 1 / epsilon)


@dp.mechanism(private=dict(codes=dp.replace(range({n}))), proof=False, floating_point=False)
def wrong_array_{n}(codes: np.ndarray, epsilon: float = 1.0):
    return np.bincount(codes, minlength={n}) + np.random.laplace(0, 1 / epsilon, {n})
"""
SECTION = """
    total_{k} = 0
    for row in rows:
        if row["age"] >= {k} and row["region"] == {region}:
            total_{k} += dp.clamp(row["spent"], 0, {top})
    figure_{k} = dp.laplace(total_{k}, {noise} / share)
    if figure_{k} < 0:
        figure_{k} = 0.0
    out.append(round(figure_{k}))
"""
OTHERS = """
@dp.mechanism(private=dict(x=dp.within(1)))
def wrong_by_hand(x: float, epsilon: float = 1.0):
    return x + np.random.laplace(0, 1 / epsilon)


@dp.channel(secret=dict(code=lambda size: range(size)))
def low_bits(code, size: int = 256):
    return code % 16 if dp.flip(0.8) else dp.randrange(16)
"""


def report(name, lines, faulty):
    """A mechanism of about so many lines, that releases one figure after another."""
    count = lines // 9
    sections = [
        SECTION.format(k=k, region=k % 4, top=10 + k, noise=0.1 if faulty and k == 2 else 10 + k)
        for k in range(count)
    ]
    return (
        "\nROW = dict(age=range(100), region=range(4), spent=dp.reals())\n\n\n"
        "@dp.mechanism(private=dict(rows=dp.add_remove(ROW)))\n"
        f"def {name}(rows: list[dict], epsilon: float = 1.0):\n"
        f"    share, out = epsilon / {count}, []\n{''.join(sections)}    return out\n"
    )


def write_mechanisms(folder):
    """Each kind goes in a file of its own, as `fresh_KIND.py`."""
    kinds = {
        "sparse": SPARSE.format(n=100) + SPARSE.format(n=1000),
        "bins": HISTOGRAM.format(n=100) + HISTOGRAM.format(n=1000),
        "report": "".join(
            report(f"{'wrong_' * faulty}report_{lines}", lines, faulty)
            for lines in (30, 300)
            for faulty in (False, True)
        ),
        "others": OTHERS,
    }
    for kind, source in kinds.items():
        numpy = "import numpy as np\n" * ("np." in source)
        (folder / f"fresh_{kind}.py").write_text(f"{numpy}import dpverify as dp\n{source}")


def write_project(package, mechanisms, factor=1.0):
    """Mechanisms that share a helper, which scales its noise by `factor`."""
    package.mkdir(exist_ok=True)
    (package / "__init__.py").touch()
    (package / "helper.py").write_text(HELPER.format(factor=factor))
    for n in range(1, -(-mechanisms // len(KINDS)) + 1):
        (package / f"part_{n}.py").write_text(HEADER + "".join(KINDS).format(n=n))


def write_samples(file, rows):
    import pandas as pd

    rng = np.random.default_rng(0)
    secrets = rng.integers(50, size=rows)
    sizes, times = secrets + rng.poisson(20, rows), rng.poisson(100 + 3 * (secrets % 7))
    pd.DataFrame({"page": secrets, "size": sizes, "time": times}).to_csv(file, index=False)


def write_matrix(file, size):
    np.savetxt(file, np.random.default_rng(0).dirichlet(np.ones(size), size), "%.12g", ",")
