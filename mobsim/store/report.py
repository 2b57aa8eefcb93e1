"""What an ingest did, for a person to read."""

from collections.abc import Iterator

from mobsim.store.ingest import Ingested
from mobsim.support.phrases import by_reason

_MOST_LISTED = 10


def summary(done: Ingested) -> Iterator[str]:
    for title, sentence in _facts(done):
        yield f"{title:<10}{sentence}"


def warnings(done: Ingested) -> Iterator[str]:
    """What someone should look into."""
    tally = done.tally
    if tally.late:
        whose = ", ".join(f"{name} ({count:,})" for name, count in tally.late.most_common(_MOST_LISTED))
        more = ", ..." if len(tally.late) > _MOST_LISTED else ""
        yield f"Late fixes, for weeks that had closed: {whose}{more}. They are kept in the table late_fixes."
    if tally.suspect:
        yield f"Fixes that close no week, as their dates are in the future or far from the rest: {tally.suspect:,}."
    for name, count in done.deliveries.waiting.items():
        yield f"Reaction {name}: {count:,} undelivered, for the next ingest to retry: {done.deliveries.causes[name]}."


def _facts(done: Ingested) -> Iterator[tuple[str, str]]:
    tally, sent = done.tally, done.deliveries
    for i, note in enumerate(done.notes):
        yield "" if i else "Source", note
    if tally.joined:
        more = f" and {len(tally.joined) - _MOST_LISTED:,} more" if len(tally.joined) > _MOST_LISTED else ""
        yield "Joined", ", ".join(tally.joined[:_MOST_LISTED]) + more
    yield "Fixes", f"{tally.new:,} new, {tally.repeated:,} repeated, {tally.late.total():,} late"
    if dropped := +tally.dropped:
        yield "Dropped", by_reason(dropped)
    yield "Weeks", f"{tally.weeks:,} closed, {tally.rejected_weeks:,} of them rejected"
    yield "Alarms", f"{len(tally.alarms):,}"
    for alarm in tally.alarms[:_MOST_LISTED]:
        yield "", "  ".join(alarm)
    if len(tally.alarms) > _MOST_LISTED:
        yield "", "... and more in the table changes"
    if sent.delivered or sent.waiting or sent.without_address:
        unsent = f", {sent.without_address:,} for people with no address" if sent.without_address else ""
        yield "Messages", f"{sent.delivered:,} delivered, {sent.waiting.total():,} waiting{unsent}"
    late = f", {done.late_fixes:,} late ones kept" if done.late_fixes else ""
    people = f"{done.people:,} {'person' if done.people == 1 else 'people'}"
    yield "Store", f"{people}; weeks processed: {done.weeks:,}; fixes waiting: {done.waiting_fixes:,}{late}"
