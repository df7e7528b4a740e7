"""Sets the search on whatever the prover proves. A witness would mean that one of them is wrong."""

from dpverify.api.decorator import mechanism_of
from dpverify.errors import MechanismError
from dpverify.lang.lower import lower
from dpverify.proofs import Proof
from dpverify.prove.prover import upper_bound
from dpverify.search.run import search
from dpverify.settings import Settings
from tests.programs.sources import define
from tests.prove.asking import answer

PROVING = 3  # seconds


def crossed(source, name, seconds):
    """ "unproved", "proved", or "both"."""
    function = define(source, name)
    if not isinstance(answer(function, PROVING), Proof):
        return "unproved"
    mechanism = mechanism_of(function)
    try:
        found = search(mechanism, lower(mechanism.function), Settings(seconds=seconds, alpha=1e-9))
    except MechanismError:
        return "unproved"  # it always raises, which a check reports as an error
    return "both" if found.witness else "proved"


def at_least_claim(source):
    """The source with the least epsilon that can be proved of it, which is the easiest to break."""
    mechanism = mechanism_of(define(source.replace("CLAIM", "1.0")))
    bound = upper_bound(mechanism, lower(mechanism.function), {}, PROVING)
    return None if bound is None else source.replace("CLAIM", repr(max(bound, 0.01)))
