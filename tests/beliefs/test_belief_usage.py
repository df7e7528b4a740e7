"""Beliefs, priors and policies as people write them, and their mistakes."""

import datetime
import enum
import functools
import math
import random
import secrets
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import dpverify as dp
from tests.beliefs.enumeration import defined

BIRTHDAY = dp.Belief.uniform(day=range(365), year=range(1956, 1993))
DAYS = dp.Belief.uniform(day=range(10))
LOG = []


class Plan(enum.Enum):
    FREE = 0
    PAID = 1


def birthday_soon(day, today):
    return today <= day < today + 7


def forced(day, today, rho):
    return dp.flip(rho) or birthday_soon(day, today)


def test_a_result_serves_as_a_fraction_and_as_a_float():
    found = BIRTHDAY.worst_case(birthday_soon, on=["day"], today=260)
    assert found == Fraction(1, 7) and found == 1 / 7 and 1 / 7 <= found <= 1 / 7
    assert (str(found), f"{found:.3f}", round(found, 3)) == ("1/7", "0.143", 0.143)


def test_on_is_fields_a_function_or_omitted():
    belief = BIRTHDAY.after(birthday_soon, False, today=260)
    assert belief.vulnerability(on=["day"]) == belief.vulnerability("day") == Fraction(1, 358)
    assert belief.vulnerability() == Fraction(1, 358 * 37)
    assert belief.vulnerability(on=birthday_soon, today=261) == Fraction(357, 358)
    assert BIRTHDAY.vulnerability(on=["day"]) == Fraction(1, 365)


def test_fields_of_every_kind():
    belief = dp.Belief.uniform(
        city={"Oslo", "Rome", "Lima"},
        ill=bool,
        plan=Plan,
        age=range(90, 0, -5),
        zip=np.array([7, 3, 9]),
    )

    def query(city, ill, plan, age, zip):
        return city.startswith("O") and ill is True and plan == Plan.PAID and age > 70 and zip < 9

    assert belief.worst_case(query) == Fraction(1, 8)


