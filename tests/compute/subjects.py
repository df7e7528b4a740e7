"""Small functions whose probabilities are known in closed form, and a way to compute them."""

import math

import dpverify as dp
from dpverify.compute.model import Model
from dpverify.lang.lower import lower
from dpverify.outcomes import Box, split

INF = math.inf


def model_of(function):
    return Model(lower(getattr(function, "__wrapped__", function)))


def box(outcome, **ranges):
    """The outcome itself, but with `at3=(low, high)` for the number at place 3."""
    template, numbers = split(outcome)
    return Box(template, tuple(ranges.get(f"at{i}", (x, x)) for i, x in enumerate(numbers)))


def above_shared_bar(answers):
    bar = dp.laplace(0.0, 2.0)
    out = []
    for answer in answers:
        if dp.laplace(answer, 2.0) >= bar:
            out.append(True)
        else:
            out.append(False)
    return out


def gumbel_winner(scores):
    return dp.argmax(dp.gumbel(scores, 1.0))


def gumbel_winner_by_loop(scores):
    winner, highest = 0, -math.inf
    for index, score in enumerate(scores):
        noisy = dp.gumbel(score, 1.0)
        if noisy > highest:
            winner, highest = index, noisy
    return winner


def gumbel_ranking(scores):
    noisy = dp.gumbel(scores, 1.0)
    return sorted(range(len(noisy)), key=lambda i: noisy[i], reverse=True)


def largest(answers):
    return max(dp.laplace(answer, 1.0) for answer in answers)


def gaussian_total(answers):
    return sum(dp.gaussian(answer, 2.0) for answer in answers)


def running_totals(answers):
    out = []
    total = 0.0
    for answer in answers:
        total += dp.laplace(answer, 1.0)
        out.append(total)
    return out


def gap(answer):
    return dp.exponential(answer, 1.0) - dp.exponential(0.0, 1.0)


def rounded_release(answer):
    return max(0, round(dp.laplace(answer, 1.0)))


def redrawn_until_inside(answer):
    while True:
        noisy = dp.laplace(answer, 1.0)
        if 0 <= noisy <= 3:
            return noisy


def tosses_until_heads(chance):
    count = 0
    while not dp.flip(chance):
        count += 1
    return count


def rare_by_range(answer):
    return answer if dp.randrange(10**7) == 12345 else dp.laplace(answer, 1.0)


def twice_scrambled(bits):
    once = [not bit if dp.uniform(0, 1) < 0.25 else bit for bit in bits]
    for place in range(len(once)):
        if dp.flip(0.25):
            once[place] = not once[place]
    return once


def heads(chances):
    tosses = [dp.flip(chance) for chance in chances]
    return sum(tosses)


def discrete_tie(first, second):
    return dp.argmax([dp.discrete_laplace(first, 1.0), dp.discrete_laplace(second, 1.0)])


def picky(items):
    return 10 // items[dp.randrange(4)]


def product_of_noise(answer):
    return dp.laplace(answer, 1.0) * dp.laplace(answer, 1.0)


def endless(answer):
    while True:
        answer += 1


def cancelled(answer):
    return (answer + 0.1) - answer
