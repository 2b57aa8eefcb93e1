"""One recorded person, with the scenario's changes and gaps injected."""

import numpy as np

from mobsim.simulate.cast import Character
from mobsim.simulate.chance import array_stream, stream
from mobsim.simulate.editing import Editor
from mobsim.simulate.fixes import Fixes
from mobsim.simulate.life import DoesNotFit
from mobsim.simulate.people import Person
from mobsim.simulate.person import during, outages_of
from mobsim.simulate.recordings import read_weeks
from mobsim.support.compiled import Floats
from mobsim.support.errors import InputError


class Recorded:
    def __init__(self, character: Character) -> None:
        spec, calendar = character.spec, character.calendar
        assert isinstance(spec, Person) and spec.recording
        self.character = character
        fixes = read_weeks(spec.recording, spec.user_id, character.reading, spec.from_week, calendar)
        self._editor = editor = Editor(fixes, calendar, character.reading)
        self.sizes: list[float | None] = []
        for onset in character.onsets:
            try:
                self.sizes.append(onset.change.edit(editor, onset.days(calendar.weeks), stream(*onset.key)))
            except DoesNotFit as refusal:
                raise InputError(onset.refusal(character.name, refusal)) from None
        self._whole = editor.fixes
        self.outages = outages_of(character, editor.movements()) if character.gaps else []
        if left := [outage for outage in self.outages if not outage.gap.is_silent]:
            editor.pin(during(editor.fixes.time_s, left), array_stream(*character.key, "left"))

    def position(self, time_s: Floats) -> Floats:
        """Rows of latitude and longitude, by the last fix until each time."""
        rows = np.maximum(0, np.searchsorted(self._whole.time_s, time_s, "right") - 1)
        return np.column_stack(self._whole.take(rows)[1:3])

    def fixes(self) -> Fixes:
        fixes = self._editor.fixes
        return fixes.take(~during(fixes.time_s, [outage for outage in self.outages if outage.gap.is_silent]))
