"""Reads labelled pictures: COCO, YOLO, Pascal VOC, MOTChallenge, or a labels.json of our own."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageOps

from crossview_core.arrays import Box, Picture
from crossview_core.errors import InputError, first_line
from crossview_core.inputs.files import image_files, read_image
from crossview_core.inputs.people_columns import PERSON_NAMES
from crossview_core.inputs.people_file import PeopleFile
from crossview_core.results import Record

FORMS = (
    "give a COCO .json, a YOLO folder with images/ and labels/, "
    "a Pascal VOC folder with Annotations/ and JPEGImages/, "
    "or a MOTChallenge folder with img1/ and gt/gt.txt"
)


@dataclass(frozen=True)
class LabelledPicture:
    file: Path
    people: list[Record]

    def load(self) -> Picture:
        return read_image(self.file)

    @property
    def boxes(self) -> list[Box]:
        return [person["box"] for person in self.people if not person.get("ignore")]


def read_labels(path: Path) -> list[LabelledPicture]:
    try:
        if (path / "gt" / "gt.txt").is_file():
            labelled = _mot(path)
        elif (path / "images").is_dir() and (path / "labels").is_dir():
            labelled = _yolo(path)
        elif (path / "Annotations").is_dir():
            labelled = _voc(path)
        elif path.is_file():
            content = json.loads(path.read_bytes())
            labelled = _coco(path, content) if isinstance(content, dict) else _ours(path, content)
        else:
            raise InputError(f"no labels at {path}; {FORMS}")
        for file, people in labelled.items():
            if not file.is_file():
                raise InputError(f"{path} labels {file}, which does not exist")
            for person in people:
                _, _, width, height = person["box"] = tuple(map(float, person["box"]))
                if not (min(width, height) > 0 and np.isfinite(person["box"]).all()):
                    raise InputError(f"{path}: {file.name} has the empty box {person['box']}")
    except (AttributeError, KeyError, TypeError, ValueError, ElementTree.ParseError) as error:
        cause = f"no key {error}" if isinstance(error, KeyError) else first_line(error)
        raise InputError(f"cannot read the labels in {path} ({cause}); {FORMS}") from error
    if not any(labelled.values()):
        raise InputError(f"{path} labels no person; {FORMS}")
    return [LabelledPicture(file, people) for file, people in labelled.items()]


def _ours(path: Path, content: Any) -> dict[Path, list[Record]]:
    return {path.parent / entry["image"]: entry["people"] for entry in content}


def _coco(path: Path, content: Any) -> dict[Path, list[Record]]:
    """The pictures lie beside the file, or in images/ beside it or beside its folder."""
    names = {category["id"]: category["name"].lower() for category in content["categories"]}
    wanted = {key for key, name in names.items() if name in PERSON_NAMES or len(names) == 1}
    if not wanted:
        raise InputError(f"{path} has no category 'person', only {', '.join(names.values())}")
    people: dict[Any, list[Record]] = {image["id"]: [] for image in content["images"]}
    for entry in content["annotations"]:
        if entry["category_id"] in wanted:
            people[entry["image_id"]].append({"box": entry["bbox"], "ignore": entry.get("iscrowd")})
    folders = (path.parent, path.parent / "images", path.absolute().parent.parent / "images")
    files = [Path(image["file_name"]) for image in content["images"]]
    folder = next((f for f in folders if files and (f / files[0]).is_file()), path.parent)
    return {folder / file: found for file, found in zip(files, people.values(), strict=True)}


def _yolo(folder: Path) -> dict[Path, list[Record]]:
    """Class 0 is a person. images/ may hold one level of folders, such as train/ and val/."""
    images = folder / "images"
    labelled = {}
    for part in sorted(p for p in images.iterdir() if p.is_dir()) or [images]:
        for file in image_files(part):
            text = (folder / "labels" / file.relative_to(images)).with_suffix(".txt")
            lines = text.read_text("utf-8-sig").splitlines() if text.exists() else []
            rows = [[float(cell) for cell in line.split()] for line in lines if line.strip()]
            if any(len(row) not in (5, 6) or max(row[1:5]) > 1.5 for row in rows):
                raise InputError(f"{text}: lines are 'class x y width height', in shares of 1")
            with Image.open(file) as image:
                size = np.tile(ImageOps.exif_transpose(image).size, 2)
            boxes = [(x - w / 2, y - h / 2, w, h) for kind, x, y, w, h, *_ in rows if kind == 0]
            labelled[file] = [{"box": box * size} for box in boxes]
    return labelled


def _voc(folder: Path) -> dict[Path, list[Record]]:
    labelled: dict[Path, list[Record]] = {}
    for file in image_files(folder / "JPEGImages"):
        people = labelled[file] = []
        for entry in ElementTree.parse(folder / "Annotations" / f"{file.stem}.xml").iter("object"):
            name = entry.findtext("name", "").lower()
            if name in {*PERSON_NAMES, "dontcare"}:
                ends = ("xmin", "ymin", "xmax", "ymax")
                left, top, right, bottom = (float(entry.findtext(f"bndbox/{e}", "")) for e in ends)
                ignore = name == "dontcare" or entry.findtext("difficult") == "1"
                people.append({"box": (left, top, right - left, bottom - top), "ignore": ignore})
    return labelled


def _mot(folder: Path) -> dict[Path, list[Record]]:
    people = PeopleFile(folder / "gt" / "gt.txt")
    return {
        file: [{"box": person.box} for person in people.at(frame)]
        for frame, file in enumerate(image_files(folder / "img1"), start=1)
    }
