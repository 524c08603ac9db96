import cv2
import numpy as np
import pytest
import torch
from pycocotools import mask as coco
from safetensors.torch import load_file, save_file
from torch import nn
from wearer_id.perception.top_network import TopNetwork

from crossview_core.errors import InputError
from crossview_core.geometry import match_boxes, wrap
from crossview_core.inputs.recording import Recording
from crossview_core.people import Person
from crossview_core.rig import Rig
from crossview_core.step import Shot
from crossview_tools import DEMO
from crossview_tools.evaluation import read_records
from wearer_id.perception.dinov2.networks import SideNetwork
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.soft_mask import SoftMask, distinct, separate_masks
from wearer_id.perception.weights import SHIPPED, load_weights, save_weights
from wearer_id.settings import WearerSettings
from wearer_id.tracking.views import Perception


@pytest.fixture(scope="module")
def demo():
    recording = Recording(DEMO)
    return recording.rig, next(recording.steps()), next(read_records(DEMO / "truth.jsonl.gz"))


@pytest.mark.parametrize("scale", [0.55, 1, 4])
def test_the_top_detector_finds_its_own_scale(demo, scale):
    rig, step, truth = demo
    picture = cv2.resize(step.shots["drone"].picture, None, fx=scale, fy=scale)
    found = Perception(Rig(cameras={"drone": rig.cameras["drone"]}), WearerSettings()).update(
        {"drone": Shot.of(0, picture)}
    )["drone"]
    boxes = found.boxes / scale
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
        load_weights(TopNetwork(), "top_detector", tmp_path)


def test_a_pixel_that_two_masks_claim_goes_to_the_surer():
    soft = [SoftMask(np.full((8, 8), logit, np.float32), (-10, -10, 40, 40)) for logit in (1, 3, 2)]
    behind, front, outside = separate_masks(
        soft, [(0, 0, 6, 4), (4, 0, 6, 4), (50, 0, 5, 5)], (9, 9)
    )
    assert behind.pixels().sum(axis=0).tolist() == [4, 4, 4, 4, 0, 0]
    assert (front.left, front.width, front.pixels().all(), outside) == (4, 5, True, None)


def test_a_box_on_part_of_a_person_is_dropped_but_a_neighbour_is_not():
    whole = SoftMask(np.ones((8, 8), np.float32), (-10, -10, 40, 40))
    boxes = [(0, 0, 6, 12), (1, 0, 4, 4), (4, 0, 6, 12)]
    assert distinct([whole] * 3, boxes, (20, 20)) == [0, 2]


def masks_of_true_boxes(demo, masks):
    rig, step, truth = demo
    true = [person for person in truth["views"]["fixed1"] if not person.get("ignore")]
    camera = rig.cameras["fixed1"].model_copy(update={"people": "given"})
    shot = Shot.of(0, step.shots["fixed1"].picture, [Person(person["box"]) for person in true])
    perception = Perception(Rig(cameras={"a": camera}), WearerSettings(masks=masks))
    return perception.update({"a": shot})["a"], true


@pytest.mark.parametrize("masks", ["", "facebook/sam2.1-hiera-tiny"])
def test_masks_fit_the_people(demo, masks):
    view, true = masks_of_true_boxes(demo, masks)
    ours = [person.mask.in_picture(view.size) for person in view.people]
    assert coco.iou(ours, [p["mask"] for p in true], [0] * len(true)).diagonal().mean() > 0.7


def test_mask_r_cnn_is_read_from_a_folder_and_gives_the_person_class(demo, tmp_path):
    """With made-up weights that call every pixel a person, and nothing else anything."""
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    weights = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None).state_dict()
    weights["roi_heads.mask_predictor.mask_fcn_logits.weight"][:] = 0
    weights["roi_heads.mask_predictor.mask_fcn_logits.bias"][:] = 5 * (torch.arange(91) == 1) - 1
    torch.save(weights, tmp_path / "maskrcnn_test.pth")
    view, _ = masks_of_true_boxes(demo, str(tmp_path))
    assert view.people[0].mask.pixels().mean() > 0.95


def test_a_reader_saved_without_an_adapter_reads_dinov2_as_it_is(tmp_path):
    """As version 1 of the weights has it."""
    tensors = load_file(SHIPPED / "side_reader.safetensors")
    save_file(
        {k: v for k, v in tensors.items() if "adapter" not in k},
        tmp_path / "side_reader.safetensors",
    )
    old, shipped = (
        load_weights(SideNetwork(), "side_reader", folder) for folder in (tmp_path, None)
    )
    weight = torch.ones(1536, 384)
    assert torch.equal(old.adapter[0](weight), weight)
    assert not torch.equal(shipped.adapter[0](weight), weight)
    assert torch.equal(old.head_votes.weight, shipped.head_votes.weight)


def test_the_shipped_weights_stay_small():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 25e6
