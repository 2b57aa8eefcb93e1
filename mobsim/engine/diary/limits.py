"""What the judges of a jump share: their scales, and what they know of the phone."""

from typing import Protocol

REPEAT_M = 0.05  # a receiver's noise is far larger, so a smaller step is a copy
FAR_M = 400.0  # masts are farther than this, and indoor scatter is not
RARELY = 0.25  # a phone that repeats itself for more of the time does so at true positions
LONGEST_FALSE_S = 3600.0  # a position that is held for longer is believed, unless it is out of all reach
LONGEST_COPY_S = 1200.0  # a position that comes again after a longer silence was not held through it
ASLEEP_S = 600.0
DENSE_S = 75.0  # a fix a minute, give or take


class Limits(Protocol):
    max_mps: float
    spike_min_m: float
    spike_max_s: float
    moving_s: float  # the phone's interval on the move
    still_s: float  # and at rest; 0 while unknown
    repeats: float  # the share of the week's time in which it repeats its position
    week_end: float
