"""From a processed week to the messages that it calls for."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.week import Week
from mobsim.settings.store import MESSAGE_FIELDS, StoreSettings, Trigger

_BASELINE_WEEKS = 8
_DEFAULT_TEXTS = {
    "rejected_week": "Week {week} of {person} was rejected: {reason}",
    "change": "{person}, {week}: {kind} since {onset_week}. {explanation}",
}


class Message(NamedTuple):
    """What a reaction delivers, and what a plug-in is called with. It holds no coordinates."""

    id: str  # the same on every attempt
    user_id: str
    reaction: str
    event: str
    week: str
    kind: str | None
    co2: str | None  # rose, fell or steady; None if it cannot be told
    text: str


def messages_for(
    frames: Sequence[WeekFrame], triggers: Mapping[str, Trigger], store_id: str, settings: StoreSettings
) -> Iterator[Message]:
    """The messages about the last of a person's frames."""
    frame = frames[-1]
    for name, trigger in triggers.items():
        facts = dict.fromkeys(MESSAGE_FIELDS, "") | {"person": frame.user_id, "week": frame.week.label}
        kind = co2 = None
        if trigger.on == "rejected_week" and not frame.week.accepted:
            facts["reason"] = frame.week.reason or ""
        elif trigger.on == "change" and (change := frame.verdict.change) and frame.verdict.review != "dismissed":
            kind, co2 = (
                change.kind,
                _co2_trend([each.week for each in frames], change.onset_week, settings.co2_steady_ratio),
            )
            if (trigger.kinds and kind not in trigger.kinds) or trigger.co2 not in (None, co2):
                continue
            facts |= {**change._asdict(), "co2": co2 or "unknown"}
        else:
            continue
        message_id = sha256(json.dumps([store_id, name, frame.user_id, frame.week.label]).encode()).hexdigest()[:16]
        text = (trigger.message or _DEFAULT_TEXTS[trigger.on]).format_map(facts)
        yield Message(message_id, frame.user_id, name, trigger.on, frame.week.label, kind, co2, text)


def _co2_trend(weeks: Sequence[Week], onset: str, steady_ratio: float) -> str | None:
    before = _co2_rate([week for week in weeks if week.label < onset][-_BASELINE_WEEKS:])
    since = _co2_rate(week for week in weeks if week.label >= onset)
    if before is None or since is None:
        return None
    return "steady" if abs(since - before) <= steady_ratio * before else "rose" if since > before else "fell"


def _co2_rate(weeks: Iterable[Week]) -> float | None:
    """Per second of recording, so that a phone that was off does not look like a saving."""
    days = [day for week in weeks for day in week.days]
    observed_s = sum(day.observed_s for day in days)
    return sum(day.features.get("co2_kg", 0.0) for day in days) / observed_s if observed_s else None
