"""Routines of simulated people, from their GPS fixes: 13 weeks of history and the week after."""

import argparse
import time
from collections import Counter

from mobsim.engine import advance
from mobsim.simulate import simulate_person
from tests.routines.scoring import CHAINS, population, routines_cpu_s, score_person, scores_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2021)
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--logger", default="standard")
    parser.add_argument("--chains", nargs="+", choices=CHAINS, default=list(CHAINS))
    options = parser.parse_args()
    scenario = population(options.seed, options.people, options.logger)
    chains = {name: scenario.engine_settings().updated(CHAINS[name]) for name in options.chains}
    tallies, engine_s, routines_s = {name: Counter() for name in chains}, Counter(), Counter()
    for user_id in scenario.names:
        fixes, truth = simulate_person(scenario, user_id)
        for name, settings in chains.items():
            if user_id == scenario.names[0]:
                advance(None, fixes, settings)  # loads kernels and models
            start = time.process_time()
            frames = advance(None, fixes, settings).frames
            engine_s[name] += time.process_time() - start
            routines_s[name] += routines_cpu_s(frames, settings)
            score_person(tallies[name], frames, truth, scenario.timezone)

    weeks = options.people * scenario.weeks
    columns = [
        scores_of(tallies[name])
        | {"Engine, CPU ms per person-week": 1000 * engine_s[name] / weeks}
        | {"  of which routines": 1000 * routines_s[name] / weeks}
        for name in chains
    ]
    print(f"{'':40}", *(f"{name:>17}" for name in chains))
    for score in columns[0]:
        print(f"{score:40}", *(f"{column[score]:17.3f}" for column in columns))


if __name__ == "__main__":
    main()
