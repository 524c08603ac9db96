"""Larger models that label real pictures for the shipped networks to learn from."""
