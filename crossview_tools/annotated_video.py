"""One video of all views side by side, with the results drawn in."""

import math
from collections import deque
from pathlib import Path

import cv2
import numpy as np

from crossview_core.arrays import Picture
from crossview_core.drawing import WHITE, draw_label, draw_view
from crossview_core.scene import Attention
from crossview_core.step import Shot, Step
from crossview_tools.video_writer import VideoWriter

VIDEO_FILE = "annotated.mp4"
TILE = (640, 360)
BLANK = 45


class AnnotatedVideo:
    """Answers come a window late, so `hold` keeps each step's pictures, small, until `write`."""

    def __init__(self, path: Path, cameras: list[str]) -> None:
        self._cameras = cameras
        self._columns = math.ceil(math.sqrt(len(cameras)))
        self._size = (self._columns * TILE[0], math.ceil(len(cameras) / self._columns) * TILE[1])
        self._writer = VideoWriter(path, self._size, quality=23, preset="veryfast")
        self._held: deque[dict[str, Picture]] = deque()
        self._start: float | None = None

    def hold(self, step: Step) -> None:
        self._held.append({camera: _thumbnail(shot) for camera, shot in step.shots.items()})

    def write(self, attention: Attention) -> None:
        tiles = self._held.popleft()
        mosaic = np.zeros((self._size[1], self._size[0], 3), np.uint8)
        for index, camera in enumerate(self._cameras):
            top, left = np.multiply(divmod(index, self._columns), TILE[::-1])
            if (tile := tiles.get(camera)) is None:
                draw_label(mosaic, f"{camera}: no picture", np.array([left + 4, top + 16]), WHITE)
            else:
                draw_view(tile, camera, attention)
                mosaic[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
        self._start = attention.scene.t if self._start is None else self._start
        self._writer.write(attention.scene.t - self._start, mosaic)

    def close(self) -> None:
        self._writer.close()


def _thumbnail(shot: Shot) -> Picture:
    scale = min(np.divide(TILE, shot.size))
    width, height = (max(round(side * scale), 1) for side in shot.size)
    if shot.picture is None:
        return np.full((height, width, 3), BLANK, np.uint8)
    return cv2.resize(shot.picture, (width, height), interpolation=cv2.INTER_AREA)
