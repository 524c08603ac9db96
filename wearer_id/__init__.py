"""Finds the people in every view, links them, and names who wears each body camera."""
