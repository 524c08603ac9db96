"""Converts between our data types, in degrees, and our messages, in radians."""

from collections.abc import Mapping
from dataclasses import asdict
from math import degrees, radians

from crossview import msg
from std_msgs.msg import Header

from crossview_core.image_messages import stamp_seconds
from crossview_core.mask import Mask
from crossview_core.people import Angle, Person, View
from crossview_core.scene import HEADING_STD_DEG, Attention, CameraPose, Scene, Wearer

Headers = Mapping[str, Header]
"""Each camera's picture's header."""


def scene_message(scene: Scene, header: Header, headers: Headers) -> msg.Scene:
    return msg.Scene(
        header=header,
        views=[
            msg.People(
                header=headers[camera],
                camera=camera,
                role=view.role,
                width=view.size[0],
                height=view.size[1],
                people=[_person_message(person) for person in view.people],
            )
            for camera, view in scene.views.items()
        ],
        wearers=[_wearer_message(camera, scene) for camera in scene.wearers],
        ground=scene.ground or "",
        places=[msg.Place(id=person, x=x, y=y) for person, (x, y) in scene.places.items()],
        poses=[
            msg.CameraPose(camera=camera, x=pose.x, y=pose.y, heading=radians(pose.heading_deg))
            for camera, pose in scene.poses.items()
        ],
    )


def read_scene(message: msg.Scene) -> Scene:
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


def wearers_message(scene: Scene, source: msg.Scene) -> msg.Wearers:
    wearers = [_wearer_message(camera, scene) for camera in scene.wearers]
    for wearer in wearers:
        wearer.appearances = _appearances(wearer.id, source)
    return msg.Wearers(header=source.header, wearers=wearers)


def looks_message(attention: Attention, source: msg.Scene) -> msg.Looks:
    looks = [msg.Look(id=id, direction=_direction(look)) for id, look in attention.looks.items()]
    return msg.Looks(header=source.header, ground=source.ground, looks=looks)


def detections_message(attention: Attention, source: msg.Scene) -> msg.CoInterests:
    detections = [
        msg.CoInterest(**asdict(cip), appearances=_appearances(cip.id, source))
        for cip in attention.cips
    ]
    return msg.CoInterests(header=source.header, detections=detections)


def _appearances(person_id: int, scene: msg.Scene) -> list[msg.Appearance]:
    return [
        msg.Appearance(header=view.header, camera=view.camera, box=person.box, mask=person.mask)
        for view in scene.views
        for person in view.people
        if person.id == person_id != msg.Person.UNKNOWN
    ]


def _wearer_message(camera: str, scene: Scene) -> msg.Wearer:
    wearer, pose = scene.wearers[camera], scene.poses.get(camera)
    return msg.Wearer(
        camera=camera,
        id=_number(wearer.id),
        confidence=wearer.confidence,
        heading=_direction(Angle(pose.heading_deg, HEADING_STD_DEG) if pose else None),
    )


def _person_message(person: Person) -> msg.Person:
    left, top, width, height = map(float, person.box)
    return msg.Person(
        id=_number(person.id),
        track=_number(person.track),
        score=person.score,
        box=msg.Box(left=left, top=top, width=width, height=height),
        mask=msg.Mask(**asdict(person.mask)) if person.mask else msg.Mask(),
        head=_direction(person.head),
        torso=_direction(person.torso),
        foot=list(person.foot or ()),
    )


def _read_person(person: msg.Person) -> Person:
    box, mask = person.box, person.mask
    return Person(
        (box.left, box.top, box.width, box.height),
        person.score,
        _read_number(person.track),
        _read_number(person.id),
        Mask(mask.left, mask.top, mask.width, mask.height, mask.counts) if mask.width else None,
        _read_direction(person.head),
        _read_direction(person.torso),
        (person.foot[0], person.foot[1]) if person.foot else None,
    )


def _direction(angle: Angle | None) -> msg.Direction:
    if angle is None:
        return msg.Direction()
    return msg.Direction(known=True, angle=radians(angle.deg), std=radians(angle.std_deg))


def _read_direction(direction: msg.Direction) -> Angle | None:
    return Angle(degrees(direction.angle), degrees(direction.std)) if direction.known else None


def _number(value: int | None) -> int:
    return int(msg.Person.UNKNOWN) if value is None else value


def _read_number(value: int) -> int | None:
    return None if value == msg.Person.UNKNOWN else value
