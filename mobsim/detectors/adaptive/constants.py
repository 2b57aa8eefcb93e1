"""Every constant of the model. Scores and evidence are natural logarithms of odds.

`FITTED` is fitted: `mobsim train changes` derives it again. All others are priors or thresholds.
"""

import math
from typing import NamedTuple

# The sequential rule

WEEKS_A_YEAR = 52
FIRST_WEEK = 6  # the calendar week from which it speaks
ONSET_WEEKS = 8  # how many recorded weeks back an onset is looked for
BASELINE_WEEKS = 3  # the fewest recorded weeks before an onset
SOUND_WEEKS, IF_EARLY = 5, 0.15  # the prior of an onset after fewer weeks, which hardly show how much a life varies
RIVAL_ODDS = 0.01  # of the best candidate's odds, for another to be considered as the description
YOUNG_WEEKS = 2  # see `StreamQuestion.if_young`
DISPERSION_WEEKS = 4  # how firmly days are assumed independent, before the person's own weeks are known


class StreamQuestion(NamedTuple):
    """One way in which a stream can change."""

    stream: str
    share: float  # of the false alarms that the user puts up with
    odd_week: float  # the chance that one week looks like this change with none behind it; it limits a week's evidence
    if_young: float = 1  # the prior of an onset in the last `YOUNG_WEEKS`: rain or flu can last a fortnight
    if_lax: float = 1  # the prior of any onset in a person who is surely lax: they stray in other ways too
    is_fitted: bool = False  # simulated lives raise the others too seldom to tell how often real ones would


QUESTIONS = {
    "moved": StreamQuestion("nights", 0.05, 0.012),
    "new_workplace": StreamQuestion("workdays", 0.05, 0.012),
    "fewer_workdays": StreamQuestion("workdays", 0.16, 0.011, if_young=0.02, if_lax=0.15, is_fitted=True),
    "other_places": StreamQuestion("places", 0.04, 0.012, is_fitted=True),
    "begun": StreamQuestion("places", 0.04, 0.015, if_lax=0.04, is_fitted=True),
    "dropped": StreamQuestion("places", 0.3, 0.08, if_young=0.2, if_lax=0.1, is_fitted=True),
    "mode": StreamQuestion("modes", 0.16, 0.07, if_young=0.08, if_lax=0.04, is_fitted=True),
    "pace": StreamQuestion("modes", 0.01, 0.03),
    "hours": StreamQuestion("timing", 0.03, 0.03),
    "amount": StreamQuestion("volume", 0.12, 0.06, if_young=0.2, if_lax=0.05, is_fitted=True),
}
STREAMS = tuple(dict.fromkeys(question.stream for question in QUESTIONS.values()))

# Calibration. A question's score is `slope * evidence + offset`, so that unchanged lives pass a score of s in no
# more than `share * exp(-s)` of their weeks. A question that is not fitted has slope 1 and offset log(share).

FITTED = {
    "fewer_workdays": (0.91, 1.82),
    "other_places": (1.0, 0.78),
    "begun": (1.0, 0.66),
    "dropped": (1.0, 0.33),
    "mode": (1.0, 1.18),
    "amount": (1.0, -0.23),
}
CALIBRATION = {name: FITTED.get(name, (1.0, math.log(one.share))) for name, one in QUESTIONS.items()}
SPENT_SHARE = 0.65  # of the setting that the fit spends, which leaves room for lives more erratic than its own
MOST_CREDIT = 4.0  # the most that the fit may add to a score at the default threshold: real lives are less tidy

# Which other streams a kind of change may move, and the chance of each. This names the kind, and says what restarts.

PHONE_EFFECTS = {"places": False, "modes": True, "timing": False, "volume": True}  # whether a new phone surely does
SIDE_EFFECTS = {
    "relocation": {"workdays": 0.3, "places": 0.7, "modes": 0.4, "timing": 0.2, "volume": 0.5},
    "job_change": {"workdays": 0.5, "places": 0.9, "modes": 0.4, "timing": 0.4, "volume": 0.4},
    "remote_work": {"places": 0.05, "modes": 0.005, "timing": 0.02, "volume": 0.2},
    "mode_shift": {"timing": 0.05},
    "new_routine": {"places": 0.5, "volume": 0.5},
    "dropped_routine": {"places": 0.5, "volume": 0.5},
    "travel_volume": {"places": 0.03},
    "other": {"places": 0.2, "volume": 0.02},
}
LEAST_CAUSE = 1.0  # the score from which an indication may name the kind, or count as a side effect
ROUTINE_EXPLAINS = 0.5  # a routine explains a change in outings if it makes up this much of it
WORTH_A_ROW = 0.5  # of the threshold: the score from which a side effect is listed as evidence
SAME_ONSET_WEEKS = 2  # onsets this close may be one change
SETTLING_WEEKS = 2  # after an onset, these weeks tell whether a series was moved; the next onset comes after them
MOVED_SD = 1.5  # a series whose settling weeks lie this far from its baseline was moved, and restarts
LEAST_VISIT_SD, LEAST_MODE_SD = 0.02, 0.09  # in that test, of a week's share of days with a visit or a mode
RAMP_WEEKS = 8  # a further step the same way that begins this soon after an alarm is the same change

