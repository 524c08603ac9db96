"""The speed-ups change no result by much. How fast they are is for crossview bench to say."""

import threading
from copy import deepcopy
from itertools import islice

import numpy as np
import pytest
import torch
from boxes_only import simulate
from torch.nn.functional import cosine_similarity

from crossview_core.geometry import match_boxes
from crossview_core.inputs.recording import Recording
from crossview_core.people import View
from crossview_core.results import to_record
from crossview_core.scene import Attention
from crossview_lab.benchmark.layout_search import search_wearer
from crossview_lab.simulation.scenario import Noise
from crossview_tools import DEMO
from wearer_id.perception.crops import body_window, crop
from wearer_id.perception.dense_detector import DenseDetector
from wearer_id.perception.dinov2.backbone import Backbone
from wearer_id.perception.dinov2.networks import BODY_CROP
from wearer_id.perception.int8.sample import sample_crops
from wearer_id.perception.regions import RegionPlanner
from wearer_id.perception.runtime import Runtime
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings
from wearer_id.tracking.camera_threads import CameraThreads
from wearer_id.tracking.views import Perception

CPU = Runtime(torch.device("cpu"), torch.float32)
needs_avx2 = pytest.mark.skipif(not Runtime.choose("cpu").int8, reason="the CPU has no AVX2")


@pytest.fixture(scope="module")
def shots():
    return next(Recording(DEMO).steps()).shots


@needs_avx2
@torch.no_grad()
def test_dinov2_in_8_bits_sees_what_it_saw_in_32(shots):
    quick = deepcopy(backbone := CPU.adopt(Backbone()))
    quick.quantise(CPU.upload([*sample_crops(BODY_CROP)]))
    windows = [body_window((x, 150, 100, 250)) for x in range(0, 900, 150)]
    crops = CPU.upload([crop(shots["body1"].picture, window, BODY_CROP) for window in windows])
    assert cosine_similarity(quick(crops), backbone(crops), dim=2).mean() > 0.97


def test_cameras_in_one_batch_give_what_each_gives_alone(shots):
    perception = Perception(Recording(DEMO).rig, WearerSettings(device="cpu"))
    alone = perception.update(shots)
    perception.reset()
    perception.batches_cameras = True
    for name, view in perception.update(shots).items():
        assert len(match_boxes(view.boxes, alone[name].boxes, 0.9)) == len(alone[name].people) > 0


def test_cameras_are_worked_on_side_by_side_with_a_share_of_the_cores():
    before, together = torch.get_num_threads(), threading.Barrier(2, timeout=60)
    torch.set_num_threads(2)

    def work():
        together.wait()
        return torch.get_num_threads()

    try:
        threads = CameraThreads(4)
        assert [task.result() for task in [threads.start(n, work) for n in range(4)]] == [1] * 4
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_working_ahead_gives_the_same_scenes_as_step_by_step():
    recording = Recording(DEMO)
    steps, pipeline = list(islice(recording.steps(), 6)), WearerPipeline(recording.rig)
    one_by_one = [to_record(Attention(pipeline.update(step), {}, []), 0, 0) for step in steps]
    pipeline.reset()
    assert [to_record(Attention(s, {}, []), 0, 0) for _, s in pipeline.stream(steps)] == one_by_one


def test_small_people_are_shown_large_enough_and_every_spot_is_searched_in_turn():
    planner, boxes = (
        RegionPlanner((1280, 720), DenseDetector.traits),
        np.array([[500, 300, 14, 28]]),
    )
    finest = np.zeros((72, 128))
    plans = [planner.plan(boxes) for _ in range(800)]
    for plan in plans:
        holding = [
            r for r in plan if r.left <= 500 < 514 <= r.right and r.top <= 300 < 328 <= r.bottom
        ]
        assert max(r.scale for r in holding) * 28 >= DenseDetector.traits.smallest_px - 0.1
        for left, top, right, bottom, scale in plan:
            area = finest[
                round(top / 10) : round(bottom / 10), round(left / 10) : round(right / 10)
            ]
            area[:] = area.clip(scale)
    assert finest.min() > 1.9
    assert np.median([sum(region.pixels for region in plan) for plan in plans]) < 1280 * 720 / 3


def test_the_papers_search_finds_the_wearer_among_exact_boxes():
    right = 0
    for seed in range(6):
        _, [(step, truth)] = simulate(seed, 0.1, Noise(), people=12, cameras=("drone", "head"))
        top, body = (View("top", 0, shot.size, shot.people) for shot in step.shots.values())
        [true] = (p for p in truth["views"]["drone"] if p["id"] == truth["wearers"]["body1"]["id"])
        found = search_wearer(top, body)
        right += found is not None and np.allclose(top.boxes[found], true["box"], atol=1)
    assert right >= 3
