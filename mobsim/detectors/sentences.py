"""Rows of evidence in words. A sentence is made of its rows and nothing else, so it cannot contradict them."""

from collections.abc import Sequence

from mobsim.model.frames.verdict import Evidence

AT_REST = "weeks at rest"  # the name of a score
_LEADS = {
    "relocation": "Moved",
    "job_change": "New workplace",
    "remote_work": "Fewer days at work",
    "mode_shift": "Mode shift",
    "new_routine": "New routine",
    "dropped_routine": "Routine dropped",
    "holiday": "Holiday",
}


def explain(kind: str, rows: Sequence[Evidence]) -> str:
    """An alarm's sentence: the rows of the test that names the kind, then the first row of each other test."""
    own = [row for row in rows if row.test == rows[0].test]
    others = {row.test: row for row in reversed(rows) if row.test != rows[0].test}
    sentence = describe(own[0]) + "".join(f"{',' if row.unit == 'km' else ';'} {describe(row)}" for row in own[1:])
    sentence = f"{lead}: {sentence}." if (lead := _lead(kind, rows[0])) else f"{sentence[0].upper()}{sentence[1:]}."
    return f"{sentence} Also, {'; '.join(map(describe, reversed(others.values())))}." if others else sentence


def _lead(kind: str, row: Evidence) -> str | None:
    """Where the fixes cannot tell two causes apart, it names both."""
    if row.test == AT_REST:
        return "The phone lies unused, or the person stays in"
    if row.test == "workdays" and row.unit == "days a week" and not row.after and kind != "dropped_routine":
        return "No days at work, on leave or working from home"
    return _LEADS.get(kind)


def describe(row: Evidence) -> str:
    """One row as a phrase, such as `bike on 80% of working days, up from 5%`."""
    way = "up" if row.after > row.before else "down"
    if row.unit == "hour of day":
        return f"{row.subject} at about {_clock(row.after)}, against {_clock(row.before)} before"
    if row.unit == "km":
        return f"{_number(row.after)} km {row.subject.removeprefix('distance ')}"
    if row.unit == "days":
        return f"{_number(row.after)} {row.subject}"
    if row.unit.startswith("%"):
        return f"{row.subject} on {row.after:.0f}{row.unit}, {way} from {row.before:.0f}%"
    if row.unit == "days a week":
        return f"{row.subject} on {row.after:.1f} days a week, {way} from {row.before:.1f}"
    verb = "rose" if row.after > row.before else "fell"
    return f"{row.subject} {verb} from {_number(row.before)} to {_number(row.after)} {row.unit}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}".removesuffix(".0")


def _clock(hours: float) -> str:
    minutes = 5 * round(12 * hours)
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"
