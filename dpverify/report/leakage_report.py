"""The report of `dpverify leakage`: for a terminal, as JSON, and as a chart."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from rich.text import Text

from dpverify.leakage.figures import Leakage, RiskEstimate
from dpverify.report import wording
from dpverify.report.json_report import dumps
from dpverify.report.text import INDENT, WIDTH, table_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVE_POINTS = 8  # the last ones; the JSON has them all
_RULES = {
    "frequentist": "equal observations",
    "nn": "the nearest neighbour",
    "knn": "k nearest neighbours",
    "wide_knn": "3k nearest neighbours",
    "histogram": "the observations in its bin",
}


def json_report(found: Leakage) -> str:
    report: dict[str, Any] = {each.name: getattr(found, each.name) for each in fields(found)}
    position = report.pop("position")
    report["file"] = position and wording.shown_path(position.file)
    report["line"] = position and position.line
    report["risk"] = found.risk and asdict(found.risk)
    return dumps(report | {"seconds": round(found.seconds, 3)})


def leakage_lines(found: Leakage) -> list[Text]:
    paragraphs = [
        list(_figures(found)),
        list(_basis(found)),
        list(_convergence(found.risk)) if found.risk else [],
        [line for note in found.notes for line in _labelled("note", note)],
    ]
    lines = [_header(found)]
    for paragraph in filter(None, paragraphs):
        lines += [Text(), *(Text(INDENT) + line for line in paragraph)]
    return lines


def curve_figure(found: Leakage, risk: RiskEstimate) -> Figure:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ImportError("charts need Matplotlib: pip install 'dpverify[plot]'") from None

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    rows, errors = [point.rows for point in risk.curve], [point.error for point in risk.curve]
    axes.semilogx(rows, errors, marker="o", label=f"guessing by {_RULES[risk.rule]}")
    axes.axhline(found.guessing_error, color="grey", linestyle="--", label="guessing blind")
    axes.axhline(risk.cover_hart_bound, color="grey", linestyle=":", label="Cover-Hart bound")
    title = f"Bayes risk {found.bayes_risk:.3f}" + ", not converged" * (not risk.converged)
    axes.set(xlabel="training rows", ylabel="share of wrong guesses", ylim=(0, None), title=title)
    axes.legend()
    return figure


def _header(found: Leakage) -> Text:
    if found.leaks:
        about = "about " * (found.method == "sampled")
        amount = f"  {about}{_figure(found, found.mutual_information)} of {found.entropy:.4g} bits"
        finding = [("LEAKS", "bold yellow"), (amount, "")]
    elif found.method == "computed":
        finding = [("NO LEAK", "bold green"), ("  every secret gives the same distribution", "")]
    else:
        finding = [("NO LEAK SHOWN", "bold"), ("  the samples cannot be told from noise", "")]
    parts = [(f"{wording.place(found.position)}  ", "dim")] if found.position else []
    parts += [(f"{found.name}  ", "bold")] * bool(found.name)
    parts += [*finding, (f"  ({found.seconds:.1f} s)", "dim")]
    return Text.assemble(*((wording.printable(text), style) for text, style in parts))


def _figures(found: Leakage) -> Iterator[Text]:
    blind = _figure(found, found.guessing_error)
    rows = [
        ("mutual information", found.mutual_information, "bits learned on average"),
        ("Bayes risk", found.bayes_risk, f"error of the best guess; {blind} without observing"),
        (
            "multiplicative leakage",
            found.multiplicative_leakage,
            "gain in the chance of that guess",
        ),
        ("min-entropy leakage", found.min_entropy_leakage, "that gain, in bits"),
        ("Bayes security", found.bayes_security, "1: no better than guessing; 0: secret revealed"),
        ("Bayes capacity", found.bayes_capacity, "the largest gain under any prior"),
        ("Shannon capacity", found.shannon_capacity, "the most bits learned under any prior"),
        ("epsilon", found.epsilon, "the least for which this is locally private"),
    ]
    shown = [(name, _figure(found, x), meaning) for name, x, meaning in rows if x is not None]
    width = max(len(number) for _, number, _ in shown)
    for name, number, meaning in shown:
        yield Text.assemble((f"{name:24}", "bold"), number.ljust(width + 3), (meaning, "dim"))


def _basis(found: Leakage) -> Iterator[Text]:
    if found.parameters:
        yield from _labelled("with", textwrap.shorten(wording.assignments(found.parameters), 300))
    sizes = f"{wording.counted(found.secrets, 'secret')}, "
    sizes += wording.counted(found.observations, "distinct observation")
    yield from _labelled(found.method, f"{found.rows:,} rows, {sizes}" if found.rows else sizes)
    if found.estimators:
        listed = ", ".join(f"{name} {x:.3g}" for name, x in found.estimators.items())
        yield from _labelled("estimates of mutual information", listed)
    if found.bins:
        yield from _labelled(
            "bins", f"the estimate uses {found.bins:,} bins of observations, which can hide leakage"
        )


def _convergence(risk: RiskEstimate) -> Iterator[Text]:
    yield from _labelled(
        "guessed by",
        f"{_RULES[risk.rule]}; standard error {risk.standard_error:.2g}, "
        f"Cover-Hart bound {risk.cover_hart_bound:.3f}",
    )
    last = risk.curve[-_CURVE_POINTS:]
    yield from table_lines(
        {
            "training rows": [f"{point.rows:,}" for point in last],
            "error": [f"{point.error:.3f}" for point in last],
        }
    )
    if not risk.converged:
        yield Text("not converged: with more samples the Bayes risk may come out lower", "yellow")


def _figure(found: Leakage, number: float) -> str:
    return wording.figure(number) if found.method == "computed" else f"{number:.3g}"


def _labelled(label: str, sentence: str) -> Iterator[Text]:
    text = f"{label}: {wording.printable(sentence)}"
    for place, line in enumerate(textwrap.wrap(text, WIDTH - len(INDENT), subsequent_indent="  ")):
        styled = Text(line)
        styled.stylize("bold", 0, 0 if place else len(label) + 1)
        yield styled
