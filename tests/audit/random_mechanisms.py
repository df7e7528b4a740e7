"""Seeded random mechanisms, most of them private at some cost that has to be found."""

import random

from tests.programs.sources import define

RELATIONS = [
    "dp.linf(1, length=3)",
    "dp.one_entry(1, length=3)",
    "dp.linf(1)",
    "dp.l1(2, length=2)",
]
CENTRES = ["xs[0]", "xs[-1]", "xs[0] - xs[1]", "sum(xs[:2])", "max(xs)", "abs(xs[1])", "2 * xs[0]"]
NOISES = ["dp.laplace"] * 4 + ["dp.exponential", "dp.gumbel"]
STEPS = [
    "out.append(dp.laplace({centre}, {scale}))",
    "out.append({noise}({centre}, {scale}) > {level})",
    "out.append(dp.clamp(dp.laplace({centre}, {scale}), {level}, 4))",
    "out.append(round(dp.laplace({centre}, {scale})))",
    "out.append(dp.discrete_laplace(int({centre} > {level}), {scale}))",
    "out.append(dp.argmax({noise}(xs, {scale})))",
    "out.append(dp.select(xs, {scale}))",
    "out.append(dp.flip(0.7 if {centre} > {level} else 0.4))",
    "if dp.flip(0.25):\n    out.append(dp.laplace({centre}, {scale}))",
    "if dp.laplace({centre}, {scale}) < {level}:\n    return out",
    "bar = dp.laplace({level}, {scale})\n"
    "for x in xs:\n"
    "    out.append({noise}(x, 3.0) >= bar)\n"
    "    if out[-1]:\n"
    "        break",
]


def random_mechanism(seed):
    """The function, and its source."""
    choose = random.Random(seed).choice
    lines = ["out = []", "if len(xs) < 2:", "    return out"]
    for _ in range(choose([1, 1, 2])):
        lines += (
            choose(STEPS)
            .format(
                centre=choose(CENTRES),
                noise=choose(NOISES),
                scale=choose([0.5, 1.0, 2.0, 5.0]),
                level=choose([0, 0.5, -1, 2]),
            )
            .splitlines()
        )
    source = (
        f"@dp.mechanism(private={{'xs': {choose(RELATIONS)}}}, epsilon=1.0)\n"
        "def f(xs: list[float]):\n"
    ) + "".join(f"    {line}\n" for line in [*lines, "return out"])
    return define(source), source
