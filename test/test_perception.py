import cv2
import numpy as np
import pytest
import torch
from torch import nn

from crossview_core.errors import InputError
from crossview_core.geometry import match_boxes, wrap
from crossview_core.recording.recording import Recording
from crossview_tools.cli import DEMO
from crossview_tools.evaluation import read_records
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.perception import Perception
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.top_detector import TopDetector
from wearer_id.perception.top_network import TopNetwork
from wearer_id.perception.weights import load_weights, save_weights
from wearer_id.settings import WearerSettings


@pytest.fixture(scope="module")
def demo():
    recording = Recording(DEMO)
    return recording.rig, next(recording.steps()), next(read_records(DEMO / "truth.jsonl.gz"))


@pytest.mark.parametrize("scale", [0.6, 1, 3])
def test_the_top_detector_finds_its_own_scale(demo, scale):
    _, step, truth = demo
    picture = cv2.resize(step.shots["drone"].picture, None, fx=scale, fy=scale)
    found = TopDetector(Runtime.choose(), None).detect({"drone": picture})["drone"]
    boxes = [np.divide(person.box, scale) for person in found if person.score >= 0.5]
    true = [person["box"] for person in truth["views"]["drone"]]
    assert 2 * len(match_boxes(boxes, true)) / (len(boxes) + len(true)) > 0.85


@pytest.mark.parametrize(
    "fast",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
        ),
    ],
)
def test_the_fast_path_agrees_with_the_plain_one(demo, fast):
    rig, step, _ = demo
    quick = Perception(rig, WearerSettings(device=fast)).update(step.shots)
    plain = Perception(rig, WearerSettings(device="cpu", plain=True)).update(step.shots)
    turns = [
        wrap(quick[name].people[a].head.deg - plain[name].people[b].head.deg)
        for name in plain
        for a, b in match_boxes(quick[name].boxes, plain[name].boxes).items()
    ]
    assert len(turns) > 0.85 * sum(len(view.people) for view in plain.values())
    assert np.median(np.abs(turns)) < 6


def test_folding_changes_no_output():
    network = load_weights(TopNetwork(), "top_detector").eval()
    pictures = torch.randn(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    before = network(pictures)
    fold_batch_norms(network)
    assert not any(isinstance(module, nn.BatchNorm2d) for module in network.modules())
    assert torch.allclose(network(pictures), before, atol=1e-3)


def test_weights_of_another_model_are_refused_by_name(tmp_path):
    save_weights(nn.Linear(2, 2), tmp_path / "top_detector.safetensors")
    with pytest.raises(InputError, match=r"top_detector\.safetensors"):
        TopDetector(Runtime.choose(), tmp_path)
