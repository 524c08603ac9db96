"""The results file: one JSON object per step. docs/formats.md describes it."""

from typing import Any

from crossview_core.geometry import wrap
from crossview_core.people import Angle, Person
from crossview_core.scene import Attention, Scene

RESULTS_FILE = "results.jsonl"

Record = dict[str, Any]


def to_record(attention: Attention, frame: int, start: float) -> Record:
    scene = attention.scene
    return {
        "frame": frame,
        "t": round(scene.t - start, 4),
        "roles": {camera: view.role for camera, view in scene.views.items()},
        "views": {
            camera: [_person(person, camera, attention) for person in view.people]
            for camera, view in scene.views.items()
        },
        "wearers": {
            camera: {
                "id": wearer.id,
                "confidence": round(wearer.confidence, 3),
                "heading_deg": _heading(camera, scene),
            }
            for camera, wearer in scene.wearers.items()
        },
        "cip": [
            {"id": cip.id, "confidence": round(cip.confidence, 3), "watchers": cip.watchers}
            for cip in attention.cips
        ],
    }


def _person(person: Person, camera: str, attention: Attention) -> Record:
    view = attention.scene.views[camera]
    record: Record = {
        "id": person.id,
        "box": [round(float(side), 1) for side in person.box],
        "score": round(person.score, 3),
    }
    if view.role == "top":
        look = person.head
        fused_deg = attention.look_in_top_view(camera, person.id)
        if fused_deg is not None and person.id is not None:
            look = Angle(fused_deg, attention.looks[person.id].std_deg)
        record |= _angle("look", look, signed=False) | _angle("body", person.torso, signed=False)
        if person.foot:
            record["foot"] = [round(value, 1) for value in person.foot]
    else:
        record |= _angle("yaw", person.head) | _angle("body_yaw", person.torso)
    if person.mask:
        record["mask"] = person.mask.in_picture(view.size)
    return record


def _angle(name: str, angle: Angle | None, signed: bool = True) -> Record:
    if angle is None:
        return {f"{name}_deg": None}
    degrees = float(wrap(angle.deg)) if signed else angle.deg % 360
    return {f"{name}_deg": round(degrees, 1), f"{name}_std_deg": round(angle.std_deg, 1)}


def _heading(camera: str, scene: Scene) -> float | None:
    if scene.ground is None or scene.views[scene.ground].role != "top" or camera not in scene.poses:
        return None
    return round(scene.poses[camera].heading_deg % 360, 1)
