import numpy as np

from mobsim.engine.diary.ways import KnownWays, recall_ways

TOWN = np.array([4_200_000.0, 600_000.0, 4_700_000.0])


def test_a_way_is_taken_up_at_its_nearest_corner_whatever_the_last_digits_are():
    """The step starts outside a bend, where both segments are nearest at the corner that they share."""
    corners = np.array([[0, -900, 0], [0, 0, 0], [700, 0, 0], [700, 800, 0]], float)
    rng, week = np.random.default_rng(1), np.zeros(4, np.int64)
    start = [-30, np.sqrt(1600.005), 0]  # its squared distance would be rounded either way
    for _ in range(100):
        xyz = TOWN + corners + rng.normal(0, 1e-9, corners.shape)
        xyz[1] = TOWN
        seen, ends = KnownWays(xyz, np.arange(4) < 3), TOWN + np.array([[start, [700, 400, 0]]])
        ((_, between, length_m),) = recall_ways(seen, week, ends, np.array([600.0]), week[:1], [KnownWays()])
        assert np.allclose(between - TOWN, corners[1:3], atol=1e-6)
        assert round(length_m) == 50 + 700 + 400
