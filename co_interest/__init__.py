"""Fuses where everyone looks and finds the co-interest person."""
