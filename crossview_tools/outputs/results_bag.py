"""The results as an MCAP bag of the messages that the nodes publish. It needs no ROS."""

from pathlib import Path
from typing import Any

from rosbags.rosbag2 import StoragePlugin, Writer

from crossview_core import messages
from crossview_core.message_types import header_message, serialised, typestore
from crossview_core.scene import Attention, Episode

BAG_FOLDER = "results_bag"
TOPICS = {
    "crossview/msg/Scene": "/wearer_id/scene",
    "crossview/msg/Wearers": "/wearer_id/wearers",
    "crossview/msg/Looks": "/co_interest/looks",
    "crossview/msg/CoInterests": "/co_interest/detections",
    "crossview/msg/Episode": "/co_interest/episodes",
}


class ResultsBag:
    def __init__(self, path: Path, epoch_s: float) -> None:
        """Stamps count from `epoch_s`, so that they line up with a bag that was read."""
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections = {
            kind: self._writer.add_connection(topic, kind, typestore=typestore())
            for kind, topic in TOPICS.items()
        }
        self._epoch_ns, self._header = round(epoch_s * 1e6) * 1000, header_message(0, "")

    def write(self, attention: Attention) -> None:
        scene = attention.scene
        self._header = header_message(scene.t, scene.ground or "", self._epoch_ns)
        headers = {n: header_message(view.t, n, self._epoch_ns) for n, view in scene.views.items()}
        source = messages.scene_message(scene, self._header, headers)
        self._add(source)
        self._add(messages.wearers_message(scene, source))
        self._add(messages.looks_message(attention, source))
        self._add(messages.detections_message(attention, source))

    def announce(self, episode: Episode) -> None:
        self._add(messages.episode_message(episode, self._header, self._epoch_ns))

    def close(self) -> None:
        self._writer.close()

    def _add(self, message: Any) -> None:
        time_ns = self._header.stamp.sec * 10**9 + self._header.stamp.nanosec
        self._writer.write(self._connections[message.__msgtype__], time_ns, serialised(message))
