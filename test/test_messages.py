"""What our messages carry, and which are refused."""

from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest
from boxes_only import simulate, without

from co_interest.pipeline import InterestPipeline
from crossview_core import messages
from crossview_core.drawing import draw_label
from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import absent_topic, stamp_seconds
from crossview_core.mask import Mask
from crossview_core.message_types import header_message
from crossview_core.people import Angle, Person, View
from crossview_core.scene import CameraPose, Scene
from wearer_id.pipeline import WearerPipeline

HEADER = header_message(5, "a")
SOUND = Person((10, 10, 20, 30), 0.9, id=1, mask=Mask.of(np.ones((30, 20)), 10, 10))


def scene_of(person=SOUND, **changes):
    views = {"a": View("top", 5, (64, 48), [person])}
    scene = Scene(5, views, {}, "a", {1: (0, 0)}, {"a": CameraPose(0, 0, 90)})
    return replace(scene, **changes)


def sent(scene):
    return messages.scene_message(scene, HEADER, dict.fromkeys(scene.views, HEADER))


def test_a_sound_scene_comes_back_as_it_was():
    assert messages.read_scene(sent(scene_of())) == scene_of()


@pytest.mark.parametrize(
    "fault",
    [
        {"score": nan},
        {"box": (10, 10, inf, 30)},
        {"box": (10, 10, 1e12, 30)},
        {"head": Angle(inf, 10)},
        {"foot": (nan, 1)},
        {"mask": replace(SOUND.mask, left=60)},
        {"mask": replace(SOUND.mask, top=-1)},
        {"mask": replace(SOUND.mask, width=2)},
        {"mask": replace(SOUND.mask, counts="é")},
    ],
    ids=str,
)
def test_a_person_that_cannot_be_is_refused_on_both_topics(fault):
    scene = scene_of(replace(SOUND, **fault))
    with pytest.raises(InputError, match="dropped"):
        messages.read_scene(sent(scene))
    with pytest.raises(InputError, match="dropped"):
        messages.read_sightings(5, messages.sightings_message("a", scene.views["a"], HEADER))


@pytest.mark.parametrize(
    "fault",
    [
        {"places": {1: (nan, 0)}},
        {"poses": {"b": CameraPose(0, 0, 0)}},
        {"ground": "b"},
        {"views": {"a": View("kite", 5, (64, 48), [])}},
        {"views": {"a": View("top", 5, (0, 0), [])}},
    ],
    ids=str,
)
def test_a_scene_that_does_not_add_up_is_refused(fault):
    with pytest.raises(InputError, match="dropped"):
        messages.read_scene(sent(scene_of(**fault)))


def test_a_step_is_stamped_on_one_clock_whoever_leads():
    assert messages.step_header(5, HEADER) is HEADER
    assert stamp_seconds(messages.step_header(12.5, HEADER).stamp) == 12.5


def test_a_heading_that_is_only_carried_on_states_a_growing_doubt():
    rig, steps = simulate(0, 5, people=12)
    pipeline, stds = WearerPipeline(rig), []
    for n, (step, truth) in enumerate(steps):
        step = without(step, truth, lambda camera, _, n=n: camera == "body1" and n >= 35)
        step.shots["body1"] = replace(step.shots["body1"], pan=0.0)
        heading = sent(pipeline.update(step)).wearers[0].heading
        stds.append(np.degrees(heading.std))
    assert stds[34] < 6 and stds[37] < stds[42] < stds[47] and stds[47] > 9


def test_a_change_of_ground_is_not_taken_for_a_walk():
    pipeline = InterestPipeline(live=True)
    pipeline.update(scene_of())
    views = {"b": View("top", 5.1, (64, 48), [SOUND])}
    pipeline.update(Scene(5.1, views, {}, "b", {1: (30, 0)}, {"b": CameraPose(0, 0, 90)}))
    assert pipeline._method._velocities({1: 30 + 0j}, 0.1) == {1: 0}


@pytest.mark.parametrize("corner", [(20, -3), (95, 20), (-30, 20)])
def test_a_label_at_the_pictures_edge_stays_whole(corner):
    def ink(corner):
        draw_label(canvas := np.zeros((60, 100, 3), np.uint8), "12 CIP", np.array(corner), (255,))
        return canvas.sum()

    assert ink(corner) == pytest.approx(ink((20, 30)), rel=0.03)


def test_a_silent_topic_is_not_offered_as_its_own_replacement():
    assert absent_topic("a", "/a", ["/a", "/b"]).count("/a") == 1
    assert absent_topic("a", "/a", ["/b"]).endswith("the image topics are /b")
