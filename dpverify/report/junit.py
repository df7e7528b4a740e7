"""The report as JUnit XML: a test case a mechanism, which fails just when it fails the run."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dpverify.report.findings import repository_path
from dpverify.report.text import plain_text
from dpverify.report.wording import headline, printable
from dpverify.results import ERROR, PASSED, Result


def junit_report(results: Sequence[Result], allow_unproved: bool) -> str:
    root = Element("testsuites", name="dpverify")
    suite = SubElement(root, "testsuite", name="dpverify")
    suite.extend([_case(result, allow_unproved) for result in results])
    totals = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    suite.set("tests", str(len(results)))
    suite.set("time", f"{sum(result.seconds for result in results):.3f}")
    for total, tag in totals.items():
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(result: Result, allow_unproved: bool) -> Element:
    module = printable(repository_path(result.imported or result.file))
    case = Element(
        "testcase",
        classname=module.removesuffix(".py").strip("/").replace("/", "."),
        name=printable(result.name),
        file=printable(repository_path(result.file)),
        line=str(result.line),
        time=f"{result.seconds:.3f}",
    )
    code, message = result.exit_code(allow_unproved), printable(headline(result))
    if code != PASSED:
        tag = "error" if code == ERROR else "failure"
        SubElement(case, tag, type=result.verdict, message=message).text = plain_text(result)
        return case
    if result.exit_code() != PASSED:  # let through by --allow-unproved alone
        SubElement(case, "skipped", message=message)
    SubElement(case, "system-out").text = plain_text(result)
    return case
