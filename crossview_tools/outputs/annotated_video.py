"""One video of all views side by side, with the results drawn in."""

from collections import deque
from pathlib import Path

from crossview_core.arrays import Picture
from crossview_core.drawing import draw_view, mosaic, thumbnail
from crossview_core.scene import Attention
from crossview_core.step import Step
from crossview_tools.video_writer import VideoWriter

VIDEO_FILE = "annotated.mp4"


class AnnotatedVideo:
    """Answers come a window late, so `hold` keeps each step's pictures, small, until `write`."""

    def __init__(self, path: Path, cameras: list[str], start: float) -> None:
        self._cameras, self._start = cameras, start
        height, width, _ = mosaic(cameras, {}).shape
        self._writer = VideoWriter(
            path, (width, height), quality=23, preset="superfast", watched=True
        )
        self._held: deque[dict[str, Picture]] = deque()

    def hold(self, step: Step) -> None:
        self._held.append({name: thumbnail(s.size, s.picture) for name, s in step.shots.items()})

    def write(self, attention: Attention) -> None:
        tiles = self._held.popleft()
        for camera, tile in tiles.items():
            draw_view(tile, camera, attention)
        self._writer.write(attention.scene.t - self._start, mosaic(self._cameras, tiles))

    def close(self) -> None:
        self._writer.close()
