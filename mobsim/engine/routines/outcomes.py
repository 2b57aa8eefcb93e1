"""How last week's predictions fared."""

from collections.abc import Collection, Mapping, Sequence

from mobsim.model.frames.routines import LIKELY, Outcome, Prediction, RunningScore


def check_predictions(
    predictions: Sequence[Prediction],
    scored_places: Collection[int],
    observed: int,
    visited: Mapping[int | None, int],
    score: RunningScore,
) -> tuple[tuple[Outcome, ...], RunningScore]:
    """Compare last week's predictions with this week's visits. Return their outcomes, and the new score.

    Args:
        predictions: Made for this week. A visit that was seen is `kept` even on a poorly observed day.
        scored_places: Only these count in the score, and only on observed days.
        observed: This week's observed days, as a bit mask.
        visited: The days with a visit, likewise, by place.
        score: That of the weeks before.
    """
    outcomes, kept, missed = [], 0, 0
    visits = sum((visited.get(place_id, 0) & observed).bit_count() for place_id in scored_places)
    squared_error = float(visits)  # that of predicting nothing
    for prediction in predictions:
        place_id, day, _, probability = prediction
        bit = 1 << day.weekday()
        came = visited.get(place_id, 0) & bit > 0
        outcomes.append(Outcome(prediction, "kept" if came else "missed" if observed & bit else "unobserved"))
        if observed & bit and place_id in scored_places:
            squared_error += probability * (probability - 2 * came)
            if probability >= LIKELY:
                kept, missed = kept + came, missed + (not came)
    return tuple(outcomes), RunningScore(
        score.kept + kept,
        score.missed + missed,
        score.unforeseen + visits - kept,
        score.pairs + len(scored_places) * observed.bit_count(),
        score.squared_error + squared_error,
    )
