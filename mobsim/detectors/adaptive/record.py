"""Many histories side by side, as arrays by weekday, week and history."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.groups import renumber, sum_by
from mobsim.detectors.adaptive.weeks import TINY, UNSEEN_ARRIVAL, WeekTable, index_weeks, read_weeks
from mobsim.model.frames.week import Week
from mobsim.support.compiled import Flags, Floats, Ints
from mobsim.support.scans import offsets_of, ranges

_FAR_APART_KM = 1e5  # more than any two places are


class Sites(NamedTuple):
    """Each history's sites, history by history. A site is a place together with any that lie next to it."""

    history: Ints
    place_id: Ints  # of its main place
    xyz_km: Floats


class Presence(NamedTuple):
    """A row for each site and day with time there, site by site."""

    site: Ints
    week: Ints
    weekday: Ints
    day: Ints  # as a flat index into an array by weekday, week and history
    hours: Floats
    arrival_h: Floats  # the hour of the first arrival; negative if it was not seen, NaN if there was none
    is_visit: Flags  # whether the person came there that day; a night there is one visit


@dataclass(frozen=True, slots=True)
class Record:
    """The recorded weeks of each history, oldest first. All end in the last week, so short ones begin with blanks."""

    weeks: Sequence[Sequence[Week]]  # by history, without the blanks
    first: Ints  # by history: its first week
    table: WeekTable
    rows: Ints  # by week and history: the week of `table`
    sites: Sites
    presence: Presence
    seen: Floats  # by weekday, week and history, from 0 to 1: how well the day could show that something did not happen
    doubt: Floats  # by history, 1 or more: how many recorded weeks are worth one that can be trusted

    @property
    def length(self) -> int:
        """In weeks."""
        return len(self.rows)

    @property
    def histories(self) -> int:
        return len(self.first)

    def of_table(self, values: Floats) -> Floats:
        """An array of `table`, with its last axis spread by week and history."""
        return values.take(self.rows, axis=-1)

    def weeks_from(self, start: Ints) -> Flags:
        """By week and entry of `start`: whether the week is that one or a later one."""
        return np.arange(self.length)[:, None] >= start

    def on_days(self, flags: Flags) -> Flags:
        """By row of `presence`: the flag of its day, given one by week and history, or by weekday too."""
        return np.broadcast_to(flags, self.seen.shape).ravel()[self.presence.day]

    def days_with(self, chosen: Flags) -> Flags:
        """By weekday, week and history: whether the day has a chosen row of `presence`."""
        days = np.zeros(self.seen.size, bool)
        days[self.presence.day[chosen]] = True
        return days.reshape(self.seen.shape)

    def sum_by_day(self, values: Floats | Flags) -> Floats:
        """Values by row of `presence`, summed by weekday, week and history."""
        return sum_by(self.presence.day, values, self.seen.size).reshape(self.seen.shape)

    def sum_by_site(self, values: Floats | Flags) -> Floats:
        return sum_by(self.presence.site, values, len(self.sites.history))

    def sum_by_week_and_site(self, values: Floats | Flags) -> Floats:
        sites = len(self.sites.history)
        return sum_by(self.presence.week * sites + self.presence.site, values, self.length * sites).reshape(-1, sites)

    def rows_at(self, sites: Ints) -> tuple[Ints, Ints]:
        """The rows of `presence` at these sites, and for each the index of its site among them."""
        starts, stops = self.presence.site.searchsorted([sites, sites + 1])
        return ranges(starts, stops), np.arange(len(sites)).repeat(stops - starts)

    def at_sites(self, values: Floats | Flags, sites: Ints) -> Floats:
        """Values by row of `presence`, as an array by weekday, week and each of these sites."""
        (rows, columns), spread = self.rows_at(sites), np.zeros((7, self.length, len(sites)))
        spread.ravel()[self.presence.day[rows] // self.histories * len(sites) + columns] = values[rows]
        return spread

    def sites_of(self, history: int) -> Ints:
        return np.arange(*self.sites.history.searchsorted([history, history + 1]))

    def km_from(self, origins: Ints) -> Floats:
        """By site: the straight distance from the site that is given for its history."""
        return _distance(self.sites.xyz_km, self.sites.xyz_km[origins].take(self.sites.history, axis=0))

    def km_between(self, one: int, other: int) -> float:
        return float(_distance(self.sites.xyz_km[one], self.sites.xyz_km[other]))

    def next_to(self, origins: Ints) -> Flags:
        """The sites too near their history's origin for a move, or for its doors to be told apart."""
        return self.km_from(origins) < c.SHORTEST_MOVE_KM * self.doubt[self.sites.history]

    def quantile(self, values: Floats, share: float) -> Floats:
        """By history: the nearest of its days' values, which are not negative."""
        ordered, blanks = np.sort(values.reshape(-1, self.histories).T.copy()), 7 * self.first
        ranks = blanks + np.rint(share * (7 * self.length - blanks - 1)).astype(int)
        return np.take_along_axis(ordered, ranks[:, None], axis=1)[:, 0]

    def label(self, history: int, week: int) -> str:
        """That of the first week for any week before it."""
        weeks = self.weeks[history]
        return weeks[max(0, week - self.length + len(weeks))].label

    def dates(self, history: int, first_day: int) -> tuple[datetime.date, ...]:
        """From a day on, which is counted from the record's first Monday."""
        weeks = self.weeks[history][first_day // 7 - self.length :]
        return tuple([day.date for week in weeks for day in week.days][first_day % 7 :])

    def id_of(self, site: int) -> int:
        return int(self.sites.place_id[site])

    def title(self, site: int, onset: int, as_workplace: bool = False) -> str:
        """What a site was called before the onset. Home and work pass from place to place, so their ids are added."""
        place_id, weeks = self.id_of(site), self.weeks[int(self.sites.history[site])]
        before, place = (
            next((one.place for week in reversed(its) for one in week.visited if one.place.id == place_id), None)
            for its in (weeks[: onset - self.length], weeks)
        )
        place = before or place
        assert place
        if place.name or place.purpose not in ("home", "work"):
            return place.title
        return (
            f"{place.title} (place {place_id})"
            if before and not (as_workplace and place.purpose == "home")
            else f"Place {place_id}"
        )


def read_histories(histories: Sequence[Sequence[Week]]) -> Record:
    """Each week must show a place."""
    lengths = np.array([len(weeks) for weeks in histories])
    length = max(c.BASELINE_WEEKS + 1, int(lengths.max()))
    weeks, rows = index_weeks(histories, length)
    table = read_weeks(weeks)
    weekly = np.array([table.observed_h, table.inferred_h, table.missed_km > 0]).sum(axis=1)
    all_h, inferred_h, missed_days = weekly.take(rows, axis=1).sum(axis=1)
    sleeps = np.maximum(0, 2 * inferred_h / (all_h + TINY) - 1)  # 0 unless most time is inferred
    doubt = 1 + sleeps * missed_days / (7 * lengths) / c.FORGETFUL
    observed_h = table.observed_h.take(rows, axis=1)
    seen = (observed_h > 0).astype(float)
    record = Record(histories, length - lengths, table, rows, *_presence(table, rows, doubt), seen, doubt)
    unseen_h = np.maximum(np.minimum(24, record.quantile(observed_h, c.WELL_RECORDED)) - observed_h, 0)
    seen *= np.maximum(1 - unseen_h / c.HIDING_GAP_H, 0)
    return record


def _presence(table: WeekTable, rows: Ints, doubt: Floats) -> tuple[Sites, Presence]:
    """Each history's places, joined into sites, and its days at them."""
    (length, histories), source = rows.shape, table.place_days
    offsets, its_rows = offsets_of(np.bincount(source.week, minlength=len(table.numbers))), rows.T.ravel()
    starts, stops = offsets[:-1][its_rows], offsets[1:][its_rows]
    chosen = ranges(starts, stops)  # of `source`, history by history
    history, week = (each.repeat(stops - starts) for each in np.divmod(np.arange(rows.size), length))

    ids, id_rank = np.unique(source.place_id, return_inverse=True)
    places, place = renumber(history * len(ids) + id_rank[chosen], histories * len(ids))
    latest = np.empty(len(places), int)
    latest[place] = chosen
    owner, xyz_km, hours = places // len(ids), source.xyz_km.take(latest, axis=0), source.hours[chosen]
    main = _main_places(owner, xyz_km, sum_by(place, hours, len(places)), c.SAME_PLACE_KM * doubt[owner])
    mains, site_of = renumber(main, len(places))
    sites = Sites(owner[mains], source.place_id[latest[mains]], xyz_km.take(mains, axis=0))

    site, weekday = site_of[place], source.weekday[chosen]
    cells, cell = renumber((site * length + week) * 7 + weekday, len(mains) * length * 7)
    arrival_h, any_row = np.full(len(cells), np.nan), np.empty(len(cells), int)
    np.fmin.at(arrival_h, cell, source.arrival_h[chosen])
    any_row[cell] = np.arange(len(cell))
    site, week, weekday = site[any_row], week[any_row], weekday[any_row]
    day = (weekday * length + week) * histories + history[any_row]
    hours = sum_by(cell, hours, len(cells))
    return sites, Presence(site, week, weekday, day, hours, arrival_h, arrival_h >= UNSEEN_ARRIVAL)


def _main_places(history: Ints, xyz_km: Floats, hours: Floats, near_km: Floats) -> Ints:
    """By place: the one with the most hours among itself and those of its history that lie next to it."""
    # Only places at nearly the same latitude need their distance measured.
    north_km = history * _FAR_APART_KM + xyz_km[:, 2]
    order = north_km.argsort()
    ordered, following = north_km[order], np.arange(1, len(order) + 1)
    beyond = ordered.searchsorted(ordered + near_km[order])
    one, other = order.repeat(beyond - following), order[ranges(following, beyond)]
    is_near = _distance(xyz_km.take(one, axis=0), xyz_km.take(other, axis=0)) < near_km[one]
    one, other = one[is_near], other[is_near]
    place, neighbour = np.concatenate([one, other, one, other]), np.concatenate([other, one, one, other])
    best_last = np.lexsort((-neighbour, hours[neighbour]))
    main = np.arange(len(history))
    main[place[best_last]] = neighbour[best_last]
    return main


def _distance(one: Floats, other: Floats) -> Floats:
    squares = np.square(one - other)
    return np.asarray(np.sqrt(squares[..., 0] + squares[..., 1] + squares[..., 2]))
