"""Reads recordings: videos, image folders, people files and bags."""
