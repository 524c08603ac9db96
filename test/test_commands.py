import json
import signal
import subprocess
import sys
import time

import av
import pytest

from crossview_tools import DEMO
from crossview_tools.evaluation import evaluate

COMMAND = [sys.executable, "-m", "crossview_tools"]


def crossview(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


def records(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


def frames(out):
    with av.open(out / "annotated.mp4") as video:
        return [frame.time for frame in video.decode()]


def simulated(out, seconds):
    noise = ["--box-noise", 0.015, "--yaw-noise", 8, "--no-track-numbers"]
    crossview("simulate", "--format", "boxes", "--out", out, "--seconds", seconds, *noise)
    return out


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("boxes"), seconds=7)


def test_run_then_eval(recording, tmp_path):
    done = crossview("run", recording, "--out", tmp_path)
    assert "Wearer of body1: person" in done.stdout
    assert [record["frame"] for record in records(tmp_path)] == list(range(1, 71))
    assert frames(tmp_path) == pytest.approx([n / 10 for n in range(70)])
    scores = json.loads(crossview("eval", tmp_path, recording / "truth.jsonl.gz", "--json").stdout)
    assert scores["wearer_accuracy"] > 0.8
    assert scores["cip_f"] > 0.7


def test_single_frame_keeps_no_memory(recording, tmp_path):
    crossview("run", recording, "--out", tmp_path, "--no-video", "--single-frame")
    assert not (tmp_path / "annotated.mp4").exists()
    for record in records(tmp_path):
        ids = [person["id"] for person in record["views"]["drone"]]
        assert ids == list(range(1, len(ids) + 1))


def test_earlier_results_are_replaced_only_on_request(recording, tmp_path):
    (tmp_path / "results.jsonl").write_text("precious")
    refused = crossview("run", recording, "--out", tmp_path)
    assert refused.returncode == 1
    assert "--overwrite" in refused.stderr
    assert crossview("run", recording / "nothing.yaml", "--out", tmp_path, "--overwrite").returncode
    assert (tmp_path / "results.jsonl").read_text() == "precious"
    crossview("run", recording, "--out", tmp_path, "--overwrite", "--no-video")
    assert len(records(tmp_path)) == 70


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interrupted_run_keeps_its_finished_steps(tmp_path, stop):
    long = simulated(tmp_path / "long", seconds=60)
    results = tmp_path / "results.jsonl"
    with subprocess.Popen([*COMMAND, "run", long, "--out", tmp_path]) as process:
        while process.poll() is None and not (results.exists() and results.stat().st_size > 2e4):
            time.sleep(0.02)
        process.send_signal(stop)
    kept = [record["frame"] for record in records(tmp_path)]
    assert 0 < len(kept) < 600
    assert kept == list(range(1, len(kept) + 1))
    if stop == signal.SIGKILL:
        assert len(frames(tmp_path)) >= len(kept) - 3
    else:
        assert process.returncode == 130 and (tmp_path / "report.html").exists()
        assert len(frames(tmp_path)) == len(kept)


def test_bad_input_gives_one_line(recording, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"frame": 1}\n{"frame": 2, "views": {"a": [{}]}}')
    (tmp_path / "broken.mcap").write_text("no bag")
    rig = recording / "rig.yaml"
    for arguments, expected in [
        (["run", recording / "rig.yml", "--out", tmp_path], "rig.yaml"),
        (["run", tmp_path / "broken.mcap", "--out", tmp_path], "--rig"),
        (["run", tmp_path / "broken.mcap", "--rig", rig, "--out", tmp_path], "cannot read the bag"),
        (["run", recording, "--out", rig], "takes a folder"),
        (["eval", tmp_path / "bad.jsonl", recording / "truth.jsonl.gz"], "line 2"),
        (["simulate", "--out", recording, "--format", "boxes"], "not empty"),
        (["simulate", "--out", tmp_path / "s", "--cameras", "kite"], "drone, head, chest, fixed"),
        (["train", "side_reader", "--out", tmp_path], "--assets"),
        (["demo", "--out", tmp_path, "--device", "cuda:99"], "use auto or cpu"),
    ]:
        done = crossview(*arguments)
        assert done.returncode == 1
        [line] = done.stderr.splitlines()
        assert expected in line


def test_the_demo_finds_wearers_and_the_cip_from_pixels(tmp_path):
    done = crossview("demo", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Running the networks on" in done.stderr and "warning" not in done.stderr
    assert len(frames(tmp_path)) == len(records(tmp_path))
    assert sum(file.stat().st_size for file in DEMO.iterdir()) < 4e6
    scores = evaluate(tmp_path, DEMO / "truth.jsonl.gz")
    assert scores["wearer_accuracy"] > 0.8
    assert scores["wearer_wrong_rate"] < 0.03
    assert scores["cip_f"] > 0.6
    assert scores["people_mask_iou"] > 0.65
    assert scores["yaw_error_deg"] < 25


def test_bench_accounts_for_the_time_and_scores_both_runs(recording):
    runs = json.loads(crossview("bench", recording, "--steps", 70, "--json").stdout)
    for run in (runs["default"], runs["plain"]):
        stages = [run[f"{name}_ms"] for name in ("perceive", "register", "co_interest")]
        assert min(stages) > 0 and sum(stages) < 1000 / run["steps_per_s"]
        assert run["wearer_accuracy"] > 0.8
