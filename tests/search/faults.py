"""Wrong mechanisms whose faults are too rare or too slight for samples to show."""

import math

import dpverify as dp

NUMBER = dp.mechanism(private={"x": dp.within(1)})


def slightly_understated(**private):
    return dp.mechanism(private=private, epsilon=lambda epsilon: 0.99 * epsilon)


@NUMBER
def rare_raw_release(x: float, epsilon: float = 1.0):
    return x if dp.flip(1e-7) else dp.laplace(x, 1 / epsilon)


@NUMBER
def clamped_noise(x: float, epsilon: float = 1.0):
    return x + dp.clamp(dp.laplace(0.0, 1 / epsilon), -20 / epsilon, 20 / epsilon)


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0)
def redrawn_noise(x: int):
    while abs(noise := dp.discrete_laplace(0, 1.0)) > 25:
        pass
    return x + noise


@slightly_understated(x=dp.within(1))
def laplace(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon)


@slightly_understated(answers=dp.linf(1))
def noisy_max(answers: list[float], epsilon: float = 1.0):
    return dp.argmax(dp.laplace(answers, 2 / epsilon))


@slightly_understated(answers=dp.linf(1))
def above_threshold(answers: list[float], epsilon: float = 1.0):
    bar = dp.laplace(0.0, 2 / epsilon)
    for index, answer in enumerate(answers):
        if dp.laplace(answer, 4 / epsilon) >= bar:
            return index
    return None


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0, delta=1e-5)
def gaussian_off_the_curve(x: float):
    return dp.gaussian(x, 3.73)  # it takes 3.7307


@NUMBER
def gaussian_in_rho(x: float, rho: float = 0.5):
    return dp.gaussian(x, math.sqrt(0.99 / (2 * rho)))


@NUMBER
def large_epsilon(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon if epsilon < 12 else 1 / epsilon**2)


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def fractional_cutoff(answers: list[float], cutoff=1, epsilon: float = 1.0):
    out = []
    for answer in answers:
        if len(out) < cutoff:
            out.append(dp.laplace(answer, cutoff / epsilon))
    return out
