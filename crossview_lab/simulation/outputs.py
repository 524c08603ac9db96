"""The three forms in which a simulated camera is stored."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from crossview_core.inputs.image_messages import jpeg_bytes
from crossview_core.results import Record
from crossview_core.step import Shot
from crossview_lab.simulation.world import World
from crossview_tools.video_writer import VideoWriter

BAG_FOLDER = "bag"
BAG_START_NS = 1_700_000_000 * 10**9


class Output(Protocol):
    sources: dict[str, Record]
    """Each camera's keys in the rig file."""

    def write(self, camera: str, frame: int, shot: Shot) -> None: ...


class Videos:
    def __init__(self, out: Path, world: World, stack: ExitStack) -> None:
        self.sources: dict[str, Record] = {name: {"video": f"{name}.mp4"} for name in world.mounts}
        self._videos = {
            name: stack.enter_context(
                closing(VideoWriter(out / source["video"], world.scenario.size, 25, "medium"))
            )
            for name, source in self.sources.items()
        }

    def write(self, camera: str, frame: int, shot: Shot) -> None:
        assert shot.picture is not None
        self._videos[camera].write(shot.t, shot.picture)


class Bag:
    def __init__(self, out: Path, world: World, stack: ExitStack) -> None:
        self.sources: dict[str, Record] = {
            name: {"topic": f"/{name}/image_raw/compressed"} for name in world.mounts
        }
        self._store = get_typestore(Stores.ROS2_JAZZY)
        self._image = self._store.types["sensor_msgs/msg/CompressedImage"]
        writer = Writer(out / BAG_FOLDER, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer = stack.enter_context(writer)
        self._connections = {
            name: writer.add_connection(
                source["topic"], self._image.__msgtype__, typestore=self._store
            )
            for name, source in self.sources.items()
        }

    def write(self, camera: str, frame: int, shot: Shot) -> None:
        assert shot.picture is not None
        stamp_ns, types = BAG_START_NS + round(shot.t * 1e9), self._store.types
        stamp = types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
        jpeg = jpeg_bytes(shot.picture, 95)
        header = types["std_msgs/msg/Header"](stamp, f"{camera}_optical")
        message = self._image(header, "bgr8; jpeg compressed bgr8", jpeg)
        data = self._store.serialize_cdr(message, self._image.__msgtype__)
        self._writer.write(self._connections[camera], stamp_ns, data)


class PeopleFiles:
    def __init__(self, out: Path, world: World, stack: ExitStack) -> None:
        self.sources: dict[str, Record] = {
            name: {"people": f"{name}.txt", "size": list(world.scenario.size)}
            for name in world.mounts
        }
        self._files = {
            name: stack.enter_context((out / source["people"]).open("w"))
            for name, source in self.sources.items()
        }

    def write(self, camera: str, frame: int, shot: Shot) -> None:
        for person in shot.people or []:
            box = ",".join(f"{side:.1f}" for side in person.box)
            head = f"{person.head.deg:.1f},{person.head.std_deg:g}" if person.head else ","
            self._files[camera].write(f"{frame},{person.track or -1},{box},1,-1,-1,-1,{head}\n")
