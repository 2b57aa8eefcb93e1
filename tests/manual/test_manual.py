"""The manual's examples work, its links lead somewhere, and its reference pages are current."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from mobsim.settings import Settings
from mobsim.settings.corrections import read_corrections
from mobsim.simulate import load_scenario, parse_scenario
from mobsim.tui.keys import default_keys, read_keys
from tests.engine.tracks import commuter
from tests.manual.references import keys_file
from tests.readers import writers
from tests.roads.towns import blocks

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PRELUDE = """
mobsim() {
    case ${1-replay} in
        replay | serve) python -m tests.manual.in_terminal "$@" ;;
        *) python -m mobsim "$@" ;;
    esac
}
"""


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    """What the examples suppose that the reader has."""
    folder = tmp_path_factory.mktemp("own")
    writers.write("gpx", writers.walk(50), folder / "gpx_folder/day.gpx")
    writers.write("google_records", writers.walk(50), folder / "Takeout/Records.json")
    shutil.make_archive(folder / "takeout", "zip", folder, "Takeout")
    for name in ("anna", "ben"):
        commuter(9).record(60, 600, user_id=name).write_csv(folder / f"{name}.csv")
    (folder / "recordings").mkdir()
    fixes = commuter().record()
    fixes.write_csv(folder / "recordings/track.csv")
    (folder / "corrections.toml").touch()
    fixes.write_csv(folder / "track.csv")
    fixes.rename({"tracked_at": "when", "user_id": "device_id"}).write_csv(folder / "study.csv")
    blocks().save(folder / "roads.osm")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_work(page, own_files, tmp_path, monkeypatch, cli):
    shutil.copytree(own_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    latest = {}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        latest[language] = code
        if language == "python":
            exec(code, {"__name__": "example"})
        elif language == "toml":
            check_toml(code, cli)
        elif language == "sh" and "pip install" not in code:  # `.ci/run` is the test of installing
            for name, suffix in re.findall(r"(\w+\.(toml|csv))\b", code):  # a file that the page has just shown
                if suffix in latest and not Path(name).exists():
                    Path(name).write_text(latest[suffix], encoding="utf-8")
            run_shell(code)


def check_toml(code, cli):
    values, path = tomllib.loads(code), Path("example.toml")
    path.write_text(code, encoding="utf-8")
    if "expect" in values:
        assert cli("test", path, "--jobs", 1).code == 0
    elif "weeks" in values:
        load_scenario(path)
    elif "notes" in values:
        parse_scenario({"weeks": 20, "people": [{"name": "a", "profile": "student"}], **values})
    elif "ignored" in values:
        read_corrections(path)
    else:
        Settings().updated(values)


def run_shell(code):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    code = re.sub(r"(--port |127\.0\.0\.1:)8\d\d\d", rf"\g<1>{port}", code)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(Path.cwd() / "cache")}
    script = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + PRELUDE + code
    done = subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, code + done.stdout[-2000:] + done.stderr[-2000:]


@pytest.mark.parametrize("page", [*PAGES, *sorted((ROOT / "docs/figures").glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("page", ["settings", "tables"])
def test_the_reference_pages_are_current(cli, page):
    written = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    assert written == cli(page).out, "Run: python -m tests.manual.references"


def test_the_keys_file_is_current_and_sets_every_default():
    path = ROOT / "docs/keys.toml"
    assert path.read_text(encoding="utf-8") == keys_file(), "Run: python -m tests.manual.references"
    assert read_keys(path) == default_keys()
