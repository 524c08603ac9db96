"""The speed-ups change no result by much. How fast they are is for crossview bench to say."""

import threading
from copy import deepcopy
from itertools import islice

import numpy as np
import pytest
import torch
from boxes_only import simulate
from torch.nn.functional import cosine_similarity
from wearer_id.perception.focus import SURVEY_EVERY, Focus, Look
from wearer_id.perception.top_network import TopNetwork, peaks

from crossview_core.inputs.recording import Recording
from crossview_core.people import View
from crossview_core.results import to_record
from crossview_core.scene import Attention
from crossview_lab.benchmark.layout_search import search_wearer
from crossview_lab.simulation.scenario import Noise
from crossview_tools import DEMO
from wearer_id.perception.crops import BODY_CROP, body_window, crop
from wearer_id.perception.dinov2.backbone import Backbone
from wearer_id.perception.dinov2.networks import OverheadNetwork
from wearer_id.perception.dinov2.readers import OverheadReader, SideReader
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.int8.resnet import Int8ResNet
from wearer_id.perception.int8.sample import sample_crops, sample_picture
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import load_weights
from wearer_id.pipeline import WearerPipeline
from wearer_id.tracking.camera_threads import CameraThreads

CPU = Runtime(torch.device("cpu"), torch.float32)
needs_avx2 = pytest.mark.skipif(not Runtime.choose("cpu").int8, reason="the CPU has no AVX2")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(scope="module")
def shots():
    return next(Recording(DEMO).steps()).shots


@needs_avx2
@torch.no_grad()
def test_a_resnet_in_8_bits_sees_what_it_saw_in_32(shots):
    resnet = CPU.adopt(fold_batch_norms(load_weights(TopNetwork(), "top_detector"))).backbone
    quick, picture = Int8ResNet(resnet, CPU.upload([sample_picture()]), 3), shots["fixed1"].picture
    for ours, true in zip(quick(x := CPU.upload([picture])), resnet(x), strict=True):
        assert (ours - true).norm() < 0.15 * true.norm()


@needs_avx2
@torch.no_grad()
def test_dinov2_in_8_bits_sees_what_it_saw_in_32(shots):
    quick = deepcopy(backbone := CPU.adopt(Backbone()))
    quick.quantise(CPU.upload([*sample_crops(BODY_CROP)]))
    windows = [body_window((x, 150, 100, 250)) for x in range(0, 900, 150)]
    crops = CPU.upload([crop(shots["body1"].picture, window, BODY_CROP) for window in windows])
    assert cosine_similarity(quick(crops), backbone(crops), dim=2).mean() > 0.97


@torch.no_grad()
def test_our_networks_run_without_a_word_from_the_host():
    """A tensor on the meta device has no values to ask for, and CUDA graphs allow no asking."""
    runtime = Runtime(torch.device("meta"), torch.float16)
    bodies, heads = (torch.empty(8, *size, 3, device="meta") for size in ((140, 70), (84, 84)))
    side = SideReader(runtime, None)
    assert side._head(side._body(bodies)[2], heads)[0].shape == (8, 2)
    assert OverheadReader(runtime, None)._forward(heads)[0].shape == (8, 42, 42)
    top = runtime.adopt(TopNetwork())
    assert peaks(top(runtime.normalised(heads[:, :80, :80]))[0]).shape == (250, 5)


@needs_gpu
def test_a_replayed_network_answers_as_an_eager_one():
    runtime = Runtime.choose("cuda", graphs=True)
    network, rng = runtime.adopt(OverheadNetwork().foot), np.random.default_rng(0)
    replayed, eager = (
        runtime.stage(lambda x: [network(x.half())], True, replayable) for replayable in (1, 0)
    )
    for rows in (3, 5, 20, 2, 17, 8):
        inputs = rng.normal(size=(rows, network.in_features))
        assert replayed(inputs)[0] == pytest.approx(eager(inputs)[0], abs=1e-2)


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


@pytest.mark.parametrize("role", ["body", "fixed"])
def test_the_detector_keeps_known_people_in_sight_and_looks_at_everything_now_and_then(role):
    focus, boxes = Focus(role, thrifty=True), np.array([[500, 300, 40, 120], [700, 320, 50, 150]])
    focus.note(boxes)
    looks = [focus.look((1280, 720), 0.55) for _ in range(SURVEY_EVERY)]
    assert looks.count(Look()) == 1
    for rows, columns, _ in looks:
        seen = np.zeros((720, 1280), bool)
        seen[rows, columns] = True
        assert all(seen[y : y + h, x : x + w].all() for x, y, w, h in boxes)


def test_the_papers_search_finds_the_wearer_among_exact_boxes():
    right = 0
    for seed in range(6):
        _, [(step, truth)] = simulate(seed, 0.1, Noise(), people=12, cameras=("drone", "head"))
        top, body = (View("top", 0, shot.size, shot.people) for shot in step.shots.values())
        [true] = (p for p in truth["views"]["drone"] if p["id"] == truth["wearers"]["body1"]["id"])
        found = search_wearer(top, body)
        right += found is not None and np.allclose(top.boxes[found], true["box"], atol=1)
    assert right >= 3
