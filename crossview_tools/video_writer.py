"""Writes H.264 with each picture's own time."""

from fractions import Fraction
from pathlib import Path

import av

from crossview_core.arrays import Picture

TICK = Fraction(1, 1000)
WATCHED_TAGS = {"comment": "Annotated by crossview"}
BT709, BT601, LIMITED_RANGE = 1, 6, 1


class VideoWriter:
    def __init__(
        self, path: Path, size: tuple[int, int], quality: int, preset: str, watched: bool = False
    ) -> None:
        """`quality` is a constant rate factor: lower is better.

        A `watched` video holds no frame back, so it plays to its end if the process is killed.
        """
        fragment = "frag_every_frame" if watched else "frag_keyframe"
        options = {"movflags": f"{fragment}+empty_moov+delay_moov", "flush_packets": "1"}
        self._container = av.open(path.absolute(), "w", options=options)
        self._container.metadata.update(WATCHED_TAGS if watched else {})
        coding = {"crf": str(quality), "preset": preset, "g": "60", "bf": "0"}
        self._stream = self._container.add_stream(
            "h264", options=coding | ({"tune": "zerolatency"} if watched else {})
        )
        codec = self._stream.codec_context
        codec.width, codec.height, codec.time_base = *size, TICK
        # FFmpeg converts by BT.601. Without a tag, players assume BT.709 for large pictures.
        codec.colorspace, codec.color_range = BT601, LIMITED_RANGE
        codec.color_primaries = codec.color_trc = BT709
        self._last_tick = -1

    def write(self, t: float, picture: Picture) -> None:
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24").reformat(format="yuv420p")
        frame.pts = self._last_tick = max(round(t / TICK), self._last_tick + 1)
        frame.time_base = TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()