# What a day can show

HIDING_GAP_H = 6  # a day that lacks this much, against the person's well-recorded days, says nothing of absences
WELL_RECORDED = 0.9  # the quantile of the person's days that counts as well recorded
PHONE_STEP = 0.55  # in the share of time or of legs that is inferred: the phone has changed, or its ways have
# A logger that is known to miss trips also misses round trips, which its inferred stays hide, and does so in runs.
FORGETFUL = 0.09  # the share of days with a missed trip that halves all evidence, if all time is inferred
# Such a logger is also switched off some way from the door, so the same doubt stretches the next two distances.
SAME_PLACE_KM = 0.1  # places this close are one
SHORTEST_MOVE_KM = 0.2  # nearer places are the old home or workplace

# Home and work

NIGHT_H = 5  # a place where most of a day was spent, and at least this, is where the person slept
WORKING_DAY_H = (3, 14)  # the shortest and the longest time at a workplace in one day
WORKPLACE_SHARE = 1 / 5  # of recorded days that are long days at a place, for it to be the workplace
BRANCH_SHARE = 1 / 8  # the same for a further workplace
INSTEAD_SHARE = 0.8  # of a further workplace's long days that fall on Mondays to Fridays without the main one
RIVAL_SHARE = 0.6  # of the most long days that any place has, to compete for being the workplace
TAKEOVER = 0.95  # the share of nights or working days that a new place takes from the old one
STRAY_DAYS = 0.3  # days at a place credited before it is first seen
FULL_NIGHTS, FULL_WORKDAYS = 4, 2  # a week with fewer has its evidence limited in proportion
LEAST_ATTENDANCE = 0.3  # of the old place's share of all days, that the new place must have
MAJORITY = 0.5  # of nights or working days since the onset, that the new place must have

# Days away

LONGEST_STAY_WEEKS = 12  # for this long after the onset of a holiday, home stays the place that was left
LIVED_THERE_H = 30  # at home in a week: more than the morning of leaving and the evening of coming back
FAMILIAR_WEEKS = 3  # a place is part of everyday life if seen in this many weeks at home, and in half of them
MISSED_DAYS = 3  # at familiar places, for a spell to be one away at 1/e of `away_km`; twice as many at 1/e of that
UNSEEN_AWAY = 0.5  # gaps in a spell away add to its days, up to this share of those seen
FULL_SHIFT_H = (6, 12)  # a day of this length at one place, with the night elsewhere, is a working day
WORKING_LIFE = (4, 0.4)  # a spell away with this many working days, and this share of its days, is a move
LEAST_TRAVEL_KM = 2  # a day at one place with less was spent at rest: stray fixes indoors can pass for this much
RESTING_DAYS = 6.5  # in a row: more than a working week indoors, so the phone may have been left behind
RESTING_SHARE = 0.9  # of such a spell that must count; with more gaps, the trips may lie in them

# Visits. Each weekday of a place follows one of these calendars: (chance when due, period in weeks, priors). The
# priors are for faithful, middling and lax people, and all of a person's places tell which of these they are.

