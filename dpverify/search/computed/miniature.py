"""Where a relation fixes a great length, looks for the fault on short lists first."""

from __future__ import annotations

from dataclasses import replace

from dpverify.api.formulas import resolve
from dpverify.api.mechanism import Mechanism
from dpverify.api.neighbours import Moves, Replace
from dpverify.lang.ir import Program
from dpverify.proofs import Lead
from dpverify.sample.runner import Case
from dpverify.search.candidates.cases import Candidates
from dpverify.search.computed.hunt import computed_search
from dpverify.search.computed.pairs import reordered, stretches
from dpverify.settings import Settings

GREAT = 50  # entries
SHARE = 0.5  # of the budget, of which a computed search plans for a fifth


def miniature_leads(mechanism: Mechanism, program: Program, settings: Settings) -> list[Lead]:
    """Short lists are no neighbours, so their witness is only stretched into leads."""
    parameters = Candidates(mechanism, program, settings.pinned).parameters.base
    private, lengths = dict(mechanism.private), [0]
    for name, relation in mechanism.private.items():
        if isinstance(relation, Moves | Replace) and relation.length is not None:
            lengths.append(int(resolve(relation.length, parameters)))
            private[name] = replace(relation, length=None)
    if max(lengths) < GREAT:
        return []
    brief = replace(settings, seconds=SHARE * settings.seconds)
    witness = computed_search(replace(mechanism, private=private), program, brief).witness
    if witness is None:
        return []
    case = Case(witness.inputs, witness.parameters)
    orders = stretches(case, max(lengths))
    return [Lead(case.parameters, reordered(case, order).inputs) for order in orders]
