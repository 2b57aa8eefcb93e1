"""Commands on the machines that CI runs on, and in terminals."""

import errno
import os
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import mobsim
from mobsim.detectors import Change, Verdict
from tests.engine.tracks import commuter

HOSTILE = "ann\x1b]0;owned\x07\x1b[2J\x9b"
HELPER = "from mobsim.support.compiled import inlined\n@inlined\ndef scale(x): return {} * x\n"
KERNEL = (
    "from mobsim.support.compiled import kernel\nfrom helper import scale\n@kernel\ndef run(x): return 2 * scale(x)"
)


def run_kernel(folder, factor, before=""):
    """What a new process makes of 2 * factor * 7, in a kernel whose helper is in another file."""
    (folder / "helper.py").write_text(HELPER.format(factor))
    if not (folder / "caller.py").exists():
        (folder / "caller.py").write_text(KERNEL)
    command = [sys.executable, "-Bc", f"{before}\nimport caller; print(caller.run(7))"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder)}
    return int(subprocess.run(command, env=environment, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def test_a_cached_kernel_follows_edits_to_what_it_calls(tmp_path):
    assert run_kernel(tmp_path, 3) == 42
    assert list(tmp_path.rglob("*.nbc"))
    assert run_kernel(tmp_path, 5) == 70


@pytest.mark.parametrize(
    "obstacle",
    [
        # No folder can be made, as on a read-only install with a read-only home.
        "import os\ndef refuse(*_, **__): raise OSError(30, 'Read-only file system')\nos.makedirs = refuse",
        # Files can be made and not filled, as on a full disk.
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))",
    ],
)
def test_kernels_run_without_a_cache(tmp_path, obstacle):
    assert run_kernel(tmp_path, 3, obstacle) == 42
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize(
    ("error", "code", "words"),
    [(ZeroDivisionError(), 70, "fault of mobsim's own"), (OSError(errno.ENOSPC, "No space left"), 2, "No space left")],
)
def test_a_crash_is_not_taken_for_an_unmet_expectation(cli, monkeypatch, tmp_path, error, code, words):
    def crash(*_):
        raise error

    monkeypatch.setattr(import_module("mobsim.engine"), "measure", crash)
    commuter().record(60, 600).write_parquet(tmp_path / "a.parquet")
    outcome = cli("run", tmp_path / "a.parquet", "--out", tmp_path / "out")
    assert outcome.code == code and words in outcome.err


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_leaves_no_copy_of_the_fixes(tmp_path, number):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    # The signal comes while the fixes are on disk beside the file that they are to become.
    program = (
        "import os, mobsim.cli, mobsim.output.tabular as tabular\n"
        f"tabular.write_table = lambda *_, **__: os.kill(os.getpid(), {int(number)})\nmobsim.cli.main()"
    )
    commuter().record(60, 600).write_csv(tmp_path / "a.csv")
    words = [sys.executable, "-c", program, "convert", tmp_path / "a.csv", "--out", scratch / "all.csv"]
    assert subprocess.run(words, env={**os.environ, "TMPDIR": str(scratch)}).returncode == 128 + number
    assert not list(scratch.iterdir())


def test_control_characters_never_reach_the_terminal(cli, tmp_path):
    fixes, store, scenario = tmp_path / "a.parquet", tmp_path / "s.db", tmp_path / "s.toml"
    commuter().record(60, 600, user_id=HOSTILE).write_parquet(fixes)
    scenario.write_text(
        'title = "ann\\u001b[2J"\nweeks = 1\npeople = [{name = "a", profile = "student"}]\nexpect.rejected_weeks = [1]'
    )
    for words in (
        ("run", fixes, "--out", tmp_path / "out"),
        ("ingest", fixes, "--store", store, "--flush"),
        ("forget", HOSTILE, "--store", store),
        ("forget", HOSTILE, "--store", store),
        ("test", scenario),
    ):
        said = "".join(cli(*words)[1:])
        assert "ann" in said and not set(said) & set("\x1b\x07\x9b"), words


@pytest.mark.parametrize("words", ["", "export", "train modes"])
def test_help_shows_no_value_after_a_flag(cli, words):
    shown = cli(*words.split(), "--help").out
    assert "--help" in shown and "<bool>" not in shown


class Always:
    def __init__(self, kind="holiday"):
        self.kind = kind

    def judge(self, history):
        return Verdict(Change(history.current.label, history.current.label, self.kind, history.user_id))


def test_python_takes_a_detector_as_an_object_or_a_class():
    fixes = commuter().record(60, 600)
    assert mobsim.run(fixes, detector=Always("other"))["changes"]["kind", "explanation"].row(0) == ("other", "a")
    assert next(mobsim.replay(fixes, detector=Always)).verdict.change.kind == "holiday"
    with pytest.raises(mobsim.InputError, match="method judge"):
        mobsim.run(fixes, detector=3)


def test_the_package_and_a_frame_introduce_themselves():
    assert {"run", "replay", "InputError"} <= set(dir(mobsim)) and "import_module" not in dir(mobsim)
    shown = repr(next(mobsim.replay(commuter().record(60, 600))))
    assert "2024-W02" in shown and "10 trips" in shown and len(shown) < 600


def test_a_terminal_that_closes_and_hangs_up_twice_leaves_nothing_behind(tmp_path):
    program = (
        "import os, signal, sys, time; from mobsim.cli.exits import exit_codes\n"
        "with exit_codes():\n"
        "    try: print('ready', flush=True); time.sleep(60)\n"
        "    finally: print('progress', flush=True); signal.raise_signal(signal.SIGHUP); os.remove(sys.argv[1])"
    )
    (copy := tmp_path / "copy").touch()
    terminal, line = os.openpty()
    with subprocess.Popen([sys.executable, "-c", program, copy], stdout=line, stderr=line) as process:
        os.close(line)
        said = b""
        while b"\n" not in said:
            said += os.read(terminal, 100)
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, copy.exists()) == (129, False)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_log_on_a_full_disk_does_not_change_the_exit_code():
    program = "from mobsim.cli.exits import exit_codes\nwith exit_codes(): 1 / 0"
    with Path("/dev/full").open("w") as log:
        assert subprocess.run([sys.executable, "-c", program], stderr=log).returncode == 70
