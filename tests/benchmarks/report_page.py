"""The size of a report on 1,000 people, and how long Chromium takes to open it. `--picture` redraws the manual's.

The 1,000 are copies of the bundled study's people.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

import mobsim
from mobsim.report.study import study_page
from mobsim.simulate import load_scenario, people_table
from mobsim.support.bundled import bundled_scenarios

PEOPLE = 1000


def copied(table: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    copies = pl.DataFrame({"user_id": (names * PEOPLE)[:PEOPLE], "copy": [f"person-{i:04}" for i in range(PEOPLE)]})
    return table.join(copies, on="user_id").with_columns(user_id="copy").drop("copy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector")
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    path = bundled_scenarios()["eco-feedback-study"]
    scenario, tables = load_scenario(path), mobsim.run(path, detector=arguments.detector, jobs=1)
    people = people_table(scenario)
    many = {name: copied(table, scenario.names) for name, table in tables.items()}
    everyone, started = copied(people, scenario.names), time.process_time()
    page = study_page(None, many, (), everyone["user_id"].to_list(), everyone, with_places=False)
    print(f"{many['changes'].height:,} alarms, written in {time.process_time() - started:.1f} s of CPU")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (file := Path(folder, "report.html")).write_text(page, encoding="utf-8")
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        tab.goto(file.as_uri())
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        print(f"{file.stat().st_size / 1e6:.2f} MB, loaded and painted in {time.perf_counter() - started:.2f} s")
        if arguments.picture:
            tab.set_viewport_size({"width": 1000, "height": 770})
            tab.set_content(study_page(scenario.title, tables, (), scenario.names, people, with_places=False))
            tab.screenshot(path=arguments.picture)


if __name__ == "__main__":
    main()
