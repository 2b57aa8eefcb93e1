"""`mobsim train changes`."""

from typing import Annotated

from typer import Option

from mobsim.cli import options

SHIPPED_PEOPLE = 420


def changes(
    seed: Annotated[int, Option(metavar="N", min=0, help="Seed of the simulated people.")] = 0,
    people: Annotated[
        int, Option(metavar="N", min=14, max=2_000, help="How many people to simulate.")
    ] = SHIPPED_PEOPLE,
    jobs: options.Jobs = None,
) -> None:
    """Derive the fitted constants of the detector `adaptive` again, from simulated people who never change."""
    from mobsim.detectors.adaptive.constants import FITTED
    from mobsim.training.changes import fit_simulated

    print(f"# Slope and offset of each question, from {people} simulated people with seed {seed}.\nFITTED = {{")
    for question, line in fit_simulated(seed, people, jobs).items():
        print(f'    "{question}": {line},' + ("" if line == FITTED[question] else f"  # shipped: {FITTED[question]}"))
    print("}")
