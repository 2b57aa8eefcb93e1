"""Single legs and trips with their modes, outside any scenario."""

import numpy as np
import polars as pl

from mobsim.simulate.diary import LivedLeg
from mobsim.simulate.fixes import take_fixes
from mobsim.simulate.life import Site
from mobsim.simulate.loggers import Logger
from mobsim.simulate.motion import TIME
from mobsim.simulate.person import fixes_table
from mobsim.simulate.randomness import array_stream, stream
from mobsim.simulate.travel import Town

SAMPLE_START_S = 1_704_067_200.0  # a Monday
_CENTRE = (47.4, 8.5)


def sample_travel(
    mode: str, length_m: float, seed: int, logger: Logger | None = None, door_to_door: bool = False
) -> pl.DataFrame:
    """The `fixes` of one leg between points `length_m` apart, with a `mode` column.

    Args:
        mode: How the leg is travelled.
        length_m: The straight distance between its ends.
        seed: Decides the town, the vehicle and the errors.
        logger: The phone; `standard` if left out.
        door_to_door: Adds the walks, waits and transfers around the leg. During a wait the mode is null.
    """
    rng, town = stream(seed, mode, "sample"), Town(seed, "sample")
    origin = Site(rng.uniform(-5000, 5000), rng.uniform(-5000, 5000), "other")
    journey = (origin, origin.towards(rng.uniform(0, 2 * np.pi), length_m), mode, rng.uniform(6, 22), rng)
    stages = town.trip(*journey) if door_to_door else [town.leg(*journey)]
    now, legs, edges, modes = SAMPLE_START_S, [], [], []
    for stage in stages:
        start = now + stage.wait_s
        now = start + stage.duration_s
        stage.track[:, TIME] += start
        legs.append(LivedLeg(start, now, 0, stage.mode, stage.length_m, stage.track))
        edges += [start, now]
        modes += [None, stage.mode]
    track = np.concatenate([stage.track for stage in stages])
    fixes = take_fixes(logger or Logger(), track, [], legs, now, _CENTRE, array_stream(seed, mode, "sample"))
    labels = pl.Series("mode", modes, pl.String).gather(np.searchsorted(edges, fixes.time_s, "right"))
    return fixes_table(f"{mode}-{seed}", fixes).with_columns(labels)
