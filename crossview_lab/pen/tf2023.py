"""The lists of TF2023, the data set of the PEN paper. Its folder layout is the user's to give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from crossview_core.arrays import Array
from crossview_core.errors import InputError, first_line
from crossview_core.inputs.files import read_image
from crossview_core.mask import Mask
from crossview_core.rig import Camera
from crossview_core.step import Shot, Step
from crossview_lab.pen.instants import TRAINING_SHARE, Instant, Source

ROWS_PER_PART = 300


class Row(NamedTuple):
    scene: str
    file: str
    exo: str
    ego: str
    people: str
    """A digit for each. A body camera is named after its wearer."""


@dataclass(frozen=True)
class Tf2023:
    rows: list[Row]
    pictures: str
    masks: str
    """Paths with {scene}, {camera} and {frame}. Masks without {person} are label images."""

    @classmethod
    def read(cls, path: Path, pictures: str, masks: str) -> "Tf2023":
        try:
            rows = TypeAdapter(list[Row]).validate_json(path.read_text("utf-8-sig"))
            if not all((row.ego + row.people).isdigit() for row in rows):
                raise ValueError("people and body cameras are named by digits")
        except (ValidationError, ValueError) as error:
            raise InputError(
                f"{path} is no TF2023 list of [scene, frame file, exo, ego, people] rows "
                f"({first_line(error)})"
            ) from error
        for template in (pictures, masks):
            try:
                template.format(scene="", camera="", frame="", person="")
            except (KeyError, IndexError, ValueError) as error:
                raise InputError(
                    f"'{template}' may hold {{scene}}, {{camera}}, {{frame}} and {{person}} only"
                ) from error
        return cls(sorted(rows), pictures, masks)

    def parts(self) -> Sequence[slice]:
        return [np.s_[at : at + ROWS_PER_PART] for at in range(0, len(self.rows), ROWS_PER_PART)]

    def instants(self, part: slice) -> Iterator[Instant]:
        for (scene, file, exo), group in groupby(self.rows[part], lambda row: row[:3]):
            rows, place = list(group), {"scene": scene, "frame": Path(file).stem}
            wearers = {row.ego: int(row.ego) for row in rows}
            cameras = {name: Camera(role="body", video=Path()) for name in wearers}
            cameras[exo] = Camera(role="fixed", video=Path())
            shots = {
                name: Shot.of(0, read_image(Path(self.pictures.format(camera=name, **place))))
                for name in cameras
            }
            pixels = {
                int(person): self._pixels(person, shots[exo].size, camera=exo, **place)
                for person in rows[0].people
            }
            masks = {exo: {person: Mask.of(p) for person, p in pixels.items() if p.any()}}
            name = f"{scene}/{place['frame']}"
            yield Instant(scene, name, Step(0, shots), cameras, masks, wearers)

    def split(self) -> tuple[Source, Source]:
        cut = int(TRAINING_SHARE * len(self.rows))
        return replace(self, rows=self.rows[:cut]), replace(self, rows=self.rows[cut:])

    def _pixels(self, person: str, size: tuple[int, int], **place: str) -> Array:
        with Image.open(self.masks.format(person=person, **place)) as file:
            image = file.resize(size, Image.Resampling.NEAREST)
        if "{person}" not in self.masks:
            return np.asarray(image.getchannel(0) if image.mode == "RGB" else image) == int(person)
        grey = np.asarray(image.convert("L"))
        return grey > grey.max() / 2
