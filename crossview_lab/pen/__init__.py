"""Trains PEN and its baselines, and compares every way to name a wearer."""
