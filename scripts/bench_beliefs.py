"""CPU time of each belief benchmark, in a new interpreter with start-up and imports included."""

import resource
import subprocess
import sys

import dpverify as dp


def birthday_soon(day, today):
    return today <= day < today + 7


def round_age(year):
    return (2011 - year) % 10 == 0 or dp.flip(0.1)


def birthday(answered):
    belief = dp.Belief.uniform(day=range(365), year=range(1956, 1993))
    for today in (260, 261)[:answered]:
        belief = belief.after(birthday_soon, False, today=today)
    return belief


def photo():
    belief = dp.Belief.uniform(year=range(1900, 2011), gender=range(2), status=range(4))
    return belief.bounds(
        lambda year, gender, status: gender == 1 and status == 3 and 24 <= 2010 - year <= 30
    )


def travel():
    def query(country, year, language, school):
        listed = country in (1, 3, 8, 10, 18, 169, 170, 183, 188, 194, 197)
        return language == 1 and 2010 - year >= 21 and school >= 4 and listed

    return dp.Belief.uniform(
        country=range(1, 201), year=range(1900, 2012), language=range(1, 51), school=range(6)
    ).bounds(query)


def town():
    place = {"lat": range(38867884, 39103179), "long": range(-77058199, -76825925)}
    schools = [(572, 1900, 1985), (171, 1998, 2002), (135, 1990, 1998), (96, 1985, 1992)]
    return dp.Belief.mixture(
        (weight, dp.Belief.uniform(school=[school], year=range(first, last + 1), **place))
        for school, (weight, first, last) in enumerate([*schools, (52, 1980, 1985)])
    )


def pizza(school, year, lat, long):
    near = 38967884 <= lat <= 39003178 and -76958199 <= long <= -76925926
    return (school >= 4 or 18 <= 2010 - year <= 28) and near


def nearby(lat, long):
    return (lat - 38985000) ** 2 + (long + 76940000) ** 2 <= 5000**2


def square():
    return dp.Belief.uniform(x=range(10**6), y=range(10**6))


def salary(count):
    return dp.Belief.uniform(salary=range(count))


BENCHMARKS = {
    "birthday 1": lambda: birthday(0).bounds(birthday_soon, today=260),
    "birthday 2": lambda: birthday(1).bounds(birthday_soon, today=261),
    "birthday 3": lambda: birthday(2).bounds(round_age),
    "photo": photo,
    "travel": travel,
    "pizza": lambda: town().bounds(pizza),
    "circle": lambda: town().bounds(nearby),
    "diagonal": lambda: square().bounds(lambda x, y: x < y),
    "diagonal on x": lambda: square().bounds(lambda x, y: x < y, on=["x"]),
    "buckets": lambda: salary(10**12).bounds(lambda salary: salary // 1000),
    "noisy threshold": lambda: salary(10**9).bounds(lambda salary: dp.laplace(salary, 1e7) > 9e8),
    "noisy release": lambda: salary(100).bounds(lambda salary: dp.discrete_laplace(salary, 5)),
}


def main():
    for name in BENCHMARKS:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        ran = subprocess.run([sys.executable, __file__, name], stdout=subprocess.PIPE, check=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(f"{name:16}{seconds:6.2f} s  {ran.stdout.decode()}", end="")


if __name__ == "__main__":
    if sys.argv[1:]:
        lower, upper = BENCHMARKS[sys.argv[1]]()
        print(f"{upper:.4g}, at most {float(upper / lower - 1):.2%} too high")
    else:
        main()
