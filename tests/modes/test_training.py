import re

import polars as pl
import pytest

from mobsim.training.modes_score import outcomes, scores
from tests.engine.tracks import HOUR, Life, settings_of, tables_of

QUICK = ("--trips", 100, "--folds", 2)


def labelled(name, label, seed=0, trips=12):
    """Someone who drives 5 km at a time, and calls it `label`."""
    life = Life()
    for trip in range(trips):
        life.stay(5 * HOUR).go((5000 * (1 - trip % 2), 0))
    fixes = life.stay(HOUR).record(5, 120, 4, seed=seed, user_id=name)
    time_s = pl.col("tracked_at").dt.epoch("s") - life.start
    moving = pl.any_horizontal(time_s.is_between(start, end) for start, end, *_ in life.legs)
    return fixes.with_columns(mode=pl.when(moving).then(pl.lit(label)))


def saved(folder, *people):
    pl.concat(people).write_csv(folder / "labelled.csv")
    return folder / "labelled.csv"


def accuracies(report, name):
    """Of the new model and of the current one."""
    row = next(line for line in report.splitlines() if re.match(rf"\W {re.escape(name)} ", line))
    return [float(share) for share in re.findall(r"([\d.]+)%", row)[1:]]


def test_a_seed_gives_one_model(cli, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert cli("train", "modes", *QUICK, "--seed", seed, "--out", tmp_path / f"{name}.json").code == 0
    a, b, c = ((tmp_path / f"{name}.json").read_bytes() for name in "abc")
    assert a == b != c


def test_a_model_learns_the_users_labels_and_a_setting_selects_it(cli, tmp_path):
    source = saved(tmp_path, labelled("[/x]", "Bus", 1), labelled("ben", "Bus", 2))
    model = tmp_path / "own.json"
    outcome = cli("train", "modes", source, *QUICK, "--out", model)
    assert outcome.code == 0
    assert accuracies(outcome.out, "[/x]") == accuracies(outcome.out, "All") == [100, 0]
    unlabelled = labelled("cat", None, 3).drop("mode")
    assert set(tables_of(unlabelled)["triplegs"]["mode"]) == {"car"}
    assert set(tables_of(unlabelled, modes={"model": model})["triplegs"]["mode"]) == {"bus"}


def test_corrected_legs_are_learnt(cli, tmp_path):
    source, corrections = saved(tmp_path, labelled("ann", None).drop("mode")), tmp_path / "corrections.toml"
    # The first two drives start at 05:00 and just after 10:06 UTC. The last correction is during a stay.
    times = ("2024-01-08T05:03:00Z", "2024-01-08T11:09:00", "2024-01-08T08:00:00Z")
    corrections.write_text("".join(f'[[modes]]\nperson = "ann"\nat = {at}\nmode = "bus"\n' for at in times))
    outcome = cli("train", "modes", source, *QUICK, "--corrections", corrections, "--out", tmp_path / "own.json")
    labelled_fixes = int(re.search(r"All\W+(\d+)", outcome.out)[1])
    assert labelled_fixes == pytest.approx(2 * 5000 / 13 / 5, abs=6)
    assert set(tables_of(labelled("cat", None, 3), modes={"model": tmp_path / "own.json"})["triplegs"]["mode"]) == {
        "bus"
    }


def test_nobody_is_scored_by_a_model_that_saw_them(cli, tmp_path):
    source = saved(tmp_path, labelled("ann", "tram", 1), labelled("ben", "bus", 2))
    assert accuracies(cli("train", "modes", source, *QUICK, "--out", tmp_path / "own.json").out, "All")[0] == 0


def test_one_person_is_split_by_day(cli, tmp_path):
    outcome = cli("train", "modes", saved(tmp_path, labelled("ann", "car")), *QUICK, "--out", tmp_path / "own.json")
    assert accuracies(outcome.out, "2024-01-09") == [100, 100]


@pytest.mark.parametrize("label", [None, "skateboard"])
def test_recordings_with_nothing_to_learn_are_refused(cli, tmp_path, label):
    outcome = cli("train", "modes", saved(tmp_path, labelled("ann", label)), *QUICK, "--out", tmp_path / "own.json")
    assert (outcome.code, "no travel with a mode" in outcome.err) == (2, True)
    assert not (tmp_path / "own.json").exists()


def test_the_model_never_replaces_a_source(cli, tmp_path):
    source = saved(tmp_path, labelled("ann", "car"))
    content = source.read_bytes()
    assert cli("train", "modes", source, "--out", source).code == 2
    assert source.read_bytes() == content


def test_a_missing_model_is_named(cli, tmp_path):
    source = saved(tmp_path, labelled("ann", None))
    outcome = cli("run", source, "--out", tmp_path / "out", "--jobs", 1, "--set", "modes.model=absent.json")
    assert (outcome.code, "absent.json: cannot read the model" in outcome.err) == (2, True)


def test_the_score_counts_labelled_fixes_in_legs_without_seeing_the_labels():
    # Fixes 0 to 149 are at home, and 150 to 226 on the road.
    row = pl.int_range(pl.len())
    spells = {"walk": (10, 19), "car": (160, 189), "subway": (190, 199), "boat": (200, 209)}
    mode = pl.coalesce(pl.when(row.is_between(*rows)).then(pl.lit(label)) for label, rows in spells.items())
    counts = outcomes(labelled("ann", None, trips=1).with_columns(mode=mode), settings_of())
    assert scores(counts).row(0) == (50, 40 / 50, 30 / 40)
    assert scores(counts, "true").rows() == [("car", 30, 1, 1), ("rail", 10, 1, 0), ("walk", 10, 0, None)]


def test_a_model_that_never_saw_mobilitynet_carries_over_to_it(cli, tmp_path, real_data):
    from tests.benchmarks.mode_carry_over import read

    assert cli("train", "modes", "--trips", 4000, "--out", tmp_path / "own.json").code == 0
    counts = outcomes(
        read(real_data / "mobilitynet/fixes.parquet"), settings_of(modes={"model": tmp_path / "own.json"})
    )
    _, in_legs, accuracy = scores(counts).row(0)
    assert in_legs >= 0.85
    assert accuracy >= 0.75
