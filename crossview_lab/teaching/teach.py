"""Writes the teachers' labels for a set of pictures: boxes, masks, heads and directions."""

import json
import os
from functools import cache, partial
from pathlib import Path

import torch

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError
from crossview_core.geometry import as_boxes, box_sizes
from crossview_core.people import Person
from crossview_core.results import Record
from crossview_core.safe_files import sole_writer, write_whole
from crossview_lab.labels import LabelledPicture, read_labels
from crossview_lab.parallel import in_parallel
from crossview_lab.teaching.boxes import mended_boxes
from crossview_lab.teaching.masks import MaskTeacher
from wearer_id.perception.dinov2.readers import SideReader
from wearer_id.perception.hub_detector import HubDetector
from wearer_id.perception.reading import Subjects, read_both_ways
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.soft_mask import separate_masks

LABELS_FILE = "labels.json"
DETR = "facebook/detr-resnet-50"
SHARD = 50
READABLE_SHARE = 0.085
"""Of the picture's side. The teachers' masks and directions of smaller people are too rough."""


def teach(labels: Path, out: Path, device: str) -> None:
    """Writes `out`/labels.json. The same call again resumes."""
    if (out / LABELS_FILE).exists():
        raise InputError(f"{out / LABELS_FILE} exists; choose another --out, or remove it")
    pictures = read_labels(labels)
    shards = {
        out / f"shard{start}.json": pictures[start : start + SHARD]
        for start in range(0, len(pictures), SHARD)
    }
    with sole_writer(out, "teach"):
        missing = [shard for shard in shards.items() if not shard[0].exists()]
        in_parallel(partial(_write_shard, device), missing, "Labelling")
        entries = [entry for path in shards for entry in json.loads(path.read_text())]
        write_whole(out / LABELS_FILE, json.dumps(entries).encode())
        for path in shards:
            path.unlink()


@torch.inference_mode()
def _write_shard(device: str, shard: tuple[Path, list[LabelledPicture]]) -> None:
    path, pictures = shard
    entries = [
        {
            "image": os.path.relpath(labelled.file, path.parent),
            "people": _teachers(device).label(labelled.load(), as_boxes(labelled.boxes)),
        }
        for labelled in pictures
    ]
    write_whole(path, json.dumps(entries).encode())


class Teachers:
    def __init__(self, runtime: Runtime) -> None:
        self._detr, self._sam = HubDetector(runtime, DETR), MaskTeacher(runtime)
        self._reader = SideReader(runtime, None)

    def label(self, picture: Picture, given: Array) -> list[Record]:
        boxes, doubtful = mended_boxes(self._detr, picture, given)
        readable = box_sizes(boxes) > READABLE_SHARE * picture[..., 0].size ** 0.5
        return [
            *(self._read(picture, boxes[readable]) if readable.any() else []),
            *({"box": box} for box in boxes[~readable].round(1).tolist()),
            *({"box": box, "ignore": True} for box in doubtful.round(1).tolist()),
        ]

    def _read(self, picture: Picture, boxes: Array) -> list[Record]:
        size = picture.shape[1::-1]
        soft, mask_scores = self._sam.segment(picture, boxes)
        people = [Person(tuple(box)) for box in boxes.round(1).tolist()]
        masks = separate_masks(soft, [person.box for person in people], size)
        records = []
        [readings] = read_both_ways(self._reader, [Subjects(picture, people, from_above=False)])
        for reading, mask, mask_score in zip(readings, masks, mask_scores, strict=True):
            person = reading.person
            assert person.head and person.torso
            records.append(
                {
                    "box": person.box,
                    "mask": mask and mask.in_picture(size),
                    "mask_score": float(mask_score),
                    "head_spot": person.head_spot,
                    "yaw_deg": person.head.deg,
                    "yaw_std_deg": person.head.std_deg,
                    "body_yaw_deg": person.torso.deg,
                    "body_yaw_std_deg": person.torso.std_deg,
                }
            )
        return records


@cache
def _teachers(device: str) -> Teachers:
    return Teachers(Runtime.choose(device))
