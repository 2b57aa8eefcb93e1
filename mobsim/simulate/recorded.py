"""One recorded person, with the scenario's changes and gaps injected."""

from collections.abc import Hashable

import numpy as np
import polars as pl

from mobsim.simulate.editing import RecordingEditor
from mobsim.simulate.fixes import Fixes
from mobsim.simulate.life import DoesNotFit
from mobsim.simulate.participants import Participant
from mobsim.simulate.people import PersonSpec
from mobsim.simulate.person import during, outages_of
from mobsim.simulate.randomness import array_stream, stream
from mobsim.simulate.recordings import RecordedWeeks, first_fix, read_weeks
from mobsim.support.compiled import Floats
from mobsim.support.errors import InputError


def recorded_weeks(participant: Participant) -> RecordedWeeks:
    """The person's recording on the scenario's calendar, with nothing injected."""
    spec = participant.spec
    assert isinstance(spec, PersonSpec) and spec.recording
    return read_weeks(spec.recording, spec.user_id, participant.reading, spec.from_week, participant.calendar)


class RecordedPerson:
    def __init__(self, participant: Participant) -> None:
        self.participant, calendar = participant, participant.calendar
        fixes, self._labels = recorded_weeks(participant)
        self._original = fixes
        self._editor = editor = RecordingEditor(fixes, calendar, participant.reading)
        self.sizes: list[float | None] = []
        for onset in participant.onsets:
            try:
                self.sizes.append(onset.change.edit(editor, onset.days(calendar.weeks), stream(*onset.key)))
            except DoesNotFit as refusal:
                raise InputError(onset.refusal(participant.name, refusal)) from None
        self._whole = editor.fixes
        self.outages = outages_of(participant, editor.movements()) if participant.gaps else []
        if left := [outage for outage in self.outages if not outage.gap.is_silent]:
            editor.pin(during(editor.fixes.time_s, left), array_stream(*participant.key, "left"))

    def position(self, time_s: Floats) -> Floats:
        """Rows of latitude and longitude, by the last fix until each time."""
        rows = np.maximum(0, np.searchsorted(self._whole.time_s, time_s, "right") - 1)
        return np.column_stack([self._whole.latitude[rows], self._whole.longitude[rows]])

    def fixes(self) -> Fixes:
        fixes = self._editor.fixes
        return fixes.take(~during(fixes.time_s, [outage for outage in self.outages if outage.gap.is_silent]))

    def labels(self, fixes: Fixes) -> list[pl.Series]:
        """The source's labels of these fixes. One that was moved keeps only its mode, and one spliced in has none."""
        editor, original = self._editor, self._original
        rows = np.searchsorted(original.time_s, fixes.time_s).clip(max=len(original.time_s) - 1)
        is_own = ~np.isin(editor.day_of(fixes.time_s), list(editor.spliced_days))
        is_unmoved = is_own & (original.latitude[rows] == fixes.latitude)
        return [
            column.gather(rows).set(pl.Series(~(is_own if column.name == "mode" else is_unmoved)), None)
            for column in self._labels
        ]


def life_of(participant: Participant) -> Hashable:
    """A key that is equal for people with the same life: the same seed and name, or the same recording."""
    spec = participant.spec
    if isinstance(spec, PersonSpec) and spec.recording:
        return first_fix(spec.recording, spec.user_id, participant.reading)
    return participant.key
