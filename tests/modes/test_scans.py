import math

import numpy as np
import pytest

from mobsim.support.scans import accumulate, group_points, offsets_of, ranges


def test_ranges_follow_each_other():
    assert ranges(np.array([5, 2, 2]), np.array([8, 2, 4])).tolist() == [5, 6, 7, 2, 3]
    assert offsets_of([3, 0, 2]).tolist() == [0, 3, 3, 5]


@pytest.mark.parametrize(("limit", "expected"), [(math.inf, [4, 8, 3, 1, -8]), (3, [4, 7, 0.5, 1, -8])])
def test_a_running_sum_fades_restarts_and_is_limited(limit, expected):
    values = np.array([4.0, 4, -1, 1, -9])
    accumulate(values, np.array([1, 1, 0.5, 0, 1]), float(limit))
    assert values.tolist() == expected


@pytest.mark.parametrize(
    ("options", "opening", "east_m"),
    [
        ({"least_s": 3}, [0, 3, 5, 8], [10, 35, 60, 80]),
        ({"least_m": np.array([15, 100])}, [0, 2, 4, 5], [5, 25, 40, 65]),
        ({"least_s": 9, "ends_alone": True}, [0, 1, 4, 5, 6, 8], [0, 20, 40, 50, 65, 80]),
        ({"least_s": 3, "is_skipped": np.isin(np.arange(9), [1, 3])}, [0, 4, 5, 8], [10, 40, 60, 80]),
    ],
)
def test_points_are_grouped_within_their_stretch(options, opening, east_m):
    time_s = np.arange(9.0)
    groups = group_points(time_s, np.outer([10, 0, 0], time_s), np.array([0, 5]), np.array([4, 8]), **options)
    assert groups.opening.tolist() == opening
    assert groups.axes[0].tolist() == east_m == (10 * groups.time_s).tolist()
    assert groups.offsets.tolist() == [0, opening.index(5), len(opening)]
