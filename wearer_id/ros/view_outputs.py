"""One camera's outputs in standard messages."""

from array import array
from contextlib import ExitStack
from typing import Any

from sensor_msgs.msg import CompressedImage, Image

from crossview_core.drawing import label_image, thumbnail
from crossview_core.inputs.image_messages import jpeg_bytes
from crossview_core.people import View
from crossview_core.ros.managed_node import ManagedNode
from crossview_core.ros.on_demand import OnDemand, image_message
from crossview_core.step import Shot
from crossview_core.topics import token

try:
    from vision_msgs import msg as vision
except ModuleNotFoundError:
    vision = None

PREVIEW_QUALITY = 85


class ViewOutputs:
    def __init__(self, node: ManagedNode, stack: ExitStack, camera: str) -> None:
        self._labels = OnDemand(node, stack, Image, f"~/{token(camera)}/labels")
        self._detections = vision and OnDemand(
            node, stack, vision.Detection2DArray, f"~/{token(camera)}/detections"
        )

    def offer(self, view: View, header: Any) -> None:
        self._labels.offer(lambda: image_message(header, label_image(view)))
        if self._detections:
            self._detections.offer(_detections_message, view, header)


def preview_message(shot: Shot, header: Any) -> CompressedImage:
    """A small picture, for the co_interest node to draw on."""
    data = array("B", jpeg_bytes(thumbnail(shot.size, shot.picture), PREVIEW_QUALITY).tobytes())
    return CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data)


def _detections_message(view: View, header: Any) -> Any:
    message = vision.Detection2DArray(header=header)
    for person in view.people:
        detection = vision.Detection2D(header=header, id=str(person.id or ""))
        left, top, detection.bbox.size_x, detection.bbox.size_y = map(float, person.box)
        detection.bbox.center.position.x = left + detection.bbox.size_x / 2
        detection.bbox.center.position.y = top + detection.bbox.size_y / 2
        hypothesis = vision.ObjectHypothesis(class_id="person", score=float(person.score))
        detection.results = [vision.ObjectHypothesisWithPose(hypothesis=hypothesis)]
        message.detections.append(detection)
    return message
