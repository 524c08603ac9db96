"""The command line, scoring, rendering and training."""

from pathlib import Path

DEMO = Path(__file__).parent / "demo_recording"
