"""A Dask cluster of separate processes gives what one process gives."""

import json
import socket

import polars as pl
import pytest
from distributed import LocalCluster

from mobsim.study import parallel
from tests.store.studies import assert_same_tables

# The first worker to judge week 4 dies, in the middle of its batch.
FATAL_DETECTOR = """
import os, signal
from mobsim.detectors import load_detector
from mobsim.settings import Settings

class Fatal:
    def __init__(self):
        self.usual = load_detector(Settings().detector)

    def judge(self, history):
        if history.current.number == 4:
            try:
                with open(__file__ + ".killed", "x") as note:
                    note.write(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return self.usual.judge(history)
"""


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address=None,
    ) as running:
        yield running.scheduler_address


def test_run_survives_a_killed_worker(cli, study, cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fatal.py").write_text(FATAL_DETECTOR)
    outcome = cli("run", study.whole, "--out", "out", "--cluster", cluster, "--detector", "fatal.py:Fatal")
    assert outcome.code == 0, outcome.err
    assert (tmp_path / "fatal.py.killed").exists()
    assert_same_tables({name: pl.read_parquet(f"out/{name}.parquet") for name in study.tables}, study.tables)


def test_a_suite_reports_the_same(cli, study, cluster, tmp_path):
    (scenario := tmp_path / "small.toml").write_text(study.scenario.read_text() + "[expect]\nmin_recall = 0\n")
    here = cli("test", scenario, "--json", tmp_path / "here.json", "--jobs", 1)
    there = cli("test", scenario, "--json", tmp_path / "there.json", "--cluster", cluster)
    assert (here.code, there) == (0, here)
    assert json.loads((tmp_path / "there.json").read_text())["passed"]


def test_a_comparison_scores_the_same(cli, study, cluster):
    here = cli("compare", study.scenario, "--seeds", 1, "--jobs", 1)
    assert (here.code, cli("compare", study.scenario, "--seeds", 1, "--cluster", cluster)) == (0, here)


def test_bad_input_on_a_worker_is_reported_as_such(cli, cluster, tmp_path):
    (path := tmp_path / "ann.csv").write_text("time,lat,lon\n2020-01-06T00:00Z,1,1\n2020-06-06T00:00Z,1,1\n")
    outcome = cli("run", path, "--out", tmp_path / "out", "--cluster", cluster, "--set", "reading.max_weeks=5")
    assert outcome.code == 2
    assert "span 21 weeks" in outcome.err


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "nonesuch://127.0.0.1:{port}", " "])
def test_an_address_without_a_scheduler_is_refused(cli, study, tmp_path, monkeypatch, address):
    monkeypatch.setattr(parallel, "_CONNECT_S", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = address.format(port=unanswered.getsockname()[1])
        outcome = cli("run", study.chunks[0], "--out", tmp_path / "out", "--cluster", address)
    assert outcome.code == 2
    assert "--cluster" in outcome.err
