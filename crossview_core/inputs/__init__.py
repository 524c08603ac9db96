"""Reads videos, pictures, people files, bags and image messages, and puts them in step."""
