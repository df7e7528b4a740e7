"""What a check finds, as plain data that any process can read without importing the user's code."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from dpverify.position import Position
from dpverify.proofs import NoProof, Proof
from dpverify.witness import BlindSpot, LedgerLine, Witness

Verdict: TypeAlias = Literal["proved", "violated", "unproved", "error"]

PASSED, VIOLATED, ERROR, UNPROVED = 0, 1, 2, 3  # exit codes


@dataclass(frozen=True)
class Remark:
    position: Position
    text: str


@dataclass(frozen=True, repr=False)
class Record:
    """Stands for an instance of one of the user's dataclasses or named tuples."""

    type: str
    fields: dict[str, Any]

    def __repr__(self) -> str:
        return f"{self.type}({', '.join(f'{k}={v!r}' for k, v in self.fields.items())})"


@dataclass(frozen=True, repr=False)
class Opaque:
    """Stands for any other object, such as a function."""

    text: str

    def __repr__(self) -> str:
        return self.text


def plain(value: Any) -> Any:
    """The value in built-in types, `Record` and `Opaque`."""
    cls = type(value)
    if value is None or cls in (bool, int, float, str, bytes, Record, Opaque):
        return value
    if cls in (list, tuple):
        return cls(map(plain, value))
    if cls is dict and all(type(plain(key)) is not Record for key in value):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return Record(cls.__qualname__, plain(value._asdict()))
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return Record(cls.__qualname__, {name: plain(getattr(value, name)) for name in names})
    if cls.__module__ == "numpy" and hasattr(value, "tolist") and value.dtype.char not in "gG":
        return plain(value.tolist())
    if cls.__module__.startswith("pandas") and cls.__name__ in ("DataFrame", "Series"):
        return plain(value.to_dict("records") if value.ndim == 2 else value.tolist())
    return Opaque(getattr(value, "__qualname__", None) or repr(value))


@dataclass(frozen=True)
class Bar:
    label: str
    shares: tuple[float, float]  # of the runs on each input
    inside: tuple[float, float]  # the part of each share that is in the event


@dataclass(frozen=True)
class Portrait:
    """The two distributions of a witness, from a few thousand runs."""

    axis: str | None  # the number that the bars are bins of; None if each bar is an outcome
    bars: tuple[Bar, ...]
    runs: int


@dataclass(frozen=True)
class Growth:
    claimed: float
    losses: tuple[tuple[int, float], ...]  # input length, certified loss


@dataclass(frozen=True)
class Violation(Witness):
    """A witness whose values are all `plain`."""

    event_json: Any = None  # in place of `definition`
    reproduction: str | None = None  # Python that shows it
    portrait: Portrait | None = None
    ledger: tuple[LedgerLine, ...] = ()
    # For floating point and timing:
    meaning: str | None = None  # the event in plain words
    example: str | None = None  # an output in the event, in hex
    causes: tuple[Remark, ...] = ()  # the lines where it arises
    repair: str | None = None

    @classmethod
    def of(cls, witness: Witness) -> Violation:
        from dpverify.events.json_form import to_json

        fields = {f.name: getattr(witness, f.name) for f in dataclasses.fields(Witness)}
        fields.update(inputs=plain(tuple(witness.inputs)), parameters=plain(witness.parameters))
        event = to_json(fields.pop("definition"))
        return cls(**fields, event_json=event)


@dataclass(frozen=True)
class Searched:
    runs: int
    pairs: int
    highest: Violation | None = None  # the highest loss certified, which is within the claim
    blind: tuple[BlindSpot, ...] = ()  # on the likeliest pair, and on any that was sampled


@dataclass(frozen=True, repr=False)
class Result:
    """The verdict on one mechanism, with its evidence. `print` it for the report."""

    name: str
    position: Position
    verdict: Verdict = "unproved"
    seconds: float = 0.0
    claim: str = ""  # as declared, such as "2 * epsilon"
    proof: Proof | None = None
    floating_point: Literal["skipped", "clean", "violated"] = "skipped"
    violations: tuple[Violation, ...] = ()
    no_proof: NoProof | None = None
    left_subset: Remark | None = None
    searched: Searched | None = None
    error: Remark | None = None
    notes: tuple[str, ...] = ()
    needs_proof: bool = True  # false with `proof=False`
    cut_short: bool = False  # an engine failed or was stopped, so another run may find more
    cached: bool = False
    imported: str | None = None  # the file that holds it; a factory's `def` may be in another
    growth: Growth | None = None

    @property
    def file(self) -> str:
        return self.position.file

    @property
    def line(self) -> int:
        return self.position.line

    @property
    def bound(self) -> Proof | None:
        """The cost that has been proved, whether or not it is within the claim."""
        return self.proof or (self.no_proof.provable if self.no_proof else None)

    @property
    def fault(self) -> Position | None:
        """The line to look at first, unless the claim is proved."""
        if self.verdict == "proved":
            return None
        if self.error:
            return self.error.position
        if self.violations and self.violations[0].causes:
            return self.violations[0].causes[0].position
        if self.no_proof:
            repair = self.no_proof.repair
            return repair.scales[0][0] if repair and repair.scales else self.no_proof.position
        if self.left_subset and self.verdict == "unproved":
            return self.left_subset.position
        return self.position

    def noted(self, note: str) -> Result:
        return dataclasses.replace(self, notes=(*self.notes, note))

    def exit_code(self, allow_unproved: bool = False) -> int:
        if self.verdict != "unproved":
            return {"proved": PASSED, "violated": VIOLATED, "error": ERROR}[self.verdict]
        # `proof=False` accepts a clean search, so there must have been one.
        is_clean = not self.needs_proof and self.searched is not None and self.searched.runs > 0
        return PASSED if allow_unproved or is_clean else UNPROVED

    def __repr__(self) -> str:
        from dpverify.report.text import plain_text

        return plain_text(self)

    def _repr_html_(self) -> str:
        from dpverify.report.html import html_fragment

        return html_fragment(self)


def exit_code(results: Iterable[Result], allow_unproved: bool = False) -> int:
    """The gravest of the results' codes."""
    return min({result.exit_code(allow_unproved) for result in results} - {PASSED}, default=PASSED)
