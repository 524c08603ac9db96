"""Failures, mistakes and other processes cost no user a file."""

import os
import pty
import subprocess
import sys
import time

import pytest
from test_commands import COMMAND, crossview, frames, records, simulated

from crossview_core.safe_files import sole_writer

ON_A_FULL_DISK = """
import resource
import crossview_tools.cli, crossview_tools.rig_draft
resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))
crossview_tools.cli.main()
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("boxes"), seconds=1)


def names(folder):
    return sorted(file.name for file in folder.iterdir())


def test_a_rig_survives_a_write_that_fails(recording):
    before, rig = names(recording), recording / "rig.yaml"
    assert not crossview("init", rig, "--overwrite").returncode
    text, command = rig.read_text(), [sys.executable, "-c", ON_A_FULL_DISK]
    done = subprocess.run([*command, "init", rig, "--overwrite"], capture_output=True, text=True)
    assert done.returncode == 1 and "File too large" in done.stderr
    assert (rig.read_text(), names(recording)) == (text, before)


def test_overwrite_removes_our_outputs_and_no_others(recording, tmp_path):
    assert not crossview("run", recording, "--out", tmp_path, "--bag").returncode
    assert not crossview(
        "run", recording, "--out", tmp_path, "--overwrite", "--no-video"
    ).returncode
    assert names(tmp_path) == ["episodes.csv", "results.jsonl"]
    (tmp_path / "results_bag").mkdir()
    own = [tmp_path / name for name in ("report.html", "annotated.mp4", "results_bag/mine.mcap")]
    for file in own:
        file.write_text("mine")
    assert not crossview(
        "run", recording, "--out", tmp_path, "--overwrite", "--no-video"
    ).returncode
    refused = crossview("run", recording, "--out", tmp_path, "--overwrite")
    assert refused.returncode == 1 and "not as crossview wrote it" in refused.stderr
    assert [file.read_text() for file in own] == ["mine"] * 3 and len(records(tmp_path)) == 10


def test_a_second_run_on_one_folder_is_refused(recording, tmp_path):
    with sole_writer(tmp_path):
        done = crossview("run", recording, "--out", tmp_path, "--overwrite")
    assert done.returncode == 1 and "another crossview is writing" in done.stderr
    assert not names(tmp_path)


def test_a_terminal_that_closes_leaves_a_report_and_a_video(tmp_path):
    long, results = simulated(tmp_path / "long", seconds=60), tmp_path / "results.jsonl"
    terminal, line = pty.openpty()
    command = ["setsid", "--wait", "--ctty", *COMMAND, "run", long, "--out", tmp_path]
    with subprocess.Popen(command, stdin=line, stdout=line, stderr=line) as process:
        while process.poll() is None and not (results.exists() and results.stat().st_size):
            time.sleep(0.02)
        os.close(terminal)
    assert 0 < len(frames(tmp_path)) == len(records(tmp_path)) < 600
    assert (tmp_path / "report.html").read_text().rstrip().endswith(">")
