"""Each camera's picture with the results drawn in, and all of them side by side."""

from collections import deque
from contextlib import ExitStack
from typing import Any

from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from crossview_core.arrays import Picture
from crossview_core.drawing import draw_view, mosaic, thumbnail
from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import message_picture
from crossview_core.limits import MAX_CAMERAS
from crossview_core.ros.managed_node import ManagedNode
from crossview_core.ros.on_demand import OnDemand, image_message
from crossview_core.scene import Attention
from crossview_core.topics import preview_topic, token

KEPT_PREVIEWS = 30


class _Camera:
    def __init__(self, node: ManagedNode, stack: ExitStack, name: str) -> None:
        self.overlay = OnDemand(node, stack, Image, f"~/{token(name)}/overlay")
        self.previews: deque[CompressedImage] = deque(maxlen=KEPT_PREVIEWS)
        self.subscription: Subscription | None = None

    def preview(self, header: Any) -> CompressedImage | None:
        return next((p for p in reversed(self.previews) if p.header.stamp == header.stamp), None)


class Overlays:
    """Asks for a camera's previews only while somebody listens."""

    def __init__(self, node: ManagedNode, stack: ExitStack) -> None:
        self._node, self._stack = node, stack
        self._all = OnDemand(node, stack, Image, "~/overlay")
        self._cameras: dict[str, _Camera] = {}
        self._pending: tuple[Attention, Any] | None = None
        stack.callback(self._stop_listening)

    def show(self, attention: Attention, source: Any) -> None:
        self._draw(patient=False)
        for name in [*attention.scene.views, *attention.scene.wearers]:
            if name not in self._cameras and len(self._cameras) < MAX_CAMERAS:
                self._cameras[name] = _Camera(self._node, self._stack, name)
        for name, camera in self._cameras.items():
            self._listen(name, self._all.wanted or camera.overlay.wanted)
        self._pending = (attention, source)
        self._draw(patient=True)

    def _stop_listening(self) -> None:
        for name in self._cameras:
            self._listen(name, False)

    def _listen(self, name: str, wanted: bool) -> None:
        camera = self._cameras[name]

        def receive(preview: CompressedImage) -> None:
            camera.previews.append(preview)
            self._draw(patient=True)

        if wanted and not camera.subscription:
            camera.subscription = self._node.create_subscription(
                CompressedImage, preview_topic(name), receive, 5
            )
        elif camera.subscription and not wanted:
            self._node.destroy_subscription(camera.subscription)
            camera.subscription = None
            camera.previews.clear()

    def _draw(self, patient: bool) -> None:
        """A preview may come after its scene. It is waited for until the next scene."""
        if not self._pending:
            return
        attention, source = self._pending
        cameras = {name: camera for name, camera in self._cameras.items() if camera.subscription}
        headers = {view.camera: view.header for view in source.views if view.camera in cameras}
        previews = {name: cameras[name].preview(header) for name, header in headers.items()}
        if patient and any(cameras[name].previews and not p for name, p in previews.items()):
            return
        self._pending, tiles = None, {}
        for name, preview in previews.items():
            tiles[name] = thumbnail(attention.scene.views[name].size, _picture(preview))
            draw_view(tiles[name], name, attention)
            cameras[name].overlay.offer(image_message, headers[name], tiles[name])
        self._all.offer(lambda: image_message(source.header, mosaic(list(self._cameras), tiles)))


def _picture(preview: CompressedImage | None) -> Picture | None:
    try:
        return preview and message_picture(preview)
    except InputError:
        return None
