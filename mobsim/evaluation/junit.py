"""A suite's report as JUnit XML."""

import re
from collections import Counter
from xml.etree import ElementTree

from mobsim.evaluation.report import Report
from mobsim.evaluation.report_text import explanation

_ELEMENTS = {"failed": "failure", "unexpected pass": "failure", "crashed": "error", "expected failure": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(report: Report) -> str:
    counts = Counter(_ELEMENTS.get(case.status) for case in report.cases)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="mobsim",
        tests=str(len(report.cases)),
        failures=str(counts["failure"]),
        errors=str(counts["error"]),
        skipped=str(counts["skipped"]),
        time=f"{sum(case.seconds for case in report.cases):.3f}",
    )
    _properties(suite, {"version": report.version})
    for case in report.cases:
        element = ElementTree.SubElement(
            suite, "testcase", classname="scenarios", name=case.name, file=case.path, time=f"{case.seconds:.3f}"
        )
        hashes = {f"fixes_hash.{seed.seed}": seed.fixes_hash for seed in case.seeds}
        _properties(element, {"detector": case.detector["name"], **hashes})
        if tag := _ELEMENTS.get(case.status):
            lines = list(explanation(case))
            message = case.expected_failure if case.good else lines[0].partition("\n")[0]
            ElementTree.SubElement(element, tag, message=message or "", type=case.status).text = "\n".join(lines)
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
        + "\n"
    )


def _properties(parent: ElementTree.Element, values: dict[str, str]) -> None:
    holder = ElementTree.SubElement(parent, "properties")
    for name, value in values.items():
        ElementTree.SubElement(holder, "property", name=name, value=value)
