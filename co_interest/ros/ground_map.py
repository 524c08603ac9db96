"""The ground in markers and TF: people, cameras, and who watches whom."""

import cmath
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, TransformStamped, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from crossview_core.drawing import CIP_COLOUR, WHITE, Colour, person_colour
from crossview_core.people import PERSON_HEIGHT_M
from crossview_core.ros.managed_node import ManagedNode
from crossview_core.ros.on_demand import OnDemand
from crossview_core.scene import Attention, Scene
from crossview_core.topics import token

try:
    from tf2_msgs.msg import TFMessage
except ModuleNotFoundError:
    TFMessage = None

GROUND_FRAME = "crossview_ground"
EYES_M = 1.6
CONE = 2.0 * cmath.exp(1j * math.radians(35))
LIFETIME = Duration(sec=5)
"""So that the map empties if the node dies."""


class GroundMap:
    def __init__(self, node: ManagedNode, stack: ExitStack) -> None:
        self._markers = OnDemand(node, stack, MarkerArray, "~/markers")
        self._transforms = TFMessage and OnDemand(node, stack, TFMessage, "/tf")
        self._prefix = f"{node.get_namespace()}/".lstrip("/")

    def show(self, attention: Attention, source: Header) -> None:
        header = Header(stamp=source.stamp, frame_id=self._prefix + GROUND_FRAME)
        self._markers.offer(markers, attention, header)
        if self._transforms:
            self._transforms.offer(lambda: TFMessage(transforms=[*self._frames(attention, header)]))

    def _frames(self, attention: Attention, header: Header) -> Iterator[TransformStamped]:
        """Cameras only. TF never forgets a frame, and ids keep coming."""
        for camera, pose in attention.scene.poses.items():
            frame = TransformStamped(
                header=header, child_frame_id=f"{self._prefix}crossview_{token(camera)}"
            )
            frame.transform.translation = Vector3(x=pose.x, y=pose.y, z=0.0)
            half_turn = math.radians(pose.heading_deg) / 2
            frame.transform.rotation.z, frame.transform.rotation.w = (
                math.sin(half_turn),
                math.cos(half_turn),
            )
            yield frame


def markers(attention: Attention, header: Header) -> MarkerArray:
    shown = [*_people(attention), *_cameras(attention.scene)]
    for number, marker in enumerate(shown):
        marker.header, marker.id, marker.lifetime = header, number, LIFETIME
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *shown])


def _people(attention: Attention) -> Iterator[Marker]:
    scene, cips = attention.scene, {cip.id: cip for cip in attention.cips}
    places = {person: complex(*place) for person, place in scene.places.items()}
    worn = {wearer.id: camera for camera, wearer in scene.wearers.items()}
    for person, place in places.items():
        colour = CIP_COLOUR if person in cips else person_colour(person)
        body = _marker("people", Marker.CYLINDER, colour, (0.45, 0.45, PERSON_HEIGHT_M))
        body.pose.position = _point(place, PERSON_HEIGHT_M / 2)
        yield body
        words = [str(person), worn.get(person, ""), "CIP" * (person in cips)]
        yield _text("names", " ".join(filter(None, words)), place + 0.5j, colour)
        if look := attention.looks.get(person):
            tip = place + cmath.rect(0.9, math.radians(look.deg))
            yield _marker("looks", Marker.ARROW, colour, (0.05, 0.14, 0.2), [place, tip])
    for cip in cips.values():
        if ends := [places[p] for watcher in cip.watchers for p in (watcher, cip.id)]:
            yield _marker("watching", Marker.LINE_LIST, CIP_COLOUR, (0.03, 0, 0), ends)


def _cameras(scene: Scene) -> Iterator[Marker]:
    for camera, pose in scene.poses.items():
        if scene.views[camera].role == "top":
            continue
        place, ahead = complex(pose.x, pose.y), cmath.exp(1j * math.radians(pose.heading_deg))
        wearer = scene.wearers.get(camera)
        colour = person_colour(wearer.id) if wearer else WHITE
        outline = [place, place + ahead * CONE, place + ahead * CONE.conjugate(), place]
        yield _marker("cameras", Marker.LINE_STRIP, colour, (0.03, 0, 0), outline)
        if not wearer or wearer.id is None:
            yield _text("cameras", camera, place - 0.4 * ahead, colour)


def _text(namespace: str, text: str, place: complex, colour: Colour) -> Marker:
    marker = _marker(namespace, Marker.TEXT_VIEW_FACING, colour, (0, 0, 0.35))
    marker.text, marker.pose.position = text, _point(place, PERSON_HEIGHT_M + 0.3)
    return marker


def _marker(
    namespace: str, kind: int, colour: Colour, scale: Sequence[float], line: Sequence[complex] = ()
) -> Any:
    red, green, blue = (level / 255 for level in colour)
    x, y, z = map(float, scale)
    return Marker(
        ns=namespace,
        type=kind,
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
        scale=Vector3(x=x, y=y, z=z),
        points=[_point(place, EYES_M) for place in line],
    )


def _point(place: complex, height: float) -> Point:
    return Point(x=place.real, y=place.imag, z=height)
