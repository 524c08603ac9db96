"""Guesses a camera's pose, and fits it to a layout of people."""
