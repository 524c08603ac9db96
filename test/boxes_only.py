"""Simulated crowds as boxes and angles, without rendering."""

import json
from itertools import product

import numpy as np

from crossview_core.people import Angle, Person
from crossview_core.rig import Camera, Rig
from crossview_core.step import Shot, Step
from crossview_tools.simulation.cameras import (
    BODY_HFOV_DEG,
    ROLES,
    SIZE,
    SimulatedRig,
    apparent_angle,
)
from crossview_tools.simulation.crowd import Crowd

TRUNK = np.array(list(product((-0.2, 0.2), (-0.2, 0.2), (0, 1))))


def rig_of(*names):
    return Rig(
        fps=10,
        cameras={
            name: Camera(
                role=ROLES[name],
                people=f"{name}.txt",
                size=SIZE,
                hfov_deg=BODY_HFOV_DEG if ROLES[name] == "body" else None,
            )
            for name in names or ROLES
        },
    )


def simulate(seed, seconds, people=9, fps=10, cameras=tuple(ROLES), hidden=lambda *_: False):
    """Yields each step and its truth. `hidden(camera, t, person, wearers)` drops detections."""
    rng = np.random.default_rng(seed)
    crowd = Crowd(people, rng)
    rig = SimulatedRig(crowd, rng)
    heights = rng.normal(1.72, 0.07, people)
    for index in range(round(seconds * fps)):
        t, shots, views = index / fps, {}, {}
        for name, camera in rig.cameras().items():
            if name not in cameras:
                continue
            found, views[name] = [], []
            for person in rng.permutation(people).tolist():
                place = crowd.places[person]
                box = _box(camera, TRUNK * (1, 1, heights[person]) + (*place, 0))
                if box is None or hidden(name, t, person, rig.wearers):
                    continue
                angle = apparent_angle(camera, ROLES[name], place, crowd.head_deg[person])
                rough = box + rng.normal(0, 0.015, 4) * np.tile(box[2:], 2)
                found.append(Person(tuple(rough.tolist()), head=Angle(rng.normal(angle, 8), 8)))
                key = "look_deg" if ROLES[name] == "top" else "yaw_deg"
                views[name].append({"id": person, "box": box.tolist(), key: angle})
            shots[name] = Shot(t, SIZE, people=found)
        wearers = {name: {"id": person} for name, person in rig.wearers.items() if name in cameras}
        cip = [] if crowd.cip is None else [{"id": crowd.cip}]
        yield Step(t, shots), {"frame": index + 1, "views": views, "wearers": wearers, "cip": cip}
        crowd.advance(1 / fps)


def write_recording(folder, steps):
    """A rig of people files, and its truth."""
    folder.mkdir(exist_ok=True)
    (folder / "rig.yaml").write_text(rig_of().model_dump_json())
    lines = {name: [] for name in ROLES}
    truths = []
    for step, truth in steps:
        truths.append(json.dumps(truth))
        for name, shot in step.shots.items():
            for p in shot.people:
                cells = (truth["frame"], -1, *p.box, 1, -1, -1, -1, p.head.deg, p.head.std_deg)
                lines[name].append(",".join(map(str, cells)))
    for name, text in lines.items():
        (folder / f"{name}.txt").write_text("\n".join(text))
    (folder / "truth.jsonl").write_text("\n".join(truths))
    return folder


def _box(camera, corners):
    if camera.depth(corners).min() < 0.3:
        return None
    pixels = camera.project(corners)
    start, end = pixels.min(axis=0).clip(0, SIZE), pixels.max(axis=0).clip(0, SIZE)
    return np.append(start, end - start) if (end - start).min() > 8 else None
