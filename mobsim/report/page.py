"""Filling a template. Every value is escaped, so users' text stays text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mobsim.charts import wording
from mobsim.charts.marks import SIGNS
from mobsim.report.strips import period, week_ticks
from mobsim.support.phrases import counted
from mobsim.support.version import __version__


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("mobsim.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording, counted=counted, period=period, week_ticks=week_ticks, signs=SIGNS, version=__version__
    )
    page = environment.get_template(f"{template}.html").render(values)
    return page.encode(errors="replace").decode()  # a file's name may hold bytes that are no text
