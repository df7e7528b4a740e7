"""Whatever the source, lowering gives a program or names a line that leaves the subset."""

import warnings
from collections import Counter

from dpverify.lang.ir import OutsideSubset, Program
from dpverify.lang.lower import lower
from tests.programs.mutation import mutated_source
from tests.programs.sources import define


def test_mutated_programs():
    results = Counter()
    for source in filter(None, map(mutated_source, range(600))):
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            function = define(source)
        try:
            results[type(lower(function))] += 1
        except OutsideSubset as outside:
            results[OutsideSubset] += 1
            assert outside.reason and 1 <= outside.position.line <= len(source.splitlines())
    assert results.keys() == {Program, OutsideSubset}
    assert min(results.values()) > 50
