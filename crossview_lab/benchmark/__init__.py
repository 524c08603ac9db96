"""Timing: of the library beside its plain baseline, and of the two papers' own pipelines."""
