"""Finds any number of co-interest persons, and answers at every step."""
