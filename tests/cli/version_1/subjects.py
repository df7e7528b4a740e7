"""The mechanisms of the witnesses in this folder, which stay as their release wrote them."""

import numpy as np

import dpverify as dp

BLACK_BOX = {"epsilon": 1.0, "proof": False, "floating_point": False}


@dp.mechanism(private={"answers": dp.linf(1)})
def computed(answers: list[float], epsilon: float = 1.0):
    return [dp.laplace(answer, 1 / epsilon) > 0 for answer in answers]


@dp.mechanism(private={"x": dp.linf(1, length=4)}, **BLACK_BOX)
def scored(x: np.ndarray):
    return np.random.laplace(x, 2.0)


@dp.mechanism(private={"rows": dp.add_remove({"city": ["a", "b"]})}, **BLACK_BOX)
def keyed(rows: list):
    return {row["city"]: np.random.laplace() for row in rows}


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0)
def rounded(x: float):
    return x + np.random.laplace()
