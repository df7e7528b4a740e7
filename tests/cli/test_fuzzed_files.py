"""Damaged witnesses and settings get a plain message, and never a wrong verdict."""

import json
import os
import random
from pathlib import Path

import pytest

from tests.cli.project import RIGHT

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 30))
CRASHES = ("dpverify failed", "the check failed", "Traceback")
ODD = [
    *(None, True, 0, -1, 2, 0.5, 10**12, 10**400, 1e308, "", "x", "out", "\0", "out[0]", "inf"),
    *([], [[]], [1, 2], {}, {"x": 0}, {"x": "a"}, {"x": [1]}, {"epsilon": -1}, {"epsilon": "a"}),
    *({"$float": "nan"}, {"$float": "inf"}, {"$tuple": []}, {"$dict": [[[], 1]]}, {"$bytes": "0"}),
    *({"is": "Slot", "value": "int"}, {"is": "float", "value": "nan"}, {"is": "Term"}),
    {"is": "Total", "path": "out", "start": 0, "stop": 10**12},
    {"$Record": {"type": "T", "fields": {}}},
    *("timing", "floating-point", "computed", "sampled"),
]
PAIR = """
    @dp.mechanism(private={{"x": dp.l1(1, length=2)}})
    def pair(x: list[float], shift: int = 1, epsilon: float = 1.0):
        {before}
        return [dp.laplace(each + shift, {scale} / epsilon) for each in x]
"""


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def damaged(text, chance):
    document = json.loads(text)
    found = [*places(document)]
    holder, key = chance.choice(found)
    other, other_key = chance.choice(found)
    if chance.random() < 0.1:
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(chance.choice([*ODD, *[other[other_key]] * 8])))
    return json.dumps(document)


@pytest.mark.parametrize("before", ["pass", "import os; os.getpid()"], ids=["computed", "sampled"])
def test_a_damaged_witness_never_holds_against_right_code(project, before):
    project.module("m.py", PAIR.format(before=before, scale=0.4))
    assert project.check("m.py", "--witnesses", "saved")[0] == 1
    project.module("m.py", PAIR.format(before=before, scale=1))
    [path] = Path("saved").iterdir()
    whole, chance = path.read_text(), random.Random(before)
    for _ in range(ROUNDS):
        path.write_text(text := damaged(whole, chance))
        ran = project.run("replay", path, "--seconds", 1)
        assert ran.exit_code in (0, 2), text
        assert not any(crash in ran.output for crash in CRASHES), f"{text}\n{ran.output}"


KEYS = [
    *("seconds", "alpha", "seed", "jobs", "memory", "only"),
    *("targets", "exclude", "set", "witnesses", "no-cache", "Seed"),
]
VALUES = [
    *("0", "-1", "1", "0.5", "1e308", "1e-320", "nan", "inf", "true", "9223372036854775807"),
    *('""', '"m.py"', '"prove"', '"\\u0000"', '"["', "[]", '["m.py"]', '["\\u0000"]', '["["]'),
    *("[1]", "{}", "{epsilon = 0}", "{epsilon = [1]}", "{x = 1}", "{epsilon = 2027-01-01}"),
    *("2027-01-01", "", "[[[[", '"'),
]


def test_odd_settings_give_a_verdict_or_a_message(project):
    project.module("m.py", RIGHT)
    chance = random.Random(0)
    for _ in range(3 * ROUNDS):
        line = f"{chance.choice(KEYS)} = {chance.choice(VALUES)}"
        project.write("pyproject.toml", f"[tool.dpverify]\n{line}\n")
        ran = project.run("check", "--no-cache", "--only", "prove")
        assert ran.exit_code in (0, 2, 3), line
        assert not any(crash in ran.output for crash in CRASHES), f"{line}\n{ran.output}"