TEMPERAMENTS = (0.5, 0.3, 0.2)
CALENDARS = (
    (0.35, 1, (0.01, 0.01, 0.02)),
    (0.52, 1, (0.002, 0.015, 0.13)),
    (0.73, 1, (0.028, 0.145, 0.06)),
    (0.87, 1, (0.17, 0.06, 0.025)),
    (0.97, 1, (0.03, 0.01, 0.005)),
    (0.52, 2, (0.002, 0.02, 0.052)),
    (0.83, 2, (0.058, 0.04, 0.008)),
    (0.52, 3, (0.001, 0.01, 0.026)),
    (0.83, 3, (0.029, 0.02, 0.004)),
)
OFF_WEEK_CHANCE = 0.02  # of a visit in a week when none is due. The remaining prior is for visits on any day alike
HAUNT_CHANCE = 0.1  # a place that is visited this often on days that are not its own is a haunt
OWN_WEEKDAY = 2.0  # the weight of these priors against the calendars of the place's six other weekdays
FEWEST_VISITS = 3  # days at a place, for it to be tested
NEW_ROUTINE = 0.85  # the chance of a visit on a new routine's weekday
NEW_HAUNT = 0.35  # the daily chance at a new place with no fixed weekday
NEW_ROUTINE_DAYS = {1: 0.45, 2: 0.25, 3: 0.15, 5: 0.05}  # prior by days a week; the rest is for a new haunt
AT_KNOWN_PLACE = 0.15  # the prior that a new routine is at a place that was visited before
LEAST_NEW_PLACES = 0.1  # a day: how often anyone goes somewhere for the first time
DROPPED = 0.04  # what remains of the chance of a visit that was given up
MOST_RELIABLE = 0.85  # no pastime is expected more surely than this: even a faithful visitor has lapses
USUAL_DAY = 0.6  # a weekday with a higher chance of a visit is a routine's
SPARE_DAY = 0.3  # one with a lower chance is free for a new routine
HAUNT_DISPERSION = 2.0  # the least dispersion of visits that keep to no weekday: they come in runs
DROPPED_HAUNT, DROPPED_WEEKDAY = 0.1, 0.15  # priors, against 1 for all of a routine
RARE_ROUTINE, DROPPED_RARE = 0.6, 0.15  # visits a week, and the prior below that: a few visits fit a calendar by luck
FEWER_WORKDAYS = {0.7: 0.01, 0.38: 0.1}  # priors by what remains of days at work, if the days at home are not fixed
HOME_DAYS = (0.3, 0.25, 0.5, 0.2, 0.05, 0.05, 0.05)  # priors for one to seven fixed weekdays at home
ALL_HOME_DAYS = 0.3  # the same for all working days. These favour large steps, which must not wait for more weeks
SHARED_ATTENDANCE = 30  # the weight, in days, of all working weekdays in the forecast for one
SICK_WEEK = 0.08  # the chance of a week in which any working days may be lost
OUT_BY_DAY = 0.6  # someone who is out in their working hours on more days than this does not work from home
OFFICE_DAYS = 2.3  # a week; a place that is visited less is a routine, not a job

# All places at once

LONG_VISIT_H = 3  # a longer visit counts no more, or home would drown the places that tell two lives apart
NOVELTY = 8.0  # the weight, in such visits, of places not yet seen
KEPT_PLACES = 0.3  # how much of the old life's places a new life is expected to keep
VISITS_ALIKE = 1.5  # how many such visits make one independent one

# Modes

MAIN_MODE_SHARE = 0.4  # of a day's distance; a mode with less counts in part
MODE_SHARES = (0.03, 0.25, 0.42, 0.65, 0.9)  # of days, after a shift
FEWEST_MODE_DAYS = 4  # days with a known mode before an onset
LEAST_MODE_STEP = 0.18  # in the share of days
MIXED_DISPERSION = 1.6  # the least dispersion of a mode that is used on half of all days: weather comes in weeks
ONE_RIDE = 0.06  # the prior of a shift to one kind of public transport, against 1 for all: they are often confused
ON_WORKING_DAYS = 0.7  # the prior that a shift shows best on working days


class Level(NamedTuple):
    """A weekly level, on a scale on which weeks scatter alike."""

    step: float  # the smallest shift that is a change
    scatter: float  # the standard deviation of a week, before the person is known
    if_rose: float  # priors within its question
    if_fell: float
    added: float = 0  # if not 0, the scale is the logarithm of the week's mean plus this


STEPS = (1, 1.5, 2.3, 4)  # the shifts that are tried, in steps
SCATTER_WEEKS = 5  # how firmly `scatter` is assumed
ARRIVAL = Level(step=1.0, scatter=0.3, if_rose=0.5, if_fell=0.5)  # hours
PACE = Level(step=0.45, scatter=0.15, if_rose=0.5, if_fell=0.5, added=1)  # km/h
OUTINGS = Level(step=0.33, scatter=0.25, if_rose=0.8, if_fell=0.12, added=3)  # visits besides home and work, a week
DISTANCE = Level(step=0.6, scatter=0.3, if_rose=0.06, if_fell=0.02, added=10)  # km a week
SHIFT_GAP_H = 3  # arrivals with this much between them belong to different shifts
LONG_DAY = 0.9  # the quantile of the person's days beyond which distance counts no more

# Bands

BAND_MISS = 0.0027  # the share of ordinary weeks outside a band: that of three standard deviations
BAND_WEEKS = (3, 12)  # the fewest and the most accepted weeks behind a band
LEAST_DEVIATION = 0.03  # of the mean: about what GPS noise alone does to a week
