"""A few seconds of live topics, for init and check."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import rclpy
from rclpy.node import Node

from crossview_core.rig import Rig
from crossview_core.ros.camera_inputs import CameraInputs, published_images
from crossview_core.ros.process import ros_context
from crossview_core.step import Frame

DISCOVERY_S = 3.0
LISTENING_S = 6.0


@contextmanager
def listener() -> Iterator[Node]:
    finished = False
    with ros_context([]):
        yield rclpy.create_node("crossview_check")
        finished = True
    if not finished:
        raise SystemExit(130)


def live_image_topics() -> list[str]:
    with listener() as node:
        time.sleep(DISCOVERY_S)
        return published_images(node)


def live_frames(rig: Rig) -> dict[str, list[Frame]]:
    """Each camera's last frames. What is wrong with its topic or its clock is logged."""
    relaxed = rig.model_copy(update={"sync": "newest"})
    with listener() as node, closing(CameraInputs(node, relaxed)) as inputs:
        deadline = time.monotonic() + LISTENING_S
        while time.monotonic() < deadline:
            rclpy.spin_once(node, timeout_sec=0.05)
            inputs.sync.compare_clocks(time.monotonic())
        return {
            name: [inputs.frame(name, a.t + feed.shift, a.message) for a in feed.waiting]
            for name, feed in inputs.sync.feeds.items()
        }
