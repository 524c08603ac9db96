import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from pycocotools import mask as coco
from safetensors.torch import load_file, save_file
from torch import nn

from crossview_core.errors import InputError
from crossview_core.geometry import match_boxes, wrap
from crossview_core.inputs.recording import Recording
from crossview_core.people import Person
from crossview_core.rig import Camera, Rig
from crossview_core.step import Shot
from crossview_tools import DEMO
from crossview_tools.evaluation import read_records
from wearer_id.perception.dinov2.networks import SideNetwork
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.models.detector import DetectorNetwork
from wearer_id.perception.soft_mask import SoftMask, distinct, separate_masks
from wearer_id.perception.weights import SHIPPED, load_weights, save_weights
from wearer_id.settings import WearerSettings
from wearer_id.tracking.views import Perception


@pytest.fixture(scope="module")
def demo():
    recording = Recording(DEMO)
    return recording.rig, next(recording.steps()), next(read_records(DEMO / "truth.jsonl.gz"))


def people_in(picture, role="fixed", **settings):
    rig = Rig(cameras={"a": Camera(role=role, video=Path())})
    return Perception(rig, WearerSettings(**settings)).update({"a": Shot.of(0, picture)})["a"]


def people_f(boxes, people):
    true = [person["box"] for person in people if not person.get("ignore")]
    return 2 * len(match_boxes(boxes, true)) / (len(boxes) + len(true))


@pytest.mark.parametrize("scale", [0.55, 1, 4])
def test_the_detector_finds_its_own_scale(demo, scale):
    _, step, truth = demo
    picture = cv2.resize(step.shots["drone"].picture, None, fx=scale, fy=scale)
    assert people_f(people_in(picture, "top").boxes / scale, truth["views"]["drone"]) > 0.85


@pytest.mark.parametrize(("camera", "role"), [("drone", "fixed"), ("fixed1", "top")])
def test_the_role_does_not_pick_the_detector(demo, camera, role):
    _, step, truth = demo
    assert people_f(people_in(step.shots[camera].picture, role).boxes, truth["views"][camera]) > 0.8


def test_a_hub_detector_runs_behind_the_same_interface(demo):
    _, step, truth = demo
    view = people_in(step.shots["fixed1"].picture, detector="facebook/detr-resnet-50")
    assert people_f(view.boxes, truth["views"]["fixed1"]) > 0.8
    assert all(person.mask and person.appearance for person in view.people)


def test_a_weights_folder_of_format_version_1_still_sees(demo, tmp_path):
    for name in ("top_detector", "overhead_reader", "side_reader"):
        stored = ["git", "show", f"b4ec6d1:wearer_id/weights/{name}.safetensors"]
        if (done := subprocess.run(stored, capture_output=True, cwd=SHIPPED)).returncode:
            pytest.skip("needs the project's git history")
        (tmp_path / f"{name}.safetensors").write_bytes(done.stdout)
    rig, step, truth = demo
    views = Perception(rig, WearerSettings(weights=str(tmp_path))).update(step.shots)
    for name in ("drone", "fixed1"):
        assert people_f(views[name].boxes, truth["views"][name]) > 0.8
        # Only the shipped reader gives an appearance.
        assert all(person.head and not person.appearance for person in views[name].people)


def test_people_are_found_after_a_picture_shrinks(demo):
    rig, step, truth = demo
    perception, picture = Perception(rig, WearerSettings()), step.shots["body1"].picture
    for n in range(10):
        scale = 2 if n < 5 else 0.4
        shot = Shot.of(n / 5, cv2.resize(picture, None, fx=scale, fy=scale))
        view = perception.update({"body1": shot})["body1"]
    assert people_f(view.boxes / 0.4, truth["views"]["body1"]) > 0.7


def test_an_appearance_vector_finds_its_owner_in_a_later_picture(demo):
    rig, *_ = demo
    steps, truths = list(Recording(DEMO).steps()), list(read_records(DEMO / "truth.jsonl.gz"))
    perception, seen = Perception(rig, WearerSettings()), []
    for n in (0, -1):
        true = {p["id"]: p["box"] for p in truths[n]["views"]["fixed1"] if p["visible"] > 0.7}
        shot = Shot.of(n, steps[n].shots["fixed1"].picture, [*map(Person, true.values())])
        people = perception.update({"fixed1": shot})["fixed1"].people
        seen.append(dict(zip(true, (person.appearance for person in people), strict=True)))
    first, last = seen
    likest = {id: max(last, key=lambda other: np.dot(first[id], last[other])) for id in first}
    right = [likest[id] == id for id in first.keys() & last.keys()]
    assert len(right) >= 4 and np.mean(right) >= 0.75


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
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, 8, 3, bias=False), nn.BatchNorm2d(8, momentum=1))
    network(pictures := 3 * torch.randn(1, 3, 64, 64) + 1)
    before = network.eval()(pictures)
    fold_batch_norms(network)
    assert not any(isinstance(module, nn.BatchNorm2d) for module in network.modules())
    assert torch.allclose(network(pictures), before, atol=1e-3)


def test_weights_of_another_model_are_refused_by_name(tmp_path):
    save_weights(nn.Linear(2, 2), tmp_path / "detector.safetensors")
    with pytest.raises(InputError, match=r"detector\.safetensors"):
        load_weights(DetectorNetwork(), "detector", tmp_path)


def test_a_file_with_half_an_adapter_is_refused(tmp_path):
    tensors = load_file(SHIPPED / "side_reader.safetensors")
    del tensors["adapter.3.up"]
    save_file(tensors, tmp_path / "side_reader.safetensors")
    with pytest.raises(InputError, match=r"side_reader\.safetensors"):
        load_weights(SideNetwork(), "side_reader", tmp_path)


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
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 40e6
