"""A suite's report as JUnit XML, within the schema of Jenkins' xUnit plug-in (`junit-10.xsd`)."""

import re
from collections import Counter
from xml.etree import ElementTree

from mobsim.evaluation.suite_report import SuiteReport
from mobsim.evaluation.suite_text import explanation

_ELEMENTS = {"failed": "failure", "unexpected pass": "failure", "crashed": "error", "expected failure": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(report: SuiteReport) -> str:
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
    properties = {"version": report.version}
    for case in report.cases:  # the schema allows a test case neither properties nor a file
        properties |= {f"{case.name}.file": case.path, f"{case.name}.detector": case.detector["name"]}
        properties |= {f"{case.name}.fixes_hash.{seed.seed}": seed.fixes_hash for seed in case.seeds}
    holder = ElementTree.SubElement(suite, "properties")
    for name, value in properties.items():
        ElementTree.SubElement(holder, "property", name=name, value=value)
    for case in report.cases:
        element = ElementTree.SubElement(
            suite, "testcase", classname="scenarios", name=case.name, time=f"{case.seconds:.3f}"
        )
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
