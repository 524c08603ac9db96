"""One view over time: key frames, optical flow and tracks."""