def test_outputs_are_told_apart_as_an_observer_would():
    assert DAYS.after(lambda day: day < 2, np.True_).vulnerability() == Fraction(1, 2)
    assert DAYS.after(lambda day: day < 2, 1).vulnerability() == Fraction(1, 2)
    assert DAYS.worst_case(lambda day: 0 if day < 2 else False) == Fraction(1, 2)
    assert DAYS.after(lambda day: {"half": [day // 5]}, {"half": [1]}).vulnerability() == 0.2


def test_an_exception_is_an_output():
    def query(day):
        if day < 4:
            raise KeyError("early" if day < 2 else "late")
        return True

    assert DAYS.worst_case(query) == Fraction(1, 2)
    assert DAYS.after(query, KeyError("late")).vulnerability() == Fraction(1, 2)
    assert DAYS.after(query, KeyError).vulnerability() == Fraction(1, 4)


@dp.mechanism(private={"bit": dp.local(bool)})
def respond(bit: bool, epsilon: float = 1.0) -> bool:
    return bit if dp.flip(1 / (1 + math.exp(-epsilon))) else not bit


def weekday(day):
    return (datetime.date(2001, 1, 1) + datetime.timedelta(day)).weekday() < 5


def caught(day):
    try:
        return [1, 2][day] > 0
    except IndexError:
        return False


@pytest.mark.parametrize(
    ("query", "truth"),
    [
        (weekday, 1 / 2),
        (caught, 1 / 2),
        (functools.partial(birthday_soon, today=6), 1 / 4),
        (lambda day, /, *, edge=3: day < edge, 1 / 3),
        (lambda **secret: secret["day"] < 3, 1 / 3),
        (lambda day: type(day) is int and day < 3, 1 / 3),
        (lambda day: math.log10(1000 + day // 2) >= 3, 1 / 10),
        (lambda day: dp.argmax([day, 2]), 1 / 2),
        (lambda day: respond(day < 5, epsilon=math.log(3)), 3 / 20),
    ],
)
def test_unusual_queries(query, truth):
    assert DAYS.worst_case(query) == pytest.approx(truth)


def test_a_mechanism_is_called_from_a_query_without_source():
    query = eval("lambda day: respond(day < 5, epsilon=math.log(3))")
    assert DAYS.worst_case(query) == pytest.approx(3 / 20)


def test_a_program_on_the_command_line_loads_little():
    program = (
        "import sys, dpverify as dp\n"
        "assert 'dpverify.beliefs' not in sys.modules\n"
        "print(dp.Belief.uniform(x=range(10**12)).worst_case(lambda x: x % 4 in {1} and x < 40))\n"
        "print({'numpy', 'scipy', 'z3', 'hypothesis'} & set(sys.modules))\n"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("1/10\nset()\n", "")


def asserts(day):
    assert day > 3


def swallows(day):
    try:
        return dp.laplace(day, 1) > 0
    except ValueError:
        return True


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (lambda day: day < random.random(), "use the noise calls"),
        (lambda day: day < secrets.randbelow(3), "use the noise calls"),
        (lambda day: day < np.random.rand(), "cannot be analysed"),
        (lambda day: day < datetime.date.today().day, "`.today`"),
        (lambda day: print(day), "`print`"),
        (lambda day: LOG.append(day) or len(LOG) > 3, "outlives the call"),
        (lambda day: dp.laplace(day, 1), "`round` it"),
        (lambda day: day + "1", "raises on every secret: TypeError"),
        (lambda day: object(), "cannot be analysed"),
        (asserts, "write `raise`"),
        (swallows, "continuous noise"),
    ],
)
def test_what_cannot_be_analysed_is_refused_by_line(query, cause):
    with pytest.raises(dp.QueryError, match=cause) as refusal:
        DAYS.worst_case(query)
    assert refusal.value.position.file == __file__
    assert 0 <= refusal.value.position.line - query.__code__.co_firstlineno <= 2
    assert not LOG


def test_a_huge_space_refuses_what_needs_each_state():
    belief = dp.Belief.uniform(day=range(10**9))
    with pytest.raises(dp.QueryError, match=r"datetime.* each of 1,000,000,000 secrets"):
        belief.worst_case(weekday)
    with pytest.raises(dp.QueryError, match="has no len"):
        belief.worst_case(lambda day: len(day))


def test_a_query_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr("dpverify.beliefs.limits.READING_STEPS", 1000)
    with pytest.raises(dp.QueryError, match="too long a loop"):
        DAYS.worst_case(defined("def query(day):\n    while day >= 0:\n        pass\n"))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: dp.Belief.uniform(), "needs from 1"),
        (lambda: dp.Belief.uniform(x=range(0)), "`x` needs"),
        (lambda: dp.Belief.uniform(x=[1, 2, 1]), "twice"),
        (lambda: dp.Belief.uniform(x=dp.reals(0, 1)), "finitely many"),
        (lambda: dp.Belief.mixture([(1, DAYS), (1, BIRTHDAY)]), "different fields"),
        (lambda: dp.Belief.mixture([(-1, DAYS)]), "not negative"),
        (lambda: dp.Belief.from_table([{"x": 1}, {"x": 5}], x=range(3)), "row 2: 5 is not"),
        (lambda: dp.Belief.from_table([], pseudocount=0, x=bool), "must be positive"),
        (lambda: DAYS.worst_case(birthday_soon), "`today` is neither"),
        (lambda: DAYS.worst_case(birthday_soon, today=1, tody=1), "`tody`"),
        (lambda: DAYS.worst_case(birthday_soon, today=1, day=1), "`day` is a field"),
        (lambda: DAYS.worst_case(None), "a function is needed"),
        (lambda: DAYS.vulnerability(on=["dya"]), "'dya' is not a field"),
        (lambda: DAYS.vulnerability(on=lambda day: dp.flip(0.5)), "must not be random"),
        (lambda: DAYS.after(birthday_soon, True, today=20), "impossible"),
        (lambda: dp.Policy(DAYS, {"day": 5}), "between 0 and 1"),
        (lambda: dp.Policy(DAYS, {"dya": 0.5}), "'dya' is not a field"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        mistake()


def test_an_impossible_output_is_found_on_a_huge_space():
    belief = dp.Belief.uniform(x=range(0, 10**9, 2), y=range(1, 10**9, 2))
    for query in (lambda x, y: x == y, lambda x, y: x < y and y < x):
        with pytest.raises(ValueError, match="impossible"):
            belief.after(query, True)


@pytest.mark.parametrize("form", [list, pd.DataFrame, lambda rows: [as_text(row) for row in rows]])
def test_a_prior_from_a_table(form):
    rows = form(
        [{"age": 30, "ill": True, "name": "a"}] * 3 + [{"age": 40, "ill": False, "name": "b"}]
    )
    belief = dp.Belief.from_table(rows, pseudocount=0.5, age=range(100), ill=bool)
    assert belief.vulnerability() == Fraction(7, 2) / 104
    assert belief.vulnerability(on=["ill"]) == Fraction(53, 104)


def as_text(row):
    return {name: str(value) for name, value in row.items()}


def test_a_refusal_does_not_depend_on_the_secret_and_changes_nothing():
    for day in (100, 267):
        policy, secret = dp.Policy(BIRTHDAY, {"day": 0.2, None: 0.05}), {"day": day, "year": 1980}
        assert policy.ask(birthday_soon, secret, today=260) is False
        before = policy.belief
        with pytest.raises(dp.Refused, match=r"`day` might be guessed with chance 1;"):
            policy.ask(birthday_soon, secret, today=261)
        assert policy.belief is before and before.vulnerability("day") == Fraction(1, 358)


def test_a_policy_learns_from_an_exception():
    policy = dp.Policy(DAYS, {None: 0.5})
    with pytest.raises(ZeroDivisionError):
        policy.ask(lambda day: 1 // (day // 2) >= 0, {"day": 1})
    assert policy.belief.vulnerability() == Fraction(1, 2)


def test_a_sweep_meets_the_blacklist_and_the_utility():
    levels = [Fraction(n, 358) for n in range(20)]
    assert dp.Policy(BIRTHDAY, {"day": 0.05}).sweep(forced, "rho", levels, today=260) == levels[13:]

    def flipped(day, rho):
        return (day < 5) != dp.flip(rho)

    policy = dp.Policy(DAYS, at_most={"day": 0.17}, at_least={(lambda day: day < 5): 0.68})
    assert policy.sweep(flipped, "rho", np.arange(6) / 10) == [0.2, 0.3]


def test_obfuscation_and_noise_compose():
    def released(day, obfuscate, noise):
        return noise(birthday_soon(obfuscate(day), 260))

    found = BIRTHDAY.worst_case(
        released,
        ["day"],
        obfuscate=lambda day: day // 30 * 30 + 22,
        noise=lambda x: x or dp.flip(0.5),
    )
    assert found == 1 / (30 + Fraction(335, 2))
