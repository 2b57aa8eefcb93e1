"""What is at the cursor, and why the engine made that of it, in words."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from mobsim.charts import wording
from mobsim.model.frames.spans import Gap, Leg, Stay
from mobsim.model.vocabulary import TOLD_MODES
from mobsim.settings.corrections import instant_s
from mobsim.tui.drawing.canvas import Canvas, Span, wrap
from mobsim.tui.inspector.base import SteppingPanel, ink_of
from mobsim.tui.inspector.moving import enter_span, go_down, step_span
from mobsim.tui.inspector.position import CursorPosition, DiarySpan, overlaps
from mobsim.tui.looks import mode_look
from mobsim.tui.panels.days import gap_size
from mobsim.tui.panels.lists import ListPanel
from mobsim.tui.scene import Scene

Paragraph = tuple[str, str]  # text and ink
_LEAST_PROBABILITY = 0.005
_LEAST_INFERRED_M = 50
_SILENCES = ("short silence", "inferred stay", "inferred ride")
_DROPS = {
    "outside the study area": "it lies outside filter.study_area_deg",
    "poor accuracy": "the phone itself doubts it by more than filter.max_accuracy_m",
    "isolated by the forest": "it is unlike the week's other fixes",
    "spike": "the track jumps out to it and straight back",
    "impossible speed": "nobody could have got there so fast",
    "mast": "the phone keeps jumping to this very spot, with no way between",
    "jump with no way there": "it is far off, and no fix leads there or back",
    "stale position": "the phone repeats an old position while the person moves on",
    "at (0, 0)": "a phone reports that when it has no position",
}


class Reasons(SteppingPanel):
    """Why the engine cut here, why it chose this mode and how likely the others were, what became of the fix, and
    in a scenario what was true.
    """

    heading = "Why"

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        """The truth keeps its room, and the bars of the modes take what is left."""
        position, y = CursorPosition(scene), 0
        span, is_roomy = position.span, canvas.height > 15
        truth = list(_truth(position))
        truth_rows = sum(len(wrap(text, canvas.width)) if canvas.height > 9 else 1 for text, _ in truth)
        above = canvas.part(height=max(1, canvas.height - truth_rows))
        for block in filter(None, (list(_fix(position)), list(_span(position, scene, is_roomy)))):
            for text, ink in block:
                y = above.paragraph(y, text, ink)
            y = min(y + is_roomy, above.height)
        for text, ink in truth:
            y = canvas.paragraph(y, text, ink, most=None if canvas.height > 9 else 1)
        for row, (mode, probability) in enumerate(
            _likely_modes(span) if is_roomy and isinstance(span, Leg) else (), y + bool(truth)
        ):
            bar = "■" * max(1, round(probability * min(30, canvas.width - 12)))
            canvas.line(0, row, Span(f"{mode:<6}{probability:>4.0%} "), Span(bar, mode_look(mode).ink))


class DayList(ListPanel[DiarySpan]):
    """The day's stays, legs and gaps. ≈ marks one that is mostly inferred."""

    heading = "The day"
    empty = "Nothing was recorded."

    def items(self, scene: Scene) -> Sequence[DiarySpan]:
        self._position = position = CursorPosition(scene)
        return position.spans_in(position.day_span)

    def position(self, items: Sequence[DiarySpan], scene: Scene) -> int:
        return sum(span.started_at <= self._position.at for span in items) - 1

    def choose(self, item: DiarySpan) -> None:
        enter_span(self.player, max(item.started_at, self._position.day_span.started_at))

    def action_move(self, rows: int) -> None:
        for _ in range(abs(rows) if self.player.scene.week_count else 0):
            step_span(self.player, 1 if rows > 0 else -1)

    def open(self, item: DiarySpan) -> None:
        self.host.guarded(partial(go_down, self.host))()

    def draw_row(self, row: Canvas, item: DiarySpan, scene: Scene) -> None:
        position, lasted_s = self._position, item.finished_at - item.started_at
        if isinstance(item, Leg):
            size = "≈" * (2 * item.inferred_m > item.distance_m) + wording.distance(item.distance_m)
        else:
            size = "≈" * (isinstance(item, Stay) and 2 * item.inferred_s > lasted_s) + wording.duration(lasted_s)
        start = position.clock(max(item.started_at, position.day_span.started_at))
        title = Span(" " * isinstance(item, Leg) + position.title_of(item), ink_of(position, item))
        row.part(width=row.width - len(size) - 1).line(0, 0, Span(f"{start} ", "dim"), title)
        row.put_right(row.width, 0, size, "dim")


