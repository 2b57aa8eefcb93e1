"""Trying other settings of the segmentation on the inspected week."""

from collections.abc import Sequence
from operator import attrgetter
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from mobsim.charts import wording
from mobsim.settings.descriptions import description_of
from mobsim.support.errors import InputError
from mobsim.tui.dialogs.prompt import Prompt
from mobsim.tui.drawing.canvas import Span
from mobsim.tui.host import Host
from mobsim.tui.inspection import Trial
from mobsim.tui.loading.fix_loader import with_trial
from mobsim.tui.panels.dials import DialPanel, next_step
from mobsim.tui.panels.lists import Cell, Column
from mobsim.tui.scene import Scene


class Dial(NamedTuple):
    name: str  # `section.key`
    title: str
    steps: Sequence[float]


_DIALS = (
    Dial("stays.radius_m", "Stay radius", (10, 25, 50, 75, 100, 150, 200, 300, 500, 1000)),
    Dial("stays.min_duration_s", "Shortest stay", (30, 60, 120, 180, 300, 600, 900, 1800, 3600, 7200)),
    Dial("stays.min_activity_s", "Shortest activity", (120, 300, 600, 900, 1800, 3600, 7200)),
    Dial("gaps.limit_s", "Longest silence", (300, 600, 1200, 1800, 3600, 7200, 14_400, 43_200, 86_400)),
    Dial("filter.max_accuracy_m", "Worst accuracy", (10, 20, 30, 50, 100, 200, 500, 1000, 5000)),
    Dial("filter.spike_min_m", "Smallest spike", (20, 40, 80, 150, 300, 1000, 5000)),
    Dial("stays.drift_radius_m", "Drift radius", (50, 100, 150, 250, 500, 1000)),
)


class TrialSettings(DialPanel[Dial]):
    """Move a setting and this week is cut again at once; * marks one that is moved. Enter types a value. The trial
    ends when you leave the inspector, unless you apply it to every week and person.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "turn(1)", "Up", id="raise_trial"),
        Binding("minus", "turn(-1)", "Down", id="lower_trial"),
        Binding("0", "reset", "Reset", id="reset_trial"),
        Binding("a", "apply", "Apply", id="apply_trial"),
    ]
    heading = "Segmentation"
    columns = (Column("setting"), Column("value", is_number=True))

    def title(self, scene: Scene) -> str:
        return f"{self.heading}{': a trial' * bool(scene.cursor.trial)}"

    def items(self, scene: Scene) -> Sequence[Dial]:
        return _DIALS

    def cells(self, item: Dial, scene: Scene) -> Sequence[Cell]:
        value, is_moved = _value(item, scene), item.name in scene.cursor.trial
        amount = Span("learnt" if value is None else _amount(item, value), "warn bold" * is_moved)
        return [Span(item.title + " *" * is_moved)], self.dial(item, amount)

    def open(self, item: Dial) -> None:
        def accept(text: str) -> None:
            try:
                trial = {**self.player.scene.cursor.trial, item.name: float(text.replace(",", "."))}
            except ValueError:
                raise InputError("Type a number.") from None
            with_trial(self.player.scene.replay.settings, trial)
            self._try(trial)

        section, key = item.name.split(".")
        hint = description_of(type(getattr(self.player.scene.replay.settings, section)), key)
        value = _value(item, self.player.scene)
        self.app.push_screen(Prompt(item.name, hint, accept, "" if value is None else f"{value:g}"))

    def action_reset(self) -> None:
        self._try({})

    def action_apply(self) -> None:
        session, trial = self.host.session, self.player.scene.cursor.trial
        if session.request.store:
            self.host.tell("A store's weeks are already cut, so its settings can only be tried.", is_error=True)
        elif trial:
            session.ask(settings=with_trial(session.request.settings, trial))
            session.when_computed(self.action_reset)
            options = " ".join(f"--set {name}={value:g}" for name, value in trial.items())
            self.host.tell(f"Applied to every week. On the command line: {options}")

    def turn(self, item: Dial, direction: int) -> None:
        scene = self.player.scene
        if step := next_step(item.steps, _value(item, scene) or scene.frame.diary.gap_limit_s, direction):
            trial = {**scene.cursor.trial, item.name: step}
            self._try({name: new for name, new in trial.items() if new != attrgetter(name)(scene.replay.settings)})

    def _try(self, trial: Trial) -> None:
        scene = self.player.scene
        if trial and (inspected := scene.inspected_week) and inspected.problem:
            self.host.tell(inspected.problem, is_error=True)
        else:
            self.player.change(cursor=scene.cursor._replace(trial=trial, is_playing=False))


def toggle_settings(host: Host) -> None:
    """To the settings, which a small terminal shows in place of the reasons, and back."""
    scene = host.player.scene
    if scene.view != "inspector":
        raise InputError(f"Settings are tried in the inspector, which {host.key_for('inspect')} opens.")
    is_wanted = not isinstance(host.focused, TrialSettings)
    host.player.change(cursor=scene.cursor._replace(shows_settings=is_wanted, is_playing=False), filler="")
    host.focus_panel(TrialSettings.__name__ if is_wanted else "")


def _amount(dial: Dial, value: float) -> str:
    if dial.name.endswith("_m"):
        return f"{value:g} m"
    return f"{value:g} s" if value < 60 else wording.duration(value)


def _value(dial: Dial, scene: Scene) -> float | None:
    value: float | None = scene.cursor.trial.get(dial.name, attrgetter(dial.name)(scene.replay.settings))
    return value
