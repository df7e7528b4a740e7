"""Each slip in a declaration gets its own short message, and spoils only its own mechanism."""

import math

import numpy as np
import pytest
from hypothesis import strategies as st

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.errors import MechanismError

ROW = {"user": int, "value": dp.reals(0, 1)}


def release(data, count: int = 2, names: tuple[str, ...] = (), epsilon=1.0, runs=1):
    return 0


def fault(function=release, **arguments):
    arguments.setdefault("private", {"data": dp.linf(1)})
    return mechanism_of(dp.mechanism(**arguments)(function)).fault


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"private": {"date": dp.l1(1)}}, "not a parameter of release; did you mean 'data'?"),
        ({"private": {}}, "private= must map"),
        ({"private": None}, "private= must map"),
        ({"private": ["data"]}, "private= must map"),
        ({"private": {"count": dp.l1(1)}}, "this relation is for a list"),
        ({"private": {"names": dp.within(1)}}, "dp.within is for one number"),
        ({"private": {"epsilon": dp.within(1)}}, "no claim"),
        ({"epsilon": lambda epsilom: 1}, "did you mean 'epsilon'?"),
        ({"epsilon": lambda data: len(data)}, "epsilon= names 'data', which is private"),
        ({"epsilon": lambda data=(): 1}, "which is private"),
        ({"epsilon": "data"}, "which is private"),
        ({"epsilon": "names"}, "'names' is not a number"),
        ({"epsilon": lambda *args: 1}, "cannot take *"),
        ({"epsilon": math.log}, "must be a lambda or a plain function"),
        ({"epsilon": -1}, "epsilon= must be a finite number from 0 up"),
        ({"epsilon": math.nan}, "not nan"),
        ({"epsilon": np.array([1, 2])}, "epsilon= must be"),
        ({"rho": math.inf}, "rho= must be"),
        ({"delta": 1}, "delta= must be a number from 0 to below 1"),
        ({"assume": True}, "assume= must be a lambda"),
        ({"assume": lambda data: data}, "assume= names 'data', which is private"),
        ({"assume": lambda cuont: True}, "did you mean 'count'?"),
        ({"examples": {"count": 3}}, "examples= must be a list of dicts"),
        ({"examples": None}, "examples= must be a list of dicts"),
        ({"examples": [{"coun": 3}]}, "did you mean 'count'?"),
        ({"examples": [{"count": 2.5}]}, "gives 'count' 2.5, which is not an integer"),
        ({"examples": [{"epsilon": math.inf}]}, "not a finite number"),
        ({"batch": "run"}, "batch= names 'run', which is not a parameter"),
        ({"batch": 100}, "batch= must be the name of a parameter"),
        ({"batch": "data"}, "batch= keeps for the number of runs"),
        ({"batch": "runs", "epsilon": lambda runs: runs}, "batch= keeps"),
        ({"proof": "no"}, "proof= must be True or False"),
    ],
)
def test_bad_arguments(arguments, message):
    assert message in str(fault(**arguments))


@pytest.mark.parametrize(
    ("relation", "message"),
    [
        (dp.linf, "linf is not a relation"),
        (dp.reals(0, 1), "is not a relation"),
        (dp.linf(-1), "the distance must be a number from 0 up"),
        (dp.linf("1"), "the distance must be"),
        (dp.linf(lambda data: 1), "which is private"),
        (dp.linf(1, (0, 1)), "monotone= must be True or False"),
        (dp.l1(1, bounds=5), "bounds= must be a pair"),
        (dp.l1(1, bounds=(2, 1)), "holds no finite number"),
        (dp.l1(1, bounds=(0, lambda top: top)), "names 'top'"),
        (dp.l2(1, length=2.5), "length= must be an integer"),
        (dp.replace(int, records=0), "records= must be an integer from 1 up"),
        (dp.add_remove((0, 1)), "a tuple is a vector of domains"),
        (dp.add_remove({1, 2}), "is not a domain"),
        (dp.add_remove(list), "is not a domain"),
        (dp.add_remove({"age": range(0)}), "is empty"),
        (dp.add_remove({"age": dp.reals(0, math.nan)}), "an end of dp.reals"),
        (dp.add_remove(dp.reals(math.inf)), "holds no finite number"),
        (dp.add_remove(ROW, by="usr"), "did you mean 'user'?"),
        (dp.add_remove(ROW, by=["user"]), "by= must name one field"),
        (dp.add_remove(int, by="user"), "by= needs a domain of rows"),
        (dp.local(lambda k: range(k)), "names 'k'"),
        (dp.pairs([]), "dp.pairs takes a list"),
        (dp.pairs(zip([0], [1], strict=True)), "dp.pairs takes a list"),
        (dp.pairs([0, 1]), "0 is not one"),
    ],
)
def test_bad_relations(relation, message):
    problem = str(fault(private={"data": relation}))
    assert problem.startswith("private['data']: ")
    assert message in problem


@pytest.mark.parametrize(
    "relation",
    [
        dp.within(np.float32(1), bounds=[0, None]),
        dp.linf(lambda count: count, True, bounds=lambda count: (0, count), length=3),
        dp.l1(lambda count, factor=2: count * factor, bounds=(-math.inf, 10**400)),
        dp.add_remove(ROW, by="user"),
        dp.add_remove((int, float), by=0),
        dp.replace((bool, [0, 1], dp.reals(0, lambda count: count)), lambda count: count),
        dp.local(range(2**64)),
        dp.pairs([([0], [1])]),
        dp.pairs(st.tuples(st.integers(), st.integers())),
    ],
)
def test_good_relations(relation):
    assert fault(private={"data": relation}, examples=[{"count": 3}]) is None


def test_delta_needs_epsilon():
    assert "delta= goes with epsilon=" in str(fault(lambda data: 0, rho=1, delta=1e-6))


def test_async_is_refused():
    async def later(data, epsilon=1.0):
        return 0

    assert "cannot be async" in str(fault(later))


def test_a_faulty_mechanism_says_where_it_is_and_does_not_run():
    faulty = dp.mechanism(private={"x": dp.within(1)})(release)
    with pytest.raises(MechanismError) as raised:
        faulty([1])
    position = raised.value.position
    assert (position.file, position.line) == (__file__, release.__code__.co_firstlineno)
