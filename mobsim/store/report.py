"""What an ingest did, for a person to read."""

from collections.abc import Iterator

from mobsim.store.ingest import Ingested
from mobsim.store.processing import Revision
from mobsim.support.phrases import by_reason, counted, listed

_MOST_LISTED = 10


def summary(done: Ingested) -> Iterator[str]:
    for title, sentence in _facts(done):
        yield f"{title:<10}{sentence}"


def warnings(done: Ingested) -> Iterator[str]:
    """What someone should look into."""
    tally = done.tally
    if tally.suspect:
        yield f"Fixes that are held back, as their dates are in the future or far from the rest: {tally.suspect:,}."
    if done.strangers:
        yield f"Corrections wait for people who are not in the store: {listed(done.strangers)}."
    for name, count in done.deliveries.waiting.items():
        yield f"Reaction {name}: {count:,} undelivered, for the next ingest to retry: {done.deliveries.causes[name]}."


def _facts(done: Ingested) -> Iterator[tuple[str, str]]:
    tally, sent = done.tally, done.deliveries
    for i, note in enumerate(done.notes):
        yield "" if i else "Source", note
    if tally.joined:
        yield "Joined", listed(tally.joined, _MOST_LISTED)
    yield "Fixes", f"{tally.new:,} new, {tally.repeated:,} repeated, {tally.late:,} late"
    if dropped := +tally.dropped:
        yield "Dropped", by_reason(dropped)
    yield "Weeks", f"{tally.weeks:,} closed, {tally.rejected_weeks:,} of them rejected"
    for i, revision in enumerate(tally.revised[:_MOST_LISTED]):
        yield "" if i else "Revised", _revised(revision)
    if len(tally.revised) > _MOST_LISTED:
        yield "", f"... and {len(tally.revised) - _MOST_LISTED:,} more people"
    yield "Alarms", f"{len(tally.alarms):,}"
    for alarm in tally.alarms[:_MOST_LISTED]:
        yield "", "  ".join(alarm)
    if len(tally.alarms) > _MOST_LISTED:
        yield "", "... and more in the table changes"
    if sent.delivered or sent.waiting or sent.without_address or tally.past_messages:
        unsent = f", {sent.without_address:,} for people with no address" if sent.without_address else ""
        unsent += f", {tally.past_messages:,} not sent as their week is long past" if tally.past_messages else ""
        yield "Messages", f"{sent.delivered:,} delivered, {sent.waiting.total():,} waiting{unsent}"
    late = f", {done.late_fixes:,} late ones held back" if done.late_fixes else ""
    people = counted(done.people, "person", "people")
    yield "Store", f"{people}; weeks processed: {done.weeks:,}; fixes waiting: {done.waiting_fixes:,}{late}"


def _revised(revision: Revision) -> str:
    facts = [counted(revision.late_fixes, "late fix", "late fixes") if revision.late_fixes else "corrections"]
    if revision.added_weeks:
        facts.append(f"{counted(revision.added_weeks, 'earlier week')} added")
    facts += [f"the alarm of {alarm.week} ({alarm.kind}) withdrawn" for alarm in revision.withdrawn_alarms]
    return f"{revision.user_id} from {revision.first_week} on: {', '.join(facts)}"
