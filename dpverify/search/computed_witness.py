"""The names of `computed.witness` that `dpverify.evidence.replay` imports by this path."""

from dpverify.search.computed.witness import (
    Disagreement,
    computed_witness,
    ensure_agreement,
    event_of,
)

__all__ = ["Disagreement", "computed_witness", "ensure_agreement", "event_of"]
