import json
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from dpverify.api.mechanism import Claim
from dpverify.position import Position
from dpverify.proofs import LedgerEntry, NoProof, Proof, Repair
from dpverify.report import wording
from dpverify.report.github import github_report
from dpverify.report.html import html_report
from dpverify.report.json_report import json_report
from dpverify.report.junit import junit_report
from dpverify.report.sarif import sarif_report
from dpverify.report.text import text_report
from dpverify.results import Bar, Growth, Portrait, Remark, Result, Searched, Violation
from tests.cli.project import WRONG

NASTY = "<script>\x1b[31m\x00 100%\n::error::{0} [a](b) ]]>"
FILE = "a b,c:d.py"


@pytest.fixture
def results(project):
    file = str(project.module(FILE, WRONG.replace("pass", "pass  # <script>")))
    define, draw = Position(file, 3), Position(file, 5)
    ledger = (LedgerEntry(draw, "4*epsilon"),)
    proof = Proof("4*epsilon", "epsilon", ledger, ("x is finite",), ((draw, "shift by 0"),))
    violation = Violation(
        "algorithm",
        ({"x": float("nan"), "label": NASTY}, {"x": (1, 2.5)}),
        {"epsilon": 1.0},
        Claim(1.0),
        "out >= 1",
        "computed",
        (0.5, 0.009),
        epsilon_lower=3.999,
        portrait=Portrait(None, (Bar(NASTY, (0.5, 0.01), (0.5, 0.01)),), 100),
    )
    no_proof = NoProof(draw, "it costs too much", proof, Repair(((draw, "1 / epsilon"),)))
    base = Result("right", define, "proved", claim="epsilon")
    growth = Growth(1.0, ((1, 0.5), (2, float("inf"))))
    return [
        replace(base, proof=proof),
        replace(base, name="wrong", verdict="violated", violations=(violation,), no_proof=no_proof),
        replace(
            base,
            name="open",
            verdict="unproved",
            left_subset=Remark(Position(file, 4), "it prints"),
            searched=Searched(1000, 2),
            growth=growth,
        ),
        replace(base, name=NASTY, verdict="error", error=Remark(Position(file, 4), NASTY)),
    ]


def test_text_gives_verdict_evidence_source_and_repair(results):
    text = text_report(results, explain=True)
    for expected in (
        f"{FILE}:3  wrong  VIOLATED  claims epsilon = 1, loses at least 3.99",
        "5 |  return dp.laplace(x, 0.25 / epsilon)    4*epsilon",
        "^ no proof: it costs too much",
        "fix: a scale of 1 / epsilon on line 5 proves the claim",
        "^ outside the subset that can be proved: it prints",
        "searched: 1,000 runs on 2 pairs of inputs",
        "trusts: x is finite",
        "line 5: shift by 0",
        "1 proved, 1 violated, 1 unproved, 1 error",
    ):
        assert expected in text
    assert "shift by 0" not in text_report(results, explain=False)
    assert all(line.isprintable() and not line.startswith("::") for line in text.split("\n"))
    [row] = [line for line in text.split("\n") if line.startswith("   wrong ")]
    assert " ".join(row.split()) == "wrong epsilon 4*epsilon 3.99 > 1 violated line 5"


@pytest.mark.parametrize(
    ("loss", "claim", "shown"), [(1.529, 1, "1.52"), (1.00049, 1, "1.0004"), (0.09999, 1, "0.0999")]
)
def test_a_bound_is_rounded_down_but_not_to_the_claim(loss, claim, shown):
    assert wording.lower_bound(loss, claim) == shown


def test_json_is_strict(results):
    inputs = json.loads(json_report(results))["mechanisms"][1]["violations"][0]["inputs"]
    assert inputs == [{"x": "nan", "label": NASTY}, {"x": [1, 2.5]}]


def test_sarif_has_relative_paths_and_fingerprints_that_outlast_an_edit(results):
    def found(results):
        return json.loads(sarif_report(results, False))["runs"][0]["results"]

    violated, unproved, error = found(results)
    assert [r["level"] for r in (violated, unproved, error)] == ["error", "warning", "error"]
    assert violated["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b%2Cc%3Ad.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 5},
    }
    assert "{{0}} [a] (b)" in error["message"]["text"]
    [moved] = found([replace(results[1], position=Position(results[1].file, 1), no_proof=None)])
    assert moved["partialFingerprints"] == violated["partialFingerprints"]
    assert moved["partialFingerprints"] != unproved["partialFingerprints"]


@pytest.mark.parametrize(("allowed", "tag"), [(False, "failure"), (True, "skipped")])
def test_junit_fails_just_what_fails_the_run(results, allowed, tag):
    [suite] = ElementTree.fromstring(junit_report(results, allowed))
    assert [case[0].tag for case in suite] == ["system-out", "failure", tag, "error"]
    totals = [suite.get(total) for total in ("tests", "failures", "errors")]
    assert totals == ["4", "1" if allowed else "2", "1"]


def test_each_annotation_is_one_escaped_line(results):
    violated, unproved, error = github_report(results, False).splitlines()
    assert violated.startswith(
        "::error file=a b%2Cc%3Ad.py,line=5,title=dpverify violated::wrong: "
    )
    assert unproved.startswith("::warning file=a b%2Cc%3Ad.py,line=4,")
    assert "%0A" in violated and "100%25" in error


def test_the_page_is_self_contained_and_keeps_text_as_text(results):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html_report(results))
    assert not {"script", "link", "img"} & {tag for tag, _ in tags}
    assert all(found.get("href", "#").startswith("#") for _, found in tags)
    classes = {found.get("class") for _, found in tags}
    assert {"comparison", "distributions", "growth", "event", "at-fault", "cost"} <= classes
