"""Outputs that are built only while somebody listens."""

from array import array
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.publisher import Publisher
from sensor_msgs.msg import Image

from crossview_core.arrays import Array
from crossview_core.ros.managed_node import ManagedNode


class OnDemand:
    def __init__(self, node: ManagedNode, stack: ExitStack, kind: type, topic: str) -> None:
        self._publisher: Publisher = node.publisher(stack, kind, topic, depth=2)

    @property
    def wanted(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def offer(self, build: Callable[..., Any], *arguments: Any) -> None:
        if self.wanted:
            self._publisher.publish(build(*arguments))


def image_message(header: Any, pixels: Array) -> Image:
    """rgb8, or mono16."""
    return Image(
        header=header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding="rgb8" if pixels.ndim == 3 else "mono16",
        step=pixels[0].nbytes,
        data=array("B", pixels.tobytes()),
    )
