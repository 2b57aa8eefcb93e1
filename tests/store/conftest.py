import os
from contextlib import contextmanager
from uuid import uuid4

import polars as pl
import pytest
from sqlalchemy import NullPool, create_engine, make_url

from mobsim.settings import Settings
from mobsim.study import open_study
from mobsim.study.run import run_study
from tests.store.studies import SCENARIO, Study, ten_day_chunks


@contextmanager
def new_postgres_database(encoding="UTF8"):
    if not (server := os.environ.get("MOBSIM_TEST_POSTGRES")):
        pytest.skip("MOBSIM_TEST_POSTGRES is not set; `.ci/postgres start` prints a URL for it")
    url, name = make_url(server), f"mobsim_test_{uuid4().hex}"
    engine = create_engine(url.set(drivername="postgresql+psycopg"), poolclass=NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
        for setting in ("timezone = 'Asia/Kathmandu'", "datestyle = 'German'", "extra_float_digits = 0"):
            connection.exec_driver_sql(f"ALTER DATABASE {name} SET {setting}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres():
    with new_postgres_database() as url:
        yield url


@pytest.fixture
def sqlite(tmp_path):
    return tmp_path / "study.db"


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def send(cli, tmp_path):
    """Ingests fixes through a new file, and expects success."""

    def ingest(store, fixes, *options):
        path = tmp_path / f"{uuid4().hex}.parquet"
        fixes.write_parquet(path)
        outcome = cli("ingest", path, "--store", store, *options)
        assert outcome.code == 0, outcome.err
        return outcome

    return ingest


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A simulated study as one file and in ten-day chunks, and what one run makes of it."""
    folder = tmp_path_factory.mktemp("study")
    (scenario := folder / "scenario.toml").write_text(SCENARIO)
    fixes = pl.concat(batch.load().fixes for batch in open_study([scenario], Settings()).source.batches)
    fixes.write_parquet(whole := folder / "whole.parquet")
    tables = run_study(open_study([whole], Settings()), jobs=1).tables
    assert all(len(tables[name]) for name in ("changes", "gaps", "timeslots", "predictions"))
    return Study(scenario, whole, ten_day_chunks(fixes, folder), tables)
