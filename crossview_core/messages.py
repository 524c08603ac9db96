"""Converts between our data types, in degrees, and our messages, in radians.

It reads messages from rclpy and from bags alike.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from math import degrees, isnan, nan, radians
from typing import Any

import numpy as np

from crossview_core.inputs.image_messages import stamp_seconds
from crossview_core.mask import Mask
from crossview_core.message_checks import check_scene, check_sightings
from crossview_core.message_types import header_message, ours, time_message
from crossview_core.people import Angle, HeadSpot, Person, View
from crossview_core.scene import Attention, CameraPose, Episode, Scene, Wearer
from crossview_core.step import Shot

UNKNOWN = -1
NO_MASK = Mask(0, 0, 0, 0, "")


def step_header(t: float, leading: Any) -> Any:
    """The leading picture's header, on the first camera's clock, on which the step is at `t`."""
    same_clock = abs(stamp_seconds(leading.stamp) - t) < 1e-4
    return leading if same_clock else header_message(t, leading.frame_id)


def scene_message(scene: Scene, header: Any, headers: Mapping[str, Any]) -> Any:
    """`headers` are those of each camera's picture."""
    return ours(
        "Scene",
        header=header,
        views=[_people_message(name, view, headers[name]) for name, view in scene.views.items()],
        wearers=[_wearer_message(camera, scene, []) for camera in scene.wearers],
        ground=scene.ground or "",
        places=[ours("Place", id=person, x=x, y=y) for person, (x, y) in scene.places.items()],
        poses=[
            ours("CameraPose", camera=camera, x=pose.x, y=pose.y, heading=radians(pose.heading_deg))
            for camera, pose in scene.poses.items()
        ],
    )


def read_scene(message: Any) -> Scene:
    check_scene(message)
    return Scene(
        stamp_seconds(message.header.stamp),
        {
            view.camera: View(
                view.role,
                stamp_seconds(view.header.stamp),
                (view.width, view.height),
                [_read_person(person) for person in view.people],
            )
            for view in message.views
        },
        {w.camera: Wearer(_read_number(w.id), w.confidence) for w in message.wearers},
        message.ground or None,
        {place.id: (place.x, place.y) for place in message.places},
        {p.camera: CameraPose(p.x, p.y, degrees(p.heading)) for p in message.poses},
    )


def sightings_message(camera: str, view: View, header: Any) -> Any:
    return ours(
        "Sightings",
        view=_people_message(camera, view, header),
        head_spots=np.array([p.head_spot or 3 * [nan] for p in view.people], "f4").ravel(),
        colours=np.array([p.colours or 6 * [nan] for p in view.people], "f4").ravel(),
        pan=nan if view.pan is None else view.pan,
    )


def read_sightings(t: float, message: Any) -> Shot:
    check_sightings(message)
    view, people = message.view, [_read_person(person) for person in message.view.people]
    spots, colours = np.reshape(message.head_spots, (-1, 3)), np.reshape(message.colours, (-1, 6))
    people = [
        replace(person, head_spot=HeadSpot(*spot) if spot[2] > 0 else None, colours=tuple(worn))
        for person, spot, worn in zip(people, spots.tolist(), colours.tolist(), strict=True)
    ]
    pan = None if isnan(message.pan) else message.pan
    return Shot(t, (view.width, view.height), people=people, pan=pan)


def wearers_message(scene: Scene, source: Any) -> Any:
    wearers = [
        _wearer_message(name, scene, _appearances(w.id, source))
        for name, w in scene.wearers.items()
    ]
    return ours("Wearers", header=source.header, wearers=wearers)


def looks_message(attention: Attention, source: Any) -> Any:
    looks = [
        ours("Look", id=id, direction=_direction(look)) for id, look in attention.looks.items()
    ]
    return ours("Looks", header=source.header, ground=source.ground, looks=looks)


def detections_message(attention: Attention, source: Any) -> Any:
    detections = [
        ours(
            "CoInterest",
            id=cip.id,
            confidence=cip.confidence,
            watchers=np.array(cip.watchers, "i4"),
            appearances=_appearances(cip.id, source),
        )
        for cip in attention.cips
    ]
    return ours("CoInterests", header=source.header, detections=detections)


def episode_message(episode: Episode, header: Any, epoch_ns: int = 0) -> Any:
    times = {key: time_message(getattr(episode, key), epoch_ns) for key in ("start", "end")}
    watchers = np.array(episode.watchers, "i4")
    return ours("Episode", **asdict(episode) | times | {"header": header, "watchers": watchers})


def _appearances(person_id: int | None, scene: Any) -> list[Any]:
    return [
        ours("Appearance", header=view.header, camera=view.camera, box=person.box, mask=person.mask)
        for view in scene.views
        for person in view.people
        if person.id == person_id
    ]


def _wearer_message(camera: str, scene: Scene, appearances: list[Any]) -> Any:
    wearer, pose = scene.wearers[camera], scene.poses.get(camera)
    return ours(
        "Wearer",
        camera=camera,
        id=_number(wearer.id),
        confidence=wearer.confidence,
        heading=_direction(Angle(pose.heading_deg, pose.heading_std_deg) if pose else None),
        appearances=appearances,
    )


def _people_message(camera: str, view: View, header: Any) -> Any:
    return ours(
        "People",
        header=header,
        camera=camera,
        role=view.role,
        width=view.size[0],
        height=view.size[1],
        people=[_person_message(person) for person in view.people],
    )


def _person_message(person: Person) -> Any:
    left, top, width, height = person.box
    return ours(
        "Person",
        id=_number(person.id),
        track=_number(person.track),
        score=person.score,
        box=ours("Box", left=left, top=top, width=width, height=height),
        mask=ours("Mask", **vars(person.mask or NO_MASK)),
        head=_direction(person.head),
        torso=_direction(person.torso),
        foot=np.array(person.foot or (), "f4"),
    )


def _read_person(person: Any) -> Person:
    box, mask = person.box, person.mask
    return Person(
        (box.left, box.top, box.width, box.height),
        person.score,
        _read_number(person.track),
        _read_number(person.id),
        Mask(mask.left, mask.top, mask.width, mask.height, mask.counts) if mask.width else None,
        _read_direction(person.head),
        _read_direction(person.torso),
        (float(person.foot[0]), float(person.foot[1])) if len(person.foot) == 2 else None,
    )


def _direction(angle: Angle | None) -> Any:
    deg, std_deg = (angle.deg, angle.std_deg) if angle else (0, 0)
    return ours("Direction", known=bool(angle), angle=radians(deg), std=radians(std_deg))


def _read_direction(direction: Any) -> Angle | None:
    return Angle(degrees(direction.angle), degrees(direction.std)) if direction.known else None


def _number(value: int | None) -> int:
    return UNKNOWN if value is None else value


def _read_number(value: int) -> int | None:
    return None if value == UNKNOWN else value
