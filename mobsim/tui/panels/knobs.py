"""The detector's settings and the completeness limits, to be moved."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from mobsim.settings import parse_assignments
from mobsim.settings.engine import DetectorChoice
from mobsim.tui.dialogs.prompt import Prompt
from mobsim.tui.drawing.canvas import Span
from mobsim.tui.panels.dials import DialPanel, next_step
from mobsim.tui.panels.lists import Cell, Column
from mobsim.tui.scene import Scene

_CHOICES = {"detector": "Detector", "rival": "Second detector"}
_LIMITS = {"max_gdur": "Most time missing", "max_gdist": "Most distance missing"}
_LIMIT_STEPS = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75, 1)


class Knob(NamedTuple):
    owner: str  # `detector`, `rival` or `completeness`
    name: str  # empty for the choice of the detector itself
    value: Any
    steps: Sequence[Any]
    description: str


class Knobs(DialPanel[Knob]):
    """Move a setting and the alarms follow at once. Enter types a value, or on a detector's row picks another.
    The two limits are `completeness.max_gdur` and `max_gdist`, typed as shares such as 0.25.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "turn(1)", "Raise", id="raise_setting"),
        Binding("minus", "turn(-1)", "Lower", id="lower_setting"),
    ]
    heading = "Settings"
    first_row = 1  # the detector's sensitivity
    columns = (Column("setting"), Column("value", is_number=True), Column("what it does"))

    def items(self, scene: Scene) -> Sequence[Knob]:
        """Values are those last asked for, so that quick presses add up while the answer is on its way."""
        request, replay = self.host.session.request, scene.replay
        asked = replay.settings if request is replay.request else replay.settings.under(request.settings)
        knobs = []
        for owner, choice, judgement, settings in zip(
            ("detector", "rival"),
            (asked.detector, request.rival),
            scene.person.judgements,
            replay.detector_settings,
            strict=False,
        ):
            knobs.append(Knob(owner, "", judgement.detector.name, (), "Enter picks another detector."))
            if choice and choice.name == judgement.detector.name:
                values = choice.model_extra or {}
                for each in settings:
                    steps = (False, True) if isinstance(each.value, bool) else each.steps
                    knobs.append(Knob(owner, each.name, values.get(each.name, each.value), steps, each.description))
        if len(scene.person.judgements) == 1:
            knobs.append(Knob("rival", "", "none", (), "Enter picks a second detector, to show beside the first."))
        for name in _LIMITS:
            value = getattr(asked.completeness, name)
            knobs.append(Knob("completeness", name, value, _LIMIT_STEPS, "A week with more is rejected."))
        return knobs

    def cells(self, item: Knob, scene: Scene) -> Sequence[Cell]:
        text = f"{item.value:g}" if isinstance(item.value, float) else str(item.value)
        if item.owner == "completeness":
            label, text = Span(_LIMITS[item.name]), f"{100 * item.value:g}%"
        else:
            label = Span(f"  {item.name}") if item.name else Span(_CHOICES[item.owner], "bold")
        return (
            [label],
            self.dial(item, Span(text)) if item.steps else [Span(text, "accent bold")],
            [Span(" ".join(item.description.split()), "dim")],
        )

    def open(self, item: Knob) -> None:
        if not item.name:
            self.host.runner(item.owner)()
            return

        def accept(text: str) -> None:
            self._set(item, parse_assignments([f"setting.value={text}"])["setting"]["value"])

        self.app.push_screen(Prompt(item.name, item.description, accept, str(item.value)))

    def turn(self, item: Knob, direction: int) -> None:
        if isinstance(item.value, int | float) and (value := next_step(item.steps, item.value, direction)) is not None:
            self._set(item, value)

    def _set(self, knob: Knob, value: Any) -> None:
        session = self.host.session
        if knob.owner != "rival":
            session.ask(settings=session.request.settings.updated({knob.owner: {knob.name: value}}))
        elif rival := session.request.rival:
            session.ask(rival=DetectorChoice.model_validate({**rival.model_dump(), knob.name: value}))
