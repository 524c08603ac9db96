"""Rendering and training; these need the avatars and textures."""

import numpy as np
import pytest

from crossview_core.recording.recording import Recording
from crossview_tools.evaluation import read_records

pytest.importorskip("moderngl", reason="needs the 'render' extra")

from crossview_tools.simulation.assets import load_assets
from crossview_tools.simulation.film import film
from crossview_tools.simulation.pose import Pose, apply_pose
from crossview_tools.training.train import TRAINERS, train_network
from wearer_id.perception.crop_reader import CropReader
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.top_detector import TopDetector


@pytest.mark.parametrize("head_deg", [0, 70, 200])
def test_the_nose_points_where_the_label_says(assets, head_deg):
    avatar = load_assets(assets).avatars[2]
    nose = np.argmax(avatar.mesh.positions[:, 0] * (avatar.share("Head") > 0.9))
    mesh, head = apply_pose(avatar, Pose(torso_deg=head_deg - 50, head_deg=head_deg))
    ahead = (mesh.positions[nose] - head)[:2]
    expected = np.cos(np.radians(head_deg)), np.sin(np.radians(head_deg))
    assert ahead / np.linalg.norm(ahead) == pytest.approx(expected, abs=0.1)


def test_a_simulated_recording_opens_and_hides_each_wearer_from_their_camera(assets, tmp_path):
    film(assets, tmp_path, seed=3, seconds=0.2, people=5)
    assert [len(step.shots) for step in Recording(tmp_path).steps()] == [4, 4]
    truth = next(read_records(tmp_path / "truth.jsonl.gz"))
    assert len(truth["views"]["drone"]) == 5
    for camera, wearer in truth["wearers"].items():
        assert wearer["id"] not in [person["id"] for person in truth["views"][camera]]


@pytest.mark.parametrize("name", TRAINERS)
def test_training_writes_weights_that_load(assets, tmp_path, name):
    scores = train_network(name, assets, tmp_path, "auto", seed=0, effort=0.002)
    assert scores and np.isfinite(list(scores.values())).all()
    assert [file.stem for file in tmp_path.iterdir()] == [name]
    (TopDetector if name == "top_detector" else CropReader)(Runtime.choose(), tmp_path)
