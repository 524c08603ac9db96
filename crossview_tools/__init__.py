"""What users run: the command line, the Python interface, scoring and reports."""

from pathlib import Path

DEMO = Path(__file__).parent / "demo_recording"
