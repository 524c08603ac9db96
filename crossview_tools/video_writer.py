"""Writes H.264 with each picture's own time."""

from fractions import Fraction
from pathlib import Path

import av

from crossview_core.arrays import Picture

TICK = Fraction(1, 1000)


class VideoWriter:
    def __init__(self, path: Path, size: tuple[int, int], quality: int, preset: str) -> None:
        """`quality` is a constant rate factor: lower is better."""
        # Fragments keep the file playable if the process is killed.
        options = {"movflags": "frag_keyframe+empty_moov+delay_moov", "flush_packets": "1"}
        self._container = av.open(path.absolute(), "w", options=options)
        self._stream = self._container.add_stream(
            "h264", options={"crf": str(quality), "preset": preset, "g": "60", "bf": "0"}
        )
        codec = self._stream.codec_context
        codec.width, codec.height, codec.time_base = *size, TICK
        self._last_tick = -1

    def write(self, t: float, picture: Picture) -> None:
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
        frame.pts = self._last_tick = max(round(t / TICK), self._last_tick + 1)
        frame.time_base = TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()
