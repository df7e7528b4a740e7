"""Right mechanisms of a few hundred lines, each one step many times over."""

ROWS = """\
@dp.mechanism(private={"xs": dp.add_remove(dp.reals())})
def f(xs: list[float], epsilon: float = 1.0):
"""
ANSWERS = ROWS.replace("dp.add_remove(dp.reals())", "dp.linf(1)")

# In a step, {i} counts from 1 and {n} is the number of steps.
STEPS = {
    "100 clamped sums": (
        ROWS,
        100,
        """total = sum(dp.clamp(x, 0, {i}) for x in xs)
        last = dp.laplace(total, {n} * {i} / epsilon)
        out.append(last)""",
    ),
    "100 conditional releases": (
        ROWS,
        100,
        """if last < {i}:
            last = dp.laplace(len(xs) + {i}, {n} / epsilon)
            out.append(last)""",
    ),
    "75 histograms": (
        ROWS,
        75,
        """counts = [0] * (20 + {i})
        for x in xs:
            counts[dp.clamp(int(x), 0, 19 + {i})] += 1
        out.append(dp.laplace(counts, {n} / epsilon))""",
    ),
    "60 sparse vectors": (
        ANSWERS,
        60,
        """bar = dp.laplace({i}, 2 * {n} / epsilon)
        for j, x in enumerate(xs):
            if dp.laplace(x, 4 * {n} / epsilon) >= bar:
                last = j
                break
        out.append(last)""",
    ),
    "30 noisy maxima": (
        ANSWERS,
        30,
        """noisy = dp.laplace([x + {i} for x in xs], 2 * {n} / epsilon)
        out.append(dp.argmax(noisy))""",
    ),
}


def long_source(name, steps=None):
    head, count, step = STEPS[name]
    count = steps or count
    step = step.replace("\n    ", "\n")
    body = ["out, last = [], 0", *(step.format(i=i + 1, n=count) for i in range(count))]
    return head + "".join(f"    {lines}\n" for lines in [*body, "return out"])
