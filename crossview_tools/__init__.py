"""The command line, scoring, rendering and training."""
