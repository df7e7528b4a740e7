"""Where a relation fixes a great length, looks for the fault on short lists first."""

from __future__ import annotations

from dataclasses import replace

from dpverify.api.formulas import resolve
from dpverify.api.mechanism import Mechanism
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
    lengths = (resolve(each, parameters) for each in mechanism.stated_lengths().values())
    length = int(max(lengths, default=0))
    if length < GREAT:
        return []
    brief = replace(settings, seconds=SHARE * settings.seconds)
    witness = computed_search(mechanism.of_any_length(), program, brief).witness
    if witness is None:
        return []
    case = Case(witness.inputs, witness.parameters)
    orders = stretches(case, length)
    return [Lead(case.parameters, reordered(case, order).inputs) for order in orders]
