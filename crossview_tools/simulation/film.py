"""Writes a simulated recording: videos, a rig file and the exact truth."""

import gzip
import json
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track
from ruamel.yaml import YAML

from crossview_core.arrays import Array
from crossview_core.errors import InputError
from crossview_core.mask import Mask
from crossview_core.results import Record
from crossview_tools.simulation.assets import load_assets
from crossview_tools.simulation.cameras import (
    BODY_HFOV_DEG,
    ROLES,
    SIZE,
    SimulatedRig,
    apparent_angle,
)
from crossview_tools.simulation.crowd import Crowd
from crossview_tools.simulation.pinhole import Pinhole
from crossview_tools.simulation.stage import Stage
from crossview_tools.video_writer import VideoWriter

FPS = 10
SMALLEST_COUNTED_M2 = 0.06
"""A person of whom less is in sight is marked to be ignored."""


def film(assets: Path, out: Path, seed: int, seconds: float, people: int) -> None:
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty; choose another --out")
    rng = np.random.default_rng(seed)
    crowd = Crowd(people, rng)
    rig, stage = SimulatedRig(crowd, rng), Stage(load_assets(assets), crowd, rng)
    out.mkdir(parents=True, exist_ok=True)
    _write_rig(out / "rig.yaml")
    with ExitStack() as stack:
        truth = stack.enter_context(gzip.open(out / "truth.jsonl.gz", "wt"))
        videos = {
            name: stack.enter_context(closing(VideoWriter(out / f"{name}.mp4", SIZE, 21, "slow")))
            for name in ROLES
        }
        for index in track(range(round(seconds * FPS)), "Rendering"):
            stage.pose_people()
            views = {}
            for name, camera in rig.cameras().items():
                picture, labels = stage.shoot(camera, rig.wearers.get(name))
                videos[name].write(index / FPS, picture)
                views[name] = _true_people(labels, name, camera, crowd)
            record = {
                "frame": index + 1,
                "t": index / FPS,
                "roles": ROLES,
                "views": views,
                "wearers": {name: {"id": person + 1} for name, person in rig.wearers.items()},
                "cip": [] if crowd.cip is None else [{"id": crowd.cip + 1}],
            }
            truth.write(json.dumps(record) + "\n")
            crowd.advance(1 / FPS)


def _write_rig(path: Path) -> None:
    cameras = {
        name: {"role": role, "video": f"{name}.mp4", "topic": f"/{name}/image_raw/compressed"}
        | ({"hfov_deg": BODY_HFOV_DEG} if role == "body" else {})
        for name, role in ROLES.items()
    }
    YAML().dump({"cameras": cameras}, path)


def _true_people(labels: Array, name: str, camera: Pinhole, crowd: Crowd) -> list[Record]:
    people = []
    for label in np.unique(labels[labels > 0]).tolist():
        pixels, place = labels == label, crowd.places[label - 1]
        area_m2 = pixels.sum() * (camera.depth(np.append(place, 1)) / camera.focal) ** 2
        head = apparent_angle(camera, ROLES[name], place, crowd.head_deg[label - 1])
        people.append(
            {
                "id": label,
                "box": cv2.boundingRect(pixels.view(np.uint8)),
                "look_deg" if ROLES[name] == "top" else "yaw_deg": round(head, 1),
                "mask": Mask.of(pixels).in_picture(camera.size),
                "ignore": bool(area_m2 < SMALLEST_COUNTED_M2),
            }
        )
    return people