def _fix(position: CursorPosition) -> Iterator[Paragraph]:
    fixes, row = position.fixes, position.fix
    if not (position.level == "fix" and fixes and row is not None and position.is_on_fix):
        return
    facts = [f"{fixes.degrees[row, 0]:.5f}, {fixes.degrees[row, 1]:.5f}"]
    facts += [] if math.isnan(accuracy_m := fixes.accuracy_m[row]) else [f"±{accuracy_m:.0f} m"]
    facts += [] if math.isnan(speed := fixes.speed_mps[row]) else [f"{3.6 * speed:.0f} km/h"]
    if row and (after_s := fixes.time_s[row] - fixes.time_s[row - 1]):
        facts.append(f"after {f'{after_s:.0f} s' if after_s < 120 else wording.duration(after_s)}")
    if reason := fixes.dropped_for.get(row):
        yield f"× Dropped: {reason}", "bad bold"
        if reason in _DROPS:
            yield f"{wording.capitalised(_DROPS[reason])}.", ""
    else:
        yield "• Fix kept", "bold"
    yield " · ".join(facts), "dim"


def _span(position: CursorPosition, scene: Scene, is_roomy: bool) -> Iterator[Paragraph]:
    if not (span := position.span):
        yield "Nothing is recorded at this time.", "dim"
        return
    title = position.title_of(span)
    head = f"{wording.capitalised(title)}, {position.clock(span.started_at)}–{position.clock(span.finished_at)}"
    ink = f"{ink_of(position, span)} bold"
    if isinstance(span, Gap):
        yield f"{head}, {gap_size(span)}", ink
        if _is_ignored(position, scene, span):
            yield "Corrected: the phone was not with the person.", ""
        elif cut := position.cut_at(position.at, "gap"):
            yield f"A gap, as {cut.reason}.", ""
        return
    if isinstance(span, Leg):
        yield f"{head}, {wording.distance(span.distance_m)}", ink
        yield from _mode(span, is_roomy)
        unseen = wording.distance(span.inferred_m) if span.inferred_m >= _LEAST_INFERRED_M else ""
    else:
        yield f"{head}, {wording.duration(span.finished_at - span.started_at)}", ink
        unseen = wording.duration(span.inferred_s) if span.inferred_s >= 60 else ""
    middle = (max(span.started_at, position.week.start) + span.finished_at) / 2
    is_unseen_leg = isinstance(span, Leg) and span.inferred_m > 0.99 * span.distance_m  # no fix of it moves on
    if not is_unseen_leg and (cut := position.cut_at(middle, "leg" if isinstance(span, Leg) else "stay")):
        yield f"Cut here, as {cut.reason}.", ""
    if isinstance(span, Stay) and not span.is_activity:
        shortest = wording.duration(scene.replay.settings.stays.min_activity_s)
        why = "it ends by boarding" if span.is_wait else f"it lasts under {shortest}"
        yield f"It is part of a trip and no activity, as {why}.", ""
    if unseen:
        cuts = position.fixes.cuts if position.fixes else ()
        within = [cut for cut in cuts if cut.kind in _SILENCES and overlaps(cut, span)]
        longest = max(within, key=lambda cut: cut.finished_at - cut.started_at, default=None)
        silence = position.cut_at(position.at, *_SILENCES) or longest
        why = f", as {silence.reason}" if silence else ", between fixes that are far apart" * bool(position.fixes)
        if silence and silence.kind == "inferred stay" and isinstance(span, Leg):
            why = ", in the silence of the stay beside it"
        yield f"Inferred and not seen: {unseen}{why}.", ""


def _mode(leg: Leg, is_roomy: bool) -> Iterator[Paragraph]:
    probabilities = _likely_modes(leg)
    if leg.mode_reason:
        yield leg.mode_reason, ""
    if probabilities and not is_roomy:
        yield " · ".join(f"{mode} {probability:.0%}" for mode, probability in probabilities[:3]), "accent"


def _likely_modes(leg: Leg) -> list[tuple[str, float]]:
    probabilities = zip(TOLD_MODES, leg.mode_probabilities or (), strict=False)
    return sorted((pair for pair in probabilities if pair[1] >= _LEAST_PROBABILITY), key=lambda pair: -pair[1])


def _truth(position: CursorPosition) -> Iterator[Paragraph]:
    """Above the level of fixes, the cursor often stands at a cut, so the true span is the one most like its span."""
    span, at = position.span, position.at
    for is_outage in (False, True):
        spans = [true for true in position.truth if (true.kind == "outage") == is_outage]
        here = [true for true in spans if true.started_at <= at < true.finished_at]
        if span and position.level != "fix" and at - max(span.started_at, position.day_span.started_at) < 1:
            shared = {
                true: min(true.finished_at, span.finished_at) - max(true.started_at, at)
                for true in spans
                if overlaps(true, span)
            }
            here = sorted(shared, key=shared.__getitem__)
        for true in here[-1:]:
            size = "" if true.distance_m is None else f", {wording.distance(true.distance_m)}"
            times = f"{position.clock(true.started_at)}–{position.clock(true.finished_at)}"
            yield f"{'░' if is_outage else '◆'} Truth: {true.name.replace('_', ' ')}, {times}{size}", "violet"


def _is_ignored(position: CursorPosition, scene: Scene, gap: Gap) -> bool:
    zone, periods = position.frame.zone, scene.replay.settings.corrections.ignored
    return any(
        instant_s(period.start, zone) < gap.finished_at and gap.started_at < instant_s(period.end, zone, day_end=True)
        for period in periods
        if period.person == scene.user_id
    )
