"""The second paper's calibration of DBSCAN: F1 of each day's POIs within 300 m, by eps and minimum points."""

from collections import Counter
from itertools import product

import polars as pl

from mobsim.engine import advance
from mobsim.evaluation.routine_scores import match_places
from mobsim.simulate import simulate_person
from tests.routines.scoring import population

EPS_M = (25, 50, 100, 200, 400)
MIN_POINTS = (5, 10, 20, 40, 60)


def people_of(seed):
    scenario = population(seed, count=10, weeks=2)
    return scenario, [simulate_person(scenario, user_id) for user_id in scenario.names]


def poi_f1(scenario, people, **places):
    settings, count = scenario.engine_settings().updated({"places": places}), Counter()
    for fixes, truth in people:
        times = pl.col("started_at", "finished_at").dt.convert_time_zone(scenario.timezone).dt.date()
        stays = truth["staypoints"].with_columns(times)
        for frame in advance(None, fixes, settings).frames:
            for day in frame.week.days:
                today = stays.filter(pl.col("started_at") <= day.date, pl.col("finished_at") >= day.date)
                true = truth["places"].join(today, left_on="id", right_on="place_id", how="semi")
                found = [frame.diary.places[place_id] for place_id in day.place_s]
                count.update(right=len(match_places(true, found)), said=len(found), true=true.height)
    return 2 * count["right"] / (count["said"] + count["true"])


def poi(eps_m, min_points):
    return {"method": "poi", "poi_eps_m": eps_m, "poi_min_points": min_points}


def main():
    modelling, evaluation = people_of(seed=1), people_of(seed=2)
    grid = {point: poi_f1(*modelling, **poi(*point)) for point in product(EPS_M, MIN_POINTS)}
    print("eps_m", *(f"{points:6}" for points in MIN_POINTS))
    for eps_m in EPS_M:
        print(f"{eps_m:5}", *(f"{grid[eps_m, points]:6.3f}" for points in MIN_POINTS))
    print("\nOn ten other people:")
    for name, places in (("best", poi(*max(grid, key=grid.get))), ("paper", poi(200, 40)), ("default", {})):
        print(f"{name:8}{poi_f1(*evaluation, **places):.3f}", places)


if __name__ == "__main__":
    main()
