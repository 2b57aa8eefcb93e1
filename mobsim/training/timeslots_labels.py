"""A user's labels of which places are regular, and the models fitted on them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mobsim.engine.routines import visit_log
from mobsim.engine.routines.models import SHIPPED, VISITS
from mobsim.model.frames import WeekFrame
from mobsim.model.geodesy import distances_m, to_xyz
from mobsim.readers.sheets import read_sheet
from mobsim.study import Study
from mobsim.study.run import frames_of
from mobsim.support.compiled import Ints
from mobsim.support.errors import InputError, suggest
from mobsim.training.timeslots import ModelSize, fit, regularity_examples
from mobsim.training.timeslots_lives import LabelledLife

_COLUMNS = ("user_id", "latitude", "longitude", "pattern")
_IS_REGULAR = {"rt-rl": True, "regular": True, "it-rl": False, "irregular": False}
_MATCH_M = 300  # the paper's uncertainty radius


class Label(NamedTuple):
    latitude: float
    longitude: float
    is_regular: bool


def read_labels(path: Path) -> dict[str, list[Label]]:
    labels = defaultdict(list)
    for where, row in read_sheet(path, _COLUMNS):
        if not (pattern := row["pattern"].lower()):
            continue
        if pattern not in _IS_REGULAR:
            raise InputError(f"{where}: unknown pattern {row['pattern']!r}. {suggest(pattern, _IS_REGULAR)}")
        position = _degrees(row["latitude"], 90, where), _degrees(row["longitude"], 180, where)
        labels[row["user_id"]].append(Label(*position, _IS_REGULAR[pattern]))
    return labels


def _degrees(text: str, limit: int, where: str) -> float:
    try:
        degrees = float(text.replace(",", "."))
    except ValueError:
        degrees = math.nan
    if not abs(degrees) <= limit:
        raise InputError(f"{where}: {text!r} is not a number of degrees from -{limit} to {limit}. Correct it.")
    return degrees


def fit_labelled(study: Study, path: Path, size: ModelSize | None = None) -> tuple[dict[str, bytes], str]:
    """The content of each model's file, and a sentence on the labels that were used."""
    labels, rules = read_labels(path), study.settings.routines
    if strangers := sorted(labels.keys() - set(study.user_ids)):
        raise InputError(f"{path}: {strangers[0]!r} is not in the recordings. {suggest(strangers[0], study.user_ids)}")
    people, matched = [], 0
    for measures, frames in groupby(frames_of(study), lambda frame: frame.diary.measures):
        last_frames = {frame.user_id: frame for frame in frames}.values()
        for last, log in zip(last_frames, visit_log(measures, rules).in_parts(1), strict=True):
            if last.user_id in labels:
                by_place, count = _by_place(labels[last.user_id], last)
                people.append(LabelledLife(log, np.repeat(by_place[:, None], last.week.number, axis=1)))
                matched += count

    used = f"{matched} of {sum(map(len, labels.values()))} labels are within {_MATCH_M} m of a place."
    files = {VISITS.file_name: (SHIPPED / VISITS.file_name).read_bytes()}  # labels say nothing about it
    for model, (rows, is_regular) in regularity_examples(people, rules).items():
        if len(np.unique(is_regular)) < 2:
            raise InputError(
                f"{path}: too few examples. {used} Label both regular and irregular places that were visited "
                f"on the same weekday in {rules.min_occurrences} weeks or more."
            )
        files[model.file_name] = fit(model, (rows, is_regular), size)
    return files, used


def _by_place(labels: Sequence[Label], last: WeekFrame) -> tuple[Ints, int]:
    """Each label goes to the nearest place. A place with a regular timeslot is regular, whatever else it has."""
    by_place = np.full(len(last.diary.places), -1)
    if not len(by_place):
        return by_place, 0
    latitude, longitude, is_regular = np.array(labels).T
    places = np.array([(place.latitude, place.longitude) for place in last.diary.places])
    apart_m = distances_m(to_xyz(latitude, longitude), to_xyz(*places.T))
    is_near = apart_m.min(axis=1) <= _MATCH_M
    np.maximum.at(by_place, apart_m.argmin(axis=1)[is_near], is_regular[is_near].astype(np.int64))
    return by_place, int(is_near.sum())
